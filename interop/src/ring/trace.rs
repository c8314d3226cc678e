//! What the host, the kernels and Vulkan were doing when, all on the host's clock.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use ash::vk;

use super::{HandOverCommands, Ring, Transfers, clock::Clock};
use crate::{
    Result,
    vulkan::{Doing, Handles, Timeline, semaphore_at},
};

/// The clocks are aligned at the start, and then at intervals that double from the first of these to the
/// second.
const ALIGN_INTERVALS: Range<Duration> = Duration::from_millis(250)..Duration::from_secs(8);

/// Who does the work of a [`Span`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "track")]
pub enum Lane {
    /// The thread that launches frames.
    Host,
    /// The kernels.
    Compute,
    /// Vulkan's queue, or the kernels that draw in its place.
    Vulkan,
}

/// A stretch of work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Span {
    /// Who did it.
    pub lane: Lane,
    /// What it was, in a word.
    pub name: &'static str,
    /// The frame of the ring that it was for, or the last of a batch.
    pub frame: u64,
    /// A device's times are from its own clock. They are late by the time that the host takes to hear from
    /// it.
    pub during: Range<Instant>,
}

impl Span {
    /// The name of a span in which the host only waits.
    pub const WAIT: &str = "wait";
}

pub(super) struct Tracer {
    spans: Vec<Span>,
    /// The first frame whose devices' times have not been taken.
    next: u64,
    compute: Option<Clock>,
    vulkan: Option<Clock>,
    due: Instant,
    interval: Duration,
}

impl Ring {
    /// Keeps a [`Span`] of all that happens from now on, until [`Self::take_spans`] takes it. Every few
    /// seconds a launch then finishes all frames, to align the devices' clocks with the host's.
    pub fn start_tracing(&mut self) {
        self.tracer.get_or_insert(Tracer {
            spans: Vec::new(),
            next: self.launched,
            compute: None,
            vulkan: None,
            due: Instant::now(),
            interval: ALIGN_INTERVALS.start,
        });
    }

    /// Takes the spans since the last call. A frame's spans on the devices come when its slot is reused, or
    /// with [`Self::finish`].
    pub fn take_spans(&mut self) -> Vec<Span> {
        self.tracer.as_mut().map_or(Vec::new(), |tracer| std::mem::take(&mut tracer.spans))
    }

    /// Adds a span of the caller's own work for a frame, if the ring is tracing. It ends now, and that time
    /// is returned.
    #[doc(alias = "add_span")]
    #[doc(hidden)]
    pub fn note(&mut self, name: &'static str, frame: u64, began: Instant) -> Instant {
        let now = Instant::now();
        if let Some(tracer) = &mut self.tracer {
            tracer.spans.push(Span { lane: Lane::Host, name, frame, during: began..now });
        }
        now
    }

    /// Adds the devices' spans of the first `frames` frames, which have finished.
    pub(super) fn trace_until(&mut self, frames: u64) {
        let slots = if self.tracer.is_some() { self.slots } else { 0 };
        let drawn_by_kernels = Vec::from_iter((0..slots).map(|slot| self.drawing_times(slot)));
        let Some(tracer) = &mut self.tracer else { return };
        for frame in tracer.next..frames {
            let slot = (frame % self.slots as u64) as usize;
            let drawn = self
                .hand_over_commands
                .get(slot)
                .filter(|_| self.ends[slot] == frame + 1)
                .and_then(HandOverCommands::times);
            let (drawing_clock, drawn) = match drawn_by_kernels[slot].clone() {
                Some(times) => (tracer.compute, Some(times)),
                None => (tracer.vulkan, drawn),
            };
            for (lane, name, clock, times) in [
                (Lane::Compute, "kernels", tracer.compute, self.bridge.engine.status_block().frame(slot)),
                (Lane::Vulkan, "draw", drawing_clock, drawn),
            ] {
                let during = clock
                    .zip(times)
                    .map(|(clock, times)| clock.on_host(times.start)..clock.on_host(times.end));
                tracer.spans.extend(during.map(|during| Span { lane, name, frame, during }));
            }
        }
        tracer.next = tracer.next.max(frames);
    }

    pub(super) fn align_clocks(&mut self) -> Result<()> {
        let Some(&Tracer { compute, vulkan, .. }) =
            self.tracer.as_ref().filter(|it| it.due <= Instant::now())
        else {
            return Ok(());
        };
        self.finish()?;
        let began = Instant::now();
        let compute = Clock::align(compute, || Ok(Some((self.bridge.engine.clock()?, Instant::now()))))?;
        let vulkan = if self.has_vulkan() { self.align_vulkan(vulkan)? } else { None };
        let now = self.note("align clocks", self.launched, began);
        self.waited += now - began;
        if let Some(tracer) = &mut self.tracer {
            tracer.compute = compute;
            tracer.vulkan = vulkan;
            tracer.due = now + tracer.interval;
            tracer.interval = ALIGN_INTERVALS.end.min(2 * tracer.interval);
        }
        Ok(())
    }

    fn align_vulkan(&self, earlier: Option<Clock>) -> Result<Option<Clock>> {
        let device = self.vulkan_device();
        let mut hand_over_commands = HandOverCommands::new(device)?;
        let timeline = Timeline::new(&Handles::of(device))?;
        let mut count = 0;
        // SAFETY: they have not been submitted, and use no buffer.
        unsafe { hand_over_commands.record(device, &Transfers::default(), 1) }?;
        Clock::align(earlier, || {
            count += 1;
            let commands = [&hand_over_commands.prologue, &hand_over_commands.epilogue]
                .map(|it| vk::CommandBufferSubmitInfo::default().command_buffer(it.raw()));
            let signals = [semaphore_at(timeline.raw(), count)];
            let submission =
                vk::SubmitInfo2::default().command_buffer_infos(&commands).signal_semaphore_infos(&signals);
            // SAFETY: the queue is locked, and the commands finish before they are submitted again or
            // dropped.
            unsafe { device.raw().queue_submit2(*device.queue(), &[submission], vk::Fence::null()) }
                .doing("read its clock")?;
            // Polling hears soonest, but where the CPU draws it would take the core.
            let is_cpu = device.adapter().kind == vk::PhysicalDeviceType::CPU;
            while !timeline.wait(count, if is_cpu { super::waiting::WAIT_SLICE } else { Duration::ZERO })? {}
            let now = Instant::now();
            Ok(hand_over_commands.times().map(|times| (times.end, now)))
        })
    }
}
