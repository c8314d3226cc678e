//! A Vulkan device by its `ash` handles, whoever created it.

use std::sync::Arc;

use ash::vk;

use super::{Destroy, Device};
use crate::live::LiveObject;

pub(crate) struct Handles {
    pub(crate) instance: ash::Instance,
    pub(crate) adapter: vk::PhysicalDevice,
    pub(crate) device: ash::Device,
    /// Where the device is this crate's own.
    pub(crate) owner: Option<Arc<Device>>,
}

impl Handles {
    pub(crate) fn of(device: &Arc<Device>) -> Arc<Self> {
        Arc::new(Self {
            instance: device.instance().raw().clone(),
            adapter: device.adapter().raw,
            device: device.raw().clone(),
            owner: Some(device.clone()),
        })
    }
}

/// An object of such a device, destroyed when dropped.
pub(super) struct Child<T: Destroy> {
    pub(super) handles: Arc<Handles>,
    pub(super) raw: T,
    _live: LiveObject,
}

impl<T: Destroy> Child<T> {
    /// # Safety
    ///
    /// `raw` was made from the device, and nothing else destroys it.
    pub(super) unsafe fn new(handles: &Arc<Handles>, raw: T) -> Self {
        Self { handles: handles.clone(), raw, _live: LiveObject::new() }
    }
}

impl<T: Destroy> Drop for Child<T> {
    fn drop(&mut self) {
        // SAFETY: it is ours. Whoever submits commands that use it, or destroys the device, promises
        // that it is not dropped too early or too late.
        unsafe { self.raw.destroy(&self.handles.device) }
    }
}
