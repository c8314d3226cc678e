//! The rasterisers that a user can ask for.

/// Which rasteriser draws. Both give the same picture, but for rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Raster {
    /// The one that should be faster for the device and the scene.
    #[default]
    Auto,
    /// The graphics pipeline.
    Hardware,
    /// Compute shaders. It is an error if the device has no 64-bit atomics.
    Compute,
}

impl Raster {
    /// Its name, as `--raster` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Hardware => "hardware",
            Self::Compute => "compute",
        }
    }
}
