//! What CUDA has and the CPU back end lacks. A missing name that is not listed here is a typing mistake.

use crate::hosted::INLINE_PTX;

/// An `#include` of a header that the CPU lacks is pointed at this folder, which does not exist.
pub(crate) const LACKING_FOLDER: &str = "cugraft_lacks/";

/// The starts of the names of NVIDIA's headers that have no form for a host, or one that would wait for
/// ever for another thread of its block.
#[rustfmt::skip]
const HEADERS: &[&str] = &[
    "cooperative_groups/memcpy_async.h", "cub/", "cuda/annotated_ptr", "cuda/barrier", "cuda/latch",
    "cuda/pipeline", "cuda/ptx", "cuda/semaphore", "cuda/std/barrier", "cuda/std/latch", "cuda/std/semaphore",
    "cuda/warp", "cuda_awbarrier", "cuda_bf16.h", "cuda_fp4.h", "cuda_fp6.h", "cuda_fp8.h", "cuda_pipeline",
    "mma.h", "nv/target", "thrust/system/cuda/",
];

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "__brkpt", "__cluster_dims__", "__dp2a_hi", "__dp2a_lo", "__dp4a", "__fns", "__isConstant", "__isGlobal",
    "__isGridConstant", "__isLocal", "__isShared", "__nanosleep", "__prof_trigger", "clock",
    "clock64", "cudaGraphLaunch", "cudaGraphSetConditional", "cudaTriggerProgrammaticLaunchCompletion",
    "erfcinv", "erfcinvf", "erfcx", "erfcxf", "erfinv", "erfinvf", "norm", "normf", "normcdfinv",
    "normcdfinvf", "rnorm", "rnormf", "labeled_partition", "binary_partition", "this_cluster", "memcpy_async",
];

#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "__barrier_sync", "__cluster", "__cvta_", "__nv_", "__pipeline_", "__vabs", "__vadd", "__vavg", "__vcmp",
    "__vhadd", "__viadd", "__vib", "__vim", "__vmax", "__vmin", "__vneg", "__vsad", "__vset", "__vsub",
    "cyl_bessel_i", "surf1D", "surf2D", "surf3D", "surfCubemap", "tex1DGrad", "tex1DLayered", "tex1DLod",
    "tex2DGrad", "tex2DLayered", "tex2DLod", "tex2Dgather", "tex3DGrad", "tex3DLod", "texCubemap",
];

/// Names that stand for others in the text that is compiled, so that the compiler reports them.
const RENAMED: [(&str, &str); 4] = [
    ("cugraft_inline_ptx", "asm"),
    ("cugraft_if_target", "NV_IF_TARGET"),
    ("cugraft_if_else_target", "NV_IF_ELSE_TARGET"),
    ("cugraft_dispatch_target", "NV_DISPATCH_TARGET"),
];

pub(super) fn lacks_header(name: &str) -> bool {
    HEADERS.iter().any(|start| name.starts_with(start))
}

/// NVIDIA's macros would take the host's side in a kernel, without a word.
pub(super) fn without_target_macros(text: String) -> String {
    RENAMED[1..].iter().fold(text, |text, (ours, theirs)| text.replace(theirs, ours))
}

pub(crate) fn with_real_names(log: &str) -> String {
    RENAMED.iter().fold(log.into(), |log, (ours, theirs)| log.replace(ours, theirs))
}

/// What the CPU lacks, if that is what a compiler's complaint is about.
pub(crate) fn named_in(complaint: &str) -> Option<String> {
    let (_, complaint) = complaint.split_once("error: ")?;
    if complaint == INLINE_PTX || complaint.contains(RENAMED[0].0) {
        return Some(INLINE_PTX.into());
    }
    if complaint.contains("'NV_IS_") || complaint.contains("'NV_PROVIDES_") {
        return Some("`NV_IF_TARGET` and its like".into());
    }
    let signs = ["declar", "not a member", "no member named", "not name a type", "unknown type"];
    let name = complaint.split('\'').nth(1).filter(|_| signs.iter().any(|sign| complaint.contains(sign)))?;
    of_symbol(name).filter(|_| !complaint.contains("conflicting") && !complaint.contains("redeclar"))
}

/// What the CPU lacks, if that is why nothing defines `name`.
pub(crate) fn of_symbol(name: &str) -> Option<String> {
    if name.starts_with("cugraft_mtgp32") {
        return Some("cuRAND's MTGP32 generator".into());
    }
    let is_directed = name.starts_with("__") && ["_rd", "_ru", "_rz"].iter().any(|it| name.ends_with(it));
    let is_gap = is_directed || NAMES.contains(&name) || PREFIXES.iter().any(|it| name.starts_with(it));
    is_gap.then(|| format!("`{name}`"))
}
