//! The headers that come with cugraft, in place of the C library's and CUDA's.

/// Those whose usual contents every kernel gets without asking.
#[rustfmt::skip]
const ALWAYS_THERE: &[&str] = &[
    "assert.h", "builtin_types.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_atomic_functions.h",
    "device_functions.h", "device_launch_parameters.h", "float.h", "limits.h", "math.h", "math_functions.h", "stdbool.h",
    "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "texture_fetch_functions.h", "texture_types.h",
    "vector_functions.h", "vector_types.h",
];

/// The name and text of the file that stands for the header `name`.
pub(crate) fn built_in(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "cooperative_groups.h" | "cooperative_groups/reduce.h" | "cooperative_groups/scan.h" => {
            ("cugraft/cooperative_groups.h", include_str!("../../include/headers/cooperative_groups.h"))
        }
        "cuda.h" => ("cugraft/cuda.h", include_str!("../../include/headers/cuda.h")),
        "math_constants.h" => {
            ("cugraft/math_constants.h", include_str!("../../include/headers/math_constants.h"))
        }
        "cassert" | "cfloat" | "climits" | "cmath" | "cstddef" | "cstdint" | "cstdio" | "cstdlib"
        | "cstring" => ("cugraft/std.h", include_str!("../../include/headers/std.h")),
        _ if ALWAYS_THERE.contains(&name) => ("cugraft/nothing.h", ""),
        _ => return None,
    })
}
