//! Typed device memory that graphs can hold on to.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

use bytemuck::Pod;
use cudarc::driver::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, LaunchArgs, PushKernelArg, SyncOnDrop, sys,
};

use super::{
    DeviceMemory, Import, Memory, bytes_of, check_length,
    region::{Allocation, Backing, Region},
    sealed::HasRegion,
};
use crate::{
    Error, Result, calls,
    cuda::{
        Doing,
        context::{Guarded, Handle, enter, enter_to_allocate},
        graph::note_captured,
    },
    lock,
};

/// A handle to device memory. A clone is the same memory.
///
/// A graph replays addresses, so every node that points at a buffer holds it too. The memory goes
/// with its last holder, which first waits for the context's work. To give a graph other memory,
/// use [`Executable::rebind`](crate::cuda::Executable::rebind).
///
/// `cudarc`'s copies, launches and libraries take it in place of a `CudaSlice`. It has none of that
/// type's event tracking: work on it is ordered by streams and edges alone. Its own reads and writes
/// go on the stream that it was made with.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    address: u64,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    /// Allocates `len` zeros in the stream's context.
    pub fn zeroed(stream: &Arc<CudaStream>, len: usize) -> Result<Self> {
        Self::unset(stream, len)?.cleared()
    }

    /// Allocates `len` values that are not defined. Unlike clearing them, that does not wait for the stream.
    pub(crate) fn unset(stream: &Arc<CudaStream>, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?;
        enter_to_allocate(stream.context(), "allocate a buffer")?;
        calls::count(|calls| &mut calls.allocations);
        // SAFETY: the output is valid, and the two calls are a pair.
        let memory =
            unsafe { Handle::create(|raw| sys::cuMemAlloc_v2(raw, bytes.max(1)), sys::cuMemFree_v2) }
                .doing(format_args!("allocate {bytes} bytes"))?;
        Ok(Self::owning(stream, memory.raw(), len, memory))
    }

    /// Allocates a copy of `values`.
    pub fn from_values(stream: &Arc<CudaStream>, values: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(stream, values.len())?;
        buffer.write(values).map(|()| buffer)
    }

    /// Maps and zeroes the start of imported memory.
    pub(crate) fn mapped(stream: &Arc<CudaStream>, import: Import, len: usize) -> Result<Self> {
        let size = bytes_of::<T>(len)? as u64;
        let range = sys::CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset: 0, size, flags: 0, reserved: [0; 16] };
        // SAFETY: the import is live, the driver checks the range, and a mapping is freed as memory is.
        let mapping = unsafe {
            Handle::create(
                |raw| sys::cuExternalMemoryGetMappedBuffer(raw, import.raw(), &range),
                sys::cuMemFree_v2,
            )
        }
        .doing("map Vulkan's memory")?;
        Self::owning(stream, mapping.raw(), len, (mapping, import)).cleared()
    }

    fn cleared(self) -> Result<Self> {
        // SAFETY: the memory has that many bytes.
        unsafe { sys::cuMemsetD8Async(self.address, 0, self.bytes(), self.raw_stream()) }
            .doing("clear memory")?;
        self.wait().map(|()| self)
    }

    /// Replaces every value, after the work queued on its stream, and waits for that.
    pub fn write(&self, values: &[T]) -> Result<()> {
        check_length("write", values.len(), self.len)?;
        enter(self.stream().context(), "write a buffer from the host")?;
        // SAFETY: both sides have that many bytes, and the copy ends before `values` is given back.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(self.address, values.as_ptr().cast(), self.bytes(), self.raw_stream())
        }
        .doing("copy a buffer from the host")?;
        self.wait()
    }

    /// Waits for the work queued on its stream, and copies every value into `values`.
    pub fn read(&self, values: &mut [T]) -> Result<()> {
        check_length("read", values.len(), self.len)?;
        enter(self.stream().context(), "wait for a buffer's values")?;
        calls::count(|calls| &mut calls.read_backs);
        // SAFETY: both sides have that many bytes, and the copy ends before `values` is given back.
        unsafe {
            sys::cuMemcpyDtoHAsync_v2(
                values.as_mut_ptr().cast(),
                self.address,
                self.bytes(),
                self.raw_stream(),
            )
        }
        .doing("copy a buffer to the host")?;
        self.wait()
    }

    /// As [`Self::read`], into a new vector.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = bytemuck::try_zeroed_vec(self.len)
            .map_err(|()| Error::out_of_memory(format!("the host cannot allocate {} bytes", self.bytes())))?;
        self.read(&mut values).map(|()| values)
    }

    /// The same memory as values of another type.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        let len = self.bytes().checked_div(size_of::<U>()).filter(|len| len * size_of::<U>() == self.bytes());
        let len = len.filter(|_| self.address.is_multiple_of(align_of::<U>() as u64)).ok_or_else(|| {
            let bytes = self.bytes();
            let name = std::any::type_name::<U>();
            Error::invalid(format!("these {bytes} bytes are not a whole, aligned number of `{name}`"))
        })?;
        Ok(Buffer { allocation: self.allocation.clone(), address: self.address, len, element: PhantomData })
    }

    /// Moves to new memory of `len` values: the old ones as far as they fit, then zeros. A length of 0
    /// frees the memory now. While anything else holds the buffer, this is an error that names the node.
    pub fn resize(&mut self, len: usize) -> Result<()> {
        enter(self.stream().context(), "resize a buffer")?;
        if Arc::strong_count(&self.allocation) > 1 {
            let user = lock(&self.allocation.users).iter().find_map(std::sync::Weak::upgrade);
            let holder = user.map_or("another handle".into(), |work| format!("node `{}`", work.name()));
            return Err(Error::invalid(format!(
                "cannot resize or free a buffer while {holder} points at it: a replay keeps the old address"
            ))
            .with_help(
                "allocate another buffer for `Executable::rebind`; \
                 a `Graph` holds this one until it is dropped",
            ));
        }
        let new = Self::zeroed(self.stream(), len)?;
        // SAFETY: both have that many bytes, and freeing either waits for the copy.
        unsafe {
            sys::cuMemcpyAsync(new.address, self.address, new.bytes().min(self.bytes()), self.raw_stream())
        }
        .doing("copy a buffer")?;
        *self = new;
        self.wait()
    }
}

