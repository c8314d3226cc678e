//! A frame whose kernels are launched and whose Vulkan work is still to be submitted.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use ash::vk;

use super::{HandOverCommands, Ring, Span, StagingBuffer, Transfers};
use crate::{
    Block, BufferId, Result,
    bridge::Direction,
    vulkan::{Buffer, BufferRange, Doing, semaphore_at},
};

/// The binary semaphores of a frame that goes to a swapchain.
#[derive(Clone, Copy, Debug)]
pub struct Presentation {
    acquired: vk::Semaphore,
    rendered: vk::Semaphore,
}

impl Presentation {
    /// The frame's commands wait for `acquired`, and signal `rendered` when they finish.
    pub fn new(acquired: vk::Semaphore, rendered: vk::Semaphore) -> Self {
        Self { acquired, rendered }
    }
}

/// A launched frame. Dropping it submits no commands, so a frame that is not drawn still pairs every
/// wait with a signal.
#[must_use = "a dropped frame is not drawn"]
pub struct Frame<'a> {
    pub(super) ring: &'a mut Ring,
    pub(super) slot: usize,
}

impl Frame<'_> {
    /// How many frames the ring launched before it.
    pub fn number(&self) -> u64 {
        self.ring.launched - 1
    }

    /// Its place in the ring. The last frame in this slot has finished, so whatever you keep for
    /// each slot is free to change.
    pub fn slot(&self) -> usize {
        self.slot
    }

    /// Whether its commands will be the first of a submission.
    pub fn opens_batch(&self) -> bool {
        self.ring.submitted == self.ring.queued
    }

    /// The Vulkan buffer that holds this frame's contents of a shared buffer. It is the same for
    /// every frame in a slot until the launch mode or the plan changes, so commands can be recorded once.
    pub fn buffer(&self, buffer: BufferId) -> Option<&Buffer> {
        let buffer = self.ring.batched.seen_as(buffer);
        match self.ring.staged_buffers.iter().find(|staged| staged.id == buffer) {
            Some(staged) => Some(&staged.on_device),
            None => self.ring.bridge.shared(buffer, self.slot),
        }
    }

    /// As [`Ring::locate`].
    pub fn locate(&self, block: &Block) -> Option<BufferRange> {
        self.ring.locate(block)
    }

    /// Records a copy of `picture` for the next frame that runs the plan's post steps. On a GPU it goes
    /// through a shared image. The commands serve any frame until the plan changes.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded outside a pass, for this ring's frames. `picture` has the plan's
    /// [size](crate::Plan::set_pictures) and the format `R16G16B16A16_SFLOAT`, and is ready in
    /// `TRANSFER_SRC_OPTIMAL`.
    pub unsafe fn send_picture(&self, commands: vk::CommandBuffer, picture: vk::Image) {
        // SAFETY: the caller's promise.
        unsafe {
            self.ring.bridge.record_picture(
                self.ring.vulkan_device(),
                commands,
                picture,
                Direction::ToKernels,
            )
        }
    }

    /// As [`Self::send_picture`], from a buffer that has the pixels row by row.
    ///
    /// # Safety
    ///
    /// As there, with `pixels` ready to be copied from.
    pub unsafe fn send_pixels(&self, commands: vk::CommandBuffer, pixels: vk::Buffer) {
        // SAFETY: the caller's promise.
        unsafe { self.ring.bridge.record_pixels(self.ring.vulkan_device(), commands, pixels) }
    }

    /// Records a copy into `picture` of what the post steps made last, in this frame or an earlier one.
    ///
    /// # Safety
    ///
    /// As for [`Self::send_picture`], but `picture` has four bytes a pixel and is in `TRANSFER_DST_OPTIMAL`.
    pub unsafe fn receive_picture(&self, commands: vk::CommandBuffer, picture: vk::Image) {
        // SAFETY: the caller's promise.
        unsafe {
            self.ring.bridge.record_picture(self.ring.vulkan_device(), commands, picture, Direction::ToVulkan)
        }
    }

    /// Submits `commands`, to run when the frame's kernels have finished. In a batch they may be held back
    /// until it is full, or until the ring is asked to wait for them.
    ///
    /// # Safety
    ///
    /// The commands and semaphores are valid for a submission to the ring's device. They and all
    /// that they use stay alive and untouched by the host until the frame has finished. They do not
    /// write the plan's buffers or suballocated blocks, and no other unfinished frame has the same command
    /// buffers.
    pub unsafe fn submit(
        self,
        commands: &[vk::CommandBuffer],
        presentation: Option<Presentation>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.ring.submit(commands, presentation) }
    }

    /// Ends the frame without drawing it.
    pub fn skip(self) -> Result<()> {
        // SAFETY: there are no commands.
        unsafe { self.submit(&[], None) }
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        // SAFETY: there are no commands. A failure here is the device's, and the next call meets it too.
        let _ = unsafe { self.ring.submit(&[], None) };
    }
}

