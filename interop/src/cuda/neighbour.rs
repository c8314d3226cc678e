//! What the program's own CUDA code has done in this process: the context that it has made current, the
//! memory that it has allocated, and a reset of the device.

use std::{
    ffi::c_void,
    mem::ManuallyDrop,
    ops::Range,
    ptr,
    sync::{Arc, OnceLock},
};

use cudarc::driver::{CudaContext, sys};

use super::{
    Buffer, Device, Doing, Driver, RawStream,
    context::{enter, enter_or_capture},
};
use crate::{Error, Result};

/// Makes the thread's current context current again when it is dropped. The CUDA runtime takes its device from
/// that context, so a library that left its own would send the program's next launch to another GPU.
pub struct SavedContext(sys::CUcontext);

impl SavedContext {
    /// `None` where there is no driver.
    pub fn of_this_thread() -> Option<Self> {
        static HAS_DRIVER: OnceLock<bool> = OnceLock::new();
        // SAFETY: loading NVIDIA's driver has no preconditions.
        HAS_DRIVER.get_or_init(|| unsafe { sys::is_culib_present() }).then(|| Self(current_context()))
    }

    /// The ordinal of the context's device, if the thread has a context and has not changed it since.
    pub fn device(&self) -> Option<usize> {
        let mut ordinal = 0;
        // SAFETY: the output is valid.
        let is_known = !self.0.is_null() && unsafe { sys::cuCtxGetDevice(&mut ordinal) }.result().is_ok();
        is_known.then_some(ordinal as usize)
    }
}

impl Drop for SavedContext {
    fn drop(&mut self) {
        if current_context() != self.0 {
            // SAFETY: the context is null, or the program has it.
            unsafe { sys::cuCtxSetCurrent(self.0) };
        }
    }
}

/// It is null before the driver has started. The driver must be present.
fn current_context() -> sys::CUcontext {
    let mut current = ptr::null_mut();
    // SAFETY: the output is valid.
    unsafe { sys::cuCtxGetCurrent(&mut current) };
    current
}

/// Memory that CUDA has allocated or registered.
pub struct Allocation {
    /// Its addresses. Those of the virtual memory API need not all be mapped.
    pub range: Range<u64>,
    /// The ordinal of the device whose kernels read it. Pinned host memory has none.
    pub device: Option<usize>,
    /// No later allocation has this id, even at the same address.
    pub id: u64,
}

/// What the driver says of an address. It is all zeros for one that CUDA does not know.
#[derive(Default)]
struct PointerAttributes {
    memory_type: u32,
    is_managed: u32,
    ordinal: i32,
    context: usize,
    start: u64,
    bytes: usize,
    buffer_id: u64,
}

impl PointerAttributes {
    fn of(address: u64) -> std::result::Result<Self, sys::CUresult> {
        use sys::CUpointer_attribute::*;
        let mut found = Self::default();
        let wanted: [(_, *mut c_void); 7] = [
            (CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (&raw mut found.memory_type).cast()),
            (CU_POINTER_ATTRIBUTE_IS_MANAGED, (&raw mut found.is_managed).cast()),
            (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (&raw mut found.ordinal).cast()),
            (CU_POINTER_ATTRIBUTE_CONTEXT, (&raw mut found.context).cast()),
            (CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, (&raw mut found.start).cast()),
            (CU_POINTER_ATTRIBUTE_RANGE_SIZE, (&raw mut found.bytes).cast()),
            (CU_POINTER_ATTRIBUTE_BUFFER_ID, (&raw mut found.buffer_id).cast()),
        ];
        let mut attributes = wanted.map(|it| it.0);
        let mut outputs = wanted.map(|it| it.1);
        let count = wanted.len() as u32;
        // SAFETY: each output has its attribute's type.
        match unsafe {
            sys::cuPointerGetAttributes(count, attributes.as_mut_ptr(), outputs.as_mut_ptr(), address)
        } {
            sys::CUresult::CUDA_SUCCESS => Ok(found),
            status => Err(status),
        }
    }
}

/// A device's primary context, which the CUDA runtime uses too.
pub struct SharedContext {
    /// A reset frees every allocation, and the driver never gives a later one the same id.
    sentinel: ManuallyDrop<Buffer<u8>>,
    sentinel_id: u64,
    device: ManuallyDrop<Device>,
}

impl SharedContext {
    /// Opens the device with this ordinal.
    pub fn open(ordinal: usize) -> Result<Self> {
        let info = Driver::load()?.and_then(|driver| driver.devices.into_iter().nth(ordinal));
        let device =
            Device::open(&info.ok_or_else(|| Error::device(format!("there is no CUDA device {ordinal}")))?)?;
        let sentinel = Buffer::zeroed(device.stream(), 1)?;
        let sentinel_id = attributes_of(sentinel.address())?.buffer_id;
        Ok(Self { sentinel: ManuallyDrop::new(sentinel), sentinel_id, device: ManuallyDrop::new(device) })
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.device.context()
    }

    /// Whether `cudaDeviceReset`, or the process's end, has destroyed all that was made in the context. None of
    /// that may then be used or dropped. It makes the context current.
    pub fn is_destroyed(&self) -> bool {
        use sys::CUresult::*;
        // A thread with no context could be told that it is invalid. If this fails, so does the query.
        let _ = enter_or_capture(self.context(), "look for a reset");
        match PointerAttributes::of(self.sentinel.address()) {
            Ok(found) => found.buffer_id != self.sentinel_id,
            Err(status) => {
                matches!(
                    status,
                    CUDA_ERROR_CONTEXT_IS_DESTROYED | CUDA_ERROR_INVALID_CONTEXT | CUDA_ERROR_DEINITIALIZED
                )
            }
        }
    }

    /// The allocation that has this address. `None` is pageable host memory, or no memory at all.
    pub fn allocation_at(&self, address: u64) -> Result<Option<Allocation>> {
        enter(self.context(), "look at a pointer")?;
        let found = attributes_of(address)?;
        let own = self.device.info().ordinal;
        let device = match found.memory_type {
            0 => return Ok(None),
            _ if found.is_managed != 0 => Some(own),
            kind if kind == sys::CUmemorytype::CU_MEMORYTYPE_HOST as u32 => None,
            _ => Some(found.ordinal as usize),
        };
        // Memory from a pool, or from the virtual memory API, belongs to no context.
        let is_in_other_context = found.context != 0 && found.context != self.context().cu_ctx() as usize;
        if found.is_managed == 0 && device == Some(own) && is_in_other_context {
            return Err(Error::invalid("the memory belongs to a context from `cuCtxCreate`")
                .with_help("use the device's primary context, as the CUDA runtime does"));
        }
        Ok(Some(Allocation {
            range: found.start..found.start + found.bytes as u64,
            device,
            id: found.buffer_id,
        }))
    }

    /// Makes the host wait for the stream's work.
    pub fn synchronize(&self, stream: RawStream) -> Result<()> {
        enter(self.context(), "wait for a stream")?;
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamSynchronize(stream.outside_capture()?) }.doing("finish its work")
    }
}

fn attributes_of(address: u64) -> Result<PointerAttributes> {
    PointerAttributes::of(address).map_err(cudarc::driver::DriverError).doing("look at a pointer")
}

impl Drop for SharedContext {
    fn drop(&mut self) {
        if !self.is_destroyed() {
            // SAFETY: neither is used again.
            unsafe {
                ManuallyDrop::drop(&mut self.sentinel);
                ManuallyDrop::drop(&mut self.device);
            }
        }
    }
}
