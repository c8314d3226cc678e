//! The Vulkan side: an instance, a device, and objects that destroy themselves. Nothing here knows of CUDA.
//!
//! An object keeps its device alive, but dropping one does not wait for the GPU: drop it after the
//! commands that use it have finished.

mod adapter;
mod commands;
mod device;
mod export;
mod handles;
mod instance;
mod memory;
mod owned;
mod ownership;
mod timeline;
mod validation;

use ash::{prelude::VkResult, vk};

pub use adapter::Adapter;
pub use commands::CommandBuffer;
pub use device::Device;
pub use instance::Instance;
pub use memory::{Buffer, BufferRange, Place};
pub(crate) use owned::{Destroy, Owned};
pub(crate) use ownership::HandOver;
pub use validation::ValidationLog;
pub(crate) use {
    export::Exported,
    handles::Handles,
    timeline::{Timeline, semaphore_at},
};

use crate::{Error, ErrorKind, Result};

/// Gives a Vulkan result the context that makes it an error message.
pub(crate) trait Doing<T> {
    /// `what` completes "Vulkan cannot …".
    fn doing(self, what: &str) -> Result<T>;
}

impl<T> Doing<T> for VkResult<T> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|status| Error::from_vulkan(status, what))
    }
}

impl Error {
    /// The error for an `ash` call of your own that has failed. `what` completes "Vulkan cannot …".
    pub fn from_vulkan(status: vk::Result, what: &str) -> Self {
        let error = match status {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Self::out_of_memory(format!("Vulkan cannot {what}: out of memory ({status:?})"))
            }
            vk::Result::ERROR_DEVICE_LOST => {
                let message = format!("Vulkan cannot {what}: it has lost its device ({status:?})");
                Self::new(ErrorKind::DeviceLost, message).with_help(
                    "the driver has reset the GPU or given it up; the system's log (`dmesg`) says why",
                )
            }
            _ => Self::device(format!("Vulkan cannot {what}: {status:?}")),
        };
        error.with_source(status)
    }
}
