//! The cameras that a program sets: one on the host, or a batch whose numbers may stay on a GPU.

mod batch;
mod camera;
mod description;

pub(crate) use batch::{CameraBatch, Placement};
pub use camera::Camera;
pub use description::Cameras;
pub(crate) use description::Resolved;
