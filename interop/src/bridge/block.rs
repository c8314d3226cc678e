//! Memory that a ring's kernels can reach, on either back end, and that lasts without the ring.

use std::{
    ops::Range,
    ptr,
    sync::{Arc, MutexGuard, atomic},
};

use ash::vk;

use super::{SharedContext, heap::Lease, storage::Memory};
use crate::{
    Error, Result,
    cuda::{self, Doing},
    host_memory::HostMemory,
    host_stream::HostStream,
    vulkan::{self, HandOver},
};

/// Memory on a GPU, or on the host. A clone is the same memory, which lasts until the last is dropped.
#[derive(Clone)]
#[doc(alias = "allocation")]
pub struct Block(Arc<BlockInner>);

struct BlockInner {
    address: u64,
    bytes: usize,
    /// `None` on the host.
    on_gpu: Option<(cuda::Buffer<u8>, cuda::Device)>,
    /// On the host, for a buffer that a ring's frames use.
    stream: Option<Arc<HostStream>>,
    /// For a suballocated block.
    lease: Option<Lease>,
    _owner: Box<dyn Send + Sync>,
}

impl BlockInner {
    fn new(context: &SharedContext, memory: &Memory, bytes: u64, owner: impl Send + Sync + 'static) -> Self {
        Self {
            address: memory.address(),
            bytes: bytes as usize,
            on_gpu: memory.cuda().zip(context.cuda.clone()),
            stream: None,
            lease: None,
            _owner: Box::new(owner),
        }
    }
}

impl Block {
    fn of(context: &SharedContext, memory: &Memory, bytes: u64, owner: impl Send + Sync + 'static) -> Self {
        Self(Arc::new(BlockInner::new(context, memory, bytes, owner)))
    }

    /// One of a plan's buffers.
    pub(super) fn of_buffer(
        context: &SharedContext,
        memory: &Memory,
        bytes: u64,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let stream = context.is_cpu().then(|| context.host_stream.clone());
        Self(Arc::new(BlockInner { stream, ..BlockInner::new(context, memory, bytes, owner) }))
    }

    /// A part of one of the heap's chunks.
    pub(super) fn of_range(
        context: &SharedContext,
        chunk: &Arc<(Memory, Option<vulkan::Buffer>)>,
        range: Range<u64>,
        lease: Option<Lease>,
    ) -> Result<Self> {
        let (memory, _) = &**chunk;
        let on_gpu =
            memory.cuda().map(|all| all.slice(range.start as usize..range.end as usize)).transpose()?;
        Ok(Self(Arc::new(BlockInner {
            address: memory.address() + range.start,
            bytes: (range.end - range.start) as usize,
            on_gpu: on_gpu.zip(context.cuda.clone()),
            stream: context.is_cpu().then(|| context.host_stream.clone()),
            lease,
            _owner: Box::new(chunk.clone()),
        })))
    }

    pub(super) fn lease(&self) -> Option<&Lease> {
        self.0.lease.as_ref()
    }

    /// A clone for another library, whose streams may still be using the memory when the last clone is
    /// dropped. The range of a [suballocated](crate::Ring::suballocate) block is then used again only after a
    /// wait for all of them.
    #[must_use]
    pub fn lend(&self) -> Self {
        if let Some(lease) = self.lease() {
            lease.is_lent.store(true, atomic::Ordering::Relaxed);
        }
        self.clone()
    }

    pub(super) fn on_host(address: u64, bytes: usize, owner: impl Send + Sync + 'static) -> Self {
        Self(Arc::new(BlockInner {
            address,
            bytes,
            on_gpu: None,
            stream: None,
            lease: None,
            _owner: Box::new(owner),
        }))
    }

