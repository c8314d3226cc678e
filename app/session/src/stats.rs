//! What a frame cost.

use std::time::{Duration, Instant};

use cugraft_interop::{Calls, Ring};

/// What the last frame cost.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    /// All of the calling thread's time, Vulkan submission included, less its wait for the ring.
    pub host: Duration,
    /// The kernels' time, on the device's clock. It is that of a frame up to 64 back, and
    /// `None` until one has finished.
    pub compute: Option<Duration>,
    /// Vulkan's time, likewise, for a frame that was drawn. In a batch it is the mean of the batch's frames.
    pub vulkan: Option<Duration>,
    /// The calls made, counted where they are made.
    pub calls: Calls,
}

/// The start of a frame, on the host.
pub(crate) struct Stopwatch {
    began: Instant,
    waited: Duration,
    calls: Calls,
}

impl Stopwatch {
    pub fn start(ring: &Ring) -> Self {
        Self { began: Instant::now(), waited: ring.waited(), calls: Calls::so_far() }
    }

    /// `stats` with the host's share since the start.
    pub fn stop(self, ring: &Ring, stats: FrameStats) -> FrameStats {
        let host = self.began.elapsed().saturating_sub(ring.waited() - self.waited);
        FrameStats { host, calls: Calls::so_far() - self.calls, ..stats }
    }
}

/// Collects the device's times, which arrive a ring of frames late.
#[derive(Default)]
pub(crate) struct DeviceTimes {
    /// Bit k says whether the frame k before the last was drawn.
    drawn: u128,
    vulkan: Option<Duration>,
}

impl DeviceTimes {
    /// Call it after each frame.
    pub(crate) fn update(&mut self, ring: &Ring, was_drawn: bool) -> FrameStats {
        self.drawn = self.drawn << 1 | u128::from(was_drawn);
        let times = ring.gpu_times();
        if times.vulkan.is_none() || self.drawn >> (ring.frames() - 1 - times.frame).min(127) & 1 == 1 {
            self.vulkan = times.vulkan;
        }
        FrameStats { compute: times.compute, vulkan: self.vulkan, ..FrameStats::default() }
    }
}

/// The time that so many in a hundred are no longer than.
pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Option<Duration> {
    let rank = (times.len() * percent).div_ceil(100).checked_sub(1)?;
    Some(*times.select_nth_unstable(rank).1)
}
