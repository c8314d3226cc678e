//! The frame ring: keeps the host, the kernels and Vulkan in step.
//!
//! Two timelines count frames. Frame k's kernels wait until Vulkan has finished with the memory that
//! they will write, and set `computed` to k + 1. Its Vulkan commands wait for that, and set `drawn`
//! to k + 1. The host waits only to reuse a slot. A batch of frames is one submission, with the last one's
//! values.

mod alarms;
mod between_frames;
mod change;
mod clock;
mod costs;
mod frame;
mod hand_over;
mod heap;
mod kernel_drawing;
mod mode;
mod options;
mod teardown;
mod trace;
mod waiting;

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

pub use between_frames::Mark;
pub use costs::{GpuTimes, GraphCost};
pub use frame::{Frame, Presentation};
use hand_over::{HandOverCommands, StagingBuffer, Transfers};
pub use mode::LaunchMode;
pub use options::RingOptions;
pub use trace::{Lane, Span};
pub(crate) use waiting::WAIT_SLICE;

use crate::{
    Alarm, Error, Kernels, Parts, Plan, Result, Watch,
    bridge::{Bridge, Direction, Heap, SharedContext},
    cuda::CudaEngine,
    engine::TimelineValues,
    plan::BatchedPlan,
    vulkan::Device,
};

/// A host that finds the ring full waits until only this many frames, or as many as the kernels may be ahead,
/// are left, and then launches the rest in a row. Other programs empty its caches while it waits, so only the
/// first of those is slow.
const LOW_WATER: u64 = 2;

/// One of a frame's two semaphore waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Wait {
    /// The kernels' wait for Vulkan.
    Compute,
    /// Vulkan's wait for the kernels.
    Vulkan,
}

/// Runs a plan frame after frame, and hands each frame to Vulkan. Dropping it waits for both sides,
/// but only for a few seconds once Vulkan has lost its device.
#[doc(alias = "frames in flight")]
pub struct Ring {
    bridge: Bridge,
    heap: Heap,
    /// The frame before which the heap's unused memory is freed, if it has any.
    trim_due: Option<u64>,
    /// By the slot of a hand-over's last frame.
    hand_over_commands: Vec<HandOverCommands>,
    /// Empty unless the geometry goes through the host.
    staged_buffers: Vec<StagingBuffer>,
    /// What a ring has where kernels draw its frames.
    kernel_drawing: kernel_drawing::KernelDrawing,
    batched: BatchedPlan,
    /// The maximum batch that was asked for.
    max_batch: usize,
    slots: usize,
    /// The mode that was asked for, and the one that runs.
    wanted_mode: LaunchMode,
    mode: LaunchMode,
    /// Whether a frame has a branch or a loop.
    has_conditionals: bool,
    /// Whether a frame has a step that may write suballocated blocks.
    may_write_heap: bool,
    /// The alarms of finished frames, until they are taken.
    raised: Vec<(u64, Alarm)>,
    /// How many frames lie between two that write the same shared memory.
    reuse_distance: u64,
    launched: u64,
    submitted: u64,
    /// How many frames' commands have gone to the queue. Later ones are pending until their batch is full.
    queued: u64,
    pending_commands: Vec<ash::vk::CommandBuffer>,
    /// By slot: the value that `drawn` takes when its last queued frame ends, which is the batch's.
    ends: Vec<u64>,
    /// The end of the last hand-over that went to a swapchain.
    presented: u64,
    /// How many frames are known to have finished.
    seen_drawn: u64,
    /// The highest value of `drawn` that the kernels' stream has been made to wait for between frames.
    followed: u64,
    events: between_frames::EventPool,
    /// The slot of the last frame that ran the steps. `None` while the steps that run once are still to come.
    last_slot: Option<usize>,
    /// The first frame with today's hand-over commands.
    timed_from: u64,
    /// The end of the hand-over that `times` are from.
    timed_end: u64,
    times: GpuTimes,
    waited: Duration,
    tracer: Option<trace::Tracer>,
    times_steps: bool,
    watch: Watch,
    interruption: Option<waiting::Interruption>,
    /// Whether the last wait was given up.
    was_interrupted: AtomicBool,
    removed_wait: Option<Wait>,
}

impl Ring {
    /// Allocates the plan's buffers, and in the `graph` mode instantiates its graphs.
    pub fn new(device: &Arc<Device>, kernels: Kernels, plan: &Plan, options: &RingOptions) -> Result<Self> {
        Self::open(Some(device), kernels, plan, options)
    }

    /// A ring whose frames are [drawn by kernels](Frame::submit_dispatches), in the same graph as their steps.
    #[doc(hidden)]
    pub fn without_vulkan(kernels: Kernels, plan: &Plan, options: &RingOptions) -> Result<Self> {
        Self::open(None, kernels, plan, options)
    }

