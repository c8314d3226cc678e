//! Calls into the library: without the GIL, so that other threads run, and in a way that Ctrl-C can end.

use std::{
    cell::{Cell, RefCell},
    ptr,
    sync::{
        Mutex, MutexGuard, OnceLock, TryLockError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use cugraft::interop::{Mark, cudarc::driver::sys};
use pyo3::prelude::*;

use crate::error::{Error, Exception, Result};

static IS_USED: AtomicBool = AtomicBool::new(false);
static IS_FORKED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// What a signal's handler has raised during this call.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// A forked child has neither the library's threads nor its devices, so it would wait for ever.
pub(crate) fn is_forked() -> bool {
    IS_USED.store(true, Ordering::Relaxed);
    IS_FORKED.load(Ordering::Relaxed)
}

/// Python calls it in each forked child. Asking for the process's id in each call would be a system call.
#[pyfunction]
pub(crate) fn note_fork() {
    IS_FORKED.store(IS_USED.load(Ordering::Relaxed), Ordering::Relaxed);
}

/// Runs `call` without the GIL.
pub(crate) fn without_gil<T: Send>(py: Python, call: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    if is_forked() {
        return Err(Error::new_err(
            "cugraft cannot be used in a process that was forked after its first use\n  \
             help: start processes with the `spawn` method",
        ));
    }
    let result = py.detach(|| {
        let _context = ContextGuard::new();
        call()
    });
    RAISED.take().map_or(result.map_err(PyErr::from), Err)
}

/// Within `call`, waits are interrupted after so long.
pub(crate) fn with_timeout<T>(time: Duration, call: impl FnOnce() -> T) -> T {
    let earlier = DEADLINE.replace(Some(Instant::now() + time));
    let result = call();
    DEADLINE.set(earlier);
    result
}

/// Runs Python's signal handlers, and says whether a wait should end. It goes on saying so until the call
/// returns.
pub(crate) fn is_interrupted() -> bool {
    if RAISED.with_borrow(Option::is_none) {
        let was = IS_IN_HANDLER.replace(true);
        let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
        IS_IN_HANDLER.set(was);
        RAISED.set(raised);
    }
    RAISED.with_borrow(Option::is_some) || DEADLINE.get().is_some_and(|end| Instant::now() >= end)
}

/// Calls `poll` until that gives something. It spins at first, as CUDA's own waits do.
fn poll_until<T>(mut poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let began = Instant::now();
    loop {
        if let Some(result) = poll()? {
            return Ok(result);
        }
        if began.elapsed() < Duration::from_millis(20) {
            thread::yield_now();
        } else if is_interrupted() {
            return Err(Exception::new("the wait was interrupted"));
        } else {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

pub(crate) fn wait_for(mark: &Mark) -> Result<()> {
    poll_until(|| Ok(mark.is_reached()?.then_some(())))
}

/// Locks a mutex, with a wait that can be interrupted.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    poll_until(|| match mutex.try_lock() {
        Ok(guard) => Ok(Some(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Ok(Some(poisoned.into_inner())),
        Err(TryLockError::WouldBlock) if IS_IN_HANDLER.get() => {
            Err(Exception::new("a signal handler cannot use what the call that it has interrupted is using"))
        }
        Err(TryLockError::WouldBlock) => Ok(None),
    })
}

/// Restores the caller's CUDA context. The library makes its own current, and other libraries take that for
/// a change of device.
struct ContextGuard(Option<sys::CUcontext>);

impl ContextGuard {
    fn new() -> Self {
        static HAS_DRIVER: OnceLock<bool> = OnceLock::new();
        let mut current = ptr::null_mut();
        // SAFETY: the driver is there, and the output is valid. Before CUDA has started the call fails, and
        // leaves it null.
        unsafe {
            Self(HAS_DRIVER.get_or_init(|| sys::is_culib_present()).then(|| {
                sys::cuCtxGetCurrent(&mut current);
                current
            }))
        }
    }
}

impl Drop for ContextGuard {
    fn drop(&mut self) {
        // SAFETY: it was current a moment ago, or is null.
        self.0.into_iter().for_each(|context| _ = unsafe { sys::cuCtxSetCurrent(context) });
    }
}
