//! A 3D field that is seen through.

use crate::{BufferView, OpacityCurve};

/// See [`Geometry::Volume`](crate::Geometry::Volume).
///
/// Samples of one float are also the object's scalars, and others are also its colours. The colour map is used
/// only if the object has no other colour.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// One float each, or the three or four of a colour. The fourth, or else the greatest of the three, then
    /// stands for the scalar, in a range from 0 to 1.
    pub samples: BufferView,
    /// How many there are along x, y and z, at least two each.
    pub size: [u32; 3],
    /// Whether x runs fastest in the buffers of its samples and its colours. Otherwise z does.
    pub is_x_fastest: bool,
    /// Where the first sample is.
    pub low: [f64; 3],
    /// Where the last is.
    pub high: [f64; 3],
    /// Whether values between samples are interpolated. Otherwise each place has its nearest sample's.
    pub is_filtered: bool,
    /// How it is shown.
    pub mode: VolumeMode,
    /// The extinction in a unit of the world's length, where the curve is 1. With `None`, its longest side has an
    /// optical depth of [`Self::DEFAULT_DEPTH`].
    pub density: Option<f64>,
    /// With `None`, it has [that of its mode](Self::curve).
    pub given_curve: Option<OpacityCurve>,
    /// What a viewer's user has put in that curve's place.
    pub edited_curve: Option<OpacityCurve>,
    /// For [`VolumeMode::Slices`]: the share of the way along x, y and z at which it is cut. With none, and no clip
    /// plane, it is cut through the middle of each.
    pub slices: [Option<f32>; 3],
}

/// How a volume is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VolumeMode {
    /// It gives off its colour and absorbs what is behind, as smoke does.
    #[default]
    Emission = 0,
    /// Each ray shows its greatest value, at the place where it is.
    #[doc(alias = "mip")]
    Maximum = 1,
    /// Planes through it show its values, and so do the faces that clip planes cut.
    Slices = 2,
}

impl VolumeMode {
    /// Each, by its name in scene files and Python.
    #[doc(hidden)]
    pub const NAMED: [(&str, Self); 3] =
        [("emission", Self::Emission), ("maximum", Self::Maximum), ("slices", Self::Slices)];
}

impl Volume {
    /// The most samples, with each side rounded up to whole blocks of 4. Shaders number them in 32 bits.
    const MAX_SAMPLES: u64 = 1 << 31;
    /// The most along one axis.
    const MAX_SIDE: u32 = 32_768;
    /// The most volumes in a picture, with each instance counted.
    pub const MAX_COPIES: u64 = 64;
    /// See [`Self::density`].
    pub const DEFAULT_DEPTH: f32 = 12.0;

    /// Fails if no volume can have so many samples.
    pub fn check_size(size: [u32; 3]) -> Result<(), String> {
        let has_sides = size.iter().all(|side| (2..=Self::MAX_SIDE).contains(side));
        let rounded = |&side: &u32| u64::from(side.next_multiple_of(4));
        if has_sides && size.iter().map(rounded).product::<u64>() <= Self::MAX_SAMPLES {
            return Ok(());
        }
        let ([x, y, z], side) = (size, Self::MAX_SIDE);
        Err(format!(
            "a volume has 2 to {side} samples along each axis and 2³¹ in all, and this one has {x}×{y}×{z}"
        ))
    }

    /// How many samples it has.
    pub fn sample_count(&self) -> u64 {
        self.size.iter().map(|&side| u64::from(side)).product()
    }

    /// The curve that it is drawn with. By default emission rises in a straight line, and other modes are opaque.
    pub fn curve(&self) -> &OpacityCurve {
        self.edited_curve.as_ref().or(self.given_curve.as_ref()).unwrap_or(match self.mode {
            VolumeMode::Emission => OpacityCurve::ramp(),
            VolumeMode::Maximum | VolumeMode::Slices => OpacityCurve::opaque(),
        })
    }

    /// The default corners of a field of this size: its longest side runs from -1 to 1, and its cells are cubes.
    pub fn default_corners(size: [u32; 3]) -> [[f64; 3]; 2] {
        let longest = size[0].max(size[1]).max(size[2]) - 1;
        let half = size.map(|side| f64::from(side - 1) / f64::from(longest));
        [half.map(|it| -it), half]
    }
}
