//! Vulkan handles that destroy themselves.

use std::{ops::Deref, sync::Arc};

use ash::vk;

use super::Device;

/// A kind of handle that a device destroys.
pub(crate) trait Destroy: Copy {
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
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DeviceMemory: free_memory,
    Image: destroy_image,
    QueryPool: destroy_query_pool,
    Semaphore: destroy_semaphore,
}

/// A handle that is destroyed when dropped, from [`Device::own`].
pub(crate) struct Owned<T: Destroy> {
    device: Arc<Device>,
    handle: T,
}

impl<T: Destroy> Owned<T> {
    pub(super) fn new(device: Arc<Device>, handle: T) -> Self {
        Self { device, handle }
    }

    /// The device that it belongs to.
    pub(crate) fn device(&self) -> &Arc<Device> {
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
        // SAFETY: `Device::own` made it ours. Whoever submits commands that use it promises to keep it.
        unsafe { self.handle.destroy(self.device.raw()) }
    }
}
