//! Rods: tubes and arrows.

use cugraft_shaders::Draw;
use cugraft_world::{Arrows, Tubes};

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "make their `radius` smaller, look for ends that have gone wrong, draw fewer";

pub(super) fn describe_tubes(draw: &mut Draw, tubes: &Tubes, addresses: Addresses) {
    vertices::describe(draw, &tubes.vertices, addresses);
    draw.radius = tubes.radius as f32;
}

pub(super) fn describe_arrows(draw: &mut Draw, arrows: &Arrows, addresses: Addresses) {
    vertices::describe(draw, &arrows.vertices, addresses);
    draw.max_vertices = draw.max_vertices.saturating_mul(2);
    draw.vectors = addresses.of(arrows.vectors.buffer);
    draw.vector_words = arrows.vectors.words;
    draw.vector_scale = arrows.scale as f32;
    draw.radius = arrows.radius as f32;
}
