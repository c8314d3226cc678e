//! Arrays that pass between a session and other code, without leaving the device.

mod convert;
mod device_array;
mod number;
mod pool;
mod source;

pub use device_array::{DeviceArray, DevicePicture};
pub use number::Number;
pub use source::Source;
pub(crate) use {convert::Converter, pool::Pool};
