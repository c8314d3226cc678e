//! The crate's error.

use std::{fmt, sync::Arc};

/// What was being done, what went wrong, and sometimes what to try. The message is whole by itself, and
/// [`source`](std::error::Error::source) has the driver's or the system's own error, where there is one.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// For a fault on a GPU, the driver's description. The driver does not say which kernel it was.
    gpu_fault: Option<Arc<str>>,
}

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call, the plan or the graph breaks a rule of this crate's.
    InvalidUse,
    /// A driver, a device or a feature is missing, or a call to a driver or the system has failed.
    Device,
    /// A device or the host has too little memory.
    OutOfMemory,
    /// A kernel or a host node has failed. After a kernel's fault on a GPU, its context can run nothing more.
    KernelFault,
    /// A display's watchdog has ended a kernel, which ruins its context as a fault does.
    Watchdog,
    /// Vulkan has lost its device.
    DeviceLost,
    /// A wait was [interrupted](crate::Ring::interrupt_when). The frames go on.
    Interrupted,
    /// The frames have been [stopped](crate::Watch::stop_loops), so their results are not whole.
    Stopped,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For a call that would make the host wait, or move memory, in another library's capture. `what` completes
    /// "cannot …".
    pub(crate) fn while_recording(what: impl std::fmt::Display) -> Self {
        Self::invalid(format!("cannot {what} while a frame is recorded in a graph")).with_help(
            "make the same call once before the capture, with arrays that are as large, on the GPU and not of 64 bits",
        )
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, source: None, gpu_fault: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidUse, message)
    }

    pub(crate) fn device(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Device, message)
    }

    pub(crate) fn out_of_memory(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::OutOfMemory, message)
    }

    pub(crate) fn gpu_fault(kind: ErrorKind, description: &str) -> Self {
        Self { gpu_fault: Some(description.into()), ..Self::new(kind, "") }.attributed_to("a kernel")
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Some(source.into().into()), ..self }
    }

    /// For a fault on a GPU, whose driver does not say which kernel failed: the same error, naming `culprit`,
    /// such as "step `move`". [`Watch::running`](crate::Watch::running) may know it. Any other error is
    /// returned as it is.
    #[must_use]
    pub fn attributed_to(self, culprit: &str) -> Self {
        match &self.gpu_fault {
            Some(fault) => Self { message: format!("{culprit} failed on the GPU: {fault}"), ..self },
            None => self,
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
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

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;

    use ash::vk;

    use super::*;

    #[test]
    fn a_vulkan_status_gives_the_kind_and_stays_the_source() {
        for (status, kind) in [
            (vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, ErrorKind::OutOfMemory),
            (vk::Result::ERROR_DEVICE_LOST, ErrorKind::DeviceLost),
            (vk::Result::ERROR_UNKNOWN, ErrorKind::Device),
        ] {
            let error = Error::from_vulkan(status, "draw").clone();
            assert_eq!(error.kind(), kind);
            assert_eq!(error.source().unwrap().downcast_ref(), Some(&status));
        }
    }

    #[test]
    fn only_a_fault_on_a_gpu_takes_a_culprit() {
        let fault = Error::gpu_fault(ErrorKind::KernelFault, "a bad address");
        assert_eq!(fault.to_string(), "a kernel failed on the GPU: a bad address");
        assert_eq!(fault.attributed_to("step `x`").to_string(), "step `x` failed on the GPU: a bad address");
        assert_eq!(Error::device("a kernel failed").attributed_to("step `x`").to_string(), "a kernel failed");
    }
}
