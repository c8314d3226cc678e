//! Turns a Vulkan status into an error.

use ash::prelude::VkResult;
use cugraft_interop::{Error, Result};

/// Gives a Vulkan result the context that makes it an error message.
pub trait Doing<T> {
    /// `what` completes "Vulkan cannot …".
    fn doing(self, what: &str) -> Result<T>;
}

impl<T> Doing<T> for VkResult<T> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|status| Error::from_vulkan(status, what))
    }
}
