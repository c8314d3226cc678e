//! Turns a failed compile's log into the error that names its cause.

use crate::{
    Error, Sources,
    compose::Unit,
    host_compiler::gaps,
    hosted::{CHILD_LAUNCH, unqualified},
    nvcc::GRID_SYNC,
    sources::{is_host_header, words},
    toolkit,
    usage::demangle,
};

/// Words that only host code has, besides the runtime's own `cudaSomething` and the C++ library's.
#[rustfmt::skip]
const HOST_WORDS: &[&str] = &[
    "main", "FILE", "fopen", "fprintf", "stderr", "exit", "rand", "srand", "RAND_MAX", "atoi",
    "checkCudaErrors", "cout",
];

/// A failed attempt to compile.
pub(crate) struct Failure {
    /// What to say if no other compiler does better.
    pub(crate) error: Box<Error>,
    pub(crate) cause: Cause,
    /// The file, line and text of the first complaint, if that is about the sources.
    pub(crate) place: Option<String>,
    complaints: Vec<String>,
}

/// What a failure says of the other compilers' chances.
pub(crate) enum Cause {
    /// Each would fail so.
    Certain,
    /// `part` is that of NVIDIA's toolkit which has the header.
    NoSuchHeader {
        name: String,
        place: String,
        part: Option<&'static str>,
    },
    /// The file, line and text of code that only the host could run.
    HostCode(String),
    /// The sources declare `int64_t` or its like as `long long`.
    Int64,
    /// A requested kernel is in the text, and its name does not lead to one function.
    Overloads,
    Unknown,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error: error.into(), cause: Cause::Certain, place: None, complaints: Vec::new() }
    }
}

impl Failure {
    /// Whether `nvcc` has refused what NVRTC allows: device code with no `__device__`, or its `int64_t`.
    pub(crate) fn may_suit_nvrtc(&self) -> bool {
        let signs = ["__host__ function", "in device code", "host variable"];
        matches!(self.cause, Cause::Int64)
            || self.complaints.first().is_some_and(|first| signs.iter().any(|sign| first.contains(sign)))
    }

    pub(crate) fn complains_of(&self, place: Option<&str>, sources: &Sources) -> bool {
        let is_there = |line: &String| sources.line_of(line).is_some_and(|(own, _)| Some(&*own) == place);
        self.complaints.iter().any(is_there)
    }
}

fn is_complaint(line: &&str) -> bool {
    line.contains("error:") || line.contains("error #")
}

pub(crate) fn blame(log: String, unit: Unit, sources: &Sources, is_cpu: bool) -> Failure {
    let complaints: Vec<_> = log.lines().filter(is_complaint).map(str::to_owned).collect();
    let first = complaints.first().map_or("", String::as_str);
    let (error, cause) = diagnose(&log, first, unit, sources, is_cpu);
    Failure { error: error.into(), cause, place: sources.line_of(first).map(|(place, _)| place), complaints }
}

fn diagnose(log: &str, first: &str, mut unit: Unit, sources: &Sources, is_cpu: bool) -> (Error, Cause) {
    if let Some(error) = unit.failure(first) {
        let is_written = |name| sources.kernel_names().iter().any(|known| known == unqualified(name));
        let may_be_hidden = matches!(&error, Error::NoSuchKernel(name) if is_written(name));
        return (error, if may_be_hidden { Cause::Overloads } else { Cause::Certain });
    }
    // A compiler stops at a missing header, and that header may have declared what it missed before.
    if let Some((name, complaint)) = log.lines().find_map(|line| Some((missing_header(line)?, line))) {
        // A header of cugraft's may have passed the name on.
        let place = sources.line_of(complaint).map(|it| it.0).or_else(|| sources.first_include(name));
        return no_such_header(name, place.unwrap_or_else(|| place_of(complaint, sources)));
    }
    if let Some(error) = undefined(log, sources, is_cpu) {
        return (error, Cause::Certain);
    }
    let in_device_code = sources.is_in_device_function(first);
    let (place, code) = sources.line_of(first).unwrap_or_default();
    let code = code.split("//").next().unwrap_or(code);
    if first.ends_with(CHILD_LAUNCH) || in_device_code && code.contains("<<<") {
        let error = Error::NoBackEndHas {
            what: CHILD_LAUNCH.into(),
            place: place_of(first, sources),
            remedy: "make that kernel a step; with `if` or `while` the GPU decides whether it runs",
        };
        // A step may never reach that launch.
        return (error, if first.ends_with(CHILD_LAUNCH) { Cause::Certain } else { Cause::Unknown });
    }
    if is_texture_reference(first, code) {
        let error = Error::NoBackEndHas {
            what: "texture references, which CUDA 12 dropped".into(),
            place,
            remedy: "give the kernel a `cudaTextureObject_t` from [textures]",
        };
        return (error, Cause::Certain);
    }
    if first.contains(GRID_SYNC) {
        let place = sources.first_use("this_grid").unwrap_or_default();
        let error = Error::NoBackEndHas {
            what: "a grid-wide sync".into(),
            place,
            remedy: "split the kernel there, and make each part a step",
        };
        return (error, if first.starts_with("error") { Cause::Certain } else { Cause::Unknown });
    }
    if let Some(at) = log.lines().find(|line| line.contains("to match this") && !line.starts_with('<'))
        && first.starts_with("<cugraft>")
    {
        return (Error::Compile(format!("a bracket is never closed\n{at}")), Cause::Certain);
    }
    let cause = if is_about_int64(first, code) {
        Cause::Int64
    } else if !in_device_code && is_host_code(code, first) {
        Cause::HostCode(place)
    } else {
        Cause::Unknown
    };
    let log = trimmed(log);
    match gaps::named_in(first).filter(|_| is_cpu) {
        Some(gap) if first.ends_with(&gap) => (Error::Unsupported(gap, indented(first, sources)), cause),
        Some(gap) => (Error::Unsupported(gap, gaps::with_real_names(&log)), cause),
        None => (Error::Compile(log), cause),
    }
}

