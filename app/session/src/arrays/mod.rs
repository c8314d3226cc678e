//! Arrays that pass between a session and other code, without leaving the device.

mod colours;
mod convert;
mod device_array;
mod host_element;
mod pool;
mod source;
mod transfers;

pub use device_array::{DeviceArray, DevicePicture};
pub use host_element::HostElement;
pub use source::Source;
pub(crate) use {colours::FloatColours, convert::Staged, pool::Pool, transfers::Transfers};
