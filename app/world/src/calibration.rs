//! Cameras from the matrices that calibration gives. `assets/steps/cameras.cu` does the same on the device.

use glam::{DMat3, DVec2, DVec3};

/// How far a rotation's entries may be from a true one's, as they are in a file that has three decimals.
const RIGID_TOLERANCE: f64 = 5e-3;

/// What a camera's pose matrix means. By default it takes the world to the camera, which has OpenCV's axes: x to
/// the right, y down and z ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoseConvention {
    /// Whether it takes the camera to the world.
    pub is_camera_to_world: bool,
    /// Whether y is up, and the camera looks along -z.
    pub is_opengl: bool,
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

impl Intrinsics {
    /// From a matrix K, row by row. The error completes a sentence about that matrix.
    pub fn from_matrix(k: [[f64; 3]; 3]) -> Result<Self, &'static str> {
        let [[fx, skew, cx], [below, fy, cy], last] = k;
        if !k.as_flattened().iter().all(|it| it.is_finite()) {
            Err("has a number that is not finite")
        } else if last != [0.0, 0.0, 1.0] || below != 0.0 {
            Err("must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]; it may be transposed or scaled")
        } else if fx <= 0.0 || fy <= 0.0 {
            Err("must have focal lengths above 0")
        } else if skew.abs() > 1e-6 * fx {
            Err("has a skew, which cannot be drawn")
        } else {
            Ok(Self { focal_lengths: [fx, fy], principal_point: [cx, cy], size: None })
        }
    }

    /// Those for a picture of size `outer`, which has their picture of size `inner` in its middle, as large as it fits.
    #[must_use]
    pub fn fitted_inside(self, inner: [u32; 2], outer: [u32; 2]) -> Self {
        let [inner, outer] = [inner, outer].map(|size| DVec2::from(size.map(f64::from)));
        let own = self.size.map_or(inner, DVec2::from);
        let scale = inner / own * (outer / inner).min_element();
        Self {
            focal_lengths: (DVec2::from(self.focal_lengths) * scale).into(),
            principal_point: ((DVec2::from(self.principal_point) - 0.5 * own) * scale + 0.5 * outer).into(),
            size: Some(outer.into()),
        }
    }
}

impl PoseConvention {
    /// Returns a camera's place, the way that it looks, and its top. The error completes a sentence about `pose`.
    pub(crate) fn eye_forward_up(self, pose: [[f64; 4]; 4]) -> Result<[DVec3; 3], &'static str> {
        if !pose.as_flattened().iter().all(|it| it.is_finite()) {
            return Err("has a number that is not finite");
        }
        if pose[3].iter().zip([0.0, 0.0, 0.0, 1.0]).any(|(it, wanted)| (it - wanted).abs() > 1e-6) {
            return Err("must end with the row [0, 0, 0, 1]; it may be transposed");
        }
        let column = |index: usize| DVec3::new(pose[0][index], pose[1][index], pose[2][index]);
        let rotation = DMat3::from_cols(column(0), column(1), column(2));
        if !(rotation.transpose() * rotation).abs_diff_eq(DMat3::IDENTITY, RIGID_TOLERANCE) {
            return Err("must be a rotation and a move, and this one scales or shears");
        }
        if rotation.determinant() < 0.0 {
            return Err("must be a rotation and a move, and this one mirrors");
        }
        let (axes, eye) = if self.is_camera_to_world {
            (rotation, column(3))
        } else {
            (rotation.inverse(), -(rotation.inverse() * column(3)))
        };
        let sign = if self.is_opengl { -1.0 } else { 1.0 };
        Ok([eye, sign * axes.z_axis.normalize(), -sign * axes.y_axis])
    }
}
