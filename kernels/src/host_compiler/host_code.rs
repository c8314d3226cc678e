//! Lets the host's compiler take sources that have host code, which must compile and must never run.
//!
//! The sources see CUDA, and the system's headers see a plain host. So Thrust, libcu++ and cuRAND give the
//! forms that they have for one, which kernels can call here.

use std::collections::HashSet;

use super::gaps::{LACKING_FOLDER, lacks_header, without_target_macros};
use crate::{
    Error,
    job::Job,
    sources::{built_in_for_cpu, included_name},
    usage::{Kind, Symbol, demangle, reachable},
};

/// Its headers are searched after all others, so they serve where NVIDIA's are not installed.
pub(super) const FALLBACK_FOLDER: &str = "fallback";

/// How the text of each stand-in starts.
const STAND_IN: &str = "#line 1 \"cugraft/cpu/";

/// The names and texts of the headers that the compiler finds in place of NVIDIA's.
pub(crate) fn stand_ins(is_hosted: bool) -> Vec<(String, String)> {
    let mut files = vec![("cuda_fp16.h".to_owned(), include_str!("../../include/cpu/cuda_fp16.h"))];
    if is_hosted {
        files.push(("cuda_runtime.h".into(), include_str!("../../include/cpu/cuda_runtime.h")));
        files.push(("curand_kernel.h".into(), include_str!("../../include/cpu/curand_kernel.h")));
        files.extend(built_in_for_cpu().map(|(name, text, is_fallback)| {
            (if is_fallback { format!("{FALLBACK_FOLDER}/{name}") } else { name.into() }, text)
        }));
    }
    let named = |(name, text): (String, &str)| {
        let text = format!("{STAND_IN}{name}\"\n{text}");
        (name, text)
    };
    files.into_iter().map(named).collect()
}

/// The job's unit, [prepared](prepare), with what `runtime.h` needs to know of its headers.
pub(super) fn prepare_unit(job: &Job) -> String {
    let mut names = job.headers.iter().flat_map(|(_, text)| text.lines()).filter_map(included_name);
    let opening =
        if names.any(|it| it.starts_with("thrust/")) { "#define CUGRAFT_USES_THRUST\n" } else { "" };
    opening.to_owned() + &prepare(job.unit)
}

/// Gives CUDA's macros other names of the same length, and has the headers that the CPU lacks go missing.
/// A stand-in stays as it is.
pub(super) fn prepare(text: &str) -> String {
    if text.starts_with(STAND_IN) {
        return text.into();
    }
    let text = text.replace("__CUDACC__", "__cudacc__").replace("__CUDA_ARCH__", "__cuda_arch__");
    let line = |line: &str| match included_name(line).filter(|name| lacks_header(name)) {
        Some(name) => line.replacen(name, &format!("{LACKING_FOLDER}{name}"), 1),
        None => line.into(),
    };
    without_target_macros(text).split_inclusive('\n').map(line).collect()
}

/// Takes the constructors of global variables out of the list that the loader runs. The linker then drops
/// them, with all that they alone need.
pub(super) fn without_constructors(assembly: &str) -> String {
    let line = |line| {
        let mut words = str::split_whitespace(line);
        let is_list = words.next() == Some(".section")
            && words.next().is_some_and(|it| it.starts_with(".init_array") || it.starts_with(".fini_array"));
        if is_list { "\t.section .cugraft_unused, \"aw\"\n" } else { line }
    };
    assembly.split_inclusive('\n').map(line).collect()
}

/// Fails if a kernel uses a variable that one of those constructors would have set. `nvcc` refuses that too.
pub(super) fn check_constructors(symbols: &[Symbol]) -> Result<(), Error> {
    let variables = |is_root: fn(&str) -> bool| -> HashSet<usize> {
        let roots = (0..symbols.len()).filter(|&index| is_root(&symbols[index].name));
        let mut all = reachable(roots, symbols);
        all.retain(|&index| matches!(symbols[index].kind, Kind::Variable { .. }));
        // Tables of virtual functions and of types are never written.
        all.retain(|&index| !symbols[index].name.starts_with("_ZT"));
        all
    };
    let of_kernels =
        variables(|name| name.strip_prefix("cugraft_").is_some_and(|it| it.starts_with(char::is_numeric)));
    let of_constructors =
        variables(|name| name.starts_with("_GLOBAL__sub_I") || name.starts_with("_GLOBAL__I"));
    match of_kernels.intersection(&of_constructors).min() {
        Some(&index) => Err(Error::Compile(format!(
            "error: a kernel uses `{}`, which is initialised by host code that never runs; give it a \
             constant initialiser, or set it in [constants]",
            demangle(&symbols[index].name)
        ))),
        None => Ok(()),
    }
}