    /// On the host, waits for the ring's kernels, and keeps the ring from the memory until the guard is
    /// dropped.
    fn exclusive(&self) -> Option<MutexGuard<'_, ()>> {
        self.0.stream.as_deref().map(HostStream::exclusive)
    }

    /// New zeros on the host, to [read](Self::read) this into. With `may_pin` they are pinned where that
    /// makes it faster.
    #[doc(hidden)]
    pub fn twin_on_host(&self, may_pin: bool) -> Result<Self> {
        let bytes = self.bytes();
        Ok(match self.0.on_gpu.as_ref().filter(|_| may_pin) {
            Some((_, device)) => {
                let pinned = cuda::HostBuffer::<u8>::zeroed(device.context(), bytes)?;
                Self::on_host(pinned.address(), bytes, pinned)
            }
            None => {
                HostMemory::new(bytes as u64).map(|memory| Self::on_host(memory.address(), bytes, memory))?
            }
        })
    }

    /// A copy in new memory on its GPU, or `None` on the host. It follows the ring's kernels, and waits for
    /// that.
    #[doc(hidden)]
    pub fn copy_on_gpu(&self) -> Result<Option<Self>> {
        let Some((_, device)) = &self.0.on_gpu else { return Ok(None) };
        let bytes = self.bytes();
        let memory = cuda::Buffer::<u8>::unset(device.stream(), bytes)?;
        let address = memory.address();
        let on_gpu = Some((memory, device.clone()));
        let copy = Self(Arc::new(BlockInner {
            address,
            bytes,
            on_gpu,
            stream: None,
            lease: None,
            _owner: Box::new(()),
        }));
        // SAFETY: the copy is new, and the ring's kernels are on the stream that copies.
        unsafe { copy.copy_from(self) }.map(|()| Some(copy))
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// The ordinal of its CUDA device, or `None` on the host.
    pub fn device(&self) -> Option<usize> {
        self.0.on_gpu.as_ref().map(|(_, device)| device.info().ordinal)
    }

    /// Whether it has no clone.
    #[doc(alias = "is_unique")]
    #[doc(hidden)]
    pub fn is_sole(&self) -> bool {
        let is_sole = Arc::strong_count(&self.0) == 1;
        // What another thread did through its clone then comes before what this one does next.
        atomic::fence(atomic::Ordering::Acquire);
        is_sole
    }

    /// Copies its first bytes to `to`. It first waits for the ring's kernels, if they use it.
    ///
    /// # Safety
    ///
    /// On the host, nothing but the ring writes it meanwhile.
    pub unsafe fn read(&self, to: &mut [u8]) -> Result<()> {
        self.check(to.len())?;
        let _idle = self.exclusive();
        match &self.0.on_gpu {
            Some((buffer, _)) => return buffer.slice(..to.len())?.read(to),
            // SAFETY: both have that many bytes.
            None => unsafe { ptr::copy(self.address() as *const u8, to.as_mut_ptr(), to.len()) },
        }
        Ok(())
    }

    /// Replaces its first bytes. It first waits for the ring's kernels, if they use it.
    ///
    /// # Safety
    ///
    /// On the host, nothing but the ring uses it meanwhile.
    pub unsafe fn write(&self, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.write_at(0, from) }
    }

    /// As [`Self::write`], for the bytes from `offset` on.
    ///
    /// # Safety
    ///
    /// As for [`Self::write`].
    #[doc(hidden)]
    pub unsafe fn write_at(&self, offset: usize, from: &[u8]) -> Result<()> {
        let end = offset.saturating_add(from.len());
        self.check(end)?;
        let _idle = self.exclusive();
        match &self.0.on_gpu {
            Some((buffer, _)) => return buffer.slice(offset..end)?.write(from),
            // SAFETY: both have that many bytes.
            None => unsafe { ptr::copy(from.as_ptr(), (self.address() as *mut u8).add(offset), from.len()) },
        }
        Ok(())
    }

    /// Replaces its first bytes with all of `from`, and waits for that.
    ///
    /// # Safety
    ///
    /// They are not the same memory, and nothing else uses either meanwhile.
    pub(crate) unsafe fn copy_from(&self, from: &Self) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue_copy(from, from.bytes()) }?;
        self.0
            .on_gpu
            .as_ref()
            .map_or(Ok(()), |(_, device)| device.stream().synchronize().doing("finish a copy"))
    }

    /// Replaces its first `bytes` with those of `from`, after the ring's kernels. On a GPU the host does not
    /// wait.
    ///
    /// # Safety
    ///
    /// They are not the same memory, and nothing but the ring uses either meanwhile.
    pub(crate) unsafe fn queue_copy(&self, from: &Self, bytes: usize) -> Result<()> {
        self.check(bytes)?;
        from.check(bytes)?;
        match (&self.0.on_gpu, &from.0.on_gpu) {
            (Some(_), Some(_)) if bytes == 0 => Ok(()),
            (Some((to, device)), Some((from, _))) => {
                cuda::Work::copy(&from.slice(..bytes)?, &to.slice(..bytes)?).launch(device.stream())
            }
            (None, None) => {
                let _idle = self.exclusive();
                // SAFETY: the caller's promise, and both are host memory with that many bytes.
                unsafe { ptr::copy(from.address() as *const u8, self.address() as *mut u8, bytes) };
                Ok(())
            }
            _ => Err(Error::invalid("that memory is of another back end")),
        }
    }

    /// Sets a part of it to zeros, after the ring's kernels. On a GPU the host does not wait.
    ///
    /// # Safety
    ///
    /// Nothing but the ring uses it meanwhile.
    pub(crate) unsafe fn queue_clear(&self, range: Range<usize>) -> Result<()> {
        self.check(range.end)?;
        if range.is_empty() {
            return Ok(());
        }
        let _idle = self.exclusive();
        match &self.0.on_gpu {
            Some((buffer, device)) => {
                return cuda::Work::fill(&buffer.slice(range)?, 0).launch(device.stream());
            }
            // SAFETY: the caller's promise, and the range is inside it.
            None => unsafe { ptr::write_bytes((self.address() as *mut u8).add(range.start), 0, range.len()) },
        }
        Ok(())
    }

    fn check(&self, bytes: usize) -> Result<()> {
        if bytes > self.bytes() {
            return Err(Error::invalid(format!(
                "cannot copy {bytes} bytes: the memory has {}",
                self.bytes()
            )));
        }
        Ok(())
    }
}

