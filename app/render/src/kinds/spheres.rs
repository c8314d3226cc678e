//! Spheres.

use cugraft_shaders::{Draw, SPHERE_THREADS};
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

/// The threads in a team that takes each of `count` spheres or rods which are likely to be small if they are many.
pub(crate) fn lanes(count: u64, is_cpu: bool) -> u32 {
    if count > 1 << 17 && !is_cpu { 4 } else { SPHERE_THREADS }
}

/// How many teams of so many `lanes` share the rows of each of `count` spheres, in a picture of `pixels`. It is a
/// power of two, so that draws can share a dispatch.
pub(crate) fn rows(count: u64, lanes: u32, pixels: u64, is_cpu: bool) -> u32 {
    // Only the GPU knows how large spheres look, but a few are likely to be large.
    let teams = if is_cpu { 16 } else { 16384 };
    let wanted = (teams / count.max(1)).clamp(1, 256);
    // One may fill the picture, and no team may take longer over it than this many pixels take.
    // Lavapipe ends a thread's loops after 65,535 turns, whether or not they are done.
    let max_pixels = if is_cpu { 1 << 13 } else { 1 << 20 } * u64::from(lanes);
    (1 << wanted.ilog2()).max(pixels.div_ceil(max_pixels).next_power_of_two() as u32)
}
