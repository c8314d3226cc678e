//! Counts the calls that a frame should not need, at the places where they are made.

use std::{cell::Cell, ops::Sub};

/// Calls made by one thread. Subtract two readings to get a frame's.
///
/// On the CPU back end a launch is a hand-over to the compute thread: of a whole plan, or of one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Calls {
    /// Graph launches.
    pub graph_launches: u64,
    /// Launches of a single kernel.
    pub kernel_launches: u64,
    /// Buffers and images allocated, by CUDA or by Vulkan.
    pub allocations: u64,
    /// Copies from the GPU to host memory.
    pub read_backs: u64,
}

thread_local!(static CALLS: Cell<Calls> = Cell::default());

impl Calls {
    /// The totals for the calling thread.
    pub fn so_far() -> Self {
        CALLS.get()
    }

    /// Counts a read-back that your own Vulkan commands make.
    pub fn count_read_back() {
        count(|calls| &mut calls.read_backs);
    }
}

pub(crate) fn count(counter: impl FnOnce(&mut Calls) -> &mut u64) {
    let mut calls = CALLS.get();
    *counter(&mut calls) += 1;
    CALLS.set(calls);
}

impl Sub for Calls {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            graph_launches: self.graph_launches.saturating_sub(earlier.graph_launches),
            kernel_launches: self.kernel_launches.saturating_sub(earlier.kernel_launches),
            allocations: self.allocations.saturating_sub(earlier.allocations),
            read_backs: self.read_backs.saturating_sub(earlier.read_backs),
        }
    }
}
