//! Calls into the library: without the GIL, so that other threads run, and in a way that Ctrl-C can end.

use std::{
    cell::{Cell, RefCell},
    process, ptr,
    sync::{Mutex, MutexGuard, OnceLock, TryLockError},
    thread,
    time::{Duration, Instant},
};

use cugraft::interop::{Mark, cudarc::driver::sys};
use pyo3::prelude::*;

thread_local! {
    /// What a signal's handler has raised during this call.
    static RAISED: RefCell<Option<PyErr>> = const { RefCell::new(None) };
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Any of the library's errors, or one of Python's.
pub(crate) struct Failure(PyErr);

pub(crate) type Outcome<T> = Result<T, Failure>;

impl Failure {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self(crate::Error::new_err(message.to_string()))
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<cugraft::Error> for Failure {
    fn from(error: cugraft::Error) -> Self {
        Self::new(error.to_string().replace("`--backend cpu`", "`backend=\"cpu\"`"))
    }
}

impl From<cugraft::interop::Error> for Failure {
    fn from(error: cugraft::interop::Error) -> Self {
        cugraft::Error::from(error).into()
    }
}

/// A forked child has neither the library's threads nor its devices, so it would wait for ever.
pub(crate) fn is_forked() -> bool {
    static FIRST_USER: OnceLock<u32> = OnceLock::new();
    *FIRST_USER.get_or_init(process::id) != process::id()
}

/// Runs `call` without the GIL.
pub(crate) fn released<T: Send>(py: Python, call: impl FnOnce() -> Outcome<T> + Send) -> PyResult<T> {
    if is_forked() {
        return Err(crate::Error::new_err(
            "cugraft cannot be used in a process that was forked after its first use\n  help: start processes with the `spawn` method",
        ));
    }
    let result = py.detach(|| {
        let _context = CallersContext::keep();
        call()
    });
    RAISED.take().map_or(result.map_err(|failure| failure.0), Err)
}

/// Within `call`, waits are interrupted after so long.
pub(crate) fn for_at_most<T>(time: Duration, call: impl FnOnce() -> T) -> T {
    let earlier = DEADLINE.replace(Some(Instant::now() + time));
    let result = call();
    DEADLINE.set(earlier);
    result
}

/// Runs Python's signal handlers, and says whether a wait should end. It goes on saying so until the call returns.
pub(crate) fn is_interrupted() -> bool {
    if RAISED.with_borrow(Option::is_none) {
        let was = IS_IN_HANDLER.replace(true);
        let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
        IS_IN_HANDLER.set(was);
        RAISED.set(raised);
    }
    RAISED.with_borrow(Option::is_some) || DEADLINE.get().is_some_and(|end| Instant::now() >= end)
}

/// Polls until it gives something. It spins at first, as CUDA's own waits do.
fn until<T>(mut poll: impl FnMut() -> Outcome<Option<T>>) -> Outcome<T> {
    let began = Instant::now();
    loop {
        if let Some(result) = poll()? {
            return Ok(result);
        }
        if began.elapsed() < Duration::from_millis(20) {
            thread::yield_now();
        } else if is_interrupted() {
            return Err(Failure::new("the wait was interrupted"));
        } else {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

pub(crate) fn reach(mark: &Mark) -> Outcome<()> {
    until(|| Ok(mark.is_reached()?.then_some(())))
}

/// Threads take turns, and the wait for one can be interrupted.
pub(crate) fn turn<T>(mutex: &Mutex<T>) -> Outcome<MutexGuard<'_, T>> {
    until(|| match mutex.try_lock() {
        Ok(guard) => Ok(Some(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Ok(Some(poisoned.into_inner())),
        Err(TryLockError::WouldBlock) if IS_IN_HANDLER.get() => {
            Err(Failure::new("a signal handler cannot use what the call that it has interrupted is using"))
        }
        Err(TryLockError::WouldBlock) => Ok(None),
    })
}

/// The library makes its own CUDA context current, and other libraries take that for a change of device.
struct CallersContext(Option<sys::CUcontext>);

impl CallersContext {
    fn keep() -> Self {
        static HAS_DRIVER: OnceLock<bool> = OnceLock::new();
        let mut current = ptr::null_mut();
        // SAFETY: the driver is there, and the output is valid. Before CUDA has started the call fails, and leaves it null.
        unsafe {
            Self(HAS_DRIVER.get_or_init(|| sys::is_culib_present()).then(|| {
                sys::cuCtxGetCurrent(&mut current);
                current
            }))
        }
    }
}

impl Drop for CallersContext {
    fn drop(&mut self) {
        // SAFETY: it was current a moment ago, or is null.
        self.0.into_iter().for_each(|context| _ = unsafe { sys::cuCtxSetCurrent(context) });
    }
}
