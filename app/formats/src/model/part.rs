//! One part of a model, which is drawn as one object.

use cugraft_world::{Material, colour::encode_srgb};
use glam::DMat4;

use crate::mesh::{
    Mesh,
    precision::{extent, is_visible_error},
};

/// A mesh, lines or points with one material.
#[derive(Default)]
pub struct Part {
    /// No other part of its model has it.
    pub name: String,
    /// It has triangles, or lines, or neither.
    pub mesh: Mesh,
    /// Its colour is linear, and multiplies the vertices' colours and the texture.
    pub material: Material,
    /// An index into its model's textures.
    pub texture: Option<usize>,
    /// With a texture, a place in it for each vertex: across, and then up.
    pub uv: Vec<[f32; 2]>,
    /// A matrix for each instance, row by row. With none, the positions are already the model's.
    pub poses: Vec<[[f64; 4]; 4]>,
}

impl Part {
    /// Its material's colour, in sRGB from 0 to 1.
    pub fn srgb_colour(&self) -> Option<[f32; 3]> {
        self.material.colour.map(|linear| linear.map(|it| encode_srgb(it).min(1.0)))
    }

    /// Its poses, rounded to floats.
    pub fn float_poses(&self) -> Vec<[[f32; 4]; 4]> {
        Vec::from_iter(self.poses.iter().map(|pose| pose.map(|row| row.map(|it| it as f32))))
    }

    /// Whether that rounding would visibly move an instance.
    pub fn needs_precise_poses(&self) -> bool {
        let extent = extent((0..self.mesh.positions.len()).map(|vertex| self.mesh.position(vertex)));
        self.matrices().any(|matrix| {
            let size = matrix.transform_vector3(extent).length();
            is_visible_error(matrix.w_axis.truncate(), size)
        })
    }

    pub(crate) fn matrices(&self) -> impl Iterator<Item = DMat4> {
        self.poses.iter().map(|rows| DMat4::from_cols_array_2d(rows).transpose())
    }

    /// The vertices of all its instances.
    pub(super) fn placed_vertices(&self) -> usize {
        self.mesh.positions.len().saturating_mul(self.poses.len().max(1))
    }
}
