//! A command buffer that can be recorded once and submitted many times.

use std::sync::Arc;

use ash::vk;

use super::{Device, Doing, Owned};
use crate::Result;

/// A primary command buffer in a pool of its own.
pub struct CommandBuffer {
    pool: Owned<vk::CommandPool>,
    raw: vk::CommandBuffer,
}

impl CommandBuffer {
    /// A command buffer with nothing recorded.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family());
        // SAFETY: the family is the device's, and the new pool is ours.
        unsafe {
            let pool =
                device.own(device.raw().create_command_pool(&info, None).doing("create a command pool")?);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let raw = device.raw().allocate_command_buffers(&info).doing("allocate a command buffer")?[0];
            Ok(Self { pool, raw })
        }
    }

    /// Replaces its commands with those that `commands` records.
    ///
    /// # Safety
    ///
    /// No submission of it is still running.
    pub unsafe fn record<T>(
        &mut self,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer) -> T,
    ) -> Result<T> {
        let device = self.pool.device().raw();
        // SAFETY: the caller's promise, and `&mut self` gives this thread the pool.
        unsafe {
            device
                .reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty())
                .doing("reset a command pool")?;
            device.begin_command_buffer(self.raw, &Default::default()).doing("begin a command buffer")?;
            let result = commands(device, self.raw);
            device.end_command_buffer(self.raw).doing("end a command buffer")?;
            Ok(result)
        }
    }

    /// Records commands, submits them, and waits for the device's queue.
    ///
    /// # Safety
    ///
    /// The commands are valid for a submission to `device`.
    pub unsafe fn run(
        device: &Arc<Device>,
        commands: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        let mut own = Self::new(device)?;
        // SAFETY: the command buffer is new, and the wait below outlasts its use.
        unsafe {
            own.record(commands)?;
            let all = [own.raw];
            let submission = vk::SubmitInfo::default().command_buffers(&all);
            device
                .raw()
                .queue_submit(*device.queue(), &[submission], vk::Fence::null())
                .doing("submit commands")?;
        }
        device.wait_idle()
    }

    /// The handle, for a submission.
    pub fn raw(&self) -> vk::CommandBuffer {
        self.raw
    }

    /// Records a barrier on all memory, from one stage and access to another.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a render pass.
    pub unsafe fn barrier(
        device: &ash::Device,
        commands: vk::CommandBuffer,
        from: (vk::PipelineStageFlags2, vk::AccessFlags2),
        to: (vk::PipelineStageFlags2, vk::AccessFlags2),
    ) {
        let barrier = [vk::MemoryBarrier2::default()
            .src_stage_mask(from.0)
            .src_access_mask(from.1)
            .dst_stage_mask(to.0)
            .dst_access_mask(to.1)];
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().memory_barriers(&barrier))
        };
    }
}
