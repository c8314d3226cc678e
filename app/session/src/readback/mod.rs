//! Brings a frame's results back: pictures to the host or to the kernels' device, and geometry to the host.

mod contents;
mod device_pictures;
mod geometry;
mod legends;
mod merge;
mod object_mesh;
mod pictures;
mod pool;

pub use device_pictures::CaptureOptions;
pub(crate) use {device_pictures::DevicePictures, geometry::GeometryReadback, pictures::HostPictures};
