//! An object's positions and poses in the user's coordinates.

use cugraft_world::{Image, Object, OffsetScale, Up, pose_from};
use glam::{DAffine3, DVec3};

/// The doubles that an object's floats were narrowed from: rows in the user's coordinates, with as many numbers
/// each as the drawn buffer's rows have words. An image's cells have three.
///
/// With either of them, an export ignores the object's `coordinates`, and takes the other from the floats as
/// they are.
#[derive(Clone, Default)]
pub(crate) struct Originals {
    pub(crate) positions: Option<Vec<f64>>,
    pub(crate) poses: Option<Vec<f64>>,
}

impl Originals {
    /// Whether floats would not hold the object's positions.
    pub(crate) fn needs_doubles(&self, object: &Object) -> bool {
        let is_far = |image: &Image| !OffsetScale::for_bounds(image.low, image.high).is_identity();
        !self.is_empty()
            || !object.coordinates.is_identity()
            || object.geometry.as_image().is_some_and(is_far)
            || object
                .geometry
                .as_heights()
                .is_some_and(|(_, heights)| !heights.coordinates(Up::Y).is_identity())
    }

    /// A vertex before any pose, if it has the positions.
    pub(crate) fn position(&self, object: &Object, vertex: u32) -> Option<DVec3> {
        let words = object.geometry.positions().map_or(3, |view| view.words as usize);
        let row = &self.positions.as_ref()?[vertex as usize * words..][..words];
        Some(DVec3::from_array(std::array::from_fn(|axis| row.get(axis).copied().unwrap_or(0.0))))
    }

    /// An instance's pose of so many `words`, if it has the poses.
    pub(crate) fn pose(&self, words: u32, instance: u32) -> Option<DAffine3> {
        let words = words as usize;
        Some(pose_from(&self.poses.as_ref()?[instance as usize * words..][..words]))
    }

    /// What follows the pose, if anything does.
    pub(crate) fn coordinates(&self, object: &Object) -> Option<OffsetScale<3>> {
        Some(object.coordinates).filter(|coordinates| self.is_empty() && !coordinates.is_identity())
    }

    fn is_empty(&self) -> bool {
        self.positions.is_none() && self.poses.is_none()
    }
}