impl<T> Buffer<T> {
    /// Takes over one of `cudarc`'s buffers, without a copy. It waits for the work that uses it.
    pub fn adopt(mut slice: CudaSlice<T>) -> Result<Self>
    where
        T: 'static,
    {
        let stream = slice.stream().clone();
        let len = slice.len();
        bytes_of::<T>(len)?;
        enter(stream.context(), "adopt a buffer")?;
        let address = slice.device_ptr_mut(&stream).0;
        let buffer = Self::owning(&stream, address, len, slice);
        buffer.wait().map(|()| buffer)
    }

    pub(in crate::cuda) fn owning(
        stream: &Arc<CudaStream>,
        address: u64,
        len: usize,
        owner: impl Send + Sync + 'static,
    ) -> Self {
        let owner = Guarded::new(stream.context(), Box::new(owner) as _);
        let allocation =
            Arc::new(Allocation { address, stream: stream.clone(), users: Default::default(), owner });
        Self { allocation, address, len, element: PhantomData }
    }

    /// A handle to a part of it.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Error::invalid(format!(
                "{start}..{end} is not a part of a buffer of {} values",
                self.len
            )));
        }
        Ok(Self { address: self.address + (start * size_of::<T>()) as u64, len: end - start, ..self.clone() })
    }

    /// How many values it has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its address, for a pointer inside a struct. Tell the node with
    /// [`Work::pointing_at`](crate::cuda::Work::pointing_at), so that it holds the buffer.
    pub fn address(&self) -> u64 {
        note_captured(self);
        self.address
    }

    fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn raw_stream(&self) -> sys::CUstream {
        self.allocation.stream.cu_stream()
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamSynchronize(self.raw_stream()) }.doing("finish its work")
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self { allocation: self.allocation.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} values at {:#x})", self.len, self.address)
    }
}

impl<T> HasRegion for Buffer<T> {
    fn region(&self) -> Region {
        let offset = (self.address - self.allocation.address) as usize;
        Region { place: Backing::Device(self.allocation.clone()), offset, bytes: self.bytes() }
    }
}

impl<T> Memory<T> for Buffer<T> {}
impl<T> DeviceMemory<T> for Buffer<T> {}

impl<T> DeviceSlice<T> for Buffer<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.allocation.stream
    }
}

impl<T> DevicePtr<T> for Buffer<T> {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        (self.address(), SyncOnDrop::Record(None))
    }
}

impl<T> DevicePtrMut<T> for Buffer<T> {
    fn device_ptr_mut<'a>(&'a mut self, _: &'a CudaStream) -> (sys::CUdeviceptr, SyncOnDrop<'a>) {
        (self.address(), SyncOnDrop::Record(None))
    }
}

// SAFETY: the argument is the address, which the borrow keeps in place until the launch.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b Buffer<T>> for LaunchArgs<'a> {
    fn arg(&mut self, buffer: &'b Buffer<T>) -> &mut Self {
        note_captured(buffer);
        self.arg(&buffer.address)
    }
}

// SAFETY: as for a shared borrow.
unsafe impl<'a, 'b: 'a, T> PushKernelArg<&'b mut Buffer<T>> for LaunchArgs<'a> {
    fn arg(&mut self, buffer: &'b mut Buffer<T>) -> &mut Self {
        self.arg(&*buffer)
    }
}