impl Ring {
    /// Submits the launched frame, if there is one.
    ///
    /// # Safety
    ///
    /// As for [`Frame::submit`].
    pub(super) unsafe fn submit(
        &mut self,
        commands: &[vk::CommandBuffer],
        presentation: Option<Presentation>,
    ) -> Result<()> {
        if !self.has_vulkan() {
            return self.submit_drawn(Vec::new());
        }
        if self.submitted == self.launched {
            return Ok(());
        }
        self.pending_commands.extend(commands);
        self.submitted += 1;
        if presentation.is_some() || self.submitted - self.queued >= self.batch() as u64 {
            self.submit_pending(presentation)?;
        }
        if self.mode.host_waits() {
            let began = Instant::now();
            self.wait_until_drawn(self.submitted)?;
            self.note(Span::WAIT, self.submitted - 1, began);
        }
        Ok(())
    }

    /// Ends the batch early: gives the queue the commands that are held back, and waits for nothing.
    pub fn flush(&mut self) -> Result<()> {
        if self.submitted > self.queued { self.submit_pending(None) } else { Ok(()) }
    }

    /// What brings the geometry of these frames to Vulkan.
    fn transfers(&self, frames: Range<u64>) -> Transfers {
        let slot = self.slot_of(frames.end - 1);
        let upload = |staged: &StagingBuffer| {
            (staged.staging[slot % staged.staging.len()].whole(), staged.on_device.raw())
        };
        Transfers {
            external: self.external_buffers(frames),
            uploads: self.staged_buffers.iter().map(upload).chain(self.heap.uploads()).collect(),
            heap_generation: self.heap.generation(),
        }
    }

    /// The buffers that Vulkan must take from CUDA to draw these frames.
    fn external_buffers(&self, frames: Range<u64>) -> Vec<vk::Buffer> {
        if self.copies_through_host(self.mode) || self.bridge.context.is_cpu() {
            return Vec::new();
        }
        let of_frame = |frame| {
            (0..self.batched.plan.buffers.len())
                .filter_map(move |index| self.bridge.shared(BufferId(index), self.slot_of(frame)))
        };
        let mut buffers: Vec<_> =
            frames.flat_map(of_frame).map(Buffer::raw).chain(self.heap.exported()).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers
    }

    /// Gives the queue the commands of every submitted frame that it lacks.
    pub(super) fn submit_pending(&mut self, presentation: Option<Presentation>) -> Result<()> {
        let frames = self.submitted;
        let uses_semaphores = self.uses_semaphores();
        if presentation.is_some() {
            let began = Instant::now();
            self.bridge.engine.await_host_signal(frames, Duration::MAX);
            self.waited += began.elapsed();
            self.note(Span::WAIT, frames - 1, began);
        }
        let began = Instant::now();
        let mut waits = Vec::new();
        let mut signals = vec![
            semaphore_at(self.bridge.context.vulkan().drawn.raw(), frames),
            semaphore_at(self.bridge.context.vulkan().finished.raw(), frames),
        ];
        if uses_semaphores && self.removed_wait != Some(super::Wait::Vulkan) {
            waits.push(semaphore_at(self.bridge.context.vulkan().computed.raw(), frames));
        }
        if let Some(Presentation { acquired, rendered }) = presentation {
            waits.push(semaphore_at(acquired, 0));
            signals.push(semaphore_at(rendered, 0));
            self.presented = frames;
        }
        let slot = self.slot_of(frames - 1);
        let recorded = &self.hand_over_commands[slot];
        if recorded.frames != frames - self.queued || recorded.heap_generation != self.heap.generation() {
            let transfers = self.transfers(self.queued..frames);
            // SAFETY: the slot's last frame has finished, and these commands are made anew whenever the
            // buffers are.
            unsafe {
                self.hand_over_commands[slot].record(
                    &self.bridge.context.vulkan().device,
                    &transfers,
                    frames - self.queued,
                )
            }?;
        }
        let HandOverCommands { prologue, epilogue, .. } = &self.hand_over_commands[slot];
        let all: Vec<_> = [prologue.raw()]
            .into_iter()
            .chain(self.pending_commands.drain(..))
            .chain([epilogue.raw()])
            .map(|commands| vk::CommandBufferSubmitInfo::default().command_buffer(commands))
            .collect();
        let submission = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&all)
            .signal_semaphore_infos(&signals);
        // SAFETY: those who submitted vouch for their parts; the ring's own have finished; the queue is
        // locked.
        unsafe {
            self.vulkan_device().raw().queue_submit2(
                *self.vulkan_device().queue(),
                &[submission],
                vk::Fence::null(),
            )
        }
        .doing("submit a frame")?;
        for frame in std::mem::replace(&mut self.queued, frames)..frames {
            self.ends[(frame % self.slots as u64) as usize] = frames;
        }
        self.note("submit", frames - 1, began);
        Ok(())
    }
}
