//! The buffer store: the memory behind each [`BufferHandle::Stored`].
//!
//! Buffers are suballocated from the ring, and belong to no plan. So allocating, growing or freeing one
//! compiles nothing, instantiates no graph and moves nothing through the host.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Block, ErrorKind, Frame, Ring, Visibility, vulkan::BufferRange};
use cugraft_render::device::Region;
use cugraft_world::BufferHandle;

/// What a new buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Zeros.
    Zeros,
    /// Whatever was there, for a caller that overwrites all that is read.
    Unset,
}

/// What becomes of a buffer's contents if it has to grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// They are copied on the device, and zeros follow them.
    Keep,
    /// They are no longer defined.
    Discard,
}

/// Why a buffer could not grow. It is then as it was.
#[derive(Debug)]
pub enum ReserveError {
    /// It has been lent, so it cannot move.
    Lent {
        /// The bytes that it has.
        capacity: u64,
    },
    /// The device has failed, or has no room.
    Allocation(Error),
}

impl From<cugraft_interop::Error> for ReserveError {
    fn from(error: cugraft_interop::Error) -> Self {
        Self::Allocation(error.into())
    }
}

impl From<ReserveError> for Error {
    fn from(error: ReserveError) -> Self {
        match error {
            ReserveError::Lent { capacity } => {
                Self::input(format!("a buffer that has been lent out cannot grow past its {capacity} bytes"))
            }
            ReserveError::Allocation(error) => error,
        }
    }
}

/// Maps handles to the blocks of one ring. A handle stays the same when its buffer grows.
///
/// A method that returns no `Option` panics on a handle that it did not allocate, or has freed.
#[derive(Default)]
pub struct BufferStore {
    /// By handle.
    entries: Vec<Option<Entry>>,
    free_handles: Vec<u32>,
}

struct Entry {
    block: Block,
    visibility: Visibility,
    is_lent: bool,
    /// Whether another library's graph may read or write it at any time.
    is_in_graph: bool,
    /// What is drawn in place of the block.
    borrowed: Option<Borrowed>,
}

/// Another library's array, which kernels read where it lies.
#[derive(Clone, Copy, Debug)]
pub struct Borrowed {
    pub address: u64,
    /// What its numbers would take with no gaps.
    pub bytes: u64,
    /// The bytes between its rows, and between its columns.
    pub strides: [u32; 2],
    /// For a field: whether its last axis runs fastest, in place of its first.
    pub is_transposed: bool,
}

impl BufferStore {
    /// One in which the handles of another store stand for copies of its buffers.
    pub fn of_copies(copies: impl Iterator<Item = (BufferHandle, Block)>) -> Self {
        let mut store = Self::default();
        for (handle, block) in copies {
            let BufferHandle::Stored(index) = handle else { continue };
            store.entries.resize_with(store.entries.len().max(index as usize + 1), || None);
            let visibility = Visibility::KernelsOnly;
            store.entries[index as usize] =
                Some(Entry { block, visibility, is_lent: false, is_in_graph: false, borrowed: None });
        }
        store
    }

    /// A new buffer with a capacity of exactly `bytes`, which may be 0.
    pub fn allocate(
        &mut self,
        ring: &mut Ring,
        bytes: u64,
        visibility: Visibility,
        fill: Fill,
    ) -> Result<BufferHandle> {
        let block = ring.suballocate(bytes, visibility)?;
        if fill == Fill::Zeros {
            ring.clear_block(&block, 0..block.bytes())?;
        }
        let index = self.free_handles.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[index as usize] =
            Some(Entry { block, visibility, is_lent: false, is_in_graph: false, borrowed: None });
        Ok(BufferHandle::Stored(index))
    }

