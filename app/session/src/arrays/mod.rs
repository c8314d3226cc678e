//! Arrays that pass between a session and other code, without leaving the device.

mod convert;
mod device_array;
mod pool;
mod source;
mod transfers;

use cugraft_formats::Number;
pub use device_array::{DeviceArray, DevicePicture};
pub use source::Source;
pub(crate) use {pool::Pool, transfers::Transfers};
