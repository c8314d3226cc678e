//! Makes a warp's threads take their `volatile` accesses together, as code written for a GPU expects.
//!
//! The compilers' instrumentation puts a call before every access to memory and in every basic block. Here
//! the calls before `volatile` accesses, and those at the ends of the loops that have one, become the waits
//! of `hooks.h`. The other calls are removed. The scheduler runs the lanes that wait at the lowest address
//! first, so the code must be laid out in the order of the source, with no block copied or merged.

use std::collections::{HashMap, HashSet};

const SHARED_OPTIONS: &[&str] = &[
    "-DCUGRAFT_LOCKSTEP",
    "-O1",
    "-fsanitize=thread",
    "-fsanitize-coverage=trace-pc",
    "-fno-optimize-sibling-calls",
    "-fno-omit-frame-pointer",
];

const GCC_OPTIONS: &[&str] = &[
    "--param=tsan-distinguish-volatile=1",
    "--param=tsan-instrument-func-entry-exit=0",
    "-fno-reorder-blocks",
    "-fno-thread-jumps",
    "-fno-tree-dominator-opts",
    "-fno-tree-loop-optimize",
    "-fno-tree-ch",
    "-fno-shrink-wrap",
];

/// Clang lays blocks out in the order of the source only when it does not optimise them.
const CLANG_OPTIONS: &[&str] = &[
    "-O0",
    "-fsanitize-coverage=bb,no-prune",
    "-mllvm",
    "-tsan-distinguish-volatile",
    "-mllvm",
    "-tsan-instrument-func-entry-exit=0",
    "-mllvm",
    "-tsan-instrument-memintrinsics=0",
    "-mllvm",
    "-tsan-instrument-atomics=0",
];

pub(super) fn options(is_clang: bool) -> impl Iterator<Item = String> {
    SHARED_OPTIONS.iter().chain(if is_clang { CLANG_OPTIONS } else { GCC_OPTIONS }).map(|&it| it.into())
}

const CALLS: [&str; 3] = ["call", "callq", "bl"];
const BLOCK_HOOK: &str = "__sanitizer_cov_trace_pc";

pub(super) fn rewrite(assembly: &str) -> String {
    let source: Vec<_> = assembly.lines().collect();
    let mut output: Vec<_> = source.iter().map(|&line| line.to_owned()).collect();
    let waiting = functions_that_wait(&source);
    let mut labels = HashMap::new();
    let mut last_access = 0;
    let mut last_block = 0;
    for (at, line) in source.iter().enumerate() {
        let mut words = words(line);
        let Some(first) = words.next() else { continue };
        if let Some(label) = first.strip_suffix(':').filter(|it| it.starts_with(".L")) {
            labels.insert(label, at);
        } else if CALLS.contains(&first) {
            let callee = words.next().unwrap_or_default();
            if callee == BLOCK_HOOK {
                last_block = at;
                output[at].clear();
            } else if waiting.contains(callee) {
                last_access = at;
            } else if is_volatile_hook(callee) {
                last_access = at;
                output[at] = line.replace(callee, "cugraft_before_volatile");
            } else if callee.starts_with("__tsan_") && !callee.contains("atomic") {
                output[at].clear();
            }
        } else if !first.starts_with(['.', '#', '/'])
            && let Some(&start) = words.find_map(|word| labels.get(word))
            && start < last_access.min(last_block)
        {
            // A jump back over a `volatile` access: the lanes that skipped it must wait for the others here.
            output[last_block] = source[last_block].replace(BLOCK_HOOK, "cugraft_end_of_turn");
        }
    }
    output.join("\n") + "\n"
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', ',', '@']).filter(|word| !word.is_empty())
}

fn is_volatile_hook(callee: &str) -> bool {
    callee.starts_with("__tsan_") && callee.contains("volatile")
}

/// The functions that have a `volatile` access, or call one that does.
fn functions_that_wait<'a>(source: &[&'a str]) -> HashSet<&'a str> {
    let mut callers: HashMap<_, Vec<_>> = HashMap::new();
    let mut function = "";
    for line in source {
        let mut words = words(line);
        let first = words.next().unwrap_or_default();
        if let Some(label) = first.strip_suffix(':').filter(|it| !it.starts_with('.')) {
            function = label;
        } else if CALLS.contains(&first) {
            callers.entry(words.next().unwrap_or_default()).or_default().push(function);
        }
    }
    let mut waiting = HashSet::new();
    let mut pending: Vec<_> = callers.keys().copied().filter(|callee| is_volatile_hook(callee)).collect();
    while let Some(callee) = pending.pop() {
        pending.extend(callers.get(callee).into_iter().flatten().filter(|&&caller| waiting.insert(caller)));
    }
    waiting
}
