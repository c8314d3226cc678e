//! What the kinds with vertices have in common.

use cugraft_shaders::{self as shaders, Draw};
use cugraft_world::{BufferView, Indices, Vertices};

use crate::addresses::{Addresses, count_flag};

pub(super) fn describe(draw: &mut Draw, vertices: &Vertices, addresses: Addresses) {
    describe_positions(draw, vertices.positions, addresses);
    draw.indices = addresses.or_null(vertices.indices.buffer());
    draw.index_strides = addresses.strides(vertices.indices.buffer(), corners_of(draw));
    draw.max_vertices = vertices.len.max;
    draw.max_primitives = vertices.primitives.max;
    draw.vertex_count = addresses.or_placeholder(vertices.len.on_device);
    draw.primitive_count = addresses.or_placeholder(vertices.primitives.on_device);
    draw.counts_on_device |= count_flag(vertices.len, shaders::COUNTS_VERTICES)
        | count_flag(vertices.primitives, shaders::COUNTS_PRIMITIVES);
    if let Indices::Paths(length) = vertices.indices {
        draw.path_segments = length.saturating_sub(1);
    }
}

pub(super) fn describe_positions(draw: &mut Draw, positions: BufferView, addresses: Addresses) {
    draw.positions = addresses.of(positions.buffer);
    draw.position_words = positions.words;
    draw.position_strides = addresses.strides(Some(positions.buffer), positions.words);
}

pub(super) fn describe_normals(draw: &mut Draw, normals: Option<BufferView>, addresses: Addresses) {
    draw.normals = addresses.or_null(normals.map(|view| view.buffer));
    draw.normal_words = normals.map_or(0, |view| view.words);
    draw.normal_strides = addresses.strides(normals.map(|view| view.buffer), draw.normal_words);
}

/// The indices in one of its primitives.
pub(crate) fn corners_of(draw: &Draw) -> u32 {
    match draw.kind {
        shaders::LINES | shaders::TUBES => 2,
        shaders::TRIANGLES => 3,
        shaders::QUADS => 4,
        _ => 1,
    }
}

/// In pixels of a picture `height` high. A world gives widths for one that is 1080 high.
pub(super) fn width_in_pixels(width: f32, height: u32) -> f32 {
    width * height as f32 / 1080.0
}
