//! Judges failed attempts: which compiler to try next, and which one error to show in the end.

use crate::{
    Error, Sources,
    blame::{Cause, Failure},
    toolkit::Release,
};

const GUARD: &str = "put the host code and its includes between `#ifndef __CUDACC_RTC__` and `#endif`";

/// Whether `nvcc` is the quicker way for sources that lack one of NVIDIA's headers. NVRTC takes two to six
/// times as long over CUB and libcu++, and would meet host code only after the headers.
pub(crate) fn suits_nvcc(failure: &Failure, sources: &Sources) -> bool {
    let Cause::NoSuchHeader { part: Some(part), .. } = failure.cause else { return false };
    !sources.hide_host_code() && (part == "cccl" || sources.first_host_code().is_some())
}

/// Whether a compiler that takes host code could do better.
pub(crate) fn may_need_host(failure: &Failure, sources: &Sources) -> bool {
    match failure.cause {
        Cause::Certain => false,
        Cause::NoSuchHeader { .. } | Cause::HostCode(_) | Cause::Overloads => true,
        // Such a file was written for NVRTC, and `nvcc` could take long over what it hides.
        Cause::Int64 | Cause::Unknown => !sources.hide_host_code(),
    }
}

/// `absence` says where `nvcc`, or for the CPU NVIDIA's headers, were looked for.
pub(crate) fn host_code(place: Option<&str>, absence: &Error, is_cpu: bool, release: Release) -> Error {
    let need = if is_cpu { "NVIDIA's headers" } else { "nvcc" };
    let place = place.map_or(String::new(), |place| format!("\n  {place}"));
    Error::NotInstalled {
        problem: format!("a source with CUDA's host code needs {need}, and {absence}{place}"),
        remedy: format!("{}. Or {GUARD}", release.how_to_install("nvcc,cccl")),
    }
}

/// What to say of NVRTC's failure where there is no `nvcc` to try.
pub(crate) fn without_nvcc(failure: Failure, absence: &Error, sources: &Sources, release: Release) -> Error {
    match &failure.cause {
        Cause::HostCode(place) => host_code(Some(place), absence, false, release),
        Cause::NoSuchHeader { name, place, part: None } => Error::NotInstalled {
            problem: format!(
                "cannot find the header `{name}`. One of the system's needs nvcc, and {absence}\n  {place}"
            ),
            remedy: format!(
                "if it is yours, list its folder in the scene's `include`. For nvcc, {}. Or {GUARD}",
                release.how_to_install("nvcc,cccl")
            ),
        },
        // The complaint is about the inside of Thrust or the like.
        Cause::Unknown if failure.place.is_none() && !sources.hide_host_code() => {
            match sources.first_host_code() {
                Some(place) => host_code(Some(&place), absence, false, release),
                None => *failure.error,
            }
        }
        _ => alone(failure, release),
    }
}

/// `first` had device code alone to go by, and `last` took host code too.
pub(crate) fn of_both(first: Failure, last: Failure, sources: &Sources, release: Release) -> Error {
    let has_got_further = match (&first.cause, &last.cause) {
        (Cause::NoSuchHeader { .. } | Cause::HostCode(_), _) => true,
        _ if matches!(*last.error, Error::System { .. }) => false,
        (_, Cause::Certain) => true,
        (Cause::Overloads, _) | (_, Cause::NoSuchHeader { .. }) => false,
        // Otherwise the line that both refuse is a mistake, and what else `nvcc` dislikes need not be one.
        _ => !last.complains_of(first.place.as_deref(), sources),
    };
    alone(if has_got_further { last } else { first }, release)
}

fn alone(failure: Failure, release: Release) -> Error {
    let Cause::NoSuchHeader { name, place, part: Some(part) } = failure.cause else { return *failure.error };
    let parts = if ["cccl", "crt", "cudart"].contains(&part) { String::new() } else { format!(",{part}") };
    Error::NotInstalled {
        problem: format!("NVIDIA's header `{name}` is not installed\n  {place}"),
        remedy: release.how_to_install(&format!("nvcc,cccl{parts}")),
    }
}
