//! Buffers, with their memory.
//!
//! `gpu-allocator` provides it. That crate cannot export memory, so `export.rs` does.

use std::{slice, sync::Arc};

use ash::{ext, vk};
use gpu_allocator::{
    AllocationError, MemoryLocation,
    vulkan::{Allocation, AllocationCreateDesc, AllocationScheme},
};

use super::{Device, Doing, Exported, Owned};
use crate::{Error, ErrorKind, Result, calls, host_memory::HostMemory, lock};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "MemoryLocation")]
pub enum Place {
    /// On the device. The host cannot reach it.
    Device,
    /// Where the host can write it and the device reads it quickly.
    Upload,
    /// In host memory, which the host reads and writes at full speed.
    Host,
}

/// Memory from the allocator, given back when dropped.
struct AllocatorMemory {
    device: Arc<Device>,
    allocation: Allocation,
}

impl AllocatorMemory {
    fn new(device: &Arc<Device>, requirements: vk::MemoryRequirements, place: Place) -> Result<Self> {
        calls::count(|calls| &mut calls.allocations);
        let location = match place {
            Place::Device => MemoryLocation::GpuOnly,
            Place::Upload => MemoryLocation::CpuToGpu,
            Place::Host => MemoryLocation::GpuToCpu,
        };
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let request =
            AllocationCreateDesc { name: "cugraft", requirements, location, linear: true, allocation_scheme };
        let allocated = lock(&device.allocator).allocate(&request);
        let failed = |cause| {
            let is_full = matches!(cause, AllocationError::OutOfMemory);
            let kind = if is_full { ErrorKind::OutOfMemory } else { ErrorKind::Device };
            Error::new(kind, format!("Vulkan cannot allocate {} bytes: {cause}", requirements.size))
                .with_source(cause)
        };
        Ok(Self { device: device.clone(), allocation: allocated.map_err(failed)? })
    }
}

impl Drop for AllocatorMemory {
    fn drop(&mut self) {
        let mut allocator = lock(&self.device.allocator);
        // It fails only for memory that is not the allocator's.
        let _ = allocator.free(std::mem::take(&mut self.allocation));
    }
}

/// A buffer that can be copied, drawn from and reached by address.
pub struct Buffer {
    bytes: u64,
    address: vk::DeviceAddress,
    backing: Backing,
}

/// A part of a [`Buffer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BufferRange {
    /// The buffer's handle.
    pub buffer: vk::Buffer,
    /// Where the part starts in the buffer.
    pub offset: u64,
    /// The part's size.
    pub bytes: u64,
    /// The part's address in shaders.
    pub address: vk::DeviceAddress,
}

enum Backing {
    AllocatorMemory(Owned<vk::Buffer>, AllocatorMemory),
    Exported(Arc<Exported<vk::Buffer>>),
    /// Fields drop in order, each before what it was made from.
    Imported {
        raw: Owned<vk::Buffer>,
        _memory: Owned<vk::DeviceMemory>,
        host: Arc<HostMemory>,
    },
}

