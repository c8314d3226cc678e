//! The headers that come with cugraft, in place of the C library's and CUDA's.

/// Those of CUDA's whose usual contents every kernel gets without asking.
#[rustfmt::skip]
const ALWAYS_THERE_OF_CUDA: &[&str] = &[
    "builtin_types.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_atomic_functions.h",
    "device_functions.h", "device_launch_parameters.h", "math_functions.h", "texture_fetch_functions.h",
    "texture_types.h", "vector_functions.h", "vector_types.h",
];

/// Likewise of the C library's.
#[rustfmt::skip]
const ALWAYS_THERE_OF_C: &[&str] = &[
    "assert.h", "float.h", "limits.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h",
    "string.h",
];

const GROUPS: &str = include_str!("../../include/headers/cooperative_groups.h");
const DRIVER: &str = include_str!("../../include/headers/cuda.h");
const CONSTANTS: &str = include_str!("../../include/headers/math_constants.h");

/// The name and text of the file that stands for the header `name`.
pub(crate) fn built_in(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "cooperative_groups.h" | "cooperative_groups/reduce.h" | "cooperative_groups/scan.h" => {
            ("cugraft/cooperative_groups.h", GROUPS)
        }
        "cuda.h" => ("cugraft/cuda.h", DRIVER),
        "math_constants.h" => ("cugraft/math_constants.h", CONSTANTS),
        "cassert" | "cfloat" | "climits" | "cmath" | "cstddef" | "cstdint" | "cstdio" | "cstdlib"
        | "cstring" => ("cugraft/std.h", include_str!("../../include/headers/std.h")),
        "limits" => ("cugraft/limits", include_str!("../../include/headers/limits.h")),
        "type_traits" => ("cugraft/type_traits", include_str!("../../include/headers/type_traits.h")),
        _ if ALWAYS_THERE_OF_CUDA.contains(&name) || ALWAYS_THERE_OF_C.contains(&name) => {
            ("cugraft/nothing.h", "")
        }
        _ => return None,
    })
}

/// Those of CUDA's, for the CPU's compiler when it has the system's headers: each name, its text, and whether
/// NVIDIA's own should be used if it is installed.
pub(crate) fn built_in_for_cpu() -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    let part_of_groups = "#include <cooperative_groups.h>\n";
    let own = [
        ("cooperative_groups.h", GROUPS, false),
        ("cooperative_groups/reduce.h", part_of_groups, false),
        ("cooperative_groups/scan.h", part_of_groups, false),
        ("math_constants.h", CONSTANTS, false),
        ("cuda.h", DRIVER, true),
    ];
    own.into_iter().chain(ALWAYS_THERE_OF_CUDA.iter().map(|&name| (name, "", true)))
}
