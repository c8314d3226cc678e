//! The launches that draw a frame, in a ring that has no Vulkan.

use std::sync::Arc;

use crate::{Kernels, Parts};

/// A launch of the first kernel in a set. It follows the frame's steps, in the same graph.
#[derive(Clone)]
#[doc(hidden)]
pub struct Dispatch {
    /// What profilers and messages call it.
    pub name: &'static str,
    /// Its kernel.
    pub kernels: Arc<Kernels>,
    /// The blocks to run.
    pub grid: [u32; 3],
    /// The threads in a block.
    pub block: [u32; 3],
    /// The kernel's arguments.
    pub words: Vec<u64>,
    /// Whether it follows every earlier dispatch. If not, it may run beside those since the last that did.
    pub waits: bool,
}

impl Dispatch {
    /// Whether a graph's node for one can be changed into the other's.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernels, &other.kernels) && self.waits == other.waits
    }

    pub(crate) fn has_same_launch(&self, other: &Self) -> bool {
        self.grid == other.grid && self.block == other.block && self.words == other.words
    }
}

/// A frame's steps and the dispatches that draw it.
pub(crate) struct DrawnFrame {
    pub(crate) slot: usize,
    /// How many frames the ring has launched, with this one.
    pub(crate) count: u64,
    pub(crate) parts: Parts,
    pub(crate) dispatches: Vec<Dispatch>,
    pub(crate) is_graph: bool,
    /// Whether it notes the time even if it has no steps.
    pub(crate) is_timed: bool,
}
