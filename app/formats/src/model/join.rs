//! Joins parts into one, with a copy of the vertices for each instance.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour::{to_linear, to_srgb};
use glam::{DMat3, DMat4, Vec3};

use super::part::Part;
use crate::{
    memory,
    mesh::{Mesh, colours::WHITE},
};

/// What becomes of the parts' materials.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Materials {
    /// They have one material and texture, which the result has too.
    Shared,
    /// Their colours go to the vertices, and the rest is lost.
    ToVertexColours,
}

/// The result has the first part's name, and no poses.
pub(super) fn join(parts: &[Part], materials: Materials) -> Result<Part> {
    let total = |count: fn(&Part) -> usize| {
        let each = parts.iter().map(|part| count(part).saturating_mul(part.poses.len().max(1)));
        each.fold(0, usize::saturating_add)
    };
    let vertices = total(|part| part.mesh.positions.len());
    if u32::try_from(vertices).is_err() {
        return Err(Error::file(format!("its instances have {vertices} vertices, too many for one mesh")));
    }
    let tint = |part: &Part| part.material.colour.filter(|_| materials == Materials::ToVertexColours);
    let has_normals = parts.iter().any(|part| !part.mesh.normals.is_empty());
    let has_colours = parts.iter().any(|part| !part.mesh.colours.is_empty() || tint(part).is_some());
    let first = &parts[0];
    let mut joined = Part { name: first.name.clone(), ..Part::default() };
    if materials == Materials::Shared {
        joined.material = first.material;
        joined.texture = first.texture;
    }
    let Part { mesh, uv, texture, .. } = &mut joined;
    let mut positions = Vec::new();
    let mut lists = memory::Reservation::default();
    lists.add(&mut positions, vertices)?;
    lists.add(&mut mesh.normals, if has_normals { vertices } else { 0 })?;
    lists.add(&mut mesh.colours, if has_colours { vertices } else { 0 })?;
    lists.add(uv, texture.map_or(0, |_| vertices))?;
    lists.add(&mut mesh.triangles, total(|part| part.mesh.triangles.len()))?;
    lists.add(&mut mesh.lines, total(|part| part.mesh.lines.len()))?;
    lists.add(&mut mesh.points, total(|part| part.mesh.points.len()))?;
    for part in parts {
        let count = part.mesh.positions.len();
        for matrix in part.matrices().chain(part.poses.is_empty().then_some(DMat4::IDENTITY)) {
            add_primitives(mesh, &part.mesh, positions.len() as u32, matrix.determinant() < 0.0);
            positions.extend((0..count).map(|vertex| matrix.transform_point3(part.mesh.position(vertex))));
            if has_normals {
                let turn = normal_matrix(matrix);
                mesh.normals.extend(part.mesh.normals.iter().map(|&normal| turned(turn, normal)));
                mesh.normals.resize(positions.len(), [0.0; 3]);
            }
            if has_colours {
                mesh.colours.extend(part.mesh.colours.iter().map(|&colour| tinted(colour, tint(part))));
                mesh.colours.resize(positions.len(), tinted(WHITE, tint(part)));
            }
            if texture.is_some() {
                uv.extend(&part.uv);
            }
        }
    }
    mesh.set_positions(positions)?;
    Ok(joined)
}

/// `start` is the number in `to` of the first vertex of `from`. A mirrored triangle's corners are reversed, so
/// that its front stays outside.
fn add_primitives(to: &mut Mesh, from: &Mesh, start: u32, is_mirrored: bool) {
    let wound = |[a, b, c]: [u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
    to.triangles.extend(from.triangles.iter().map(|corners| wound(corners.map(|it| start + it))));
    to.lines.extend(from.lines.iter().map(|ends| ends.map(|it| start + it)));
    to.points.extend(from.points.iter().map(|it| start + it));
}

/// The inverse transpose, but for its scale. It exists for a matrix that flattens, too.
pub(crate) fn normal_matrix(matrix: DMat4) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = DMat3::from_mat4(matrix);
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    if x.dot(cofactors.x_axis) < 0.0 { -cofactors } else { cofactors }
}

/// A unit normal, or zero.
pub(crate) fn turned(normal_matrix: DMat3, normal: [f32; 3]) -> [f32; 3] {
    (normal_matrix * Vec3::from(normal).as_dvec3()).normalize_or_zero().as_vec3().into()
}

/// An opaque sRGB colour times a linear one.
fn tinted(colour: u32, tint: Option<[f32; 3]>) -> u32 {
    let Some(tint) = tint else { return colour };
    let bytes = colour.to_le_bytes();
    let channel = |index: usize| to_srgb(tint[index] * to_linear(f32::from(bytes[index]) / 255.0));
    u32::from_le_bytes([channel(0), channel(1), channel(2), 255])
}
