//! Threads that use CUDA while another library may be capturing a graph.
//!
//! By default a capture is spoilt by an allocation or a wait on any thread, and always by a wait for the whole context.
//! So a background thread relaxes the first rule. It never waits for the context: it frees only what it has made, after
//! a wait for the streams that it has opened.

use std::{
    cell::RefCell,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use cudarc::driver::{CudaStream, sys};

struct Scope {
    id: u64,
    streams: Vec<Arc<CudaStream>>,
}

thread_local!(static SCOPE: RefCell<Option<Scope>> = const { RefCell::new(None) });

/// While it lasts, its thread spoils no capture. Work on what the thread makes must stay on the streams of the
/// [devices](super::Device::open) that it opens meanwhile. One inside another has no part in the outer one's.
pub struct Background {
    outer: Option<Scope>,
    earlier_mode: Option<sys::CUstreamCaptureMode>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl Background {
    /// With no `uses_cuda`, it does not call the driver.
    pub fn enter(uses_cuda: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let earlier_mode = uses_cuda.then(|| {
            let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the mode is valid to read and to write.
            unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
            mode
        });
        let scope = Scope { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), streams: Vec::new() };
        Self { outer: SCOPE.replace(Some(scope)), earlier_mode, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        SCOPE.set(self.outer.take());
        if let Some(mode) = &mut self.earlier_mode {
            // SAFETY: the mode is valid to read and to write.
            unsafe { sys::cuThreadExchangeStreamCaptureMode(mode) };
        }
    }
}

fn with_scope<T>(act: impl FnOnce(&mut Scope) -> Option<T>) -> Option<T> {
    SCOPE.try_with(|scope| scope.borrow_mut().as_mut().and_then(act)).ok().flatten()
}

pub(super) fn is_background() -> bool {
    with_scope(|_| Some(())).is_some()
}

pub(super) fn note_stream(stream: &Arc<CudaStream>) {
    with_scope(|scope| {
        scope.streams.push(stream.clone());
        Some(())
    });
}

/// The number of this thread's [`Background`], if that has streams of its own.
pub(super) fn owner() -> Option<u64> {
    with_scope(|scope| (!scope.streams.is_empty()).then_some(scope.id))
}

pub(super) fn own_streams() -> Vec<Arc<CudaStream>> {
    with_scope(|scope| Some(scope.streams.clone())).unwrap_or_default()
}
