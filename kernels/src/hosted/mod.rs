//! Makes the kernels of a program with host code callable from a generated entry point.
//!
//! A kernel becomes a device function, which the host code could not launch. That code never runs, so each
//! launch becomes a plain call, and the compiler then drops it with all else that no entry point reaches.
//! This is done to the preprocessor's output, where the launches of macros and of Thrust show too.
//!
//! What a kernel must not do is replaced by a call of `cugraft_gap<N>`, which has no definition. So linking
//! fails exactly if a step could reach it, and N tells the line.

mod tokens;

use std::{collections::BTreeSet, ops::Range};

use crate::Error;
use tokens::{LineMarker, Token, Tokens};

/// The complaint about a launch that a step could reach.
pub(crate) const CHILD_LAUNCH: &str = "launches from a kernel";
/// The complaint about an `asm` statement that a step could reach on the CPU.
pub(crate) const INLINE_PTX: &str = "inline PTX (`asm`)";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Gpu,
    Cpu,
}

/// A preprocessed translation unit, rewritten.
pub(crate) struct Rewritten {
    pub(crate) text: String,
    /// The files that the preprocessor opened, as it names them.
    pub(crate) opened: BTreeSet<String>,
    /// For each `cugraft_gap`, a complaint in a compiler's form.
    gaps: Vec<String>,
}

impl Rewritten {
    /// `kernels` are the names that steps ask for, with any namespaces and template arguments.
    pub(crate) fn new(preprocessed: &str, kernels: &[&str], target: Target) -> Self {
        let kernels = kernels.iter().map(|name| unqualified(name)).collect();
        let mut rewriter = Rewriter { target, kernels, edits: Vec::new(), gaps: Vec::new() };
        rewriter.scan(preprocessed);
        rewriter.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let mut text = String::with_capacity(preprocessed.len());
        let mut done = 0;
        for (range, replacement) in &rewriter.edits {
            text += &preprocessed[done..range.start.max(done)];
            text += replacement;
            done = range.end.max(done);
        }
        text += &preprocessed[done..];
        let markers = preprocessed.lines().filter_map(LineMarker::parse);
        let opened = markers.filter(|it| it.opens_file).map(|it| it.path()).collect();
        Self { text, opened, gaps: rewriter.gaps }
    }

    /// Replaces a linker's complaint about a gap by one about its line.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let Error::Compile(log) = &error else { return error };
        let gap = log.split("cugraft_gap").skip(1).find_map(|rest| {
            // `ptxas` gives the mangled name.
            let digits = rest.strip_prefix("ILi").or(rest.strip_prefix('<'))?;
            self.gaps.get(digits.split(['E', '>']).next()?.parse::<usize>().ok()?)
        });
        let is_linkers = log.contains("nresolved extern") || log.contains("undefined ");
        match gap {
            Some(complaint) if is_linkers && !log.contains("detected in the compilation") => {
                Error::Compile(complaint.clone())
            }
            _ => error,
        }
    }
}

/// `step` of `sim::step<float>`.
pub(crate) fn unqualified(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name).trim()
}

struct Rewriter<'a> {
    target: Target,
    kernels: Vec<&'a str>,
    edits: Vec<(Range<usize>, String)>,
    gaps: Vec<String>,
}

