//! The boundary with C: turns an error or a panic into a status and a message.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{self, AssertUnwindSafe},
};

use cugraft::{Error, ErrorKind};

use crate::log;

/// How a call has ended. Later versions may add errors.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum cugraft_status {
    /// It has worked.
    CUGRAFT_OK,
    /// The user has closed the window or the page, so no frame has run. Pictures can still be taken.
    CUGRAFT_CLOSED,
    /// A handle is null or closed, or an argument is wrong.
    CUGRAFT_ERROR_INVALID,
    /// No device, colour map or array has that name.
    CUGRAFT_ERROR_NOT_FOUND,
    /// The library's own kernels cannot be compiled, mostly for lack of NVRTC or of a C++ compiler.
    CUGRAFT_ERROR_COMPILE,
    /// A file cannot be read or written.
    CUGRAFT_ERROR_FILE,
    /// A driver or a device is missing, or a call to one has failed.
    CUGRAFT_ERROR_DEVICE,
    /// Vulkan has lost the device, or the program has reset it.
    CUGRAFT_ERROR_DEVICE_LOST,
    /// A device or the host has too little memory.
    CUGRAFT_ERROR_OUT_OF_MEMORY,
    /// A kernel has faulted. It may be one of the program's.
    CUGRAFT_ERROR_KERNEL,
    /// A frame would take too long to draw.
    CUGRAFT_ERROR_TOO_MUCH_WORK,
    /// There is no display, or a window cannot be drawn in.
    CUGRAFT_ERROR_DISPLAY,
    /// The operating system has refused something, such as a port or running ffmpeg.
    CUGRAFT_ERROR_SYSTEM,
    /// A bug in cugraft. The viewer can only be closed.
    CUGRAFT_ERROR_INTERNAL,
}

/// A way for a call to end other than `CUGRAFT_OK`.
pub(crate) struct Failure {
    pub(crate) status: cugraft_status,
    pub(crate) message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use cugraft_status::*;
        let status = match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::Scene => CUGRAFT_ERROR_INVALID,
            ErrorKind::NotFound => CUGRAFT_ERROR_NOT_FOUND,
            ErrorKind::Compile => CUGRAFT_ERROR_COMPILE,
            ErrorKind::File => CUGRAFT_ERROR_FILE,
            ErrorKind::Device => CUGRAFT_ERROR_DEVICE,
            ErrorKind::DeviceLost => CUGRAFT_ERROR_DEVICE_LOST,
            ErrorKind::OutOfMemory => CUGRAFT_ERROR_OUT_OF_MEMORY,
            ErrorKind::Kernel => CUGRAFT_ERROR_KERNEL,
            ErrorKind::TooMuchWork => CUGRAFT_ERROR_TOO_MUCH_WORK,
            ErrorKind::Display => CUGRAFT_ERROR_DISPLAY,
            _ => CUGRAFT_ERROR_SYSTEM,
        };
        Self { status, message: error.to_string() }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Default)]
struct LastFailure {
    message: CString,
    /// Whether neither the program nor the log has had it.
    is_unread: bool,
    /// What the log had last. A loop that ignores a failure would otherwise fill the log with it.
    logged: CString,
}

impl LastFailure {
    fn take_unread(&mut self) -> Option<String> {
        if !std::mem::take(&mut self.is_unread) || self.message == self.logged {
            return None;
        }
        self.logged.clone_from(&self.message);
        Some(format!("error: {}", self.message.to_string_lossy()))
    }
}

impl Drop for LastFailure {
    /// The thread is ending, so the data of the program's log function may have gone.
    fn drop(&mut self) {
        self.take_unread().iter().for_each(|line| log::write_to_stderr(line));
    }
}

thread_local!(static LAST_FAILURE: RefCell<LastFailure> = RefCell::default());

/// `None` once the thread is ending, as it is in the destructor of a C++ global.
fn with_last_failure<T>(act: impl FnOnce(&mut LastFailure) -> T) -> Option<T> {
    LAST_FAILURE.try_with(|last| act(&mut last.borrow_mut())).ok()
}

pub(crate) fn read_message() -> *const c_char {
    let read = |last: &mut LastFailure| {
        last.is_unread = false;
        last.message.as_ptr()
    };
    with_last_failure(read).unwrap_or(c"".as_ptr())
}

/// Runs the body of the C function with this name.
pub(crate) fn call(function: &str, body: impl FnOnce() -> Outcome) -> cugraft_status {
    // A program that ignores a failure would go on to show stale data with no word of it.
    with_last_failure(LastFailure::take_unread).flatten().iter().for_each(|line| log::write(line));
    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("a bug in cugraft: {}", text.unwrap_or("it has panicked"));
        Err(Failure { status: cugraft_status::CUGRAFT_ERROR_INTERNAL, message })
    });
    let Err(Failure { status, message }) = outcome else { return cugraft_status::CUGRAFT_OK };
    let message = format!("{function}: {message}");
    let is_error = status != cugraft_status::CUGRAFT_CLOSED;
    let kept = with_last_failure(|last| {
        last.message = log::c_text(&message);
        last.is_unread = is_error;
    });
    if kept.is_none() && is_error {
        log::write_to_stderr(&format!("error: {message}"));
    }
    status
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let rows = 3;
        let status = call("cugraft_try", || panic!("only {rows} rows"));
        assert!(status == cugraft_status::CUGRAFT_ERROR_INTERNAL);
        // SAFETY: the text lasts until this thread's next failure.
        assert_eq!(unsafe { CStr::from_ptr(read_message()) }, c"cugraft_try: a bug in cugraft: only 3 rows");
    }
}
