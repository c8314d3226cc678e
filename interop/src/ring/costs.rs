//! What a ring's frames and graphs cost.

use std::time::Duration;

use super::Ring;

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

impl Ring {
    /// The times of the frame whose slot was reused last, so of a ring of frames ago.
    pub fn gpu_times(&self) -> GpuTimes {
        self.times
    }

    /// All the time that the host has spent waiting for frames to finish, other than the waits that
    /// are part of a launch mode.
    pub fn waited(&self) -> Duration {
        self.waited
    }

    /// `None` on the CPU.
    pub fn graph_cost(&self) -> Option<GraphCost> {
        self.bridge.engine.graph_cost()
    }

    /// The device memory that its buffers take, with every copy.
    pub fn bytes(&self) -> u64 {
        let own = self.batched.plan.buffers.iter().map(|spec| spec.bytes * self.batched.copies(spec) as u64);
        own.chain(self.relays.iter().map(|relay| relay.on_device.bytes())).sum()
    }
}
