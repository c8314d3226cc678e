//! An open Vulkan device, with one queue and an allocator.

use std::{
    mem::ManuallyDrop,
    ops::Deref,
    sync::{Arc, Mutex},
};

use ash::{ext, khr, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::{Adapter, Destroy, Doing, Instance, Owned, instance::lock_loader};
use crate::{Error, Result, live, lock, os};

/// A Vulkan device with timeline semaphores, dynamic rendering and buffer addresses turned on, and
/// 64-bit atomics, indices of all 32 bits, sample-rate shading and wireframes where it has them.
pub struct Device {
    instance: Arc<Instance>,
    adapter: Adapter,
    raw: ash::Device,
    queue: Mutex<vk::Queue>,
    pub(super) allocator: ManuallyDrop<Mutex<Allocator>>,
}

impl Device {
    /// Opens one of `instance`'s adapters. `swapchain` turns that extension on, and is refused unless
    /// the adapter has it and the instance has `VK_KHR_surface`.
    pub fn open(instance: &Arc<Instance>, adapter: &Adapter, swapchain: bool) -> Result<Arc<Self>> {
        let Some(adapter) = instance.adapters()?.into_iter().find(|known| known.raw == adapter.raw) else {
            return Err(Error::invalid(format!("{} belongs to another Vulkan instance", adapter.name)));
        };
        if let Some(what) = adapter.lacks {
            return Err(
                Error::device(format!("{} lacks {what}", adapter.name)).with_help("update its Vulkan driver")
            );
        }
        let mut extensions = Vec::new();
        if adapter.can_export {
            extensions.extend(os::EXTENSIONS.map(|name| name.as_ptr()));
        }
        if adapter.can_import_host_memory {
            extensions.push(ext::external_memory_host::NAME.as_ptr());
        }
        if swapchain {
            if !adapter.has_swapchain {
                return Err(Error::device(format!("{} has no swapchains", adapter.name)));
            }
            if !instance.is_enabled(khr::surface::NAME) {
                return Err(Error::invalid(
                    "a swapchain needs an instance that was created with VK_KHR_surface",
                ));
            }
            extensions.push(khr::swapchain::NAME.as_ptr());
        }
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default()
            .large_points(true)
            .sample_rate_shading(adapter.has_sample_shading)
            .full_draw_index_uint32(adapter.has_uint32_indices)
            .shader_int64(adapter.has_long_atomics)
            .fill_mode_non_solid(adapter.has_wireframe);
        let mut features12 = vk::PhysicalDeviceVulkan12Features::default()
            .timeline_semaphore(true)
            .buffer_device_address(true)
            .scalar_block_layout(true)
            .shader_buffer_int64_atomics(adapter.has_long_atomics)
            .separate_depth_stencil_layouts(true);
        let mut features13 = vk::PhysicalDeviceVulkan13Features::default()
            .dynamic_rendering(true)
            .synchronization2(true)
            .maintenance4(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut features12)
            .push_next(&mut features13);
        let _alone = lock_loader();
        // SAFETY: the adapter is this instance's and has these features.
        let raw = unsafe { instance.raw().create_device(adapter.raw, &info, None) }
            .doing(&format!("open {}", adapter.name))?;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw().clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: gpu_allocator::AllocationSizes::new(64 << 20, 16 << 20),
        });
        let allocator = allocator.map_err(|cause| {
            // SAFETY: nothing was made from the device.
            unsafe { raw.destroy_device(None) };
            Error::device(format!("cannot start Vulkan's allocator: {cause}")).with_source(cause)
        })?;
        // SAFETY: the device was created with this queue.
        let queue = Mutex::new(unsafe { raw.get_device_queue(adapter.queue_family, 0) });
        let allocator = ManuallyDrop::new(Mutex::new(allocator));
        let device = Arc::new(Self { instance: instance.clone(), adapter, raw, queue, allocator });
        live::count_holders(&device);
        Ok(device)
    }

    /// Takes charge of destroying `handle`.
    ///
    /// # Safety
    ///
    /// `handle` was made from this device, and nothing else destroys it.
    pub(crate) unsafe fn own<T: Destroy>(self: &Arc<Self>, handle: T) -> Owned<T> {
        Owned::new(self.clone(), handle)
    }

    /// Waits until the queue has finished everything given to it.
    pub fn wait_idle(&self) -> Result<()> {
        // SAFETY: the lock gives this thread the queue.
        unsafe { self.raw.queue_wait_idle(*self.queue()) }.doing("finish its work")
    }

    /// The queue, locked: Vulkan lets one thread use it at a time.
    pub fn queue(&self) -> impl Deref<Target = vk::Queue> + '_ {
        lock(&self.queue)
    }

    /// The queue's family.
    pub fn queue_family(&self) -> u32 {
        self.adapter.queue_family
    }

    /// The instance that it came from.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }

    /// What it is and can do.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// The device, for `ash` calls.
    pub fn raw(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every object holds the device, so none is left, and the allocator is not used again.
        unsafe {
            let _ = self.raw.device_wait_idle();
            ManuallyDrop::drop(&mut self.allocator);
            let _alone = lock_loader();
            self.raw.destroy_device(None);
        }
    }
}
