//! What a volume file holds, and where that is drawn.

use glam::{DMat3, DMat4, DVec3};

use crate::array::Array;

/// What a volume file holds.
#[derive(Clone, Debug)]
pub struct VolumeFile {
    /// In the file's order, in the host's byte order, and aligned for their type. Each side is at least 2. A
    /// fourth axis has 3 or 4 channels of colour.
    pub samples: Array,
    /// Whether the samples' shape starts with (Z, Y, X), rather than (X, Y, Z).
    pub is_x_fastest: bool,
    /// The rows of the matrix that takes a voxel's (i, j, k, 1) to its centre in the world. It includes the
    /// spacing, and may mirror or shear. A `.npy` file has none.
    pub pose: Option<[[f64; 4]; 4]>,
    /// A sentence for each of the file's flaws.
    pub notes: Vec<String>,
}

/// Where a volume is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The first sample's centre.
    pub low: [f64; 3],
    /// The last's.
    pub high: [f64; 3],
    /// The rows of a matrix that moves that box into the world, if it must turn, mirror or shear. It keeps the
    /// lengths of the box's edges.
    pub pose: Option<[[f64; 4]; 4]>,
}

impl VolumeFile {
    /// `None` if the file has no coordinates.
    pub fn placement(&self) -> Option<Placement> {
        let world_from_voxel = DMat4::from_cols_array_2d(&self.pose?).transpose();
        let mut sides = [0, 1, 2].map(|axis| self.samples.shape()[axis] as f64);
        if self.is_x_fastest {
            sides.reverse();
        }
        let steps = [0, 1, 2].map(|axis| world_from_voxel.col(axis).truncate());
        let size = (DVec3::from(sides) - 1.0) * DVec3::from(steps.map(DVec3::length));
        let [x, y, z] = steps.map(|step| step / step.length());
        let axes = DMat3::from_cols(x, y, z);
        let origin = world_from_voxel.w_axis.truncate();
        if axes == DMat3::IDENTITY {
            return Some(Placement { low: origin.into(), high: (origin + size).into(), pose: None });
        }
        let pose = DMat4::from_translation(origin) * DMat4::from_mat3(axes);
        Some(Placement { low: [0.0; 3], high: size.into(), pose: Some(pose.transpose().to_cols_array_2d()) })
    }
}