impl Buffer {
    /// A buffer whose contents are not defined.
    pub fn new(device: &Arc<Device>, bytes: u64, place: Place) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(bytes).usage(Self::usage(device, bytes)?);
        // SAFETY: the size is valid, and the new handle is ours. The memory meets its requirements,
        // and both live as long as `Self`.
        unsafe {
            let raw = device.own(device.raw().create_buffer(&info, None).doing("create a buffer")?);
            let mut requirements = device.raw().get_buffer_memory_requirements(*raw);
            // The host takes mapped bytes for values of any type.
            requirements.alignment = requirements.alignment.max(256);
            let pooled = AllocatorMemory::new(device, requirements, place)?;
            let memory = pooled.allocation.memory();
            let offset = pooled.allocation.offset();
            device.raw().bind_buffer_memory(*raw, memory, offset).doing("bind a buffer's memory")?;
            Ok(Self::with(device, bytes, Backing::AllocatorMemory(raw, pooled)))
        }
    }

    /// `exported` was made on `device`, with that size and [`Self::usage`].
    pub(crate) fn exported(device: &Device, bytes: u64, exported: Arc<Exported<vk::Buffer>>) -> Self {
        Self::with(device, bytes, Backing::Exported(exported))
    }

    /// A buffer that is the first `bytes` of `host`. The adapter must be able to import host memory.
    pub(crate) fn imported(device: &Arc<Device>, bytes: u64, host: Arc<HostMemory>) -> Result<Self> {
        const HANDLE: vk::ExternalMemoryHandleTypeFlags =
            vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
        let instance = device.instance().raw();
        let pointer = host.address() as *mut std::ffi::c_void;
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE);
        let info = vk::BufferCreateInfo::default()
            .size(bytes)
            .usage(Self::usage(device, bytes)?)
            .push_next(&mut external);
        // SAFETY: the device has the extension, and the pages are aligned for it and outlive the new handles,
        // which are ours.
        unsafe {
            let raw = device.own(device.raw().create_buffer(&info, None).doing("create a buffer")?);
            let requirements = device.raw().get_buffer_memory_requirements(*raw);
            let mut allowed = vk::MemoryHostPointerPropertiesEXT::default();
            let extension = ext::external_memory_host::Device::new(instance, device.raw());
            (extension.fp().get_memory_host_pointer_properties_ext)(
                device.raw().handle(),
                HANDLE,
                pointer,
                &mut allowed,
            )
            .result()
            .doing("import host memory")?;
            let types = instance.get_physical_device_memory_properties(device.adapter().raw);
            let suits = |&(index, kind): &(usize, &vk::MemoryType)| {
                (requirements.memory_type_bits & allowed.memory_type_bits) >> index & 1 == 1
                    && kind.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
                    && requirements.size <= host.paged_bytes()
            };
            let Some((index, _)) = types.memory_types_as_slice().iter().enumerate().find(suits) else {
                return Err(Error::device("Vulkan has no memory type that can import it from the host"));
            };
            let mut import =
                vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HANDLE).host_pointer(pointer);
            let mut flags =
                vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(host.paged_bytes())
                .memory_type_index(index as u32)
                .push_next(&mut import)
                .push_next(&mut flags);
            let memory = device.own(device.raw().allocate_memory(&info, None).doing("import host memory")?);
            device.raw().bind_buffer_memory(*raw, *memory, 0).doing("bind a buffer's memory")?;
            Ok(Self::with(device, bytes, Backing::Imported { raw, _memory: memory, host }))
        }
    }

    fn with(device: &Device, bytes: u64, backing: Backing) -> Self {
        let buffer = Self { bytes, address: 0, backing };
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.raw());
        // SAFETY: the buffer is the device's, has memory, and was made to have an address.
        Self { address: unsafe { device.raw().get_buffer_device_address(&info) }, ..buffer }
    }

    /// What every buffer can be used for, if the device can have one of this size.
    pub(crate) fn usage(device: &Device, bytes: u64) -> Result<vk::BufferUsageFlags> {
        use vk::BufferUsageFlags as Usage;
        let name = &device.adapter().name;
        let largest = device.adapter().max_allocation_bytes;
        if !(1..=largest).contains(&bytes) {
            let kind = if bytes == 0 { ErrorKind::InvalidUse } else { ErrorKind::OutOfMemory };
            return Err(Error::new(kind, format!("a Vulkan buffer on {name} has 1 to {largest} bytes")));
        }
        let copies = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let draws = Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER | Usage::INDIRECT_BUFFER;
        Ok(copies | draws | Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS)
    }

    /// The handle, for `ash` calls.
    pub fn raw(&self) -> vk::Buffer {
        match &self.backing {
            Backing::AllocatorMemory(raw, _) | Backing::Imported { raw, .. } => **raw,
            Backing::Exported(exported) => exported.raw(),
        }
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Its address in shaders.
    pub fn address(&self) -> vk::DeviceAddress {
        self.address
    }

    /// All of it.
    pub fn whole(&self) -> BufferRange {
        self.range(0, self.bytes)
    }

    pub(crate) fn range(&self, offset: u64, bytes: u64) -> BufferRange {
        BufferRange { buffer: self.raw(), offset, bytes, address: self.address + offset }
    }

    /// Its contents, or nothing if the host cannot reach them. Whoever submits commands that use
    /// the buffer promises not to call this while they run.
    pub fn mapped(&mut self) -> &mut [u8] {
        let bytes = self.bytes as usize;
        let Backing::AllocatorMemory(_, pooled) = &mut self.backing else { return &mut [] };
        pooled.allocation.mapped_slice_mut().map_or(&mut [], |all| &mut all[..bytes])
    }

    /// As [`Self::mapped`], to read.
    ///
    /// # Safety
    ///
    /// Neither commands nor kernels write it while the result lasts.
    pub unsafe fn contents(&self) -> &[u8] {
        let bytes = self.bytes as usize;
        match &self.backing {
            Backing::AllocatorMemory(_, pooled) => {
                pooled.allocation.mapped_slice().map_or(&[], |all| &all[..bytes])
            }
            // SAFETY: the caller's promise, and the memory has that many bytes.
            Backing::Imported { host, .. } => unsafe { slice::from_raw_parts(host.address() as _, bytes) },
            Backing::Exported(_) => &[],
        }
    }
}
