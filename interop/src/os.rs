//! What the operating system supplies: device identities, the handles that CUDA and Vulkan pass to each
//! other, and libraries. A port to another system changes this file and nothing else in the crate.

use std::{
    ffi::{CStr, OsStr, c_void},
    fmt,
    os::{
        fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::{Path, PathBuf},
    sync::OnceLock,
};

use ash::{khr, prelude::VkResult, vk};
use cudarc::driver::sys;

/// A device's identity. CUDA and Vulkan give the same one for the same GPU, whatever its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uuid(pub [u8; 16]);

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (i, byte) in self.0.iter().enumerate() {
            write!(f, "{}{byte:02x}", if matches!(i, 4 | 6 | 8 | 10) { "-" } else { "" })?;
        }
        Ok(())
    }
}

pub(crate) const EXTENSIONS: [&std::ffi::CStr; 2] =
    [khr::external_memory_fd::NAME, khr::external_semaphore_fd::NAME];
/// A function of each of [`EXTENSIONS`].
pub(crate) const FUNCTIONS: [&std::ffi::CStr; 2] = [c"vkGetMemoryFdKHR", c"vkGetSemaphoreFdKHR"];
pub(crate) const MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
pub(crate) const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

/// Exported memory or an exported semaphore. It is closed unless an import takes it.
pub(crate) struct Handle(OwnedFd);

impl Handle {
    /// # Safety
    ///
    /// `memory` belongs to `device` and was allocated for export as [`MEMORY`].
    pub(crate) unsafe fn of_memory(
        instance: &ash::Instance,
        device: &ash::Device,
        memory: vk::DeviceMemory,
    ) -> VkResult<Self> {
        let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MEMORY);
        // SAFETY: the caller's promise; Vulkan gives us a new descriptor.
        unsafe {
            Ok(Self(OwnedFd::from_raw_fd(
                khr::external_memory_fd::Device::new(instance, device).get_memory_fd(&info)?,
            )))
        }
    }

    /// # Safety
    ///
    /// `semaphore` belongs to `device` and was created for export as [`SEMAPHORE`].
    pub(crate) unsafe fn of_semaphore(
        instance: &ash::Instance,
        device: &ash::Device,
        semaphore: vk::Semaphore,
    ) -> VkResult<Self> {
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(semaphore).handle_type(SEMAPHORE);
        // SAFETY: the caller's promise; Vulkan gives us a new descriptor.
        unsafe {
            Ok(Self(OwnedFd::from_raw_fd(
                khr::external_semaphore_fd::Device::new(instance, device).get_semaphore_fd(&info)?,
            )))
        }
    }

    /// How CUDA is told of this memory. `size` is the allocation's, not the buffer's.
    pub(crate) fn as_dedicated_memory(&self, size: u64) -> sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
        sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
            type_: sys::CUexternalMemoryHandleType::CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD,
            handle: sys::CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 { fd: self.0.as_raw_fd() },
            size,
            flags: sys::CUDA_EXTERNAL_MEMORY_DEDICATED,
            reserved: [0; 16],
        }
    }

    /// How CUDA is told of this timeline semaphore.
    pub(crate) fn as_timeline(&self) -> sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
        sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC {
            type_:
                sys::CUexternalSemaphoreHandleType::CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
            handle: sys::CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { fd: self.0.as_raw_fd() },
            flags: 0,
            reserved: [0; 16],
        }
    }

    /// An import succeeded, so the driver owns the descriptor and closes it.
    pub(crate) fn imported(self) {
        let _ = self.0.into_raw_fd();
    }
}

/// The file of the loaded library that has this address.
pub(crate) fn library_with(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: the struct is pointers, and the name is a C string where the call succeeds.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null())
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

/// The library that has the name under which NVIDIA installs its driver. `cudarc` tries `libcuda.so` first.
pub(crate) fn installed_cuda_driver() -> Option<&'static PathBuf> {
    static FILE: OnceLock<Option<PathBuf>> = OnceLock::new();
    // SAFETY: loading NVIDIA's library has no preconditions, and it is never unloaded.
    let find = || unsafe {
        let library = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY);
        if library.is_null() { None } else { library_with(libc::dlsym(library, c"cuInit".as_ptr())) }
    };
    FILE.get_or_init(find).as_ref()
}

/// Whether NVIDIA's kernel module offers this process a device.
pub(crate) fn has_nvidia_device() -> bool {
    Path::new("/dev/nvidiactl").exists()
}