    fn open(
        device: Option<&Arc<Device>>,
        kernels: Kernels,
        plan: &Plan,
        options: &RingOptions,
    ) -> Result<Self> {
        plan.check(kernels.len())?;
        let RingOptions { mode, slots, batch, share_memory } = *options;
        if !(2..=64).contains(&slots) || slots % 2 != 0 {
            return Err(Error::invalid(format!(
                "a ring has an even number of slots from 2 to 64, not {slots}"
            )));
        }
        if !(1..=32).contains(&batch) {
            return Err(Error::invalid(format!("a batch has 1 to 32 frames, not {batch}")));
        }
        let context = match device {
            Some(device) => SharedContext::new(device, &kernels, share_memory)?,
            None => SharedContext::without_vulkan(&kernels),
        };
        let max_batch = if context.is_shared { batch } else { 1 };
        let frames = BatchedPlan::new(plan, max_batch, 2 * max_batch).frames;
        let slots = slots.next_multiple_of(2 * frames);
        let batched = BatchedPlan::for_ring(plan, frames, slots, device.is_some());
        let bridge = Bridge::new(context, kernels, &batched, slots)?;
        let mut ring = Self {
            watch: Watch::new(bridge.engine.status_block()),
            heap: Heap::new(bridge.context.clone()),
            trim_due: None,
            bridge,
            tracer: None,
            times_steps: false,
            hand_over_commands: Vec::new(),
            staged_buffers: Vec::new(),
            kernel_drawing: Default::default(),
            max_batch,
            slots,
            wanted_mode: mode,
            mode,
            has_conditionals: false,
            may_write_heap: false,
            raised: Vec::new(),
            reuse_distance: batched.reuse_distance(),
            batched,
            launched: 0,
            submitted: 0,
            queued: 0,
            pending_commands: Vec::new(),
            ends: vec![0; slots],
            presented: 0,
            seen_drawn: 0,
            followed: 0,
            events: Default::default(),
            interruption: None,
            was_interrupted: AtomicBool::new(false),
            last_slot: None,
            timed_from: 0,
            timed_end: 0,
            times: GpuTimes::default(),
            waited: Duration::ZERO,
            removed_wait: None,
        };
        ring.set_mode(mode)?;
        Ok(ring)
    }

