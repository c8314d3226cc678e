//! What can be done to a ring between frames. Each first finishes every frame.

use super::{GpuTimes, HandOverCommands, LaunchMode, Ring, StagingBuffer};
use crate::{
    Block, BufferId, Error, Kernels, Plan, Result, Sharing, Step,
    bridge::zeros,
    plan::{BatchedPlan, BufferSpec, Operation},
};

impl Ring {
    /// Finishes every frame and changes the launch mode. Buffers keep their contents.
    pub fn set_mode(&mut self, wanted: LaunchMode) -> Result<()> {
        let mode = self.mode_for(&self.batched.plan, wanted)?;
        self.finish()?;
        // Where kernels draw, a graph has their dispatches too, and so is made by its first frame.
        if mode == LaunchMode::Graph && self.has_vulkan() {
            self.bridge.engine.instantiate()?;
        }
        let staging = self.staging_for(&self.batched.plan, mode)?;
        self.heap.set_mirrored(self.copies_through_host(mode))?;
        self.wanted_mode = wanted;
        self.enter_mode(mode, staging);
        Ok(())
    }

    /// Makes the staging buffers and hand-over commands that the plan needs in this mode.
    fn staging_for(
        &self,
        plan: &Plan,
        mode: LaunchMode,
    ) -> Result<(Vec<StagingBuffer>, Vec<HandOverCommands>)> {
        if !self.has_vulkan() {
            return Ok(Default::default());
        }
        let staged_buffers = if self.copies_through_host(mode) {
            StagingBuffer::for_plan(
                self.vulkan_device(),
                plan,
                if mode.host_waits() { 1 } else { self.slots },
            )?
        } else {
            Vec::new()
        };
        Ok((
            staged_buffers,
            (0..self.slots).map(|_| HandOverCommands::new(self.vulkan_device())).collect::<Result<_>>()?,
        ))
    }

    fn enter_mode(&mut self, mode: LaunchMode, staging: (Vec<StagingBuffer>, Vec<HandOverCommands>)) {
        (self.staged_buffers, self.hand_over_commands) = staging;
        self.mode = mode;
        self.has_conditionals = self.batched.plan.all_steps().any(|(step, _)| step.control.is_some());
        self.may_write_heap =
            self.batched.frames == 1 && self.batched.plan.steps.iter().any(Step::is_exclusive);
        self.timed_from = self.launched;
        self.times = GpuTimes::default();
    }

    /// Finishes every frame and goes on with another plan, on the same device. A buffer keeps the contents of
    /// the old one of its name, as far as both go, and the steps that run once do not run again.
    /// If the new buffers or graphs cannot be made, the old plan stays.
    pub fn set_plan(&mut self, kernels: Kernels, plan: &Plan) -> Result<()> {
        self.replace_plan(kernels, plan, true)
    }

    /// As [`Self::set_plan`], but every buffer is zeros, and the next launch starts with the steps that run
    /// once.
    pub fn restart(&mut self, kernels: Kernels, plan: &Plan) -> Result<()> {
        self.replace_plan(kernels, plan, false)
    }

    fn replace_plan(&mut self, kernels: Kernels, plan: &Plan, keeps_contents: bool) -> Result<()> {
        plan.check(kernels.len())?;
        let mode = self.mode_for(plan, self.wanted_mode)?;
        self.finish()?;
        let batched = BatchedPlan::for_ring(plan, self.max_batch, self.slots, self.has_vulkan());
        let staging = self.staging_for(&batched.plan, mode)?;
        self.bridge = self.bridge.successor(kernels, &batched, self.slots, mode, keeps_contents)?;
        self.bridge.engine.time_steps(self.times_steps);
        self.watch.follow(self.bridge.engine.status_block());
        self.reuse_distance = batched.reuse_distance();
        self.batched = batched;
        self.last_slot = self.last_slot.filter(|_| keeps_contents);
        self.enter_mode(mode, staging);
        Ok(())
    }