impl Rewriter<'_> {
    fn scan(&mut self, text: &str) {
        let is_cpu = self.target == Target::Cpu;
        let mut tokens = Tokens::new(text);
        let mut previous = "";
        // Each `__global__`, with its kernel's name if that is requested.
        let mut declarations = Vec::new();
        let mut is_in_declaration = false;
        // The requested names that other functions have too.
        let mut shared_names = BTreeSet::new();
        while let Some(token) = tokens.next() {
            match token.text {
                "<" if previous != "operator" => _ = self.launch(token, &mut tokens),
                "__global__" => {
                    declarations.push((token.range(), self.requested_name(tokens.clone())));
                    is_in_declaration = true;
                }
                ";" | "{" => is_in_declaration = false,
                name if previous == "void" && !is_in_declaration && self.kernels.contains(&name) => {
                    shared_names.extend(tokens.clone().next().filter(|it| it.text == "(").map(|_| name));
                }
                // As a macro it would break the C++ library's `__attribute__((__noinline__))`.
                "__noinline__" if is_cpu && !["(", ",", ":"].contains(&previous) => {
                    self.edits.push((token.range(), "__attribute__((noinline))".into()));
                }
                "asm" | "__asm" | "__asm__" if is_cpu && !token.is_in_system_header => {
                    _ = self.assembly(token, &mut tokens);
                }
                _ => {}
            }
            previous = token.text;
        }
        for (range, name) in declarations {
            // By this return type `entry.h` tells a kernel from a host function of the same name.
            let mark = if name.is_some_and(|name| shared_names.contains(name)) { "const " } else { "" };
            let space = if is_cpu { "" } else { "__attribute__((device))" };
            self.edits.push((range, format!("{mark}{space}")));
        }
    }

    /// Turns `<<<…>>>(…)` into `(…), cugraft_gap<N>()`, if `first` starts that. Some formatters put
    /// spaces between the angle brackets.
    fn launch<'t>(&mut self, first: Token<'t>, tokens: &mut Tokens<'t>) -> Option<()> {
        let mut ahead = tokens.clone();
        let mut removed = vec![first, ahead.next().filter(|it| it.text == "<")?];
        removed.push(ahead.next().filter(|it| it.text == "<")?);
        let mut depth = 0;
        loop {
            let token = ahead.next()?;
            match token.text {
                "(" if depth == 0 && removed.iter().rev().take(3).all(|it| it.text == ">") => break,
                "(" | "{" => depth += 1,
                ")" | "}" | ";" if depth == 0 => return None,
                ")" | "}" => depth -= 1,
                _ => {}
            }
            removed.push(token);
        }
        let end = ahead.clone().closing()?.range().end;
        self.remove(&removed);
        let gap = self.gap(first, CHILD_LAUNCH);
        self.edits.push((end..end, format!(", {gap}")));
        *tokens = ahead;
        Some(())
    }

    /// The name that `tokens` declare after a `__global__`, if it is one of the requested kernels'.
    fn requested_name<'t>(&self, mut tokens: Tokens<'t>) -> Option<&'t str> {
        loop {
            match tokens.next()?.text {
                ";" | "{" => return None,
                "(" => _ = tokens.closing()?,
                name if self.kernels.contains(&name) => return Some(name),
                _ => {}
            }
        }
    }

    /// Replaces the `asm` statement that `first` starts by a gap.
    fn assembly<'t>(&mut self, first: Token<'t>, tokens: &mut Tokens<'t>) -> Option<()> {
        let mut ahead = tokens.clone();
        ahead.find(|it| it.text == "(")?;
        let last = ahead.closing()?;
        let removed: Vec<_> = tokens.clone().take_while(|it| it.at <= last.at).collect();
        self.remove(&removed);
        let gap = self.gap(first, INLINE_PTX);
        self.edits.push((first.range(), gap));
        *tokens = ahead;
        Some(())
    }

    /// The line ends and line markers between the tokens stay.
    fn remove(&mut self, tokens: &[Token]) {
        self.edits.extend(tokens.iter().map(|it| (it.range(), String::new())));
    }

    fn gap(&mut self, at: Token, what: &str) -> String {
        self.gaps.push(format!("{}:{}: error: {what}", at.file, at.line));
        format!("::cugraft_gap<{}>()", self.gaps.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> String {
        Rewritten::new(text, &["sim::k<float>"], Target::Cpu).text.replace(' ', "")
    }

    #[test]
    fn launches_become_calls_and_other_brackets_stay() {
        assert_eq!(rewritten("k<T><<<f(a >> b), v<w<1>>>>>(g(1));"), "k<T>(g(1)),::cugraft_gap<0>();");
        assert_eq!(rewritten("k << <1,\n# 9 \"b\"\n2 >> > ();"), "k\n#9\"b\"\n(),::cugraft_gap<0>();");
        for same in ["operator<<<T>(a,b<c<d<e>>>(1));", "\"<<<1>>>()\"", "R\"x(\"\n<<<1>>>())x\"", "k<<<1;"] {
            assert_eq!(rewritten(same), same);
        }
    }

    #[test]
    fn only_a_requested_kernel_that_shares_its_name_is_marked() {
        let kernels = "__global__ If<(N > 1)> k(int); __global__ void k(); __global__ void j(int k) {}";
        assert_eq!(rewritten(kernels), "If<(N>1)>k(int);voidk();voidj(intk){}");
        let marked = "voidk(T);voidj();constIf<(N>1)>k(int);constvoidk();voidj(intk){}";
        assert_eq!(rewritten(&format!("void k(T); void j(); {kernels}")), marked);
    }
}
