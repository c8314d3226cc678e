//! What draws: a Vulkan device, or kernels on the device that computes. Memory and copies are the same on both.

mod copies;
mod draw_device;
mod kernel_device;
mod memory;

pub(crate) use copies::copy_dispatch;
pub use copies::{Copier, Submission, record_copy};
pub use draw_device::DrawDevice;
pub use kernel_device::{KernelDevice, ShaderKernel};
pub use memory::{Memory, Region};
