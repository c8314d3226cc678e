//! One camera, whose numbers the host has.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{self as world, Intrinsics, PoseConvention, Projection};

use crate::numbers::{MAX_MAGNITUDE, check_number};

/// A camera, in the world's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is.
    pub position: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// From the bottom of the picture to the top, in degrees, from 1 to 170. A calibrated camera ignores it.
    pub fov: f32,
    up: Option<[f64; 3]>,
    projection: Projection,
    pub(crate) has_sliders: bool,
}

impl Camera {
    pub(crate) const FOV_LIMITS: std::ops::RangeInclusive<f64> = 1.0..=170.0;

    /// One with a field of view of 40 degrees. The top of its picture is towards the world's
    /// [up](crate::Session::set_up).
    pub fn look_at(position: [impl Into<f64>; 3], target: [impl Into<f64>; 3]) -> Self {
        Self {
            position: position.map(Into::into),
            target: target.map(Into::into),
            fov: world::Camera::DEFAULT_FOV,
            up: None,
            projection: Projection::Perspective,
            has_sliders: false,
        }
    }

    /// A pinhole camera, from two matrices given row by row. `k` is in pixels, with the first pixel's centre at
    /// (0.5, 0.5). The camera has OpenCV's axes: x to the right, y down and z ahead. [`Cameras`](crate::Cameras) has
    /// the other conventions.
    pub fn calibrated(k: [[f64; 3]; 3], world_to_camera: [[f64; 4]; 4]) -> Result<Self> {
        Self::from_matrices(k, world_to_camera, PoseConvention::default())
    }

    pub(super) fn from_matrices(
        k: [[f64; 3]; 3],
        pose: [[f64; 4]; 4],
        convention: PoseConvention,
    ) -> Result<Self> {
        let intrinsics = Intrinsics::from_matrix(k).map_err(|why| Error::input(format!("`K` {why}")))?;
        let world::Camera { position, target, up, fov, projection, .. } =
            world::Camera::calibrated(intrinsics, pose, convention)
                .map_err(|why| Error::input(format!("`{}` {why}", pose_name(convention))))?;
        Ok(Self { position, target, fov, up, projection, has_sliders: false })
    }

    /// With another field of view.
    #[must_use]
    pub fn with_fov(self, fov: f32) -> Self {
        Self { fov, ..self }
    }

    /// Rolled, so that the top of its picture is towards `up`.
    #[must_use]
    pub fn with_up(self, up: [impl Into<f64>; 3]) -> Self {
        Self { up: Some(up.map(Into::into)), ..self }
    }

    /// With parallel rays, and a picture that is so high in the world's units. It sees 64 times as far as its target.
    #[must_use]
    pub fn orthographic(self, height: f64) -> Self {
        Self { projection: Projection::Orthographic([0.0, height]), ..self }
    }

    /// Whether its numbers are the session's [sliders](crate::Session::params) `camera`, `target` and `fov`.
    #[must_use]
    pub fn with_sliders(self, has_sliders: bool) -> Self {
        Self { has_sliders, ..self }
    }

    /// Whether a position, a target and a field of view say all about it.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        self.up.is_none() && self.projection == Projection::Perspective
    }

    /// The way towards the top of its picture, if it was given one, and how it projects.
    #[doc(hidden)]
    pub fn up_and_projection(&self) -> (Option<[f64; 3]>, Projection) {
        (self.up, self.projection)
    }

    pub(crate) fn with_intrinsics(self, intrinsics: Intrinsics) -> Self {
        Self { projection: Projection::Calibrated(intrinsics), ..self }
    }

    pub(crate) fn for_world(self) -> world::Camera {
        let Self { position, target, fov, up, projection, .. } = self;
        world::Camera { position, target, up, fov, projection, is_flat: false }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        for (name, point) in
            [("camera", self.position), ("target", self.target), ("up", self.up.unwrap_or_default())]
        {
            point.iter().try_for_each(|&it| check_number(name, it, Some(-MAX_MAGNITUDE..=MAX_MAGNITUDE)))?;
        }
        if self.position == self.target {
            return Err(Error::input(format!(
                "`camera` and `target` are both at {:?}, so the camera has no direction",
                self.position
            )));
        }
        if !self.for_world().has_usable_up() {
            return Err(Error::input("the camera's `up` must not be zeros, or lie along its view"));
        }
        if let Projection::Orthographic([_, height]) = self.projection {
            check_number("orthographic", height, Some(MAX_MAGNITUDE.recip()..=MAX_MAGNITUDE))?;
        }
        if self.has_sliders && !self.is_plain() {
            return Err(Error::input("only a camera with a position, a target and a `fov` can have sliders"));
        }
        check_number("fov", self.fov.into(), Some(Self::FOV_LIMITS))
    }
}

pub(super) fn pose_name(convention: PoseConvention) -> &'static str {
    if convention.is_camera_to_world { "camera_to_world" } else { "world_to_camera" }
}
