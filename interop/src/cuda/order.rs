//! Order between this crate's streams and those of other libraries, with no wait on the host.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use cudarc::driver::{CudaContext, CudaStream, sys};

use super::{
    Doing,
    context::{Handle, enter},
};
use crate::{Error, Result};

/// How long the host polls for a GPU's frame before it sleeps, as CUDA's own waits do. A core that has
/// slept wakes cold, and the next frame's driver calls then take several times as long.
pub(crate) const SPIN_TIME: Duration = Duration::from_millis(20);
/// After that, it looks at an event this often.
const POLL_INTERVAL: Duration = Duration::from_micros(200);

/// A stream that another library owns, such as PyTorch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawStream(usize);

impl RawStream {
    /// Takes a `CUstream` or a `cudaStream_t`. 0 and 1 are the legacy default stream, and 2 is the thread's.
    ///
    /// # Safety
    ///
    /// The stream is alive whenever this is used.
    pub unsafe fn new(handle: usize) -> Self {
        Self(handle)
    }

    pub(crate) fn of(stream: &CudaStream) -> Self {
        Self(stream.cu_stream() as usize)
    }

    pub(super) fn raw(self) -> sys::CUstream {
        self.0 as sys::CUstream
    }

    /// Its context must be current.
    pub(super) fn is_capturing(self) -> Result<bool> {
        let raw = self.raw();
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive, and the output is valid.
        unsafe { sys::cuStreamIsCapturing(raw, &mut status) }.doing("look at a stream")?;
        Ok(status != sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE)
    }

    /// An event on a stream that is capturing would draw the other stream into the capture.
    pub(super) fn outside_capture(self) -> Result<sys::CUstream> {
        if self.is_capturing()? {
            return Err(Error::invalid("cannot keep order with a stream while it is capturing a graph")
                .with_help("do this before the capture or after it"));
        }
        Ok(self.raw())
    }
}

/// The end of the work that a stream had at some moment.
pub(crate) struct Event {
    raw: Handle<sys::CUevent>,
    context: Arc<CudaContext>,
}

impl Event {
    pub(crate) fn new(context: &Arc<CudaContext>) -> Result<Self> {
        enter(context, "create an event")?;
        let flags = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the two calls are a pair, and an event may be destroyed while it is awaited.
        let raw = unsafe { Handle::create(|raw| sys::cuEventCreate(raw, flags), sys::cuEventDestroy_v2) };
        Ok(Self { raw: raw.doing("create an event")?, context: context.clone() })
    }

    /// Moves it to the end of the stream's work. A stream that it holds up already keeps to its old place.
    pub(crate) fn record(&mut self, stream: RawStream) -> Result<()> {
        enter(&self.context, "record an event")?;
        // SAFETY: both are alive.
        unsafe { sys::cuEventRecord(self.raw.raw(), stream.outside_capture()?) }
            .doing("record an event on a stream")
    }

    /// As [`Self::record`], on a stream that is known not to be capturing.
    pub(crate) fn record_own(&mut self, stream: &CudaStream) -> Result<()> {
        enter(&self.context, "record an event")?;
        // SAFETY: both are alive.
        unsafe { sys::cuEventRecord(self.raw.raw(), stream.cu_stream()) }.doing("record an event on a stream")
    }

    /// Makes `to`'s later work wait for what `from` has now, in a capture too. Its context must be current.
    pub(super) fn link(&self, from: RawStream, to: RawStream) -> Result<()> {
        // SAFETY: all three are alive.
        unsafe {
            sys::cuEventRecord(self.raw.raw(), from.raw()).doing("record an event on a stream")?;
            sys::cuStreamWaitEvent(to.raw(), self.raw.raw(), 0).doing("make a stream wait")
        }
    }

    /// Says whether it happened within `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) -> Result<bool> {
        let began = Instant::now();
        while !self.has_happened()? {
            let waited = began.elapsed();
            if waited >= timeout {
                return Ok(false);
            }
            if waited > SPIN_TIME {
                thread::sleep(POLL_INTERVAL);
            }
        }
        Ok(true)
    }

    /// Makes the stream's later work wait for it.
    pub(crate) fn hold_up(&self, stream: RawStream) -> Result<()> {
        enter(&self.context, "make a stream wait")?;
        // SAFETY: both are alive.
        unsafe { sys::cuStreamWaitEvent(stream.outside_capture()?, self.raw.raw(), 0) }
            .doing("make a stream wait")
    }

    pub(crate) fn has_happened(&self) -> Result<bool> {
        enter(&self.context, "look at an event")?;
        // SAFETY: it is alive.
        match unsafe { sys::cuEventQuery(self.raw.raw()) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => status.doing("finish its work").map(|()| true),
        }
    }
}
