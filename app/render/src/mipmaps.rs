//! The sizes of textures' mipmaps. A texture may change in any frame, so each frame makes them anew.
//! `textures/mipmap.glsl` has the layout.

use cugraft_shaders::Draw;

pub(crate) const TEXEL_BYTES: u64 = 8;

/// The levels of a texture with these columns and rows, down to one texel.
pub(crate) fn levels([columns, rows]: [u32; 2]) -> u32 {
    columns.max(rows).ilog2() + 1
}

pub(crate) fn texels_in_level(draw: &Draw, level: u32) -> u64 {
    draw.texture_size.into_iter().map(|side| u64::from((side >> level).max(1))).product()
}

pub(crate) fn texels(draw: &Draw) -> u64 {
    (0..draw.texture_levels).map(|level| texels_in_level(draw, level)).sum()
}
