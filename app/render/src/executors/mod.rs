//! Runs a list of passes: as Vulkan's commands, or as launches of kernels.

mod kernels;
mod vulkan;

pub(crate) use kernels::KernelExecutor;
pub(crate) use vulkan::{PassList, Recording, VulkanExecutor, record_host_read, record_wait};
