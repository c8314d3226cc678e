//! A Vulkan handle that is destroyed when dropped.

use std::{ops::Deref, sync::Arc};

use ash::vk;
use cugraft_interop::vulkan::Device;

/// A kind of handle that a device destroys.
pub trait Destroy: Copy {
    /// Destroys the object.
    ///
    /// # Safety
    ///
    /// It was made from `device` and is no longer in use.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineLayout: destroy_pipeline_layout,
    Semaphore: destroy_semaphore,
    ShaderModule: destroy_shader_module,
}

/// A handle that is destroyed when dropped.
pub struct Owned<T: Destroy> {
    device: Arc<Device>,
    handle: T,
}

impl<T: Destroy> Owned<T> {
    /// Takes charge of destroying `handle`.
    ///
    /// # Safety
    ///
    /// `handle` was made from `device`, and nothing else destroys it.
    pub unsafe fn new(device: &Arc<Device>, handle: T) -> Self {
        Self { device: device.clone(), handle }
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: it is ours. Whoever submits commands that use it promises to keep it.
        unsafe { self.handle.destroy(self.device.raw()) }
    }
}
