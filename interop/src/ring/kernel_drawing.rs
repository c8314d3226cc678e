//! Frames that kernels draw. Their steps are launched when they are submitted, so that steps and drawing are one
//! graph. Everything then runs in one stream's order, and needs no semaphore.

use std::{mem, ops::Range, time::Duration, time::Instant};

use super::{Frame, LaunchMode, Ring, Span, WAIT_SLICE};
use crate::{
    BufferId, Dispatch, Error, Parts, Result,
    cuda::{RawStream, Recording, work_of},
    dispatch::DrawnFrame,
};

#[derive(Default)]
pub(super) struct KernelDrawing {
    /// What the open frame runs, until it is submitted.
    parts: Option<Parts>,
    /// Whether frames with no steps note their times too.
    is_timed: bool,
    /// While work goes into another library's graph.
    recording: Option<Recording>,
}

impl Frame<'_> {
    /// Where this frame's kernels have a buffer, and its size.
    #[doc(hidden)]
    pub fn memory_of(&self, buffer: BufferId) -> (u64, u64) {
        (self.ring.bridge.address_in(buffer, self.slot), self.ring.bridge.bytes_of(buffer))
    }

    /// Where they have the plan's [pictures](crate::Plan::set_pictures): the rendered one, and the processed one.
    #[doc(hidden)]
    pub fn picture_addresses(&self) -> Option<[u64; 2]> {
        self.ring
            .batched
            .plan
            .pictures
            .map(|it| [it.rendered, it.processed].map(|buffer| self.memory_of(buffer).0))
    }

    /// Launches the frame's steps and then `dispatches`, in a ring [without Vulkan](Ring::without_vulkan).
    ///
    /// # Safety
    ///
    /// Each dispatch's words suit its kernel. What they point at stays alive, and is not touched by the host,
    /// until the frame has finished.
    #[doc(hidden)]
    pub unsafe fn submit_dispatches(self, dispatches: Vec<Dispatch>) -> Result<()> {
        if self.ring.has_vulkan() {
            return Err(Error::invalid("Vulkan draws this ring's frames"));
        }
        self.ring.submit_drawn(dispatches)
    }
}

impl Ring {
    /// The frame's slot is free.
    pub(super) fn open_drawn_frame(&mut self, parts: Parts, parameters: &[u64]) -> Result<Frame<'_>> {
        let slot = self.slot_of(self.launched);
        self.set_up(parameters)?;
        self.bridge.engine.set_parameters(slot, parameters)?;
        self.last_slot = self.last_slot.filter(|_| !parts.has_steps()).or(Some(slot));
        self.kernel_drawing.parts = Some(parts);
        self.launched += 1;
        Ok(Frame { ring: self, slot })
    }

    pub(super) fn submit_drawn(&mut self, dispatches: Vec<Dispatch>) -> Result<()> {
        let Some(parts) = self.kernel_drawing.parts.take() else { return Ok(()) };
        let count = self.launched;
        let slot = self.slot_of(count - 1);
        self.submitted = count;
        self.queued = count;
        self.ends[slot] = count;
        let began = Instant::now();
        let is_graph = self.mode == LaunchMode::Graph;
        let is_timed = self.kernel_drawing.is_timed || self.tracer.is_some();
        self.bridge.engine.launch_drawn(DrawnFrame { slot, count, parts, dispatches, is_graph, is_timed })?;
        let began = self.note("launch", count - 1, began);
        if self.mode.host_waits() {
            self.wait_until_drawn(count)?;
            self.note(Span::WAIT, count - 1, began);
        }
        Ok(())
    }

    pub(super) fn poll_until_drawn_by_kernels(&self, frames: u64) -> Result<()> {
        if frames <= self.seen_drawn {
            return Ok(());
        }
        let engine = &self.bridge.engine;
        let slot = self.slot_of(frames - 1);
        while !engine.await_drawn(slot, frames, WAIT_SLICE)? {
            self.check_interruption()?;
        }
        // On the CPU a frame that has failed is still over. A later frame's failure is not this one's.
        if self.bridge.context.is_cpu() && engine.end_of_drawing(slot).is_none() {
            engine.check()
        } else {
            Ok(())
        }
    }

    pub(super) fn frames_drawn_by_kernels(&self) -> Result<u64> {
        let mut frames = self.seen_drawn;
        while frames < self.queued
            && self.bridge.engine.await_drawn(self.slot_of(frames), frames + 1, Duration::ZERO)?
        {
            frames += 1;
        }
        Ok(frames)
    }

    /// When the dispatches of the last frame in `slot` ran, if it noted that.
    pub(super) fn drawing_times(&self, slot: usize) -> Option<Range<Duration>> {
        let engine = &self.bridge.engine;
        let times = engine.status_block().frame(slot)?.end..engine.end_of_drawing(slot)?;
        (times.start <= times.end).then_some(times)
    }

    /// Where kernels draw, makes even frames with no steps note their times. That costs three small kernels.
    #[doc(hidden)]
    pub fn time_drawing(&mut self) {
        self.kernel_drawing.is_timed = true;
    }
}

/// Recording in another library's graph.
impl Ring {
    /// Whether `stream` is capturing a graph on the ring's GPU.
    #[doc(hidden)]
    pub fn is_capturing(&self, stream: RawStream) -> Result<bool> {
        self.bridge.context.cuda.as_ref().map_or(Ok(false), |device| Recording::is_possible(device, stream))
    }

    /// Until [`Self::end_recording`], all that this thread launches goes into the graph that `stream` is
    /// capturing, and runs only when that does. Frames, waits and new suballocations are refused.
    #[doc(hidden)]
    pub fn begin_recording(&mut self, stream: RawStream) -> Result<()> {
        let device = self.bridge.context.cuda.as_ref().filter(|_| !self.has_vulkan());
        let device = device
            .ok_or_else(|| Error::invalid("only a frame that CUDA draws can be recorded in a graph"))?;
        self.kernel_drawing.recording = Some(Recording::begin(device, stream)?);
        Ok(())
    }

    /// Whether that has begun and not ended.
    #[doc(hidden)]
    pub fn is_recording(&self) -> bool {
        self.kernel_drawing.recording.is_some()
    }

    /// Adds dispatches to the recording.
    ///
    /// # Safety
    ///
    /// Each one's words suit its kernel, and [`Self::end_recording`] is given all that they point at.
    #[doc(hidden)]
    pub unsafe fn record(&mut self, dispatches: &[Dispatch]) -> Result<()> {
        let device = self.bridge.context.cuda.as_ref().filter(|_| self.is_recording());
        let stream = device.ok_or_else(|| Error::invalid("no recording has begun"))?.stream();
        dispatches.iter().try_for_each(|dispatch| work_of(dispatch)?.launch(stream))
    }

    /// Leads back to the capturing stream. `used` is kept for as long as the graph lasts.
    #[doc(hidden)]
    pub fn end_recording(&mut self, used: Box<dyn Send>) -> Result<()> {
        mem::take(&mut self.kernel_drawing.recording).map_or(Ok(()), |recording| recording.hold(used))
    }

    /// `what` completes "cannot …".
    #[doc(hidden)]
    pub fn check_not_recording(&self, what: &str) -> Result<()> {
        if self.is_recording() { Err(Error::while_recording(what)) } else { Ok(()) }
    }
}