    /// Gives a buffer a capacity of at least `bytes`. If it has to move, it grows by half or more, so a
    /// count that creeps up seldom moves it.
    pub fn reserve(
        &mut self,
        ring: &mut Ring,
        handle: BufferHandle,
        bytes: u64,
        contents: Contents,
    ) -> std::result::Result<(), ReserveError> {
        let entry = self.entry_mut(handle);
        let capacity = entry.block.bytes() as u64;
        if bytes <= capacity {
            return Ok(());
        }
        if entry.is_lent {
            return Err(ReserveError::Lent { capacity });
        }
        let with_headroom = bytes.max(capacity + capacity / 2);
        let block = match ring.suballocate(with_headroom, entry.visibility) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && with_headroom > bytes => {
                ring.suballocate(bytes, entry.visibility)?
            }
            other => other?,
        };
        if contents == Contents::Keep {
            ring.copy_block(&entry.block, &block, entry.block.bytes())?;
            ring.clear_block(&block, entry.block.bytes()..block.bytes())?;
        }
        entry.block = block;
        Ok(())
    }

    /// Ends a handle, which a later buffer may get. Frames in flight and borrowers keep the memory.
    pub fn free(&mut self, handle: BufferHandle) {
        let index = self.index_of(handle).expect(NOT_STORED);
        self.entries[index] = None;
        self.free_handles.push(index as u32);
    }

    /// All of a buffer's capacity, for another library. From now on the buffer never moves, even once the
    /// borrower lets go: a captured graph may still have its address.
    pub fn lend(&mut self, handle: BufferHandle) -> Block {
        let entry = self.entry_mut(handle);
        entry.is_lent = true;
        entry.block.lend()
    }

    /// Whether a buffer has ever been lent, and so may change between any two frames.
    pub fn is_lent(&self, handle: BufferHandle) -> bool {
        self.entry(handle).is_lent
    }

    /// The bytes that a buffer can hold without moving.
    pub fn capacity(&self, handle: BufferHandle) -> u64 {
        self.block(handle).bytes() as u64
    }

    /// The kernels' side of a buffer, until it grows. Write it only as [`Ring::suballocate`] says.
    pub fn block(&self, handle: BufferHandle) -> &Block {
        &self.entry(handle).block
    }

    /// Makes a handle stand for another library's array, or with `None` for its own buffer again.
    pub fn set_borrowed(&mut self, handle: BufferHandle, borrowed: Option<Borrowed>) {
        self.entry_mut(handle).borrowed = borrowed;
    }

    pub fn borrowed(&self, handle: BufferHandle) -> Option<Borrowed> {
        self.entries[self.index_of(handle)?].as_ref()?.borrowed
    }

    /// As [`cugraft_render::Located::strides`], for any handle.
    pub fn strides(&self, handle: BufferHandle) -> Option<[u32; 2]> {
        self.borrowed(handle).map(|borrowed| borrowed.strides)
    }

    /// What kernels read for a handle. `None` if that is not one of the store's.
    pub fn region(&self, handle: BufferHandle) -> Option<Region> {
        let Entry { block, borrowed, .. } = self.entries[self.index_of(handle)?].as_ref()?;
        Some(
            borrowed.map_or(Region::at(block.address(), block.bytes() as u64), |it| {
                Region::at(it.address, it.bytes)
            }),
        )
    }

    /// All of its memory, for a graph to keep.
    pub fn blocks_for_graph(&mut self) -> Vec<Block> {
        self.entries.iter_mut().flatten().for_each(|entry| entry.is_in_graph = true);
        self.entries.iter().flatten().map(|entry| entry.block.lend()).collect()
    }

    /// Whether such a graph has had a buffer, which then must not be given another use.
    pub fn is_in_graph(&self, handle: BufferHandle) -> bool {
        self.entry(handle).is_in_graph
    }

    /// Vulkan's side of a buffer. `None` for a handle that is not one of the store's, or is for kernels only.
    pub fn locate(&self, frame: &Frame, handle: BufferHandle) -> Option<BufferRange> {
        self.index_of(handle).and_then(|_| frame.locate(self.block(handle)))
    }

    /// The sum of its buffers' capacities.
    pub fn bytes(&self) -> u64 {
        self.entries.iter().flatten().map(|entry| entry.block.bytes() as u64).sum()
    }

    fn index_of(&self, handle: BufferHandle) -> Option<usize> {
        let BufferHandle::Stored(index) = handle else { return None };
        self.entries.get(index as usize)?.as_ref().map(|_| index as usize)
    }

    fn entry(&self, handle: BufferHandle) -> &Entry {
        self.index_of(handle).and_then(|index| self.entries[index].as_ref()).expect(NOT_STORED)
    }

    fn entry_mut(&mut self, handle: BufferHandle) -> &mut Entry {
        self.index_of(handle).and_then(|index| self.entries[index].as_mut()).expect(NOT_STORED)
    }
}

const NOT_STORED: &str = "the handle is one of the store's buffers";
