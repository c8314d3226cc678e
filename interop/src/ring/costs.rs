//! What a ring's frames and graphs cost.

use std::time::Duration;

use super::Ring;
use crate::{Result, Watch};

/// How long a finished frame took on each side, by the device's own clock.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GpuTimes {
    /// The frame's number.
    pub frame: u64,
    /// From the end of the kernels' wait to the end of the last kernel.
    pub compute: Option<Duration>,
    /// From the start of the Vulkan commands to their end, shared evenly among the frames of a batch.
    pub vulkan: Option<Duration>,
    /// When they ended, from a moment of the device's choosing.
    pub ended: Option<Duration>,
}

/// What it took to make all of a ring's graphs. Each slot has its own.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GraphCost {
    /// How many there are.
    pub graphs: usize,
    /// Giving the driver their nodes.
    pub build: Duration,
    /// The driver's instantiating them.
    pub instantiate: Duration,
}

impl GraphCost {
    /// The frames that pay it back, if a graph makes each of them shorter: from `without` to `with`.
    pub fn break_even(&self, without: Duration, with: Duration) -> Option<u64> {
        (without > with)
            .then(|| (self.build + self.instantiate).div_duration_f64(without - with).ceil() as u64)
    }
}

impl Ring {
    /// Takes the times of a frame that has finished, before its slot is reused.
    pub(super) fn read_times(&mut self, frame: u64) {
        let slot = self.slot_of(frame);
        let mut times = self.times;
        let end = self.ends[slot];
        if !self.has_vulkan() {
            let span = self.drawing_times(slot);
            times.vulkan = span.as_ref().map(|span| span.end - span.start);
            times.ended = span.map(|span| span.end);
        } else if std::mem::replace(&mut self.timed_end, end) != end {
            let hand_over_commands = &self.hand_over_commands[self.slot_of(end - 1)];
            let span = hand_over_commands.times();
            times.vulkan = span
                .as_ref()
                .and_then(|span| (span.end - span.start).checked_div(hand_over_commands.frames as u32));
            times.ended = span.map(|span| span.end);
        }
        let compute = self.bridge.engine.status_block().frame(slot).map(|span| span.end - span.start);
        self.times = GpuTimes { frame, compute, ..times };
    }

    /// Finishes every frame, and turns the timing of single steps on or off. On a GPU it puts the steps in a
    /// row, with a small kernel on each side of each, so frames are slower. On the CPU steps are always
    /// timed.
    pub fn time_steps(&mut self, is_on: bool) -> Result<()> {
        self.finish()?;
        self.bridge.engine.time_steps(is_on);
        self.times_steps = is_on;
        Ok(())
    }

    /// The plan as the ring runs it. With a batch, that has steps of the ring's own, which take snapshots.
    pub fn plan(&self) -> &crate::Plan {
        &self.batched.plan
    }

    /// How long each kernel took when it last ran. The order is that of the post steps and then the frame's,
    /// with a branch's or loop's own entry, which is `None`, before those of the steps inside it.
    pub fn step_times(&self) -> Vec<Option<Duration>> {
        self.bridge.engine.status_block().step_times(self.batched.timed)
    }

    /// A way for another thread to see a kernel that never ends. It follows the ring from plan to plan.
    pub fn watch(&self) -> Watch {
        self.watch.clone()
    }

    /// The times of the frame whose slot was reused last, so of a ring of frames ago.
    pub fn gpu_times(&self) -> GpuTimes {
        self.times
    }

    /// All the time that the host has spent waiting for frames to finish, other than the waits that
    /// are part of a launch mode.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// The cost of the graphs that have been instantiated, which only the `graph` mode does. `None` on the
    /// CPU.
    pub fn graph_cost(&self) -> Option<GraphCost> {
        self.bridge.engine.graph_cost()
    }

    /// The device memory that its buffers take, with every copy, and that of its suballocated blocks.
    pub fn bytes(&self) -> u64 {
        let own = self.batched.plan.buffers.iter().map(|spec| spec.bytes * self.batched.copies(spec) as u64);
        own.chain(self.staged_buffers.iter().map(|staged| staged.on_device.bytes())).sum::<u64>()
            + self.heap.bytes()
    }
}
