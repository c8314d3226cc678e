//! The camera.

use glam::DVec3;

use crate::{
    Image, Up, UpConversions,
    calibration::{Intrinsics, PoseConvention},
};

/// The world's origin is what the mouse turns a camera about, if it lies ahead and within this distance.
const MAX_PIVOT_DISTANCE: f64 = 1e4;

/// A camera that looks at a point, in the world's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where it is.
    pub position: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// The way towards the top of its picture, or with `None` the world's up. It need not be level with that.
    pub up: Option<[f64; 3]>,
    /// From the bottom of the picture to the top, in degrees. With parallel rays, only the sky goes by it.
    pub fov: f32,
    /// Whether its rays meet at the eye.
    pub projection: Projection,
    /// Whether it is there to face an image, so that a drag should pan it and not turn it.
    pub is_flat: bool,
}

/// How a camera maps space to its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays meet at the eye.
    Perspective,
    /// Rays are parallel, and the picture holds at least this width and height.
    Orthographic([f64; 2]),
    /// Rays meet at the eye, and these take the place of the field of view.
    Calibrated(Intrinsics),
}

impl Camera {
    /// The field of view where none is given.
    pub const DEFAULT_FOV: f32 = 40.0;

    /// From a pose, row by row. The error completes a sentence about that matrix.
    pub fn calibrated(
        intrinsics: Intrinsics,
        pose: [[f64; 4]; 4],
        convention: PoseConvention,
    ) -> Result<Self, &'static str> {
        let [eye, forward, up] = convention.eye_forward_up(pose)?;
        let pivot = Some(-eye.dot(forward))
            .filter(|it| (MAX_PIVOT_DISTANCE.recip()..MAX_PIVOT_DISTANCE).contains(it));
        // Far from the origin, a near target would have rounded the way that it looks.
        let distance = pivot.unwrap_or(1.0).max(1e-6 * eye.length());
        Ok(Self {
            position: eye.into(),
            target: (eye + distance * forward).into(),
            up: Some(up.into()),
            fov: Self::DEFAULT_FOV,
            projection: Projection::Calibrated(intrinsics),
            is_flat: false,
        })
    }

    /// Whether its `up` says how it is rolled, as it does unless it lies along its view.
    pub fn has_usable_up(&self) -> bool {
        let forward = (DVec3::from(self.target) - DVec3::from(self.position)).normalize_or_zero();
        self.up.is_none_or(|up| DVec3::from(up).normalize_or_zero().cross(forward).length() > 1e-9)
    }

    /// One that holds just this image.
    pub fn facing(image: &Image, up: Up) -> Self {
        let [x, y] = image.at([0.5; 2]);
        let span = [0, 1].map(|axis| (image.high[axis] - image.low[axis]).abs());
        Self {
            position: [x, y, 2.0 * span[0].max(span[1]) * f64::from(up.facing())],
            target: [x, y, 0.0],
            up: None,
            fov: Self::DEFAULT_FOV,
            projection: Projection::Orthographic(span),
            is_flat: true,
        }
    }

    /// Whether its rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        matches!(self.projection, Projection::Orthographic(_))
    }
}
