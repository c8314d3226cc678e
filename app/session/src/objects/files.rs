//! The kind and the properties of the object that draws what a mesh file holds.

use cugraft_formats::{Geometry, Part};
use cugraft_world::Material;

use super::{builders::Properties, names::ObjectKind};
use crate::arrays::Source;

pub(super) fn of_geometry(geometry: Geometry) -> (ObjectKind, Properties<'static>) {
    let vertices = geometry.precise_positions.map_or_else(|| geometry.positions.into(), Source::from);
    let mut properties = Properties::new().vertices(vertices);
    properties = geometry.colours.into_iter().fold(properties, Properties::vertex_colours);
    properties = geometry.face_colours.into_iter().fold(properties, Properties::face_colours);
    let normals = geometry.normals.unwrap_or_default();
    of_primitives(properties, geometry.triangles, geometry.lines, normals)
}

pub(super) fn of_part(part: Part, textures: &[Source<'static>]) -> (ObjectKind, Properties<'static>) {
    let mut properties = of_material(&part);
    if part.needs_precise_poses() {
        properties = properties.poses(part.poses);
    } else if !part.poses.is_empty() {
        properties = properties.poses(part.float_poses());
    }
    if let Some(texture) = part.texture {
        properties = properties.texture(textures[texture].clone()).uv(part.uv);
    }
    let mesh = part.mesh;
    let bytes = bytemuck::cast_slice::<u32, [u8; 4]>;
    if mesh.is_coloured_by_face() {
        properties = properties.face_colours(bytes(&mesh.face_colours).to_vec());
    } else if !mesh.colours.is_empty() {
        properties = properties.vertex_colours(bytes(&mesh.colours).to_vec());
    }
    properties = if mesh.precise_positions.is_empty() {
        properties.vertices(mesh.positions)
    } else {
        properties.vertices(mesh.precise_positions)
    };
    of_primitives(properties, mesh.triangles, mesh.lines, mesh.normals)
}

/// A mesh if there are triangles, or else lines if there are any, or else points.
fn of_primitives(
    mut properties: Properties<'static>,
    triangles: Vec<[u32; 3]>,
    lines: Vec<[u32; 2]>,
    normals: Vec<[f32; 3]>,
) -> (ObjectKind, Properties<'static>) {
    if triangles.is_empty() && lines.is_empty() {
        return (ObjectKind::Points, properties);
    }
    if triangles.is_empty() {
        return (ObjectKind::Lines, properties.faces(lines));
    }
    if !normals.is_empty() {
        properties = properties.normals(normals);
    }
    (ObjectKind::Mesh, properties.faces(triangles))
}

fn of_material(part: &Part) -> Properties<'static> {
    let Material { roughness, metallic, is_lit, opacity, uses_alpha, culls_backs, .. } = part.material;
    let properties = Properties::new().roughness(roughness).metallic(metallic).lit(is_lit).cull(culls_backs);
    part.srgb_colour().into_iter().fold(properties.opacity(opacity).alpha(uses_alpha), Properties::colour)
}
