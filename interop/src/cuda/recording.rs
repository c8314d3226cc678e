//! Lets this crate's stream take part in a capture that another library has begun.

use std::{ffi::c_void, ptr, sync::Arc};

use cudarc::driver::{CudaContext, sys};

use super::{
    Device, Doing, Event, RawStream,
    context::{ActivityGuard, defer_drop, driver_version, enter},
};
use crate::{Error, Result};

/// While it lasts, what the thread launches on the device's stream goes into the other library's graph. A call
/// that would make the host wait is refused.
pub(crate) struct Recording {
    device: Device,
    theirs: RawStream,
    event: Event,
    /// The thread's earlier rule for calls that a capture does not see, such as an allocation.
    earlier_mode: sys::CUstreamCaptureMode,
    _activity: ActivityGuard,
}

impl Recording {
    pub(crate) fn is_possible(device: &Device, stream: RawStream) -> Result<bool> {
        enter(device.context(), "look at a stream")?;
        stream.is_capturing()
    }

    /// `theirs` is capturing.
    pub(crate) fn begin(device: &Device, theirs: RawStream) -> Result<Self> {
        if driver_version() < (12, 3) {
            return Err(Error::device(
                "recording a frame in another graph needs a driver for CUDA 12.3 or later",
            ));
        }
        let event = Event::new(device.context())?;
        event.link(theirs, RawStream::of(device.stream()))?;
        let mut earlier_mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the mode is valid to read and to write.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut earlier_mode) }.doing("join a capture")?;
        let _activity = ActivityGuard::recording(device.context());
        Ok(Self { device: device.clone(), theirs, event, earlier_mode, _activity })
    }

    /// Keeps `value` for as long as the other library's graph, or any executable made from it, lasts.
    pub(crate) fn hold(&self, value: Box<dyn Send>) -> Result<()> {
        type Held = (Arc<CudaContext>, Box<dyn Send>);
        /// The driver calls it on a thread of its own, which must not call CUDA.
        unsafe extern "C" fn release(held: *mut c_void) {
            // SAFETY: it is the box below, and the driver calls this once.
            defer_drop(*unsafe { Box::from_raw(held.cast::<Held>()) });
        }
        let doing = "tie memory to a captured graph";
        let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut graph = ptr::null_mut();
        let mut object = ptr::null_mut();
        let held: *mut Held = Box::into_raw(Box::new((self.device.context().clone(), value)));
        // SAFETY: the outputs are valid, and the graph is alive while its stream captures. If a call fails, the
        // value is leaked, since nodes may point at it.
        unsafe {
            let none = ptr::null_mut::<c_void>();
            let stream = self.theirs.raw();
            sys::cuStreamGetCaptureInfo_v3(
                stream,
                &mut status,
                none.cast(),
                &mut graph,
                none.cast(),
                none.cast(),
                none.cast(),
            )
            .doing(doing)?;
            let no_sync = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
            sys::cuUserObjectCreate(&mut object, held.cast(), Some(release), 1, no_sync).doing(doing)?;
            let moved = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
            sys::cuGraphRetainUserObject(graph, object, 1, moved).doing(doing)
        }
    }
}

impl Drop for Recording {
    /// A capture cannot end until every stream that has joined it has led back to the first. If this fails, the
    /// capture's own end reports that.
    fn drop(&mut self) {
        let _ = self.event.link(RawStream::of(self.device.stream()), self.theirs);
        // SAFETY: the mode is valid to read and to write.
        unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut self.earlier_mode) };
    }
}
