//! CUDA graphs, with no Vulkan needed.
//!
//! [`Work`] is one thing for the GPU to do, such as a [`Kernel`]'s call or a copy. A [`Graph`] is work
//! and the order between it, as plain data. An [`Executable`] is a graph that the driver has made
//! ready, and one launch runs all of it. Contexts, streams, events and functions are `cudarc`'s.
//!
//! ```no_run
//! use cugraft_interop::cuda::{Buffer, Device, Graph, Kernel, Work};
//! use cugraft_interop::cudarc::{driver::LaunchConfig, nvrtc::Ptx};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let device = Device::first()?;
//! let context = device.context();
//! let stream = device.stream();
//! let module = context.load_module(Ptx::from_file("scale.ptx"))?;
//! // SAFETY: it is `scale(float* values, float by, int n)`, and `n` is the buffer's length.
//! let scale: Kernel<fn(*mut f32, f32, i32)> =
//!     unsafe { Kernel::declare(context, module.load_function("scale")?) }?;
//! let values = Buffer::zeroed(stream, 1000)?;
//!
//! let mut graph = Graph::new();
//! let filled = graph.add(&[], Work::fill(&values, 1.5))?;
//! graph.add(&[filled], scale.call(LaunchConfig::for_num_elems(1000), (&values, 2.0, 1000)))?;
//!
//! graph.instantiate(context)?.launch(stream)?;
//! assert_eq!(values.to_vec()?, [3.0; 1000]);
//! # Ok(()) }
//! ```
//!
//! Any thread may make any call: each makes its context current. Nodes hold what they point at, and
//! dropping the last holder of a buffer, kernel or executable waits for its context's work.

mod background;
mod context;
mod device;
mod drawing;
mod engine;
mod graph;
mod jpeg;
mod kernel;
mod memory;
#[cfg(doctest)]
mod misuse;
mod module;
mod neighbour;
mod order;
mod recording;
mod semaphore;
mod signature;

use std::{sync::Arc, time::Duration};

use cudarc::driver::{CudaContext, CudaEvent, DriverError, sys};

pub use device::{Device, DeviceInfo, Driver};
pub use graph::{DeviceGraph, Executable, Graph, Kind, Node, NodeOutline, Outcome, Outline, Update, Work};
pub use kernel::Kernel;
pub use memory::{Buffer, DeviceMemory, HostBuffer, Image, Memory, Scratch};
pub(crate) use module::Module;
pub use order::RawStream;
pub use semaphore::Semaphore;
pub use signature::{Argument, Arguments, GraphHandle, Signature, Surface, Words};
#[doc(hidden)]
pub use {
    background::Background,
    jpeg::JpegEncoder,
    neighbour::{Allocation, SavedContext, SharedContext},
};
pub(crate) use {
    device::uuid_of,
    drawing::work_of,
    engine::{CudaEngine, Imports},
    memory::{Import, Texel, bytes_of},
    order::{Event, SPIN_TIME},
    recording::Recording,
};

use crate::{Error, ErrorKind, Result};

/// Gives a driver status the context that makes it an error message.
pub(crate) trait Doing<T> {
    fn doing(self, what: impl std::fmt::Display) -> Result<T>;
}

impl<T> Doing<T> for std::result::Result<T, DriverError> {
    fn doing(self, what: impl std::fmt::Display) -> Result<T> {
        self.map_err(|failure| explain(failure, &what).with_source(failure))
    }
}

fn explain(failure: DriverError, what: &dyn std::fmt::Display) -> Error {
    use sys::CUresult::*;
    let text = failure.error_string().map(|text| text.to_string_lossy()).unwrap_or_default();
    let description = format!("{text} ({:?})", failure.0);
    // A fault comes from an earlier kernel, whatever call happens to report it.
    let fault = |help| Error::gpu_fault(ErrorKind::KernelFault, &description).with_help(help);
    match failure.0 {
        CUDA_ERROR_ILLEGAL_ADDRESS
        | CUDA_ERROR_MISALIGNED_ADDRESS
        | CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUDA_ERROR_LAUNCH_FAILED
        | CUDA_ERROR_ASSERT => fault("run it under NVIDIA's compute-sanitizer to find the line"),
        CUDA_ERROR_HARDWARE_STACK_ERROR => fault(
            "the kernel overflowed or damaged its stack: look for deep recursion, \
             or a write past a local array",
        ),
        CUDA_ERROR_INVALID_PC => fault(
            "the kernel jumped to an address that has no code: look for a function pointer or a virtual call",
        ),
        CUDA_ERROR_LAUNCH_TIMEOUT => Error::gpu_fault(ErrorKind::Watchdog, &description).with_help(
            "the display's watchdog ends a kernel after a few seconds: look for a loop that never ends, \
             or split the work among steps or frames",
        ),
        CUDA_ERROR_OUT_OF_MEMORY => Error::out_of_memory(format!("CUDA cannot {what}: {description}")),
        _ => Error::device(format!("CUDA cannot {what}: {description}")),
    }
}

impl Doing<()> for sys::CUresult {
    fn doing(self, what: impl std::fmt::Display) -> Result<()> {
        self.result().doing(what)
    }
}

/// An event that keeps the time, which `cudarc`'s default one does not.
fn timing_event(context: &Arc<CudaContext>) -> Result<Arc<CudaEvent>> {
    context.new_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT)).map(Arc::new).doing("create an event")
}

/// The time between two events. `None` until both have happened, where `cudarc`'s own would wait.
fn elapsed(began: &CudaEvent, ended: &CudaEvent) -> Option<Duration> {
    context::enter(began.context(), "read an event").ok()?;
    // SAFETY: both events are alive.
    let milliseconds =
        unsafe { cudarc::driver::result::event::elapsed(began.cu_event(), ended.cu_event()) }.ok()?;
    Duration::try_from_secs_f32(milliseconds / 1000.0).ok()
}
