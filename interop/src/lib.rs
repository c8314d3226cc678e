//! CUDA graphs behind a safe API, and memory, images and semaphores shared with Vulkan.
//!
//! There are three layers, and each is built on those before it. Use as many as you need.
//!
//! - [`cuda`] builds, captures, changes and launches graphs, with `cudarc`'s contexts and streams.
//! - A [`Link`] shares buffers, images and timeline semaphores with an `ash` device of your own.
//! - A [`Ring`] runs frame after frame. Describe one as a [`Plan`], load its [`Kernels`], and give both
//!   to the ring with a [`vulkan::Device`]. Each [`Ring::launch`] is then one graph launch, and
//!   [`Frame::submit`] runs your Vulkan commands once that graph has signalled. The same plan runs on
//!   the CPU, given kernels that are host functions. [`Ring::suballocate`] gives memory that outlives a plan.

mod bridge;
mod calls;
mod cpu;
pub mod cuda;
mod dispatch;
mod engine;
mod error;
mod host_memory;
mod host_stream;
mod limits;
mod live;
mod os;
mod plan;
mod progress;
mod ring;
pub mod vulkan;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bridge::{Allocator, Block, Link, Outlet, SharedBuffer, SharedImage, SharedTimeline, Visibility};
pub use calls::Calls;
pub use cpu::HostKernel;
pub use dispatch::Dispatch;
pub use engine::{Kernels, Launch};
pub use error::{Error, ErrorKind, Result};
pub use live::live_objects;
pub use os::Uuid;
pub use plan::{Alarm, Argument, BufferId, Parts, Plan, Sharing, Step};
pub use progress::{Running, Watch};
#[cfg(feature = "fault-injection")]
pub use ring::Wait;
pub use ring::{Frame, GpuTimes, GraphCost, Lane, LaunchMode, Mark, Presentation, Ring, RingOptions, Span};
pub use {ash, cudarc};

/// Locks it even if a thread panicked while holding it, so that teardown can still run.
fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
