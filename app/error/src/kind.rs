//! The kinds of error.

/// What went wrong, for a program to act on. Messages may be reworded in any release, but kinds stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, an option or an array is wrong, or the call is not allowed at this point.
    InvalidInput,
    /// Nothing has the name that was given: no scene, object, buffer, parameter, plot or device.
    NotFound,
    /// A scene file has a mistake, or does not fit its kernels.
    Scene,
    /// Kernels do not compile, or there is no compiler for them.
    Compile,
    /// A file cannot be read or written, or is not in the format that it should have.
    File,
    /// A driver, a device or a feature is missing, or a call to a driver has failed.
    Device,
    /// Vulkan has lost its device. Nothing more can be drawn on it.
    DeviceLost,
    /// A device or the host has too little memory.
    OutOfMemory,
    /// A kernel has faulted, been ended by a watchdog, or reported a failure.
    Kernel,
    /// A frame would take, or has taken, longer than is allowed.
    TooMuchWork,
    /// A signal or the program has stopped the work.
    Interrupted,
    /// There is no display, or a window cannot be opened or drawn in.
    Display,
    /// The operating system has refused something else, such as a thread or another program.
    System,
}
