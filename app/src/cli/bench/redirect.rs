//! Keeps what kernels print out of the report.

use std::{
    io,
    os::fd::{AsFd, AsRawFd, OwnedFd},
    ptr,
};

/// While it lasts, standard output goes to standard error.
pub(super) struct StdoutRedirect(Option<OwnedFd>);

impl StdoutRedirect {
    pub(super) fn begin() -> Self {
        let own = io::stdout().as_fd().try_clone_to_owned().ok();
        if own.is_some() {
            send_output_to(&io::stderr());
        }
        Self(own)
    }
}

impl Drop for StdoutRedirect {
    fn drop(&mut self) {
        self.0.iter().for_each(send_output_to);
    }
}

fn send_output_to(file: &impl AsRawFd) {
    // SAFETY: null stands for all of C's streams, and standard output stays open.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::dup2(file.as_raw_fd(), libc::STDOUT_FILENO);
    }
}
