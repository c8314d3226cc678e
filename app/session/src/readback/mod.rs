//! Brings a frame's results back: pictures to the host or to the kernels' device, and geometry to the host.

mod capture_options;
mod contents;
mod device_pictures;
mod geometry;
mod joined;
mod merge;
mod object_mesh;
mod pictures;
mod pool;
mod staging;

pub use capture_options::CaptureOptions;
pub use joined::{Group, Reduction, Statement};
pub(crate) use {
    device_pictures::{Capture, DevicePictures},
    geometry::GeometryReadback,
    joined::capture as capture_joined,
    pictures::HostPictures,
};
