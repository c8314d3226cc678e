//! Where notes, a server's URL and unread errors go.

use std::{
    ffi::{CString, c_char, c_void},
    io::{self, Write},
    sync::{Mutex, PoisonError},
};

type Callback = unsafe extern "C" fn(line: *const c_char, data: *mut c_void);

/// The program's function, and the address of its data.
static CALLBACK: Mutex<Option<(Callback, usize)>> = Mutex::new(None);

pub(crate) fn set_callback(log: Option<Callback>, data: *mut c_void) {
    *CALLBACK.lock().unwrap_or_else(PoisonError::into_inner) = log.map(|log| (log, data as usize));
}

/// No lock may be held, since the program's function may call the library.
pub(crate) fn write(line: &str) {
    let callback = *CALLBACK.lock().unwrap_or_else(PoisonError::into_inner);
    match callback {
        // SAFETY: the program gave the two together.
        Some((log, data)) => unsafe { log(c_text(line).as_ptr(), data as *mut c_void) },
        None => write_to_stderr(line),
    }
}

pub(crate) fn write_to_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "cugraft: {line}");
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("it has no zero byte")
}
