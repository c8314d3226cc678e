//! Spheres.

use cugraft_shaders::Draw;
use cugraft_world::Spheres;

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "make their `radius` smaller, draw fewer";

pub(super) fn describe(draw: &mut Draw, spheres: &Spheres, addresses: Addresses) {
    vertices::describe(draw, &spheres.vertices, addresses);
    draw.radius = spheres.radius as f32;
    draw.radii = addresses.or_null(spheres.radii);
    draw.radius_stride = addresses.strides(spheres.radii, 1)[0];
}

/// How many teams share the rows of each of `count` spheres, in a picture of `pixels`. It is a power of two,
/// so that draws can share a dispatch.
pub(crate) fn rows(count: u64, pixels: u64, is_cpu: bool) -> u32 {
    // Only the GPU knows how large spheres look, but a few are likely to be large.
    let wanted = (16384 / count.max(1)).clamp(1, 256);
    // One may fill the picture, and no team may take longer over it than this many pixels take.
    // Lavapipe ends a thread's loops after 65,535 turns, whether or not they are done.
    let max_pixels = if is_cpu { 1 << 18 } else { 1 << 25 };
    (1 << wanted.ilog2()).max(pixels.div_ceil(max_pixels).next_power_of_two() as u32)
}
