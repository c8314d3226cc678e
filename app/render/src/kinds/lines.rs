//! Lines: pairs of vertices, or paths.

use cugraft_shaders::Draw;
use cugraft_world::Lines;

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "make their `width` smaller, look for ends that have gone wrong, draw fewer";

/// A narrower line would flicker as it passed between the samples.
const MIN_WIDTH: f32 = 0.75;

pub(super) fn describe(draw: &mut Draw, lines: &Lines, addresses: Addresses, height: u32) {
    vertices::describe(draw, &lines.vertices, addresses);
    draw.width = vertices::width_in_pixels(lines.width, height).max(MIN_WIDTH);
}
