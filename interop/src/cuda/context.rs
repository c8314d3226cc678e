//! The way into the driver, and the way out for what the GPU may still be using.
//!
//! A context is current per thread, so every call starts with [`enter`]. Memory, code and graphs are
//! [`Guarded`]: they are freed only once their context is idle.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fmt::Display,
    mem,
    ops::Deref,
    ptr,
    sync::{Arc, Mutex, OnceLock, PoisonError, RwLock},
};

use cudarc::driver::{CudaContext, CudaStream, sys};

use super::{Doing, background};
use crate::{Error, Result, live::LiveObject, lock};

/// What a thread is in the middle of.
#[derive(Clone, Default)]
pub(super) enum Activity {
    #[default]
    Free,
    /// Capturing in the context with this gate.
    Capturing(CaptureLock),
    /// Launching into another library's capture, in the context with this gate.
    Recording(CaptureLock),
    /// Running the host node with this name.
    HostNode(Arc<str>),
}

thread_local!(static ACTIVITY: RefCell<Activity> = RefCell::default());

/// How many captures are open in a context. Waiting for the context would spoil them, on whichever
/// thread they are, so a wait holds this for reading.
type CaptureLock = Arc<RwLock<usize>>;

fn capture_lock(context: &CudaContext) -> CaptureLock {
    static CAPTURE_LOCKS: Mutex<BTreeMap<usize, CaptureLock>> = Mutex::new(BTreeMap::new());
    lock(&CAPTURE_LOCKS).entry(context.cu_ctx() as usize).or_default().clone()
}

type DeferredDrop = (Arc<CudaContext>, Box<dyn Send>);

/// What was dropped while nothing could wait, oldest first.
static DEFERRED_DROPS: Mutex<Vec<DeferredDrop>> = Mutex::new(Vec::new());

/// Streams that wait for a signal which may never come. A wait for their contexts would not end either.
static ABANDONED: Mutex<Vec<Arc<CudaStream>>> = Mutex::new(Vec::new());

/// From now on, what is dropped in the stream's context is kept until the stream has finished.
pub(super) fn abandon(stream: &Arc<CudaStream>) {
    lock(&ABANDONED).push(stream.clone());
}

/// Whether the stream has work that has neither finished nor failed. Its context must be current.
pub(super) fn is_busy(stream: &CudaStream) -> bool {
    // SAFETY: the stream is alive.
    unsafe { sys::cuStreamQuery(stream.cu_stream()) == sys::CUresult::CUDA_ERROR_NOT_READY }
}

pub(super) fn activity() -> Activity {
    ACTIVITY.try_with(|activity| activity.borrow().clone()).unwrap_or_default()
}

/// Marks the thread's activity until it is dropped.
pub(super) struct ActivityGuard(());

impl ActivityGuard {
    pub(super) fn capture(context: &CudaContext) -> Self {
        let capture_lock = capture_lock(context);
        *capture_lock.write().unwrap_or_else(PoisonError::into_inner) += 1;
        ACTIVITY.set(Activity::Capturing(capture_lock));
        Self(())
    }

    pub(super) fn recording(context: &CudaContext) -> Self {
        let capture_lock = capture_lock(context);
        *capture_lock.write().unwrap_or_else(PoisonError::into_inner) += 1;
        ACTIVITY.set(Activity::Recording(capture_lock));
        Self(())
    }

    pub(super) fn host_node(name: Arc<str>) -> Self {
        ACTIVITY.set(Activity::HostNode(name));
        Self(())
    }
}

impl Drop for ActivityGuard {
    fn drop(&mut self) {
        let activity = ACTIVITY.take();
        if let Activity::Capturing(capture_lock) | Activity::Recording(capture_lock) = &activity {
            *capture_lock.write().unwrap_or_else(PoisonError::into_inner) -= 1;
        }
        // Another library's capture is still open.
        if let Activity::Capturing(_) = activity {
            run_deferred_drops(None);
        }
    }
}

/// Makes `context` current, for a call that a capture allows. `what` completes "cannot …".
pub(super) fn enter_or_capture(context: &CudaContext, what: impl Display) -> Result<()> {
    if let Activity::HostNode(name) = activity() {
        return Err(Error::invalid(format!(
            "host node `{name}` cannot {what}: a host node must not call CUDA"
        ))
        .with_help("pass data through a `HostBuffer` and a copy node"));
    }
    bind(context)
}

/// Makes `context` current, for a call that may wait or allocate.
pub(super) fn enter(context: &CudaContext, what: impl Display) -> Result<()> {
    if let Activity::Recording(_) = activity() {
        return Err(Error::while_recording(what));
    }
    enter_to_allocate(context, what)
}

/// Makes `context` current, for a call that allocates and does not wait.
pub(super) fn enter_to_allocate(context: &CudaContext, what: impl Display) -> Result<()> {
    if let Activity::Capturing(_) = activity() {
        return Err(Error::invalid(format!("cannot {what} during a capture, which only records launches"))
            .with_help("do that before the capture or after it"));
    }
    enter_or_capture(context, what)
}