/// Memory that a frame's Vulkan commands write, for kernels to read
/// [afterwards](crate::Ring::launch_between).
#[doc(alias = "ReadbackTarget")]
#[doc(hidden)]
pub struct Outlet {
    block: Block,
    both: Arc<(Memory, Option<vulkan::Buffer>)>,
}

impl Outlet {
    /// The kernels' side.
    pub fn block(&self) -> &Block {
        &self.block
    }

    /// Takes it from CUDA, has `write` record the commands that write it, and gives it back.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded outside a pass, for a frame of its ring on `device`. It outlasts that
    /// frame.
    pub unsafe fn record(
        &self,
        device: &vulkan::Device,
        commands: vk::CommandBuffer,
        write: impl FnOnce(&vulkan::Buffer),
    ) {
        let buffer = self.both.1.as_ref().expect("it was made for Vulkan to see");
        let hand = |over: fn(u32) -> HandOver| {
            let barrier = [over(device.queue_family()).buffer(buffer.raw())];
            let all = vk::DependencyInfo::default().buffer_memory_barriers(&barrier);
            if self.block.device().is_some() {
                // SAFETY: the caller's promise.
                unsafe { device.raw().cmd_pipeline_barrier2(commands, &all) };
            }
        };
        hand(HandOver::Acquire);
        write(buffer);
        hand(HandOver::Release);
    }
}

impl SharedContext {
    pub(crate) fn block(&self, bytes: u64) -> Result<Block> {
        let memory = Arc::new(self.unset(bytes)?);
        Ok(Block::of(self, &memory, bytes, memory.clone()))
    }

    pub(crate) fn outlet(&self, bytes: u64) -> Result<Outlet> {
        if !self.is_shared {
            return Err(Error::invalid(
                "Vulkan cannot write for these kernels, because the two share no memory",
            ));
        }
        let both = Arc::new(self.zeroed(bytes, true)?);
        Ok(Outlet { block: Block::of(self, &both.0, bytes, both.clone()), both })
    }
}
