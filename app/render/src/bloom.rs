//! The sizes of the bloom's levels. `shading/bloom.glsl` has the rest.

/// A texel is four floats.
pub(crate) const TEXEL_BYTES: u64 = 16;

/// From the largest, which is half of the picture. They go down to a fixed share of its height, so that the glow
/// is as wide at any resolution.
pub(crate) fn levels(picture: [u32; 2]) -> Vec<[u32; 2]> {
    let mut levels = Vec::new();
    let mut size = picture;
    while size[1] > 12 || levels.len() < 2 {
        size = size.map(|side| side.div_ceil(2));
        levels.push(size);
    }
    levels
}
