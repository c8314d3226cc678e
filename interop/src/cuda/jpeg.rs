//! Encodes JPEG with nvJPEG, which is loaded at run time.

use std::{
    ffi::{c_int, c_void},
    path::Path,
    ptr,
    sync::Arc,
};

use cudarc::driver::{CudaStream, sys};
use libloading::Library;

use super::{
    Device, DeviceInfo, Doing,
    background::Background,
    context::{Handle, enter},
};
use crate::{Error, Result};

type Opaque = *mut c_void;

const CHROMA_420: c_int = 2;
const INTERLEAVED_RGB: c_int = 5;

/// `nvjpegImage_t`.
#[repr(C)]
struct Planes {
    addresses: [u64; 4],
    pitches: [usize; 4],
}

/// Calls a function of the library, with each argument's type, and checks its status.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $kind:ty)*) => {
        match $library.get::<unsafe extern "C" fn($($kind),*) -> c_int>($name.as_bytes()) {
            Ok(function) => match function($($argument),*) {
                0 => Ok(()),
                status => Err(Error::device(format!("{} has failed with status {status}", $name))),
            },
            Err(cause) => Err(Error::device(cause.to_string())),
        }
    };
}

/// It has a stream of its own, and works on any thread without spoiling a capture.
pub struct JpegEncoder {
    /// Never unloaded, since it registers kernels with the driver.
    library: &'static Library,
    handle: Opaque,
    state: Opaque,
    parameters: Opaque,
    /// Device memory for a picture, and its size.
    pixels: Option<(Handle<sys::CUdeviceptr>, usize)>,
    stream: Arc<CudaStream>,
}

// SAFETY: nvJPEG's objects are not tied to a thread.
unsafe impl Send for JpegEncoder {}

impl JpegEncoder {
    /// # Safety
    ///
    /// `library` is nvJPEG, or cannot be loaded.
    pub unsafe fn new(library: &Path, device: &DeviceInfo) -> Result<Self> {
        let _background = Background::enter(true);
        // SAFETY: the caller's promise.
        let library = unsafe { Library::new(library) }.map_err(|cause| Error::device(cause.to_string()))?;
        let stream = Device::open(device)?.stream().clone();
        let none = ptr::null_mut();
        let library = Box::leak(library.into());
        let mut own = Self { library, handle: none, state: none, parameters: none, pixels: None, stream };
        let stream = own.stream.cu_stream();
        // SAFETY: these are the functions' signatures, and the outputs are valid.
        unsafe {
            call!(own.library, "nvjpegCreateSimple", &mut own.handle => *mut Opaque)?;
            call!(own.library, "nvjpegEncoderStateCreate",
                own.handle => Opaque, &mut own.state => *mut Opaque, stream => sys::CUstream)?;
            call!(own.library, "nvjpegEncoderParamsCreate",
                own.handle => Opaque, &mut own.parameters => *mut Opaque, stream => sys::CUstream)?;
            call!(own.library, "nvjpegEncoderParamsSetSamplingFactors",
                own.parameters => Opaque, CHROMA_420 => c_int, stream => sys::CUstream)?;
        }
        Ok(own)
    }

    /// `rgb` has three bytes for each pixel, row by row.
    pub fn encode(&mut self, rgb: &[u8], [width, height]: [u32; 2], quality: u8) -> Result<Vec<u8>> {
        assert_eq!(rgb.len(), 3 * width as usize * height as usize, "the picture has its size");
        let _background = Background::enter(true);
        enter(self.stream.context(), "encode a picture")?;
        self.pixels.take_if(|(_, bytes)| *bytes < rgb.len());
        let (pixels, _) = match &mut self.pixels {
            Some(pixels) => pixels,
            empty => {
                // SAFETY: the two calls are a pair, and each use of the memory is awaited.
                let made =
                    unsafe { Handle::create(|raw| sys::cuMemAlloc_v2(raw, rgb.len()), sys::cuMemFree_v2) };
                empty.insert((made.doing("allocate a picture for JPEG")?, rgb.len()))
            }
        };
        let planes = Planes { addresses: [pixels.raw(), 0, 0, 0], pitches: [3 * width as usize, 0, 0, 0] };
        let Self { library, handle, state, parameters, .. } = *self;
        let stream = self.stream.cu_stream();
        // SAFETY: these are the functions' signatures. The memory has room, and the stream is awaited before any goes.
        unsafe {
            let wait = || sys::cuStreamSynchronize(stream).doing("encode a picture");
            let retrieve = |to: *mut u8, length: &mut usize| {
                call!(library, "nvjpegEncodeRetrieveBitstream", handle => Opaque, state => Opaque,
                    to => *mut u8, length => *mut usize, stream => sys::CUstream)
                .and(wait())
            };
            sys::cuMemcpyHtoDAsync_v2(planes.addresses[0], rgb.as_ptr().cast(), rgb.len(), stream)
                .doing("copy a picture for JPEG")?;
            call!(library, "nvjpegEncoderParamsSetQuality",
                parameters => Opaque, quality.into() => c_int, stream => sys::CUstream)
            .and_then(|()| {
                call!(library, "nvjpegEncodeImage", handle => Opaque, state => Opaque, parameters => Opaque,
                    &planes => *const Planes, INTERLEAVED_RGB => c_int,
                    width as c_int => c_int, height as c_int => c_int, stream => sys::CUstream)
            })
            .and(wait())?;
            let mut length = 0;
            retrieve(ptr::null_mut(), &mut length)?;
            let mut jpeg = vec![0; length];
            retrieve(jpeg.as_mut_ptr(), &mut length)?;
            jpeg.truncate(length);
            Ok(jpeg)
        }
    }
}

impl Drop for JpegEncoder {
    fn drop(&mut self) {
        let _background = Background::enter(true);
        let _ = enter(self.stream.context(), "free an encoder");
        self.pixels = None;
        // SAFETY: its stream is idle. Each function refuses a null handle.
        unsafe {
            let _ = call!(self.library, "nvjpegEncoderParamsDestroy", self.parameters => Opaque);
            let _ = call!(self.library, "nvjpegEncoderStateDestroy", self.state => Opaque);
            let _ = call!(self.library, "nvjpegDestroy", self.handle => Opaque);
        }
    }
}
