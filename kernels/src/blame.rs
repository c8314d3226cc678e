//! Turns a failed compile's log into the error that names its cause.

use crate::{Error, Sources, compose::Unit, sources::words};

/// Words that only host code has, besides the runtime's own `cudaSomething` and the C++ library's.
#[rustfmt::skip]
const HOST_WORDS: &[&str] = &[
    "main", "FILE", "fopen", "fprintf", "stderr", "exit", "rand", "srand", "RAND_MAX", "atoi", "checkCudaErrors", "cout",
];
#[rustfmt::skip]
const HOST_HEADERS: &[&str] = &[
    "algorithm", "chrono", "ctime", "fstream", "iomanip", "iostream", "map", "memory", "random", "sstream", "stdexcept",
    "string", "sys/time.h", "thread", "time.h", "unistd.h", "vector", "helper_cuda.h", "cuda_gl_interop.h",
];
const LIBRARIES: &[&str] = &[
    "cub/",
    "cuda/",
    "cublas",
    "cufft",
    "curand",
    "thrust/",
    "cuda_fp16",
    "cuda_bf16",
    "mma.h",
    "cuComplex",
    "complex",
    "limits",
];

pub(crate) fn blame(log: String, mut unit: Unit, sources: &Sources) -> Error {
    let is_complaint = |line: &&str| line.contains("error:") || line.contains("error #");
    let first = log.lines().find(is_complaint).unwrap_or_default();
    if let Some(failure) = unit.failure(first) {
        return failure;
    }
    if let Some(at) = log.lines().find(|line| line.contains("to match this") && !line.starts_with('<'))
        && first.starts_with("<cugraft>")
    {
        return Error::Compile(format!("a bracket is never closed\n{at}"));
    }
    if let Some((place, line)) = sources.line_of(first) {
        let code = line.split("//").next().unwrap_or(line);
        let header = crate::sources::included_name(code);
        if let Some(header) = header.filter(|name| LIBRARIES.iter().any(|it| name.starts_with(it))) {
            return Error::Library(header.into(), place);
        }
        if header.map_or_else(|| is_host_code(code, first), |name| HOST_HEADERS.contains(&name)) {
            return Error::HostCode(place);
        }
    }
    // The linker's own lines, which name what is missing, come before this one.
    if first.contains("linker command failed") || first.contains("ld returned") {
        return Error::Compile(log);
    }
    // What follows from a mistake in the user's file only buries it.
    let is_generated = |line: &&str| line.starts_with("<cugraft") || line.contains("in the compilation of");
    let own: Vec<_> =
        log.lines().skip_while(|line| !is_complaint(line)).take_while(|line| !is_generated(line)).collect();
    Error::Compile(if own.is_empty() { log } else { own.join("\n") })
}

fn is_host_code(code: &str, complaint: &str) -> bool {
    // Device code may have a `rand` of its own, on a line whose mistake is something else.
    let complaint = complaint.split_once("error").map_or(complaint, |it| it.1);
    let is_hosts = |word: &str| HOST_WORDS.contains(&word) && words(complaint).any(|it| it == word);
    let is_runtime = |word: &str| {
        word.strip_prefix("cuda")
            .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.ends_with("Object_t"))
    };
    let is_library =
        ["vector", "string", "chrono", "cerr", "cout"].iter().any(|it| code.contains(&format!("std::{it}")));
    code.contains("<<<")
        || is_library
        || code.contains("__host__") && !code.contains("__device__")
        || words(code).any(|word| is_hosts(word) || is_runtime(word) || word.starts_with("CUDA_CHECK"))
}
