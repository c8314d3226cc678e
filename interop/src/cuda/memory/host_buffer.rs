//! Pinned host memory.

use std::{
    ffi::c_void,
    fmt,
    marker::PhantomData,
    ptr,
    sync::{Arc, Mutex},
};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, sys};

use super::{
    Memory, bytes_of, check_length,
    region::{Place, Region},
    sealed::HasRegion,
};
use crate::{
    Result, calls,
    cuda::{
        Doing,
        context::{Guarded, Handle, enter},
    },
    lock,
};

/// Host memory that a copy node can reach. A clone is the same memory, and a host node may use one.
///
/// A copy reads or writes it when the copy runs, not when it is launched. Reading and writing here
/// never wait for the GPU, so order them with a host node or by synchronising: otherwise the values
/// are some mixture of old and new.
#[derive(Clone)]
pub struct HostBuffer<T> {
    pinned: Arc<Pinned>,
    len: usize,
    element: PhantomData<fn() -> T>,
}

pub(in crate::cuda) struct Pinned {
    memory: Guarded<Handle<*mut c_void>>,
    /// Keeps host threads from each other.
    turn: Mutex<()>,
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
        let bytes = bytes_of::<T>(len)?;
        enter(context, "allocate a host buffer")?;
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
        let pinned = Arc::new(Pinned { memory: Guarded::new(context, memory), turn: Mutex::new(()) });
        Ok(Self { pinned, len, element: PhantomData })
    }

    /// Replaces every value.
    pub fn write(&self, values: &[T]) -> Result<()> {
        check_length("write", values.len(), self.len)?;
        let (bytes, _turn) = (bytemuck::cast_slice::<T, u8>(values), lock(&self.pinned.turn));
        // SAFETY: the memory has that many bytes, and no reference to it exists.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.pinned.start().cast(), bytes.len()) };
        Ok(())
    }

    /// Its address, which is the same on the host and on a GPU.
    pub(crate) fn address(&self) -> u64 {
        self.pinned.start() as u64
    }

    /// One of its values, as the GPU last left it.
    pub(crate) fn get(&self, index: usize) -> T {
        assert!(index < self.len);
        let _turn = lock(&self.pinned.turn);
        // SAFETY: it is inside the memory, which starts on a page, and any bytes are a valid `T`.
        unsafe { self.pinned.start().cast::<T>().add(index).read_volatile() }
    }

    /// Its values.
    pub fn to_vec(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.len];
        let (bytes, _turn) = (bytemuck::cast_slice_mut::<T, u8>(&mut values), lock(&self.pinned.turn));
        // SAFETY: the memory has that many bytes, and any bytes are a valid `T`.
        unsafe { ptr::copy_nonoverlapping(self.pinned.start().cast(), bytes.as_mut_ptr(), bytes.len()) };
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
        Region { place: Place::Host(self.pinned.clone()), offset: 0, bytes: self.len * size_of::<T>() }
    }
}

impl<T> Memory<T> for HostBuffer<T> {}
