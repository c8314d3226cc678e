//! A timeline semaphore.

use std::{sync::Arc, time::Duration};

use ash::vk;

use super::{Doing, Handles, handles::Child};
use crate::{Result, os};

pub(crate) struct Timeline(Child<vk::Semaphore>);

impl Timeline {
    pub(crate) fn new(device: &Arc<Handles>) -> Result<Self> {
        Self::create(device, vk::SemaphoreCreateInfo::default())
    }

    /// A timeline and a handle that another API can import. The device must be able to export.
    pub(crate) fn exported(device: &Arc<Handles>) -> Result<(Self, os::Handle)> {
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(os::SEMAPHORE);
        let timeline = Self::create(device, vk::SemaphoreCreateInfo::default().push_next(&mut export))?;
        // SAFETY: it was just created for export.
        let handle = unsafe { os::Handle::of_semaphore(&device.instance, &device.device, timeline.raw()) };
        Ok((timeline, handle.doing("export a semaphore")?))
    }

    fn create(device: &Arc<Handles>, info: vk::SemaphoreCreateInfo) -> Result<Self> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        // SAFETY: the device has timelines, and the new handle is ours.
        unsafe {
            let raw = device.device.create_semaphore(&info.push_next(&mut kind), None);
            Ok(Self(Child::new(device, raw.doing("create a semaphore")?)))
        }
    }

    pub(crate) fn raw(&self) -> vk::Semaphore {
        self.0.raw
    }

    pub(crate) fn value(&self) -> Result<u64> {
        // SAFETY: the semaphore is this device's timeline.
        unsafe { self.0.handles.device.get_semaphore_counter_value(self.raw()) }.doing("read a timeline")
    }

    /// Whether it reached `value` within `timeout`.
    pub(crate) fn wait(&self, value: u64, timeout: Duration) -> Result<bool> {
        let semaphores = [self.raw()];
        let values = [value];
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        let nanoseconds = u64::try_from(timeout.as_nanos()).unwrap_or(u64::MAX);
        // SAFETY: the semaphore is this device's timeline.
        match unsafe { self.0.handles.device.wait_semaphores(&info, nanoseconds) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            other => other.doing("wait for a timeline").map(|()| true),
        }
    }

    /// Sets it from the host. `value` must be above its value, with no smaller signal still to come.
    pub(crate) fn signal(&self, value: u64) -> Result<()> {
        let info = vk::SemaphoreSignalInfo::default().semaphore(self.raw()).value(value);
        // SAFETY: the semaphore is this device's timeline, and the ring keeps to the rule above.
        unsafe { self.0.handles.device.signal_semaphore(&info) }.doing("signal a semaphore")
    }
}

/// A wait before all of a submission's commands, or a signal after them. A binary semaphore ignores `value`.
pub(crate) fn semaphore_at(semaphore: vk::Semaphore, value: u64) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default()
        .semaphore(semaphore)
        .value(value)
        .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
}
