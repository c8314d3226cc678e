//! The device that draws, and its limits.

use std::sync::Arc;

use ash::vk;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::limits::PICTURE_SIDE;
use cugraft_interop::{Allocator, vulkan::Device};

use super::kernel_device::KernelDevice;

/// A clone is the same device.
#[derive(Clone)]
pub enum DrawDevice {
    Vulkan(Arc<Device>),
    /// The passes are kernels, on a GPU or on the CPU back end.
    Kernels(Arc<KernelDevice>),
}

impl DrawDevice {
    pub fn vulkan(&self) -> Option<&Arc<Device>> {
        let Self::Vulkan(device) = self else { return None };
        Some(device)
    }

    /// Where kernels draw.
    pub fn allocator(&self) -> Option<&Allocator> {
        let Self::Kernels(device) = self else { return None };
        Some(&device.allocator)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Vulkan(device) => &device.adapter().name,
            Self::Kernels(device) => &device.name,
        }
    }

    pub fn is_cpu(&self) -> bool {
        match self {
            Self::Vulkan(device) => device.adapter().kind == vk::PhysicalDeviceType::CPU,
            Self::Kernels(device) => !device.allocator.is_gpu(),
        }
    }

    pub(crate) fn has_int64_atomics(&self) -> bool {
        self.vulkan().is_none_or(|device| device.adapter().has_long_atomics)
    }

    /// The bytes of a discrete GPU's own memory.
    pub(crate) fn dedicated_memory(&self) -> Option<u64> {
        let device = match self {
            Self::Vulkan(device) if device.adapter().kind == vk::PhysicalDeviceType::DISCRETE_GPU => device,
            Self::Kernels(device) if !self.is_cpu() => return Some(device.memory_bytes),
            _ => return None,
        };
        // SAFETY: the adapter is the instance's.
        let memory =
            unsafe { device.instance().raw().get_physical_device_memory_properties(device.adapter().raw) };
        let heaps = memory.memory_heaps_as_slice().iter();
        heaps
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .map(|heap| heap.size)
            .max()
    }

    /// The most threads that the preparing pass can have, as a power of two. 32 bytes of shared memory for each
    /// leaves room for the tally.
    pub(crate) fn prepare_threads(&self) -> u32 {
        let Self::Vulkan(device) = self else { return cugraft_shaders::RASTER_THREADS };
        let limits = &device.adapter().limits;
        let max_threads =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        1 << max_threads.min(limits.max_compute_shared_memory_size / 32).min(1024).ilog2()
    }

    /// Refuses a picture that it cannot draw.
    pub fn check_size(&self, [width, height]: [u32; 2]) -> Result<()> {
        let limits = self.vulkan().map(|device| &device.adapter().limits);
        let longest = limits.map_or(u32::MAX, |it| it.max_framebuffer_width.min(it.max_framebuffer_height));
        let longest = longest.min(PICTURE_SIDE);
        if width.min(height) == 0 || width.max(height) > longest {
            let name = self.name();
            return Err(Error::input(format!(
                "cannot draw {width}×{height} pixels: on {name} a side has 1 to {longest}"
            )));
        }
        Ok(())
    }
}