    /// Finishes every frame, and returns a buffer as the last one left it.
    pub fn read(&mut self, buffer: BufferId) -> Result<Vec<u8>> {
        let mut contents = zeros(self.spec(buffer)?.bytes)?;
        self.finish()?;
        self.bridge.engine.download(self.last_slot.unwrap_or(0), buffer, &mut contents).map(|()| contents)
    }

    /// Finishes every frame, and replaces all of a buffer that keeps its contents.
    pub fn write(&mut self, buffer: BufferId, contents: &[u8]) -> Result<()> {
        let BufferSpec { name, bytes, sharing } = self.spec(buffer)?;
        if *bytes != contents.len() as u64 {
            return Err(Error::invalid(format!("buffer `{name}` has {bytes} bytes, not {}", contents.len())));
        }
        if *sharing == Sharing::Rotating {
            return Err(Error::invalid(format!(
                "buffer `{name}` rotates, so it would not keep what is written"
            )));
        }
        self.finish()?;
        self.bridge.engine.upload(0, buffer, contents)
    }

    /// Finishes every frame, and replaces the bytes from `offset` on in a buffer that keeps its contents.
    #[doc(hidden)]
    pub fn write_at(&mut self, buffer: BufferId, offset: usize, contents: &[u8]) -> Result<()> {
        self.check_persistent(buffer)?;
        self.finish()?;
        // SAFETY: no frame is running, and others who reach the buffer have promised to keep out of the way.
        unsafe { self.bridge.block(buffer).write_at(offset, contents) }
    }

    /// Finishes every frame, and copies a buffer that keeps its contents. The copy stays where the kernels
    /// run.
    #[doc(hidden)]
    pub fn save(&mut self, buffer: BufferId) -> Result<Block> {
        self.check_persistent(buffer)?;
        self.finish()?;
        let own = self.bridge.block(buffer);
        let copy = self.allocate(own.bytes() as u64)?;
        // SAFETY: no frame is running, and others who reach the buffer have promised to keep out of the way.
        unsafe { copy.copy_from(&own) }.map(|()| copy)
    }

    /// Finishes every frame, and replaces the start of such a buffer with what was [saved](Self::save).
    ///
    /// # Safety
    ///
    /// `saved` came from there, and nothing else uses it meanwhile.
    #[doc(hidden)]
    pub unsafe fn restore(&mut self, buffer: BufferId, saved: &Block) -> Result<()> {
        self.check_persistent(buffer)?;
        self.finish()?;
        // SAFETY: the caller's promise, and as in `save`.
        unsafe { self.bridge.block(buffer).copy_from(saved) }
    }

    /// The mode that the plan runs in when `wanted` is asked for.
    fn mode_for(&self, plan: &Plan, wanted: LaunchMode) -> Result<LaunchMode> {
        self.check_graphs(plan, wanted)?;
        match self.check_nodes(plan) {
            Err(missing) if wanted == LaunchMode::Graph => {
                self.check_graphs(plan, LaunchMode::Stream).map(|()| LaunchMode::Stream).map_err(|_| missing)
            }
            _ if wanted == LaunchMode::HostCopy && !self.has_vulkan() => Ok(LaunchMode::Blocking),
            _ => Ok(wanted),
        }
    }

    /// Refuses a plan with a [graph](crate::Step::graph) that could not run.
    fn check_graphs(&self, plan: &Plan, mode: LaunchMode) -> Result<()> {
        let Some((step, _)) =
            plan.all_steps().find(|(step, _)| matches!(step.operation, Operation::Graph(_)))
        else {
            return Ok(());
        };
        if self.bridge.context.is_cpu() || mode != LaunchMode::Graph {
            let name = &step.name;
            return Err(Error::invalid(format!(
                "step `{name}` is a CUDA graph, so it needs a GPU and the `graph` launch mode"
            )));
        }
        self.check_unbatched("run another graph")
    }

    pub(super) fn spec(&self, buffer: BufferId) -> Result<&BufferSpec> {
        self.batched
            .plan
            .buffers
            .get(buffer.0)
            .ok_or_else(|| Error::invalid("that buffer is of another plan"))
    }
}
