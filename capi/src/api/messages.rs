//! The library's words: its version, its last failure and its log.

use std::ffi::{c_char, c_void};

use crate::status::{call, cugraft_status, read_message};

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last call that was not `CUGRAFT_OK` ended so, or "". The text lasts until its next such call.
#[unsafe(no_mangle)]
pub extern "C" fn cugraft_message() -> *const c_char {
    read_message()
}

/// Sends the log to a function, in place of standard error. `NULL` undoes that. The log has a server's URL, notes on
/// what frames have left out, and failures whose message was not read. The function runs on the thread of a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cugraft_set_log(
    log: Option<unsafe extern "C" fn(line: *const c_char, data: *mut c_void)>,
    data: *mut c_void,
) -> cugraft_status {
    call("cugraft_set_log", || {
        crate::log::set_callback(log, data);
        Ok(())
    })
}
