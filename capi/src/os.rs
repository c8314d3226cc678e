//! What the operating system supplies: paths, a check of addresses, signals and the process's end.

use std::{
    ffi::{CStr, OsStr},
    io::{self, PipeReader, PipeWriter, Read},
    mem,
    os::{fd::AsRawFd, unix::ffi::OsStrExt},
    path::Path,
    ptr,
    sync::{Mutex, OnceLock, PoisonError},
};

use cugraft::{Error, Result};
use cugraft_error::ErrorExt;

pub(crate) fn path(bytes: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(bytes.to_bytes()))
}

/// Fails unless the host can read the first and the last of these bytes, of which there are some. CUDA does not
/// know a device pointer once it is freed, so that would pass for the host's, and reading it would crash.
pub(crate) fn check_readable(name: &str, address: u64, bytes: u64) -> Result<()> {
    if !is_readable(address)? {
        return Err(Error::input(format!("`{name}` is at {address:#x}, which the host cannot read"))
            .with_help("it may have been freed, or be on a GPU where the host's memory is needed"));
    }
    if !is_readable(address.saturating_add(bytes - 1))? {
        return Err(Error::input(format!("`{name}` reaches {bytes} bytes, past the end of its memory")));
    }
    Ok(())
}

/// The kernel reads what is written to a pipe, and reports a bad address where the program would crash.
fn is_readable(address: u64) -> Result<bool> {
    static PIPE: Mutex<Option<(PipeReader, PipeWriter)>> = Mutex::new(None);
    let failure = |cause| Error::system("cannot check a pointer").caused_by(cause);
    let mut pipe = PIPE.lock().unwrap_or_else(PoisonError::into_inner);
    let (reader, writer) = match &mut *pipe {
        Some(ends) => ends,
        none => none.insert(io::pipe().map_err(failure)?),
    };
    // The C library's `write` would do, but AddressSanitizer intercepts that and reads the address itself.
    // SAFETY: the kernel checks the address.
    let written = unsafe { libc::syscall(libc::SYS_write, writer.as_raw_fd(), address, 1usize) };
    if written == 1 {
        reader.read_exact(&mut [0]).map_err(failure)?;
    }
    Ok(written == 1)
}

/// Runs `act`, in which writing to a closed pipe is an error. A C program does not ignore `SIGPIPE` as a Rust program
/// does, so the death of ffmpeg would end it.
pub(crate) fn without_sigpipe<T>(act: impl FnOnce() -> T) -> T {
    // SAFETY: the sets are plain data, and only this thread's mask changes.
    unsafe {
        let [mut pipe, mut before]: [libc::sigset_t; 2] = mem::zeroed();
        libc::sigemptyset(&mut pipe);
        libc::sigaddset(&mut pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &pipe, &mut before);
        let result = act();
        if libc::sigismember(&before, libc::SIGPIPE) == 0 {
            libc::sigtimedwait(&pipe, ptr::null_mut(), &mem::zeroed());
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &pipe, ptr::null_mut());
        }
        result
    }
}

/// Runs the first `handler` that it is given as this process exits, but not as a forked child does. Handlers run
/// last to first, so one that is added after CUDA has started still has CUDA.
pub(crate) fn at_exit(handler: fn()) {
    static HANDLER: OnceLock<(fn(), u32)> = OnceLock::new();
    extern "C" fn run() {
        if let Some(&(handler, _)) = HANDLER.get().filter(|(_, process)| *process == std::process::id()) {
            let _ = std::panic::catch_unwind(handler);
        }
    }
    if HANDLER.set((handler, std::process::id())).is_ok() {
        // SAFETY: the C library forgets the function if this library is unloaded.
        unsafe { libc::atexit(run) };
    }
}
