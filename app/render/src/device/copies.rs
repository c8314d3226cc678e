//! A frame's commands or dispatches, and the copies among them.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::{Dispatch, Frame, Presentation, vulkan::CommandBuffer};
use cugraft_shaders::{self as shaders, COPY_THREADS, CopyPush};

use super::{draw_device::DrawDevice, kernel_device::ShaderKernel, memory::Region};

/// Enough to keep the bus busy. Beyond that, each thread copies several words.
const MAX_COPY_WORKGROUPS: u64 = 1024;

/// What follows a frame's steps, in order. Only the list for the device that draws has anything.
#[derive(Default)]
pub struct Submission {
    pub commands: Vec<vk::CommandBuffer>,
    pub dispatches: Vec<Dispatch>,
}

impl Submission {
    /// # Safety
    ///
    /// As for [`Frame::submit`] and [`Frame::submit_dispatches`].
    pub unsafe fn submit(self, frame: Frame, presentation: Option<Presentation>) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe {
            if self.dispatches.is_empty() {
                frame.submit(&self.commands, presentation)
            } else {
                frame.submit_dispatches(self.dispatches)
            }
        }?)
    }
}

/// Adds copies to one frame at a time.
pub struct Copier {
    device: DrawDevice,
    /// Where Vulkan draws.
    commands: Option<CommandBuffer>,
    /// What those were recorded for, if they may be used again.
    recorded: Option<Vec<[Region; 2]>>,
}

impl Copier {
    pub fn new(device: &DrawDevice) -> Result<Self> {
        let commands = device.vulkan().map(CommandBuffer::new).transpose()?;
        Ok(Self { device: device.clone(), commands, recorded: None })
    }

    /// Makes it record again, because a buffer has gone and another may have its handle.
    pub fn forget(&mut self) {
        self.recorded = None;
    }

    /// Where Vulkan draws: records other commands in place of copies.
    ///
    /// # Safety
    ///
    /// Its last frame has finished, and the commands are valid.
    pub unsafe fn record(
        &mut self,
        submission: &mut Submission,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<()> {
        self.forget();
        let commands = self.commands.as_mut().expect("Vulkan draws");
        // SAFETY: the caller's promise.
        unsafe { commands.record(record) }?;
        submission.commands.push(commands.raw());
        Ok(())
    }

    /// Copies the whole words of each pair's first region to its second, after all that the submission has.
    ///
    /// # Safety
    ///
    /// Its last frame has finished. The regions outlast this one, and each second one has room.
    pub unsafe fn copy(&mut self, submission: &mut Submission, copies: &[[Region; 2]]) -> Result<()> {
        if let DrawDevice::Kernels(device) = &self.device {
            let kernel = device.kernel::<CopyPush>(&shaders::COPY_COMPUTE, &[])?;
            let copies: Vec<_> = copies.iter().flat_map(|&copy| parts_of(copy)).collect();
            submission.dispatches.extend(copies.chunks(2).map(|pair| copy_dispatch(&kernel, pair)));
            return Ok(());
        }
        if self.recorded.as_deref() == Some(copies) {
            submission.commands.extend(self.commands.as_ref().map(CommandBuffer::raw));
            return Ok(());
        }
        // A pass may still be running, and an earlier frame may have used a destination.
        let writing = (Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let copying = (Stage::COPY, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            self.record(submission, |device, commands| {
                CommandBuffer::barrier(device, commands, writing, copying);
                copies.iter().for_each(|&[from, to]| record_copy(device, commands, from, to));
                CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
            })?;
        }
        self.recorded = Some(copies.to_vec());
        Ok(())
    }
}

/// Records one copy for Vulkan, with no barrier.
///
/// # Safety
///
/// `commands` is being recorded outside a pass, and `to` has room for `from`, which is not empty.
pub unsafe fn record_copy(device: &ash::Device, commands: vk::CommandBuffer, from: Region, to: Region) {
    let region =
        vk::BufferCopy { src_offset: from.in_buffer.1, dst_offset: to.in_buffer.1, size: from.bytes / 4 * 4 };
    // SAFETY: the caller's promise.
    unsafe { device.cmd_copy_buffer(commands, from.in_buffer.0, to.in_buffer.0, &[region]) };
}

/// The kernel counts words in 32 bits.
fn parts_of([from, to]: [Region; 2]) -> impl Iterator<Item = [Region; 2]> {
    const MAX_BYTES: u64 = 1 << 32;
    let part = move |offset| [from, to].map(|it| it.part(offset, MAX_BYTES.min(from.bytes - offset)));
    (0..from.bytes).step_by(MAX_BYTES as usize).map(part)
}

/// One launch makes one copy or two.
pub(crate) fn copy_dispatch(kernel: &ShaderKernel, copies: &[[Region; 2]]) -> Dispatch {
    let [from, to] = copies[0];
    let [second_from, second_to] = copies.get(1).copied().unwrap_or_default();
    let push = CopyPush {
        from: shaders::address(from.address),
        to: shaders::address(to.address),
        second_from: shaders::address(second_from.address),
        second_to: shaders::address(second_to.address),
        words: (from.bytes / 4) as u32,
        second_words: (second_from.bytes / 4) as u32,
    };
    let workgroups = (from.bytes.max(second_from.bytes) / 4).div_ceil(COPY_THREADS.into());
    kernel.dispatch([workgroups.clamp(1, MAX_COPY_WORKGROUPS) as u32, copies.len() as u32, 1], &push)
}
