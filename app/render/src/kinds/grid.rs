//! Grids.

use cugraft_shaders::Draw;
use cugraft_world::{Grid, Heights, OffsetScale, Up};

use super::vertices;
use crate::{addresses::Addresses, space::narrowed};

pub(super) const REMEDY: &str = "look for positions that have gone wrong, draw fewer";

pub(super) fn describe(draw: &mut Draw, grid: &Grid, addresses: Addresses, corners: &OffsetScale<3>, up: Up) {
    vertices::describe_positions(draw, grid.positions, addresses);
    vertices::describe_normals(draw, grid.normals, addresses);
    describe_size(draw, grid.columns, grid.rows);
    let Some(heights) = &grid.heights else { return };
    let [first, last] =
        [[0.0; 2], [1.0; 2]].map(|it| corners.to_stored(heights.position(it, 0.0, up)).map(narrowed));
    let axis = Heights::axis(up);
    draw.cells = [grid.columns - 1, grid.rows - 1].map(|side| side as f32);
    draw.image_low = [first[0], first[3 - axis]];
    draw.image_high = [last[0], last[3 - axis]];
    draw.height_offset = first[axis];
    draw.height_scale = (heights.values.scale / heights.unit / corners.scale).min(f32::MAX.into()) as f32;
}

/// A cell has the number of its first vertex.
pub(super) fn describe_size(draw: &mut Draw, columns: u32, rows: u32) {
    draw.columns = columns;
    draw.max_vertices = columns.saturating_mul(rows);
    draw.max_primitives = draw.max_vertices.saturating_sub(columns);
}
