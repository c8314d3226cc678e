//! A suballocator for memory that belongs to no plan.
//!
//! Exporting memory from Vulkan and importing it in CUDA is slow, and every exported buffer needs its own
//! ownership barriers. So blocks are ranges of a few chunks, which grow geometrically. A large block has a
//! dedicated chunk.
//!
//! A dropped block sends its range back through a channel, so any thread may drop one, with no driver call.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc,
    },
};

use ash::vk;
use offset_allocator::{Allocation, Allocator};

use super::{Block, SharedContext, storage::Memory};
use crate::{
    Error, Result,
    vulkan::{Buffer, BufferRange, Place},
};

/// Every block starts on a multiple of this, as memory from `cuMemAlloc` does. It is the allocator's unit.
const ALIGNMENT: u64 = 256;

const MIN_CHUNK_BYTES: u64 = 32 << 20;
const MAX_CHUNK_BYTES: u64 = 512 << 20;

/// A larger block gets a dedicated chunk.
const MAX_POOLED_BYTES: u64 = 64 << 20;

/// The allocator's table has a fixed size: one entry for so many bytes of its chunk.
const BYTES_PER_ENTRY: u64 = 1024;

/// Who uses a [suballocated](crate::Ring::suballocate) block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Kernels alone. It is never copied through the host.
    KernelsOnly,
    /// Kernels, and Vulkan reads it.
    Vulkan,
}

pub(crate) struct Heap {
    context: SharedContext,
    /// By an id that no other chunk of the process has, so oldest first.
    chunks: BTreeMap<u64, Chunk>,
    sender: mpsc::Sender<Dropped>,
    receiver: mpsc::Receiver<Dropped>,
    /// Dropped ranges that another library's streams may still use.
    quarantine: Vec<Dropped>,
    /// Whether Vulkan reads copies that go through the host.
    is_mirrored: bool,
    /// Changes whenever [`Self::exported`] or [`Self::uploads`] does.
    generation: u64,
}

struct Chunk {
    /// The kernels' side, and Vulkan's if the two share it. Each block holds it too.
    memory: Arc<(Memory, Option<Buffer>)>,
    bytes: u64,
    visibility: Visibility,
    /// `None` in a dedicated chunk.
    allocator: Option<Allocator>,
    blocks: usize,
    /// No block reaches past this offset.
    used_bytes: u64,
    mirror: Option<Mirror>,
}

/// The buffers that a chunk is copied through, where Vulkan does not read the kernels' memory.
struct Mirror {
    staging: Buffer,
    on_device: Buffer,
}

/// A block's claim on a range of a chunk.
pub(super) struct Lease {
    chunk: u64,
    offset: u64,
    allocation: Option<Allocation>,
    pub(super) is_lent: AtomicBool,
    sender: mpsc::Sender<Dropped>,
}

struct Dropped {
    chunk: u64,
    allocation: Option<Allocation>,
    was_lent: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let was_lent = *self.is_lent.get_mut();
        // If the heap is gone, nothing will use the range again.
        let _ = self.sender.send(Dropped { chunk: self.chunk, allocation: self.allocation, was_lent });
    }
}

impl Chunk {
    /// The offset of a new block, and its entry in the allocator.
    fn take(&mut self, bytes: u64) -> Option<(u64, Option<Allocation>)> {
        let allocation = match &mut self.allocator {
            Some(allocator) if bytes <= MAX_POOLED_BYTES => {
                Some(allocator.allocate((bytes / ALIGNMENT) as u32)?)
            }
            None if self.blocks == 0 && (self.bytes / 2..=self.bytes).contains(&bytes) => None,
            _ => return None,
        };
        let offset = allocation.map_or(0, |allocation| u64::from(allocation.offset) * ALIGNMENT);
        self.blocks += 1;
        self.used_bytes = self.used_bytes.max(offset + bytes);
        Some((offset, allocation))
    }

    /// The buffer that Vulkan reads.
    fn vulkan(&self) -> Option<&Buffer> {
        self.mirror.as_ref().map(|mirror| &mirror.on_device).or(self.memory.1.as_ref())
    }
}

