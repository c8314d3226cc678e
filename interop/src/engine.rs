//! What the ring needs from whatever runs a plan: a GPU or the CPU.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use crate::{
    BufferId, Error, ErrorKind, GraphCost, HostKernel, Parts, Result, Step,
    cuda::{self, Module},
    dispatch::{Dispatch, DrawnFrame},
    progress::StatusBlock,
};

/// The kernels that a plan's steps refer to by index, and so the place where it runs.
/// A clone is the same kernels, with the same `__device__` variables.
#[derive(Clone)]
pub struct Kernels(pub(crate) KernelSet);

#[derive(Clone)]
pub(crate) enum KernelSet {
    Cuda(cuda::Device, Module),
    Cpu(Arc<[HostKernel]>),
}

impl Kernels {
    /// Loads cubins on `device`, and looks up `entries`: each is a cubin's index and a name. A step's
    /// [variable](crate::Step::copy_to_variable) is looked for in the first.
    ///
    /// # Safety
    ///
    /// This declares the kernels. Each cubin must be whole. In each plan that they are used
    /// with, a kernel must take exactly the words that its steps give, stay inside its buffers, and
    /// write only those passed as [`Argument::Write`](crate::Argument::Write), unless the step is exclusive.
    pub unsafe fn cuda(device: &cuda::Device, cubins: &[Vec<u8>], entries: &[(usize, &str)]) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self(KernelSet::Cuda(device.clone(), unsafe { Module::load(device, cubins, entries) }?)))
    }

    /// Kernels that are host functions. They run one at a time, on a thread of their own.
    pub fn cpu(kernels: Vec<HostKernel>) -> Self {
        Self(KernelSet::Cpu(kernels.into()))
    }

    /// No kernels, for a ring whose plan has no steps: on `device`, or with `None` on the CPU.
    pub fn none(device: Option<&cuda::Device>) -> Self {
        match device {
            Some(device) => Self(KernelSet::Cuda(device.clone(), Module::default())),
            None => Self::cpu(Vec::new()),
        }
    }

    /// `None` on the CPU.
    pub(crate) fn device(&self) -> Option<&cuda::Device> {
        match &self.0 {
            KernelSet::Cuda(device, _) => Some(device),
            KernelSet::Cpu(_) => None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.0 {
            KernelSet::Cuda(_, module) => module.kernels.len(),
            KernelSet::Cpu(kernels) => kernels.len(),
        }
    }
}

/// A step as a [`HostKernel`] gets it, with its arguments turned into addresses and values.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The step's name.
    pub name: String,
    pub(crate) operation: crate::plan::Operation,
    /// The index of the step's two timestamps in the status block.
    pub(crate) stamps: Option<usize>,
    /// The blocks to run.
    pub grid: [u32; 3],
    /// The threads in a block.
    pub block: [u32; 3],
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// One word for each [`Argument`](crate::Argument).
    pub arguments: Vec<u64>,
}

impl Launch {
    pub(crate) fn of(step: &Step, arguments: Vec<u64>, stamps: Option<usize>) -> Self {
        let Step { grid, block, shared_bytes, .. } = *step;
        Self {
            name: step.name.clone(),
            operation: step.operation.clone(),
            stamps,
            grid,
            block,
            shared_bytes,
            arguments,
        }
    }

    pub(crate) fn of_dispatch(dispatch: &Dispatch) -> Self {
        let step = Step::new(dispatch.name, 0, dispatch.grid, dispatch.block);
        Self::of(&step, dispatch.words.clone(), None)
    }

    pub(crate) fn run(&self, kernel: &HostKernel) -> Result<()> {
        let result =
            catch_unwind(AssertUnwindSafe(|| kernel(self))).unwrap_or_else(|_| Err("it panicked".into()));
        result.map_err(|cause| {
            Error::new(ErrorKind::KernelFault, format!("step `{}` failed: {cause}", self.name))
        })
    }
}

/// The timeline values of a frame: wait until `drawn` has this value, then set `computed` to that.
#[derive(Clone, Copy)]
pub(crate) struct TimelineValues {
    pub(crate) drawn: u64,
    pub(crate) computed: u64,
}

/// Runs a plan. Work is queued in order and runs while the caller goes on. Dropping an engine waits for it.
pub(crate) trait Engine: Send {
    /// Sets the parameters of the next work in `slot`, whose last frame must have finished.
    fn set_parameters(&mut self, slot: usize, words: &[u64]) -> Result<()>;

    /// Builds and instantiates the graphs that most frames launch, so that no frame has to.
    fn instantiate(&mut self) -> Result<()> {
        Ok(())
    }

    /// Queues the steps that run once, with slot 0's buffers and parameters.
    fn launch_setup(&mut self) -> Result<()>;

    /// Queues a frame as one graph. There is a `values` exactly when the engine has semaphores.
    fn launch_graph(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()>;

    /// Queues a frame one kernel at a time. It waits for each value that a branch or loop goes by.
    fn launch_steps(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()>;

    /// Queues a frame that kernels draw.
    fn launch_drawn(&mut self, frame: DrawnFrame) -> Result<()>;

    /// Waits for such a frame, which is the last in `slot` and has this [`DrawnFrame::count`]. It says whether
    /// that ended within `timeout`.
    fn await_drawn(&self, slot: usize, count: u64, timeout: Duration) -> Result<bool>;

    /// When the last such frame in `slot` ended, on the status block's clock, if it noted that.
    fn end_of_drawing(&self, slot: usize) -> Option<Duration>;

    /// Waits for queued work, then copies a buffer in `slot` to `to`, which has its size.
    fn download(&mut self, slot: usize, buffer: BufferId, to: &mut [u8]) -> Result<()>;

    /// Waits for queued work, then copies `from`, which has the buffer's size, to a buffer in `slot`.
    fn upload(&mut self, slot: usize, buffer: BufferId, from: &[u8]) -> Result<()>;

    /// Waits for queued work, then sets a buffer in `slot` to zeros.
    fn clear(&mut self, slot: usize, buffer: BufferId) -> Result<()>;

    /// Waits for all queued work.
    fn synchronize(&mut self) -> Result<()>;

    /// After a failure, waits for queued work in place of dropping. A GPU that still has some after `limit`
    /// is left with all that it uses, and dropping then waits for nothing.
    fn drain(&mut self, limit: Duration);

    /// Where a host thread signals `computed`, waits until it has made every queued signal up to
    /// `value`, and says whether it has. Vulkan learns of such a signal only when it is made, and a present
    /// must come after.
    fn await_host_signal(&self, _value: u64, _timeout: Duration) -> bool {
        true
    }

    /// Reports a kernel that has failed, without waiting.
    fn check(&self) -> Result<()>;

    /// What its graphs have cost to make, if it has any.
    fn graph_cost(&self) -> Option<GraphCost> {
        None
    }

    /// The status block, which has the timestamps of frames and steps.
    fn status_block(&self) -> &Arc<StatusBlock>;

    /// Turns the noting of steps' times on or off, where that has a cost. No frame may be running.
    fn time_steps(&mut self, _is_on: bool) {}

    /// The time on the status block's clock, a moment ago. No frame may be running.
    fn clock(&self) -> Result<Duration>;
}
