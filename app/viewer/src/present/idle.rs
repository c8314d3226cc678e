//! A wait for the device that always ends.

use std::time::Duration;

use ash::vk;
use cugraft_error::Result;
use cugraft_interop::vulkan::Device;
use cugraft_render::vulkan::Doing;

/// The session has waited for its frames first, so at most a present is left.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Fails if the device is lost, or its queue is still busy after a few seconds.
pub(crate) fn wait_idle(device: &Device) -> Result<()> {
    let raw = device.raw();
    // SAFETY: the queue is locked for the submission. The fence is destroyed only once it is signalled.
    unsafe {
        let fence = raw.create_fence(&Default::default(), None).doing("create a fence")?;
        raw.queue_submit(*device.queue(), &[vk::SubmitInfo::default()], fence).doing("finish its work")?;
        raw.wait_for_fences(&[fence], true, TIMEOUT.as_nanos() as u64).doing("finish its work")?;
        raw.destroy_fence(fence, None);
    }
    // This returns at once now, and is what tells Vulkan that a present's semaphore is free.
    Ok(device.wait_idle()?)
}
