//! The text that goes before a scene's sources.

use crate::sources::Reach;

const GPU: &str = concat!(
    include_str!("../include/common.h"),
    include_str!("../include/gpu.h"),
    include_str!("../include/entry.h"),
    include_str!("../include/compose.h"),
    include_str!("../include/texture.h"),
);

const CPU: &str = concat!(
    include_str!("../include/cpu/language.h"),
    include_str!("../include/cpu/math.h"),
    include_str!("../include/cpu/bits.h"),
    include_str!("../include/cpu/atomics.h"),
    include_str!("../include/cpu/threads.h"),
    include_str!("../include/cpu/hooks.h"),
    include_str!("../include/cpu/runtime.h"),
    include_str!("../include/common.h"),
    include_str!("../include/entry.h"),
    include_str!("../include/compose.h"),
    include_str!("../include/texture.h"),
);

pub(crate) fn text(is_cpu: bool, reach: Reach) -> String {
    let opening = match reach {
        Reach::BuiltIn => "",
        Reach::Libraries => "#define CUGRAFT_INT64_IS_LONG_LONG 1\n",
        Reach::System => include_str!("../include/hosted.h"),
    };
    [opening, if is_cpu { CPU } else { GPU }].concat()
}
