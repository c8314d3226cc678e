//! Finding the driver and its devices, and opening one.

use std::{path::PathBuf, sync::Arc};

use cudarc::driver::{CudaContext, CudaStream, result, sys};

use super::{
    Doing,
    context::{driver_version, wait_until_idle},
};
use crate::{Error, Result, Uuid, os};

/// NVIDIA's CUDA driver, loaded and started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Driver {
    /// The latest CUDA version that it runs, major and minor.
    pub version: (u32, u32),
    /// The devices that this process can see. There may be none.
    pub devices: Vec<DeviceInfo>,
}

/// A CUDA device that has not been opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its index, which `CUDA_VISIBLE_DEVICES` changes.
    pub ordinal: usize,
    /// Its product name.
    pub name: String,
    /// Its identity, which Vulkan shares.
    pub uuid: Uuid,
    /// Its compute capability as one number: 90 for `sm_90`.
    pub architecture: u32,
    /// Its memory.
    pub memory_bytes: u64,
}

impl Driver {
    /// Loads the driver. `None` means that none is installed; one that is there but cannot be used is an
    /// error.
    pub fn load() -> Result<Option<Self>> {
        use sys::CUresult::{CUDA_ERROR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY};
        // Before the stub is loaded, which takes the driver's name.
        let installed = os::installed_cuda_driver();
        // SAFETY: loading NVIDIA's library has no preconditions, and every driver has this
        // function. `cudarc` panics on a missing library or symbol, hence the order of the checks.
        let status = unsafe {
            if !sys::is_culib_present() {
                return Ok(None);
            }
            sys::cuInit(0)
        };
        let version = driver_version();
        match status {
            CUDA_ERROR_STUB_LIBRARY => {
                let stub = loaded_library();
                if installed.is_none_or(|installed| Some(installed) == stub.as_ref())
                    && !os::has_nvidia_device()
                {
                    return Ok(None);
                }
                let stub = stub.unwrap_or_else(|| "libcuda.so".into());
                return Err(Error::device(format!(
                    "{} is the CUDA toolkit's stub for linking, and it hides NVIDIA's driver",
                    stub.display()
                ))
                .with_help("take its folder out of LD_LIBRARY_PATH"));
            }
            CUDA_ERROR_NO_DEVICE => return Ok(Some(Self { version, devices: Vec::new() })),
            // An old driver can fail to start for that very reason.
            _ if version.0 < 12 && version.0 > 0 => {}
            other => other.doing("start").map_err(|error| {
                error.with_help("see whether `nvidia-smi` works; after a driver update, restart the machine")
            })?,
        }
        if version.0 < 12 {
            return Err(Error::device(format!(
                "the NVIDIA driver runs CUDA {}.{}, and 12.0 is needed",
                version.0, version.1
            ))
            .with_help("install NVIDIA driver 525 or later"));
        }
        let count = result::device::get_count().doing("count its devices")?;
        Ok(Some(Self { version, devices: (0..count).map(describe).collect::<Result<_>>()? }))
    }

    /// The file that is loaded in the driver's place, if that is the CUDA toolkit's stub.
    #[doc(hidden)]
    pub fn stub() -> Option<PathBuf> {
        // SAFETY: as in `load`.
        let is_stub =
            unsafe { sys::is_culib_present() && sys::cuInit(0) == sys::CUresult::CUDA_ERROR_STUB_LIBRARY };
        is_stub.then(loaded_library).flatten()
    }
}

/// The file that `cudarc` has loaded.
fn loaded_library() -> Option<PathBuf> {
    // SAFETY: the library is present, and only the symbol's address is used.
    os::library_with(*unsafe { sys::culib().get(b"cuInit") }.ok()?)
}

fn describe(ordinal: i32) -> Result<DeviceInfo> {
    use sys::CUdevice_attribute::{
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR,
    };
    let doing = format!("describe device {ordinal}");
    let device = result::device::get(ordinal).doing(&doing)?;
    // SAFETY: `device` came from the driver.
    let (major, minor, memory) = unsafe {
        let attribute = |which| result::device::get_attribute(device, which).doing(&doing);
        (attribute(MAJOR)?, attribute(MINOR)?, result::device::total_mem(device).doing(&doing)?)
    };
    Ok(DeviceInfo {
        ordinal: ordinal as usize,
        name: result::device::get_name(device).doing(&doing)?,
        uuid: uuid_of(device)?,
        architecture: (10 * major + minor) as u32,
        memory_bytes: memory as u64,
    })
}

pub(crate) fn uuid_of(device: sys::CUdevice) -> Result<Uuid> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    // SAFETY: the driver checks the device, and the output is valid.
    unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, device) }.doing("identify a device")?;
    Ok(Uuid(bytemuck::cast(uuid.bytes)))
}

/// An open CUDA device: a context, and a stream in it.
#[derive(Clone, Debug)]
pub struct Device {
    stream: Arc<CudaStream>,
    info: DeviceInfo,
}

impl Device {
    /// Opens one of a [`Driver`]'s devices in its primary context, which PyTorch and CuPy use too.
    pub fn open(info: &DeviceInfo) -> Result<Self> {
        // The fields are public, and devices are paired by them.
        let known = describe(i32::try_from(info.ordinal).unwrap_or(-1))?;
        if known.uuid != info.uuid {
            return Err(Error::invalid(format!(
                "CUDA's device {} is not the GPU {}",
                info.ordinal, info.uuid
            )));
        }
        let doing = format!("open device {} ({})", known.ordinal, known.name);
        let context = CudaContext::new(info.ordinal).doing(&doing)?;
        // With tracking on, the first stream waits for the context, which spoils other threads' captures.
        // SAFETY: nothing has been allocated through this handle, so there is nothing to track.
        let stream = unsafe {
            context.disable_event_tracking();
            let stream = context.new_stream();
            context.enable_event_tracking();
            stream
        };
        let stream = stream.doing(&doing)?;
        super::background::note_stream(&stream);
        Ok(Self { stream, info: known })
    }

    /// Opens the first device. With no driver or no device this is an error, where `cudarc` panics.
    pub fn first() -> Result<Self> {
        let Some(driver) = Driver::load()? else {
            return Err(Error::device("there is no CUDA device: NVIDIA's driver (libcuda) is not installed"));
        };
        let none = || Error::device("there is no CUDA device: NVIDIA's driver sees none");
        Self::open(driver.devices.first().ok_or_else(none)?)
    }

    /// Uses a stream of your own, and its context.
    pub fn from_stream(stream: &Arc<CudaStream>) -> Result<Self> {
        Ok(Self { stream: stream.clone(), info: describe(stream.context().ordinal() as i32)? })
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Its context.
    pub fn context(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    /// Waits for its stream's work.
    pub(crate) fn synchronize(&self) -> Result<()> {
        super::context::enter(self.context(), "wait for the GPU")?;
        self.stream.synchronize().doing("finish its work")
    }

    /// Waits for the work of every stream in its context, and says whether it could. An open capture prevents
    /// it.
    pub(crate) fn try_wait_for_context(&self) -> Result<bool> {
        wait_until_idle(self.context()).transpose().map(|waited| waited.is_some())
    }

    /// Its stream.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}
