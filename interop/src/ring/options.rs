//! The choices that a ring starts with.

use super::LaunchMode;

/// How to set up a [`Ring`](super::Ring).
#[derive(Clone, Debug)]
pub struct RingOptions {
    pub(super) mode: LaunchMode,
    pub(super) slots: usize,
    pub(super) batch: usize,
    pub(super) share_memory: bool,
}

impl Default for RingOptions {
    fn default() -> Self {
        Self { mode: LaunchMode::Graph, slots: 4, batch: 1, share_memory: true }
    }
}

impl RingOptions {
    /// The launch mode to start in. The default is [`LaunchMode::Graph`].
    #[must_use]
    pub fn mode(self, mode: LaunchMode) -> Self {
        Self { mode, ..self }
    }

    /// How many frames the host may be ahead: an even number from 2 to 64. The default is 4.
    /// The ring rounds it up to a multiple of two batches. Where memory allows, the kernels may be half as
    /// many frames ahead of Vulkan, and a GPU then turns from one to the other less often.
    #[must_use]
    pub fn slots(self, slots: usize) -> Self {
        Self { slots, ..self }
    }

    /// The most frames to hand to Vulkan at a time, from 1 to 32. The default is 1.
    ///
    /// A GPU runs CUDA and Vulkan in turns, and each change costs as much as dozens of small kernels. A batch
    /// shares that cost, but a frame's commands then wait for the rest of the batch, or for a wait of the
    /// host's, and every drawn buffer has a copy for each frame. The ring takes fewer where that needs much
    /// memory.
    #[must_use]
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// With `false`, kernels write memory of their own and every mode copies through the host, as
    /// happens when CUDA and Vulkan are on different devices.
    #[must_use]
    pub fn share_memory(self, share_memory: bool) -> Self {
        Self { share_memory, ..self }
    }
}
