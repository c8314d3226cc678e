//! What is done to an object's rows, in doubles, before they are rounded to the floats that are drawn.

use glam::{DAffine3, DMat4, DQuat, DVec3};

use crate::{OffsetScale, Region, RowSample};

/// The numbers of a pose that is a matrix.
pub const MATRIX_LANES: usize = 16;

/// How the rows of one array become floats.
///
/// Scalars and positions become `(value - offset) / scale`. A pose's translation becomes that of the place
/// to which it takes `pivot`, and the rest of a matrix is multiplied by `linear`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Narrowing {
    /// From the floats to the user's values. Scalars have the first axis.
    pub stored: OffsetScale<3>,
    /// For poses: the offset that the vertices have lost.
    pub pivot: [f64; 3],
    /// For matrices: the vertices' scale over the object's.
    pub linear: f64,
}

impl Narrowing {
    /// The rows are only rounded.
    pub const IDENTITY: Self = Self { stored: OffsetScale::IDENTITY, pivot: [0.0; 3], linear: 1.0 };

    /// How many [arguments](Self::arguments) it has.
    pub const ARGUMENTS: usize = 8;

    /// As the kernel in `narrow.cu` takes it.
    pub fn arguments(&self) -> [f64; Self::ARGUMENTS] {
        let ([x, y, z], [pivot_x, pivot_y, pivot_z]) = (self.stored.offset, self.pivot);
        [x, y, z, self.stored.scale.recip(), pivot_x, pivot_y, pivot_z, self.linear]
    }
}

impl From<OffsetScale<3>> for Narrowing {
    fn from(stored: OffsetScale<3>) -> Self {
        Self { stored, ..Self::IDENTITY }
    }
}

impl From<OffsetScale<1>> for Narrowing {
    fn from(OffsetScale { offset: [offset], scale }: OffsetScale<1>) -> Self {
        OffsetScale { offset: [offset, 0.0, 0.0], scale }.into()
    }
}

/// The offsets and scales of an object with instances. By default both are the identity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InstancedNarrowing {
    /// From the vertices' floats to the user's vertices. Radii are divided by its scale.
    pub vertices: OffsetScale<3>,
    /// The object's [`coordinates`](crate::Object::coordinates).
    pub coordinates: OffsetScale<3>,
}

impl InstancedNarrowing {
    /// One that keeps the detail of `vertices`, and of the copies that `poses` make of them, or of `in_view`
    /// if that is given. It is this one if that does.
    pub fn following(
        self,
        vertices: Option<Region<3>>,
        poses: &RowSample,
        in_view: Option<Region<3>>,
    ) -> Self {
        let mut own = vertices.map_or(OffsetScale::IDENTITY, |region| region.offset_scale(self.vertices));
        let Region { centre, radius } = vertices.unwrap_or(Region { centre: [0.0; 3], radius: 0.0 });
        let placed = || {
            let region = poses.region_of(|pose| pose_from(pose).transform_point3(centre.into()).into())?;
            let stretch =
                poses.median_of(|pose| pose_from(pose).matrix3.abs().mul_vec3(DVec3::ONE).max_element());
            Some(Region { radius: region.radius.max(stretch * radius), ..region })
        };
        let region = in_view.or_else(placed);
        let coordinates = region.map_or(self.coordinates, |region| region.offset_scale(self.coordinates));
        // Only a matrix can make up for a difference.
        if poses.lanes() != MATRIX_LANES {
            own.scale = coordinates.scale;
        }
        Self { vertices: own, coordinates }
    }

    /// The one whose [`Self::poses`] are narrowed so.
    pub fn from_poses(poses: &Narrowing) -> Self {
        let vertices = OffsetScale { offset: poses.pivot, scale: poses.linear * poses.stored.scale };
        Self { vertices, coordinates: poses.stored }
    }

    /// What is done to the poses.
    pub fn poses(&self) -> Narrowing {
        let linear = self.vertices.scale / self.coordinates.scale;
        Narrowing { stored: self.coordinates, pivot: self.vertices.offset, linear }
    }
}

/// A pose of any length that [`Instances::poses`](crate::Instances::poses) takes.
pub fn pose_from(numbers: &[f64]) -> DAffine3 {
    match numbers.len() {
        MATRIX_LANES => DAffine3::from_mat4(DMat4::from_cols_slice(numbers).transpose()),
        7 => {
            let rotation = DMat4::from_quat(DQuat::from_slice(&numbers[3..]).normalize());
            DAffine3::from_translation(DVec3::from_slice(numbers)) * DAffine3::from_mat4(rotation)
        }
        _ => DAffine3::from_translation(DVec3::from_slice(numbers)),
    }
}
