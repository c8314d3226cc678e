//! Says which devices a session runs on.

use cugraft_error::Error;
use cugraft_interop::LaunchMode;
use cugraft_render::Raster;

use super::{Session, SessionInternals};
use crate::options::Backend;

/// The devices.
impl Session {
    /// The back end that is running: never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.frames.compute().backend()
    }

    /// The ordinal of the CUDA device that it runs on.
    pub fn cuda_device(&self) -> Option<usize> {
        self.frames.compute().ordinal()
    }

    /// Why it does not take the fastest path, and what to do, unless the options asked for that.
    pub fn shortfall(&self) -> Option<Error> {
        self.frames.compute().shortfall(self.frames.device().vulkan().map(|it| it.adapter()))
    }

    /// The rasteriser that is drawing: never [`Raster::Auto`].
    pub fn raster(&self) -> Raster {
        self.frames.renderer.raster()
    }

    /// Whether it draws straight from the memory that the kernels write.
    pub fn shares_memory(&self) -> bool {
        self.frames.device().vulkan().is_none()
            || self.frames.ring.shares_memory() && self.frames.ring.mode() != LaunchMode::HostCopy
    }

    /// The devices and the path between them, in one line for people to read.
    pub fn description(&self) -> String {
        format!(
            "{}, {}{} rasteriser, {} launch, {}",
            self.frames.compute().describe(),
            self.frames
                .device()
                .vulkan()
                .map_or_else(String::new, |it| format!("Vulkan on {}, ", it.adapter().name)),
            self.raster().name(),
            self.frames.ring.mode(),
            self.memory_path()
        )
    }
}
