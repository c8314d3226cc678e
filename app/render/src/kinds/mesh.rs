//! Meshes of triangles, or of quads.

use cugraft_shaders::Draw;
use cugraft_world::Triangles;

use super::vertices;
use crate::addresses::Addresses;

pub(super) const REMEDY: &str = "look for positions or indices that have gone wrong, draw fewer";

pub(super) fn describe(draw: &mut Draw, mesh: &Triangles, addresses: Addresses) {
    vertices::describe(draw, &mesh.vertices, addresses);
    vertices::describe_normals(draw, mesh.normals, addresses);
    draw.uses_all_vertices = mesh.uses_all_vertices.into();
}