impl Heap {
    pub(crate) fn new(context: SharedContext) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self {
            context,
            chunks: BTreeMap::new(),
            sender,
            receiver,
            quarantine: Vec::new(),
            is_mirrored: false,
            generation: 0,
        }
    }

    /// A block from one of today's chunks, if any has room.
    pub(crate) fn allocate(&mut self, bytes: u64, visibility: Visibility) -> Result<Option<Block>> {
        let padded = padded(bytes)?;
        self.collect();
        for (&id, chunk) in self.chunks.iter_mut().filter(|(_, chunk)| chunk.visibility == visibility) {
            let used_before = chunk.used_bytes;
            let Some((offset, allocation)) = chunk.take(padded) else { continue };
            if chunk.mirror.is_some() && chunk.used_bytes != used_before {
                self.generation += 1;
            }
            let sender = self.sender.clone();
            let lease = Lease { chunk: id, offset, allocation, is_lent: AtomicBool::new(false), sender };
            return Block::of_range(&self.context, &chunk.memory, offset..offset + bytes, Some(lease))
                .map(Some);
        }
        Ok(None)
    }

    /// Adds a chunk that has room for such a block.
    pub(crate) fn grow(&mut self, bytes: u64, visibility: Visibility) -> Result<()> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let padded = padded(bytes)?;
        let mut pooled = None;
        if padded <= MAX_POOLED_BYTES {
            let peers =
                self.chunks.values().filter(|it| it.visibility == visibility && it.allocator.is_some());
            let wanted = peers.map(|chunk| chunk.bytes).sum::<u64>().max(2 * padded);
            let size = wanted.next_power_of_two().clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
            let allocator =
                Allocator::with_max_allocs((size / ALIGNMENT) as u32, (size / BYTES_PER_ENTRY) as u32);
            // A device that is nearly full may still have room for the block alone.
            pooled = self.new_chunk(size, visibility, Some(allocator)).ok();
        }
        let chunk = pooled.map_or_else(|| self.new_chunk(padded, visibility, None), Ok)?;
        self.chunks.insert(NEXT_ID.fetch_add(1, Ordering::Relaxed), chunk);
        self.generation += 1;
        Ok(())
    }

    fn new_chunk(&self, bytes: u64, visibility: Visibility, allocator: Option<Allocator>) -> Result<Chunk> {
        let is_read_by_vulkan = visibility == Visibility::Vulkan;
        let memory = if is_read_by_vulkan && self.context.is_shared {
            self.context.zeroed(bytes, true)?
        } else {
            (self.context.unset(bytes)?, None)
        };
        let mirror = (is_read_by_vulkan && self.is_mirrored).then(|| self.new_mirror(bytes)).transpose()?;
        Ok(Chunk { memory: Arc::new(memory), bytes, visibility, allocator, blocks: 0, used_bytes: 0, mirror })
    }

    fn new_mirror(&self, bytes: u64) -> Result<Mirror> {
        Ok(Mirror {
            staging: Buffer::new(&self.context.vulkan().device, bytes, Place::Host)?,
            on_device: Buffer::new(&self.context.vulkan().device, bytes, Place::Device)?,
        })
    }

    /// Takes back the ranges of the blocks that have been dropped.
    pub(crate) fn collect(&mut self) {
        while let Ok(dropped) = self.receiver.try_recv() {
            if dropped.was_lent && !self.context.is_cpu() {
                self.quarantine.push(dropped);
            } else {
                self.release(dropped);
            }
        }
    }

    fn release(&mut self, dropped: Dropped) {
        let chunk = self.chunks.get_mut(&dropped.chunk).expect("a chunk stays while it has blocks");
        if let Some((allocator, allocation)) = chunk.allocator.as_mut().zip(dropped.allocation) {
            allocator.free(allocation);
        }
        chunk.blocks -= 1;
        if chunk.blocks == 0 {
            chunk.used_bytes = 0;
            self.generation += u64::from(chunk.mirror.is_some());
        }
    }

    /// The empty chunks. The first small one of each visibility is left out, since it is kept for later
    /// blocks.
    fn surplus(&self) -> impl Iterator<Item = u64> {
        let kept = [Visibility::KernelsOnly, Visibility::Vulkan].map(|visibility| {
            let is_small = |it: &Chunk| it.allocator.is_some() && it.bytes == MIN_CHUNK_BYTES;
            let mut chunks = self.chunks.iter();
            chunks.find(|(_, chunk)| chunk.visibility == visibility && is_small(chunk)).map(|(&id, _)| id)
        });
        let empty = self.chunks.iter().filter(|(_, chunk)| chunk.blocks == 0);
        empty.map(|(&id, _)| id).filter(move |&id| !kept.contains(&Some(id)))
    }

    /// Whether [`Self::trim`] has anything to do.
    pub(crate) fn can_trim(&self) -> bool {
        !self.quarantine.is_empty() || self.surplus().next().is_some()
    }

    /// Ends the quarantine, and frees the surplus chunks. No frame may be running.
    pub(crate) fn trim(&mut self) -> Result<()> {
        if let Some(device) = self.context.cuda.as_ref().filter(|_| !self.quarantine.is_empty())
            && device.try_wait_for_context()?
        {
            std::mem::take(&mut self.quarantine).into_iter().for_each(|dropped| self.release(dropped));
        }
        for id in Vec::from_iter(self.surplus()) {
            self.chunks.remove(&id);
            self.generation += 1;
        }
        Ok(())
    }

    /// Sets whether Vulkan reads copies that go through the host. No frame may be running.
    pub(crate) fn set_mirrored(&mut self, is_mirrored: bool) -> Result<()> {
        if is_mirrored == self.is_mirrored {
            return Ok(());
        }
        let mirror = |chunk: &Chunk| {
            (is_mirrored && chunk.visibility == Visibility::Vulkan).then(|| self.new_mirror(chunk.bytes))
        };
        let mirrors: Vec<_> = self.chunks.values().map(|it| mirror(it).transpose()).collect::<Result<_>>()?;
        self.chunks.values_mut().zip(mirrors).for_each(|(chunk, mirror)| chunk.mirror = mirror);
        self.is_mirrored = is_mirrored;
        self.generation += 1;
        Ok(())
    }

    /// Copies the chunks to their staging buffers, after the kernels so far. Vulkan must have finished every
    /// frame.
    pub(crate) fn download(&mut self) -> Result<()> {
        for chunk in self.chunks.values_mut().filter(|chunk| chunk.used_bytes > 0) {
            let Some(mirror) = &mut chunk.mirror else { continue };
            let used = Block::of_range(&self.context, &chunk.memory, 0..chunk.used_bytes, None)?;
            // SAFETY: others who write a block have promised to do so between frames.
            unsafe { used.read(&mut mirror.staging.mapped()[..used.bytes()]) }?;
        }
        Ok(())
    }

    /// The copies that Vulkan makes before a frame: each from a staging buffer, to the start of a device
    /// buffer.
    pub(crate) fn uploads(&self) -> impl Iterator<Item = (BufferRange, vk::Buffer)> {
        self.chunks.values().filter(|chunk| chunk.used_bytes > 0).filter_map(|chunk| {
            let mirror = chunk.mirror.as_ref()?;
            Some((mirror.staging.range(0, chunk.used_bytes), mirror.on_device.raw()))
        })
    }

    /// The buffers that Vulkan shares with the kernels.
    pub(crate) fn exported(&self) -> impl Iterator<Item = vk::Buffer> {
        self.chunks.values().filter_map(|chunk| chunk.memory.1.as_ref()).map(Buffer::raw)
    }

    pub(crate) fn generation(&self) -> u64 {
        self.generation
    }

    /// Whether Vulkan may be reading any block.
    pub(crate) fn has_vulkan_blocks(&self) -> bool {
        self.chunks.values().any(|chunk| chunk.visibility == Visibility::Vulkan && chunk.blocks > 0)
    }

    /// Refuses a block that it did not allocate.
    pub(crate) fn check_owns(&self, block: &Block) -> Result<()> {
        let chunk = block.lease().and_then(|lease| self.chunks.get(&lease.chunk));
        chunk.map(drop).ok_or_else(|| Error::invalid("that block was not suballocated by this ring"))
    }

    pub(crate) fn locate(&self, block: &Block) -> Option<BufferRange> {
        let lease = block.lease()?;
        Some(self.chunks.get(&lease.chunk)?.vulkan()?.range(lease.offset, block.bytes() as u64))
    }

    /// The device memory that its chunks take.
    pub(crate) fn bytes(&self) -> u64 {
        self.chunks.values().map(|chunk| chunk.bytes * (1 + u64::from(chunk.mirror.is_some()))).sum()
    }
}

/// The room that a block of this size takes. An empty one still has an address of its own.
fn padded(bytes: u64) -> Result<u64> {
    let padded = bytes.max(1).checked_next_multiple_of(ALIGNMENT).filter(|&it| it <= isize::MAX as u64);
    padded.ok_or_else(|| Error::out_of_memory(format!("no memory can hold {bytes} bytes")))
}