/// Unlike `cudarc`'s own, this does not fail over an error that some earlier drop left behind.
fn bind(context: &CudaContext) -> Result<()> {
    let mut current = ptr::null_mut();
    // SAFETY: the output is valid, and the context is alive.
    unsafe {
        sys::cuCtxGetCurrent(&mut current);
        if current == context.cu_ctx() {
            return Ok(());
        }
        sys::cuCtxSetCurrent(context.cu_ctx()).doing("make its context current")
    }
}

/// The latest CUDA version that the driver runs. Call it only once the driver is loaded.
pub(super) fn driver_version() -> (u32, u32) {
    static VERSION: OnceLock<(u32, u32)> = OnceLock::new();
    *VERSION.get_or_init(|| {
        let mut version = 0;
        // SAFETY: the output is valid, and every driver has this function.
        unsafe { sys::cuDriverGetVersion(&mut version) };
        (version as u32 / 1000, version as u32 % 1000 / 10)
    })
}

/// Makes `context` current and waits for all its work. `None` means that a capture or an abandoned stream is
/// in the way, or on a background thread may be.
pub(super) fn wait_until_idle(context: &CudaContext) -> Option<Result<()>> {
    if background::is_background() {
        return None;
    }
    let capture_lock = capture_lock(context);
    let captures = capture_lock.read().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the call has no preconditions.
    let wait = |()| unsafe { sys::cuCtxSynchronize() }.doing("finish its work");
    let is_stuck = |stream: &Arc<CudaStream>| {
        stream.context().cu_ctx() == context.cu_ctx() && bind(context).is_ok() && is_busy(stream)
    };
    (*captures == 0 && !lock(&ABANDONED).iter().any(is_stuck)).then(|| bind(context).and_then(wait))
}

/// A value that queued work may use. It is dropped with its context current and idle.
pub(super) struct Guarded<T: Send + 'static> {
    context: Arc<CudaContext>,
    value: Option<Box<T>>,
    /// The background thread that made it, on whose streams alone it is used.
    owner: Option<u64>,
}

impl<T: Send> Guarded<T> {
    pub(super) fn new(context: &Arc<CudaContext>, value: T) -> Self {
        Self { context: context.clone(), value: Some(Box::new(value)), owner: background::owner() }
    }

    pub(super) fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }
}

impl<T: Send> Deref for Guarded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("only dropping takes the value")
    }
}

impl<T: Send> Drop for Guarded<T> {
    fn drop(&mut self) {
        let is_own = self.owner.is_some() && self.owner == background::owner();
        if is_own && matches!(activity(), Activity::Free) && bind(&self.context).is_ok() {
            for stream in background::own_streams() {
                // SAFETY: the stream is alive. If the wait fails, nothing runs on it.
                unsafe { sys::cuStreamSynchronize(stream.cu_stream()) };
            }
            self.value = None;
            return;
        }
        run_deferred_drops(self.value.take().map(|value| (self.context.clone(), value as _)));
    }
}

/// Keeps a value until the next [`Guarded`] is dropped. It makes no call to the driver.
pub(super) fn defer_drop(value: DeferredDrop) {
    lock(&DEFERRED_DROPS).push(value);
}

/// Frees `latest` and what came before it, and keeps what cannot be waited for now.
fn run_deferred_drops(latest: Option<DeferredDrop>) {
    if !matches!(activity(), Activity::Free) {
        return lock(&DEFERRED_DROPS).extend(latest);
    }
    let earlier = mem::take(&mut *lock(&DEFERRED_DROPS));
    for (context, value) in earlier.into_iter().chain(latest) {
        match wait_until_idle(&context) {
            // After a kernel's fault the wait fails, and nothing runs then either.
            Some(_) => drop(value),
            None => lock(&DEFERRED_DROPS).push((context, value)),
        }
    }
}

/// A driver handle and the call that destroys it.
pub(super) struct Handle<T: Copy> {
    raw: T,
    destroy: unsafe fn(T) -> sys::CUresult,
    _live: LiveObject,
}

// SAFETY: driver handles are not tied to a thread.
unsafe impl<T: Copy> Send for Handle<T> {}
// SAFETY: sharing it only copies the handle, and every use of that is `unsafe`.
unsafe impl<T: Copy> Sync for Handle<T> {}

impl<T: Copy> Handle<T> {
    /// Has `create` fill in a new handle.
    ///
    /// # Safety
    ///
    /// `T` is a pointer or an integer. Where `create` succeeds, `destroy` suits the handle, and nothing else
    /// destroys it.
    pub(super) unsafe fn create(
        create: impl FnOnce(&mut T) -> sys::CUresult,
        destroy: unsafe fn(T) -> sys::CUresult,
    ) -> std::result::Result<Self, cudarc::driver::DriverError> {
        // SAFETY: the caller's promise.
        let mut raw = unsafe { mem::zeroed() };
        create(&mut raw).result().map(|()| Self { raw, destroy, _live: LiveObject::new() })
    }

    pub(super) fn raw(&self) -> T {
        self.raw
    }
}

impl<T: Copy> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: the promise made when it was created. There is nobody to report a failure to.
        unsafe { (self.destroy)(self.raw) };
    }
}
