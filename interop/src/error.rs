//! The crate's error.

use std::fmt;

/// What was being done, what went wrong, and sometimes what to try.
#[derive(Clone)]
pub struct Error {
    message: String,
    help: Option<String>,
    cause: Cause,
}

/// What has happened to a device, where a program must act on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Cause {
    /// Nothing in this list.
    Other,
    /// A display's watchdog has ended a kernel.
    Watchdog,
    /// Vulkan has lost its device.
    DeviceLost,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, cause: Cause::Other }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn caused_by(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    /// What has happened to the device, if anything.
    #[doc(hidden)]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// What to try, if anything is known to help.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// What `unwrap` and a `main` that returns the error show: the message, and the help.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Error {}
