//! Memory that kernels, Vulkan and other libraries share, and that outlives the ring's plans.

use std::ops::Range;

use super::Ring;
use crate::{Block, Error, Result, Visibility, vulkan::BufferRange};

/// Unused memory is freed after so many frames. Until then a new block can take it, and freeing waits for the
/// GPU.
const TRIM_DELAY_FRAMES: u64 = 16;

impl Ring {
    /// Memory that belongs to no plan. It never moves, keeps its contents through every change of plan or
    /// mode, and can outlive the ring. It starts on a multiple of 256 bytes, and its contents are not
    /// defined.
    ///
    /// Most calls take a range of a larger allocation, and make no driver call. The range is used again once
    /// the last clone of the block is dropped, so frames in flight may still be reading a new block's. Write
    /// a block only in these ways, each of which follows all the frames so far:
    ///
    /// - by [`Self::write_block`], [`Self::clear_block`], [`Self::copy_block`] or [`Self::launch_between`];
    /// - from another stream, once it is [lent](Block::lend), as for a [shared](Self::share) buffer;
    /// - in an [exclusive](crate::Step::exclusive) step or a [graph](crate::Step::graph), if frames are not
    ///   batched.
    pub fn suballocate(&mut self, bytes: u64, visibility: Visibility) -> Result<Block> {
        self.check_not_recording("make or grow a buffer")?;
        if let Some(block) = self.heap.allocate(bytes, visibility)? {
            return Ok(block);
        }
        self.trim()?;
        if let Some(block) = self.heap.allocate(bytes, visibility)? {
            return Ok(block);
        }
        self.heap.grow(bytes, visibility)?;
        Ok(self.heap.allocate(bytes, visibility)?.expect("the new chunk has room"))
    }

    /// Where Vulkan reads a [suballocated](Self::suballocate) block, if it does. Only a change of launch mode
    /// changes that. Where the two sides share no memory it is a copy, which each frame makes through the
    /// host.
    pub fn locate(&self, block: &Block) -> Option<BufferRange> {
        self.heap.locate(block)
    }

    /// Replaces a suballocated block's bytes from `offset` on, after every frame so far. It waits for that.
    pub fn write_block(&mut self, block: &Block, offset: usize, contents: &[u8]) -> Result<()> {
        self.heap.check_owns(block)?;
        self.order_after_vulkan()?;
        // SAFETY: others who reach the block have promised to keep out of the way.
        unsafe { block.write_at(offset, contents) }
    }

    /// Sets a part of a suballocated block to zeros, after every frame so far. On a GPU the host does not
    /// wait.
    pub fn clear_block(&mut self, block: &Block, range: Range<usize>) -> Result<()> {
        self.heap.check_owns(block)?;
        self.order_after_vulkan()?;
        // SAFETY: as in `write_block`.
        unsafe { block.queue_clear(range) }
    }

    /// Copies the first `bytes` of one suballocated block to another, after every frame so far. On a GPU the
    /// host does not wait.
    pub fn copy_block(&mut self, from: &Block, to: &Block, bytes: usize) -> Result<()> {
        self.heap.check_owns(from)?;
        self.heap.check_owns(to)?;
        if from.address() == to.address() {
            return Err(Error::invalid("cannot copy a block onto itself"));
        }
        self.order_after_vulkan()?;
        // SAFETY: as in `write_block`, and two blocks do not overlap.
        unsafe { to.queue_copy(from, bytes) }
    }

    /// Frees the memory that suballocated blocks no longer use, but for a little that is kept for new ones.
    /// If there is any, it first finishes every frame. Launches do this by themselves, some frames after the
    /// blocks are dropped.
    pub fn trim(&mut self) -> Result<()> {
        self.heap.collect();
        if self.heap.can_trim() {
            self.finish()?;
            self.heap.trim()?;
        }
        self.trim_due = None;
        Ok(())
    }

    pub(super) fn trim_if_due(&mut self) -> Result<()> {
        self.heap.collect();
        if !self.heap.can_trim() {
            self.trim_due = None;
        } else if self.launched >= *self.trim_due.get_or_insert(self.launched + TRIM_DELAY_FRAMES) {
            self.trim()?;
        }
        Ok(())
    }
}
