//! An object's positions and poses in the user's coordinates.

use cugraft_world::{BufferView, Image, Object, OffsetScale, pose_from};
use glam::{DAffine3, DVec3};

use super::contents::Contents;

/// The doubles that an object's floats were narrowed from: rows in the user's coordinates, with as many numbers
/// each as the drawn buffer's rows have words. An image's cells have three.
///
/// With either of them, an export ignores the object's `coordinates`, and takes the other from the floats as
/// they are.
#[derive(Default)]
pub(crate) struct Originals {
    pub(crate) positions: Option<Vec<f64>>,
    pub(crate) poses: Option<Vec<f64>>,
}

impl Originals {
    /// Whether floats would not hold the object's positions.
    pub(super) fn needs_doubles(&self, object: &Object) -> bool {
        let is_far = |image: &Image| !OffsetScale::for_bounds(image.low, image.high).is_identity();
        !self.is_empty()
            || !object.coordinates.is_identity()
            || object.geometry.as_image().is_some_and(is_far)
    }

    /// A vertex before any pose.
    pub(super) fn position(&self, object: &Object, vertex: u32, contents: &Contents) -> DVec3 {
        let Some(positions) = &self.positions else { return contents.position(&object.geometry, vertex) };
        let words = object.geometry.positions().map_or(3, |view| view.words as usize);
        let row = &positions[vertex as usize * words..][..words];
        DVec3::from_array(std::array::from_fn(|axis| row.get(axis).copied().unwrap_or(0.0)))
    }

    pub(super) fn pose(&self, poses: BufferView, instance: u32, contents: &Contents) -> DAffine3 {
        let words = poses.words as usize;
        if let Some(poses) = &self.poses {
            return pose_from(&poses[instance as usize * words..][..words]);
        }
        let floats = contents.element(poses, instance).iter().map(|&word| f32::from_bits(word).into());
        pose_from(&floats.collect::<Vec<_>>())
    }

    /// What follows the pose, if anything does.
    pub(super) fn coordinates(&self, object: &Object) -> Option<OffsetScale<3>> {
        Some(object.coordinates).filter(|coordinates| self.is_empty() && !coordinates.is_identity())
    }

    fn is_empty(&self) -> bool {
        self.positions.is_none() && self.poses.is_none()
    }
}
