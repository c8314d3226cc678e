//! The choices that a session starts with.

use cugraft_interop::LaunchMode;
use cugraft_render::Raster;

/// Where kernels run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// CUDA, or the CPU where no CUDA device is visible.
    #[default]
    Auto,
    /// An NVIDIA GPU. It is an error if there is none.
    Cuda,
    /// All of the CPU's cores.
    Cpu,
}

impl Backend {
    /// Its name, as `--backend` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cuda => "cuda",
            Self::Cpu => "cpu",
        }
    }
}

/// How to run a scene. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) backend: Backend,
    pub(crate) device: Option<String>,
    pub(crate) launch: LaunchMode,
    pub(crate) raster: Raster,
    pub(crate) wireframe: bool,
    pub(crate) batch: Option<usize>,
    pub(crate) fps: f64,
    pub(crate) resolution: [u32; 2],
    pub(crate) validate: bool,
    pub(crate) turntable: Option<Turntable>,
    pub(crate) keeps_pictures: bool,
}

/// A camera that goes once round its target in `frames` frames, and is at home in frame `start`.
#[derive(Clone, Copy, Debug)]
pub struct Turntable {
    pub start: u64,
    pub frames: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            device: None,
            launch: LaunchMode::Graph,
            raster: Raster::Auto,
            wireframe: false,
            batch: None,
            fps: 60.0,
            resolution: [1280, 720],
            validate: false,
            turntable: None,
            keeps_pictures: false,
        }
    }
}

impl Options {
    /// Where kernels run.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// A device's number or UUID, as `cugraft doctor` lists them: the CUDA device, or on the CPU back
    /// end the Vulkan device.
    pub fn device(self, device: impl Into<String>) -> Self {
        Self { device: Some(device.into()), ..self }
    }

    /// How each frame is launched. The default is one graph.
    pub fn launch(self, launch: LaunchMode) -> Self {
        Self { launch, ..self }
    }

    /// Says that the pictures will stay on the GPU, so that [`Raster::Auto`] draws with CUDA there.
    #[doc(hidden)]
    pub fn keeping_pictures(self) -> Self {
        Self { keeps_pictures: true, ..self }
    }

    /// Which rasteriser draws.
    pub fn raster(self, raster: Raster) -> Self {
        Self { raster, ..self }
    }

    /// Draws the edges of triangles, over their dimmed faces.
    pub fn wireframe(self, wireframe: bool) -> Self {
        Self { wireframe, ..self }
    }

    /// The most frames that the kernels hand to Vulkan at a time, from 1 to 32. The default is 32 on a GPU
    /// (less for over 64 steps) and 1 on the CPU. There are fewer where their buffers are large, and a scene
    /// with post steps has 1.
    pub fn batch(self, frames: usize) -> Self {
        Self { batch: Some(frames), ..self }
    }

    /// Frames in a second of the scene's time, 60 by default. Frame k has `time = k / fps`.
    pub fn fps(self, fps: f64) -> Self {
        Self { fps, ..self }
    }

    /// The picture's size in pixels, 1280×720 by default.
    pub fn resolution(self, width: u32, height: u32) -> Self {
        Self { resolution: [width, height], ..self }
    }

    /// Turns on Vulkan's validation layer. Any message from it then becomes an error.
    ///
    /// Debian 12's layer can crash if one thread opens or closes a validated session while another runs one.
    pub fn validate(self, validate: bool) -> Self {
        Self { validate, ..self }
    }
}

/// What the window and the command need of options besides their public API. `cugraft` does not export it.
pub trait OptionsInternals {
    fn wanted_backend(&self) -> Backend;

    fn frame_rate(&self) -> f64;

    fn picture_size(&self) -> [u32; 2];

    fn validates(&self) -> bool;

    #[must_use]
    fn turntable(self, turntable: Option<Turntable>) -> Self;
}

#[doc(hidden)]
impl OptionsInternals for Options {
    fn wanted_backend(&self) -> Backend {
        self.backend
    }

    fn frame_rate(&self) -> f64 {
        self.fps
    }

    fn picture_size(&self) -> [u32; 2] {
        self.resolution
    }

    fn validates(&self) -> bool {
        self.validate
    }

    fn turntable(self, turntable: Option<Turntable>) -> Self {
        Self { turntable, ..self }
    }
}
