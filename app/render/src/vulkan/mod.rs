//! Vulkan objects that destroy themselves, and errors for `ash` calls.
//!
//! An object keeps its device alive, but dropping one does not wait for the GPU: drop it after the commands
//! that use it have finished.

mod image;
mod owned;
mod status;

pub(crate) use image::Image;
pub use owned::{Destroy, Owned};
pub use status::Doing;
