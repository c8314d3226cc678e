//! The rasterisers that a user can ask for.

/// Which rasteriser draws. All give the same picture, but for rounding.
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
    /// The same passes as kernels, in the frame's graph. It needs no Vulkan, and runs on the CPU back end too.
    Cuda,
}

impl Raster {
    /// Its name, as `--raster` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Hardware => "hardware",
            Self::Compute => "compute",
            Self::Cuda => "cuda",
        }
    }
}
