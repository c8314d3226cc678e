//! Grids.

use cugraft_shaders::Draw;
use cugraft_world::Grid;

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "look for positions that have gone wrong, draw fewer";

pub(super) fn describe(draw: &mut Draw, grid: &Grid, addresses: Addresses) {
    vertices::describe_positions(draw, grid.positions, addresses);
    vertices::describe_normals(draw, grid.normals, addresses);
    describe_size(draw, grid.columns, grid.rows);
}

/// A cell has the number of its first vertex.
pub(super) fn describe_size(draw: &mut Draw, columns: u32, rows: u32) {
    draw.columns = columns;
    draw.max_vertices = columns.saturating_mul(rows);
    draw.max_primitives = draw.max_vertices.saturating_sub(columns);
}
