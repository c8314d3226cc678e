//! Pinned host memory.

use std::{
    ffi::c_void,
    fmt,
    marker::PhantomData,
    slice,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, sys};

use super::{
    Memory, bytes_of, check_length,
    region::{Backing, Region},
    sealed::HasRegion,
};
use crate::{
    Result, calls,
    cuda::{
        Doing,
        context::{Guarded, Handle, enter_to_allocate},
    },
    lock,
};

/// Host memory that a copy node can reach. A clone is the same memory, and a host node may use one.
///
/// A copy reads or writes it when the copy runs, not when it is launched. Reading and writing here
/// never wait for the GPU, so order them with a host node or by synchronising: otherwise the values
/// are some mixture of old and new bytes.
#[derive(Clone)]
pub struct HostBuffer<T> {
    pinned: Arc<Pinned>,
    len: usize,
    element: PhantomData<fn() -> T>,
}

pub(in crate::cuda) struct Pinned {
    memory: Guarded<Handle<*mut c_void>>,
    /// Keeps host threads from each other.
    host_access: Mutex<()>,
}

impl Pinned {
    pub(in crate::cuda) fn start(&self) -> *mut c_void {
        self.memory.raw()
    }

    pub(in crate::cuda) fn context(&self) -> &Arc<CudaContext> {
        self.memory.context()
    }
}

impl<T: Pod> HostBuffer<T> {
    /// Allocates `len` zeros, which every context can reach.
    pub fn zeroed(context: &Arc<CudaContext>, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?.next_multiple_of(size_of::<u64>());
        enter_to_allocate(context, "allocate a host buffer")?;
        calls::count(|calls| &mut calls.allocations);
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the output is valid, the two calls are a pair, and the new memory has that many bytes.
        let memory = unsafe {
            let memory =
                Handle::create(|raw| sys::cuMemHostAlloc(raw, bytes.max(1), flags), sys::cuMemFreeHost)
                    .doing(format_args!("allocate {bytes} bytes of pinned memory"))?;
            memory.raw().cast::<u8>().write_bytes(0, bytes);
            memory
        };
        let pinned = Arc::new(Pinned { memory: Guarded::new(context, memory), host_access: Mutex::new(()) });
        Ok(Self { pinned, len, element: PhantomData })
    }

    /// Replaces every value.
    pub fn write(&self, values: &[T]) -> Result<()> {
        check_length("write", values.len(), self.len)?;
        let bytes = bytemuck::cast_slice::<T, u8>(values);
        let _guard = lock(&self.pinned.host_access);
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; size_of::<u64>()];
        last[..rest.len()].copy_from_slice(rest);
        for (word, bytes) in self.words().iter().zip(whole.iter().chain([&last])) {
            word.store(u64::from_ne_bytes(*bytes), Ordering::Relaxed);
        }
        Ok(())
    }

    /// Its address, which is the same on the host and on a GPU.
    pub(crate) fn address(&self) -> u64 {
        self.pinned.start() as u64
    }

    /// Its memory. The driver may be copying from or to it at any time, so the host's every access is atomic.
    pub(crate) fn words(&self) -> &[AtomicU64] {
        let count = (self.len * size_of::<T>()).div_ceil(size_of::<u64>());
        // SAFETY: the memory starts on a page, has that many words, and lasts as long as `self`.
        unsafe { slice::from_raw_parts(self.pinned.start().cast(), count) }
    }

    /// Its values.
    pub fn to_vec(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.len];
        let bytes = bytemuck::cast_slice_mut::<T, u8>(&mut values);
        let _guard = lock(&self.pinned.host_access);
        let mut words = self.words().iter().map(|word| word.load(Ordering::Relaxed).to_ne_bytes());
        let (whole, rest) = bytes.as_chunks_mut();
        whole.iter_mut().zip(&mut words).for_each(|(bytes, word)| *bytes = word);
        words.for_each(|last| rest.copy_from_slice(&last[..rest.len()]));
        values
    }
}

impl<T> fmt::Debug for HostBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostBuffer({} values)", self.len)
    }
}

impl<T> HasRegion for HostBuffer<T> {
    fn region(&self) -> Region {
        Region { place: Backing::Host(self.pinned.clone()), offset: 0, bytes: self.len * size_of::<T>() }
    }
}

impl<T> Memory<T> for HostBuffer<T> {}