    /// Launches the next frame's kernels with these parameter words, after the steps that run once
    /// if it is the first.
    pub fn launch(&mut self, parameters: &[u64]) -> Result<Frame<'_>> {
        self.launch_parts(Parts::Steps, parameters)
    }

    /// As [`Self::launch`], for a plan with post steps. With [`Parts::Both`] one graph computes a frame
    /// and works on the picture of an earlier one.
    pub fn launch_parts(&mut self, parts: Parts, parameters: &[u64]) -> Result<Frame<'_>> {
        self.check_parameters(parameters)?;
        self.check_not_recording("launch a frame")?;
        if parts.has_post() && self.batched.plan.pictures.is_none() {
            return Err(Error::invalid("post steps cannot be launched, because the plan has no pictures"));
        }
        // SAFETY: there are no commands. This ends a frame that was forgotten instead of dropped.
        unsafe { self.submit(&[], None) }?;
        self.align_clocks()?;
        self.trim_if_due()?;
        let frame = self.launched;
        let slot = self.slot_of(self.launched);
        if let Some(previous) = frame.checked_sub(self.slots as u64) {
            if self.seen_drawn <= previous {
                self.wait_for((frame - LOW_WATER.max(self.reuse_distance)).max(previous + 1))?;
            }
            self.trace_until(previous + 1);
            if previous >= self.timed_from {
                self.read_times(previous);
            }
        }
        if !self.has_vulkan() {
            return self.open_drawn_frame(parts, parameters);
        }

        let began = Instant::now();
        let has_post = parts.has_post();
        let draws_heap = self.heap.has_vulkan_blocks();
        let downloads_heap = draws_heap && self.copies_through_host(self.mode) && parts != Parts::Post;
        if downloads_heap {
            // Each chunk has one staging buffer, which the last frame reads.
            self.wait_until_drawn(frame)?;
        }
        let distance = if has_post || draws_heap && self.may_write_heap { 1 } else { self.reuse_distance };
        let drawn = self.end_of((frame + 1).saturating_sub(distance));
        let must_wait = drawn > self.followed && self.removed_wait != Some(Wait::Compute);
        let values = self
            .uses_semaphores()
            .then_some(TimelineValues { drawn: if must_wait { drawn } else { 0 }, computed: frame + 1 });
        if has_post && values.is_none() {
            self.wait_until_drawn(frame)?;
            self.bridge.stage_picture(Direction::ToKernels)?;
        }
        // The host is about to wait for a value behind that wait of the kernels'. Here it can notice a lost
        // device.
        if let Some(values) = values.filter(|_| self.has_conditionals && self.mode != LaunchMode::Graph) {
            self.wait_until_drawn(values.drawn)?;
        }
        self.set_up(parameters)?;
        let engine = &mut self.bridge.engine;
        self.last_slot = self.last_slot.filter(|_| !parts.has_steps()).or(Some(slot));
        engine.set_parameters(slot, parameters)?;
        match self.mode {
            LaunchMode::Graph => engine.launch_graph(slot, parts, values)?,
            _ => engine.launch_steps(slot, parts, values)?,
        }
        let began = self.note("launch", frame, began);
        for StagingBuffer { id, staging, .. } in
            self.staged_buffers.iter_mut().filter(|_| parts != Parts::Post)
        {
            let index = slot % staging.len();
            self.bridge.engine.download(slot, *id, staging[index].mapped())?;
        }
        if downloads_heap {
            self.heap.download()?;
        }
        if values.is_none() {
            self.bridge.engine.synchronize()?;
            self.note(if self.copies_through_host(self.mode) { "copy" } else { Span::WAIT }, frame, began);
        }
        if has_post {
            self.bridge.stage_picture(Direction::ToVulkan)?;
        }
        self.launched += 1;
        Ok(Frame { ring: self, slot })
    }

    /// A frame that runs no step, and has the buffers of the last one that did: for drawing a paused scene.
    pub fn launch_again(&mut self, parameters: &[u64]) -> Result<Frame<'_>> {
        self.set_up(parameters)?;
        let depth = self.batched.depth;
        while self.last_slot.is_some_and(|last| self.slot_of(self.launched) % depth != last % depth) {
            self.launch_parts(Parts::Nothing, parameters)?.skip()?;
        }
        self.launch_parts(Parts::Nothing, parameters)
    }

    /// Runs the steps that run once, and waits for them, unless that has been done. The first launch calls
    /// it.
    pub fn set_up(&mut self, parameters: &[u64]) -> Result<()> {
        if self.last_slot.is_none() {
            self.check_parameters(parameters)?;
            let engine = &mut self.bridge.engine;
            engine.set_parameters(0, parameters)?;
            engine.launch_setup()?;
            engine.synchronize()?;
            engine.status_block().check_stopped()?;
            self.collect_alarms(self.launched, 0);
            self.last_slot = Some(0);
        }
        Ok(())
    }

    /// How many frames are handed to Vulkan at a time.
    pub fn batch(&self) -> usize {
        if self.uses_semaphores() { self.batched.frames } else { 1 }
    }

    /// The launch mode that runs. It is `stream` in place of `graph` where the driver lacks a node that the
    /// plan needs.
    pub fn mode(&self) -> LaunchMode {
        self.mode
    }

    /// Why the mode that runs is not the one that was asked for, if it is not.
    pub fn fallback(&self) -> Option<Error> {
        if self.wanted_mode == LaunchMode::HostCopy && self.mode != self.wanted_mode {
            return Some(Error::invalid("kernels draw the geometry where it lies, so none is copied"));
        }
        self.check_nodes(&self.batched.plan).err().filter(|_| self.mode != self.wanted_mode)
    }

    /// How many frames the host may be ahead.
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// How many frames have been launched, which is the next frame's number.
    pub fn frames(&self) -> u64 {
        self.launched
    }

    /// Whether Vulkan can read the memory that kernels write. If not, every mode copies through the host.
    pub fn shares_memory(&self) -> bool {
        self.bridge.context.is_shared || !self.has_vulkan()
    }

    /// Takes a wait out, so that a test can show that it notices. Frames will be torn or stale.
    #[cfg(feature = "fault-injection")]
    #[doc(hidden)]
    pub fn remove_wait(&mut self, wait: Wait) {
        self.removed_wait = Some(wait);
    }

    fn check_nodes(&self, plan: &Plan) -> Result<()> {
        if self.bridge.context.is_cpu() { Ok(()) } else { CudaEngine::check_nodes(plan) }
    }

    fn check_parameters(&self, parameters: &[u64]) -> Result<()> {
        match (self.batched.plan.parameter_words, parameters.len()) {
            (wanted, given) if wanted == given => Ok(()),
            (wanted, given) => {
                Err(Error::invalid(format!("the plan has {wanted} parameters, but {given} were given")))
            }
        }
    }

    fn slot_of(&self, frame: u64) -> usize {
        (frame % self.slots as u64) as usize
    }

    /// The value that is signalled once this many queued frames are drawn. Any lower one would do to wait
    /// for, but Debian 12's validation layer stalls on a value that is passed over.
    fn end_of(&self, frames: u64) -> u64 {
        match frames.checked_sub(1).filter(|&last| last + self.slots as u64 >= self.queued) {
            Some(last) => self.ends[self.slot_of(last)],
            None => frames,
        }
    }

    fn copies_through_host(&self, mode: LaunchMode) -> bool {
        self.has_vulkan() && (mode == LaunchMode::HostCopy || !self.bridge.context.is_shared)
    }

    fn has_vulkan(&self) -> bool {
        self.bridge.context.vulkan.is_some()
    }

    fn vulkan_device(&self) -> &Arc<Device> {
        &self.bridge.context.vulkan().device
    }

    fn uses_semaphores(&self) -> bool {
        self.bridge.context.is_shared && !self.mode.host_waits()
    }
}
