//! Points, solid or additive.

use cugraft_shaders::Draw;
use cugraft_world::Points;

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "make their `width` smaller, draw fewer";

/// A narrower point would flicker as it passed between the samples.
const MIN_WIDTH: f32 = 1.0;

pub(super) fn describe(draw: &mut Draw, points: &Points, addresses: Addresses, height: u32) {
    vertices::describe(draw, &points.vertices, addresses);
    draw.width = vertices::width_in_pixels(points.width, height).max(MIN_WIDTH);
}

/// How many threads share the rows of a point that is this many pixels wide. It is a power of two, so that
/// draws can share a dispatch.
pub(crate) fn rows(width: f32, height: u32) -> u32 {
    if width <= 8.0 { 1 } else { (width as u32 / 2).min(height).next_power_of_two() }
}

/// The most pixels that one covers.
pub(crate) fn max_pixels(width: f32, size: [u32; 2]) -> f64 {
    size.into_iter().map(|side| (f64::from(width) + 1.0).min(side.into())).product()
}
