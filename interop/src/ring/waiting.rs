//! The host's waits for frames.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use super::{Ring, Span};
use crate::{Error, ErrorKind, Result, bridge::Bridge, cuda::SPIN_TIME};

/// A failed kernel never signals, so a wait stops this often to look for one.
pub(crate) const WAIT_SLICE: Duration = Duration::from_millis(100);

pub(super) type Interruption = Arc<dyn Fn() -> bool + Send + Sync>;

impl Ring {
    /// Waits until both sides have finished every frame.
    #[doc(alias = "synchronize")]
    pub fn finish(&mut self) -> Result<()> {
        self.wait_for(self.launched)?;
        let began = Instant::now();
        let finished = self.bridge.engine.synchronize();
        self.waited += began.elapsed();
        finished.map(|()| self.trace_until(self.launched))
    }

    /// Waits until both sides have finished this many frames, or all that there are.
    pub fn wait_for(&mut self, frames: u64) -> Result<()> {
        self.check_not_recording("wait for the GPU")?;
        // SAFETY: there are no commands.
        unsafe { self.submit(&[], None) }?;
        let frames = frames.min(self.launched);
        if frames > self.queued {
            self.submit_pending(None)?;
        }
        let began = Instant::now();
        let finished = self.wait_until_drawn(frames);
        self.waited += began.elapsed();
        if frames > self.seen_drawn {
            self.note(Span::WAIT, frames - 1, began);
        }
        finished?;
        self.bridge.engine.status_block().check_stopped()?;
        for frame in self.seen_drawn..frames {
            self.collect_alarms(frame, self.slot_of(frame));
        }
        self.seen_drawn = self.seen_drawn.max(frames);
        Ok(())
    }

    /// How many frames a wait has seen finish.
    #[doc(hidden)]
    pub fn finished_frames(&self) -> u64 {
        self.seen_drawn
    }

    /// Asks the driver how many frames have been drawn by now. It does not wait.
    #[doc(hidden)]
    pub fn poll_drawn_frames(&self) -> Result<u64> {
        if !self.has_vulkan() {
            return self.frames_drawn_by_kernels();
        }
        Ok(self.bridge.context.vulkan().drawn.value()?.min(self.queued))
    }

    /// Waits until the kernels of every launched frame have finished, but not for the drawing. Call it before
    /// a present, which must not wait on a signal that a failed or endless kernel will never make.
    pub fn wait_for_kernels(&mut self) -> Result<()> {
        let began = Instant::now();
        self.was_interrupted.store(false, Ordering::Relaxed);
        let finished = self.poll_until_computed();
        self.watch.note_wait(None);
        self.waited += began.elapsed();
        self.note(Span::WAIT, self.launched.saturating_sub(1), began);
        finished.and_then(|()| self.bridge.engine.status_block().check_stopped())
    }

    fn poll_until_computed(&self) -> Result<()> {
        if !self.has_vulkan() {
            return self.poll_until_drawn_by_kernels(self.queued);
        }
        let Bridge { engine, context, .. } = &self.bridge;
        while !engine.await_host_signal(self.launched, WAIT_SLICE) {
            self.check_while_waiting()?;
        }
        if context.is_cpu() || !self.uses_semaphores() {
            return engine.check();
        }
        // Frames that ran in another mode signalled nothing, and have finished.
        let frames = if self.launched > self.timed_from { self.launched } else { 0 };
        let began = Instant::now();
        while context.vulkan().computed.value()? < frames {
            if began.elapsed() > SPIN_TIME && !context.vulkan().computed.wait(frames, WAIT_SLICE)? {
                engine.check()?;
                self.check_while_waiting()?;
            }
        }
        Ok(())
    }

    /// A wait for frames asks this ten times a second, and fails if it says `true`. The frames go on, and so
    /// can the ring. A wait for the steps that run once does not ask, nor does dropping the ring, nor may a
    /// mode other than `graph`. Dropping the ring straight after an interrupted wait [stops its
    /// loops](crate::Watch::stop_loops).
    pub fn interrupt_when(&mut self, is_wanted: impl Fn() -> bool + Send + Sync + 'static) {
        self.interruption = Some(Arc::new(is_wanted));
    }

    /// Fails as a wait would, for a wait of your own.
    #[doc(hidden)]
    pub fn check_interruption(&self) -> Result<()> {
        if self.interruption.as_ref().is_some_and(|is_wanted| is_wanted()) {
            self.was_interrupted.store(true, Ordering::Relaxed);
            return Err(Error::new(ErrorKind::Interrupted, "the wait for a frame was interrupted"));
        }
        Ok(())
    }

    pub(super) fn wait_until_drawn(&self, frames: u64) -> Result<()> {
        self.was_interrupted.store(false, Ordering::Relaxed);
        let result = self.poll_until_drawn(frames);
        self.watch.note_wait(None);
        result
    }

    fn draws_on_a_gpu(&self) -> bool {
        self.vulkan_device().adapter().kind != ash::vk::PhysicalDeviceType::CPU
    }

    /// Between the slices of a long wait, looks for a lost device and an interruption, and tells the watch
    /// how far Vulkan has got.
    fn check_while_waiting(&self) -> Result<()> {
        // Reading it also notices a lost device.
        let drawn = self.bridge.context.vulkan().finished.value()?;
        if self.draws_on_a_gpu() {
            self.watch.note_wait((drawn >= self.presented).then_some(drawn));
        }
        self.check_interruption()
    }

    fn poll_until_drawn(&self, frames: u64) -> Result<()> {
        if !self.has_vulkan() {
            return self.poll_until_drawn_by_kernels(frames);
        }
        let wanted = frames;
        let frames = self.end_of(frames);
        // The validation layer notes a host signal only after making it, and stalls if it sees the
        // frame finish in between.
        while !self.bridge.engine.await_host_signal(frames, WAIT_SLICE) {
            self.check_while_waiting()?;
        }
        // Not where the CPU computes or draws: it needs the core.
        if !self.bridge.context.is_cpu() && self.draws_on_a_gpu() {
            let began = Instant::now();
            while !self.bridge.context.vulkan().finished.wait(frames, Duration::ZERO)?
                && began.elapsed() < SPIN_TIME
            {}
        }
        loop {
            let reached = self.bridge.context.vulkan().finished.wait(frames, WAIT_SLICE)?;
            // On the CPU a failed kernel still signals. A later frame's failure is not this one's.
            let has_ended = || self.bridge.engine.status_block().frame(self.slot_of(wanted - 1)).is_some();
            if !reached || self.bridge.context.is_cpu() && wanted > self.seen_drawn && !has_ended() {
                self.bridge.engine.check()?;
            }
            if reached {
                return Ok(());
            }
            self.check_while_waiting()?;
        }
    }
}