/// What follows from a mistake in the user's file only buries it.
fn trimmed(log: &str) -> String {
    // The linker's own lines come before this one.
    if log.contains("linker command failed") || log.contains("ld returned") {
        return log.into();
    }
    let is_generated = |line: &&str| line.starts_with("<cugraft") || line.contains("in the compilation of");
    let own: Vec<_> =
        log.lines().skip_while(|line| !is_complaint(line)).take_while(|line| !is_generated(line)).collect();
    if own.is_empty() { log.into() } else { own.join("\n") }
}

/// The file, line and text that a complaint is about. Outside the sources it has no text.
fn place_of(complaint: &str, sources: &Sources) -> String {
    let bare = || complaint.split(": ").next().unwrap_or_default().to_owned();
    sources.line_of(complaint).map_or_else(bare, |(place, _)| place)
}

fn indented(complaint: &str, sources: &Sources) -> String {
    format!("  {}", place_of(complaint, sources))
}

/// The header that a line of NVRTC's, GCC's or Clang's says is missing.
fn missing_header(line: &str) -> Option<&str> {
    let (_, complaint) = line.split_once("error: ")?;
    if let Some((_, rest)) = complaint.split_once(" open source file \"") {
        return rest.split('"').next();
    }
    let of_clang = || complaint.strip_prefix('\'')?.split_once("' file not found").map(|it| it.0);
    let of_gcc = complaint.strip_suffix(": No such file or directory").filter(|_| line.contains("fatal"));
    complaint.strip_prefix("no include path in which to search for ").or(of_gcc).or_else(of_clang)
}

fn no_such_header(name: &str, place: String) -> (Error, Cause) {
    if let Some(lacking) = name.strip_prefix(gaps::LACKING_FOLDER) {
        let error = Error::Unsupported(format!("`{lacking}`"), format!("  {place}"));
        return (error, Cause::NoSuchHeader { name: lacking.into(), place, part: None });
    }
    let error = Error::NoSuchHeader(name.into(), place.clone());
    let part = toolkit::part_with(name);
    if part.is_none() && is_host_header(name) {
        return (error, Cause::HostCode(place));
    }
    (error, Cause::NoSuchHeader { name: name.into(), place, part })
}

/// The error for a function or variable that a linker misses.
fn undefined(log: &str, sources: &Sources, is_cpu: bool) -> Option<Error> {
    let signs = ["Unresolved extern function '", "undefined reference to ", "undefined symbol: "];
    let rest = signs.iter().find_map(|sign| log.split_once(sign))?.1.lines().next()?;
    let symbol = rest.trim_matches(['`', '\'', ' ']);
    // A host's linker gives a signature, with a return type if it is a template's.
    let plain = symbol.split(['(', '<']).next().and_then(|it| it.rsplit(' ').next()).unwrap_or(symbol);
    let name = Some(demangle(plain)).filter(|name| !name.is_empty()).unwrap_or(symbol.into());
    let place = sources.first_use(unqualified(&name)).unwrap_or_default();
    Some(if is_runtimes(&name) {
        Error::NoBackEndHas {
            what: format!("`{name}` in a kernel"),
            place,
            remedy: "[buffers] and [[steps]] take the place of the runtime's calls",
        }
    } else if let Some(gap) = gaps::of_symbol(&name).filter(|_| is_cpu) {
        Error::Unsupported(gap, format!("  {place}"))
    } else {
        Error::Undefined(name, place)
    })
}

fn is_texture_reference(complaint: &str, code: &str) -> bool {
    let complaint = complaint.split_once("error").map_or(complaint, |it| it.1);
    words(complaint).any(|word| word == "texture") && code.replace(' ', "").contains("texture<")
}

fn is_about_int64(complaint: &str, code: &str) -> bool {
    let is_wide = |word: &str| ["int64_t", "uint64_t", "intptr_t", "uintptr_t"].contains(&word);
    let is_clash = ["redeclaration", "conflicting declaration", "redefinition"];
    is_clash.iter().any(|it| complaint.contains(it)) && words(complaint).chain(words(code)).any(is_wide)
}

fn is_runtimes(word: &str) -> bool {
    word.strip_prefix("cuda")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase) && !rest.ends_with("Object_t"))
}

fn is_host_code(code: &str, complaint: &str) -> bool {
    // Device code may have a `rand` of its own, on a line whose mistake is something else.
    let complaint = complaint.split_once("error").map_or(complaint, |it| it.1);
    let is_hosts = |word: &str| HOST_WORDS.contains(&word) && words(complaint).any(|it| it == word);
    let is_library =
        ["vector", "string", "chrono", "cerr", "cout"].iter().any(|it| code.contains(&format!("std::{it}")));
    code.contains("<<<")
        || is_library
        || code.contains("__host__") && !code.contains("__device__")
        || words(code).any(|word| is_hosts(word) || is_runtimes(word) || word.starts_with("CUDA_CHECK"))
}
