//! The camera, and which way is up.

use glam::Vec3;

use crate::Image;

/// The world's axis that points up. The number of each is the quarter turns about x that bring it to +y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Up {
    /// +y.
    #[default]
    Y = 0,
    /// +z.
    Z = 1,
    /// -y.
    NegativeY = 2,
    /// -z.
    NegativeZ = 3,
}

impl Up {
    /// Each, by its name in scene files and Python.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 4] =
        [("y", Self::Y), ("z", Self::Z), ("-y", Self::NegativeY), ("-z", Self::NegativeZ)];
}

/// Conversions between the world's axes and the renderer's, in which y is up.
///
/// They are in a trait because [`Up`] is public API and they are not.
pub trait UpConversions {
    /// 1 or -1: the side of the plane z = 0 from which x runs to the right.
    fn facing(self) -> f32;

    /// From the world's axes to the renderer's.
    fn upright(self, vector: Vec3) -> Vec3;

    /// From the renderer's axes to the world's.
    fn as_given(&self, vector: Vec3) -> Vec3;
}

impl UpConversions for Up {
    fn facing(self) -> f32 {
        if matches!(self, Self::Y | Self::Z) { 1.0 } else { -1.0 }
    }

    fn upright(self, vector: Vec3) -> Vec3 {
        quarter_turns(vector, self as u32)
    }

    fn as_given(&self, vector: Vec3) -> Vec3 {
        quarter_turns(vector, (4 - *self as u32) % 4)
    }
}

fn quarter_turns(vector: Vec3, turns: u32) -> Vec3 {
    (0..turns).fold(vector, |it, _| Vec3::new(it.x, it.z, -it.y))
}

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

/// A pinhole camera's numbers, in pixels. The first pixel's centre is at (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    /// Along the picture's rows, and along its columns.
    pub focal_lengths: [f64; 2],
    /// Where the camera's axis meets the picture, from its top left corner.
    pub principal_point: [f64; 2],
    /// The size of the picture that they are for, if they are to be scaled to any other.
    pub size: Option<[f64; 2]>,
}

impl Camera {
    /// The field of view where none is given.
    pub const DEFAULT_FOV: f32 = 40.0;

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
