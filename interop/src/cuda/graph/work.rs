//! One thing for the GPU to do, and what it holds on to.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use bytemuck::Pod;
use cudarc::driver::{CudaContext, CudaEvent};

use super::{Graph, Node, Outcome, control::Conditional, foreign::Foreign, host_node::Callback};
use crate::{
    Error, Result,
    cuda::{
        DeviceMemory, Memory, Semaphore,
        kernel::{ArgumentValue, Call},
        memory::region::Region,
    },
    limits,
};

/// One thing to do: [add](Graph::add) it to a graph, or [launch](Self::launch) it on a stream.
///
/// A kernel's comes from [`Kernel::call`](crate::cuda::Kernel::call). It holds the memory and code
/// that it uses. A mistake in it is reported when it is added or launched.
#[derive(Clone)]
#[must_use = "work does nothing until it is added to a graph or launched"]
pub struct Work {
    name: Arc<str>,
    /// Whether the caller chose the name.
    is_named: bool,
    has_programmatic_edge: bool,
    pub(super) op: Op,
    /// Memory that it reaches in a way that cannot be changed.
    pub(super) hidden: Vec<Region>,
    pub(super) held: Vec<Arc<dyn Send + Sync>>,
}

#[derive(Clone)]
pub(in crate::cuda) enum Op {
    Kernel(Call),
    Copy { from: Region, to: Region },
    Fill { to: Region, pattern: Box<[u8]> },
    Host(Callback),
    Empty,
    Record(Arc<CudaEvent>),
    Wait(Arc<CudaEvent>),
    WaitFor(Semaphore, u64),
    Signal(Semaphore, u64),
    Child(Graph),
    Foreign(Arc<Foreign>),
    Allocate(usize),
    Free(Node),
    Conditional(Conditional),
}

impl Work {
    pub(in crate::cuda) fn new(name: impl Into<Arc<str>>, op: Op) -> Self {
        Self {
            name: name.into(),
            is_named: false,
            has_programmatic_edge: false,
            op,
            hidden: Vec::new(),
            held: Vec::new(),
        }
    }

    /// Copies between any two kinds of [`Memory`] of one size, in any contexts.
    pub fn copy<T>(from: &impl Memory<T>, to: &impl Memory<T>) -> Self {
        Self::new("copy", Op::Copy { from: from.region(), to: to.region() })
    }

    /// Sets every value. One larger than four bytes must be those four repeated, as zero is.
    pub fn fill<T: Pod>(to: &impl DeviceMemory<T>, value: T) -> Self {
        Self::new("fill", Op::Fill { to: to.region(), pattern: bytemuck::bytes_of(&value).into() })
    }

    /// Calls `callback` on one of the driver's threads, in every launch. It must not call CUDA, nor
    /// wait for a thread that does: dropping a buffer there, for one, would wait for this node in turn.
    ///
    /// If it fails or panics, later nodes still run, and the executable's next
    /// [`synchronize`](super::Executable::synchronize) or launch reports it, or else a warning
    /// when that is dropped.
    pub fn host(callback: impl FnMut() -> Outcome + Send + 'static) -> Self {
        Self::new("host", Op::Host(Arc::new(Mutex::new(callback))))
    }

    /// Does nothing. Between two sets of nodes, it stands for an edge from each of one to each of the other.
    pub fn empty() -> Self {
        Self::new("empty", Op::Empty)
    }

    /// Records an event, which streams and other graphs can wait for.
    pub fn record(event: &Arc<CudaEvent>) -> Self {
        Self::new("record an event", Op::Record(event.clone()))
    }

    /// Waits for the work before the event's last record.
    pub fn wait(event: &Arc<CudaEvent>) -> Self {
        Self::new("wait for an event", Op::Wait(event.clone()))
    }

    /// Waits until a timeline reaches `value`. Submit its signal before you launch this.
    pub fn wait_for(timeline: &Semaphore, value: u64) -> Self {
        Self::new("wait for Vulkan", Op::WaitFor(timeline.clone(), value))
    }

    /// Raises a timeline to `value`. A launch is refused unless that is above CUDA's last: see
    /// [`Executable::set`](super::Executable::set).
    pub fn signal(timeline: &Semaphore, value: u64) -> Self {
        Self::new("signal Vulkan", Op::Signal(timeline.clone(), value))
    }

    /// Runs all of `graph`, as it is now.
    pub fn child(graph: &Graph) -> Self {
        Self::new("child", Op::Child(graph.clone()))
    }

    /// Gives it the name that messages and outlines use.
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), is_named: true, ..self }
    }

    /// Makes the edge into a kernel's node programmatic: the kernel may start before the one that it follows has
    /// ended, which saves about a quarter of the time in a chain of small kernels. That one may let it start
    /// sooner still, with `cudaTriggerProgrammaticLaunchCompletion`.
    ///
    /// The edge stays a plain one unless the node follows just one node, both are kernels, the GPU is Hopper or
    /// later and the driver is for CUDA 12.3 or later.
    ///
    /// # Safety
    ///
    /// Every thread of the kernel calls `cudaGridDependencySynchronize` before it touches memory that earlier
    /// nodes use.
    #[doc(alias = "programmatic dependent launch")]
    pub unsafe fn programmatic(self) -> Self {
        self.with_programmatic_edge(true)
    }

    pub(in crate::cuda) fn with_programmatic_edge(self, has_programmatic_edge: bool) -> Self {
        Self { has_programmatic_edge, ..self }
    }

    pub(in crate::cuda) fn has_programmatic_edge(&self) -> bool {
        self.has_programmatic_edge && matches!(self.op, Op::Kernel(_))
    }

    /// Holds memory that it reaches through an address of your own, such as a pointer in a struct.
    pub fn pointing_at<T>(mut self, memory: &impl Memory<T>) -> Self {
        self.hidden.push(memory.region());
        self
    }

    /// Keeps `value` for as long as a graph can run this, such as a library's plan or handle.
    pub fn holding(mut self, value: impl Send + Sync + 'static) -> Self {
        self.held.push(Arc::new(value));
        self
    }

    /// Its name: by default the kernel's, or what it does.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Takes the name that the caller gave `old`, unless it has been given its own.
    pub(super) fn in_place_of(self, old: &Self) -> Self {
        if old.is_named && !self.is_named {
            return Self { name: old.name.clone(), is_named: true, ..self };
        }
        self
    }

    pub(super) fn shared_name(&self) -> Arc<str> {
        self.name.clone()
    }

    /// The context that it must run in, if any.
    pub(super) fn context(&self) -> Option<&Arc<CudaContext>> {
        match &self.op {
            Op::Kernel(call) => Some(call.context()),
            Op::Copy { from, to } => to.context().or(from.context()),
            Op::Fill { to, .. } => to.context(),
            Op::Record(event) => Some(event.context()),
            Op::WaitFor(timeline, _) | Op::Signal(timeline, _) => Some(timeline.context()),
            Op::Foreign(foreign) => Some(&foreign.context),
            Op::Conditional(conditional) => conditional.value.context(),
            Op::Host(_) | Op::Empty | Op::Wait(_) | Op::Child(_) | Op::Allocate(_) | Op::Free(_) => None,
        }
    }

    /// The memory that it names itself, which leaves out its bodies'.
    pub(super) fn regions(&self) -> impl Iterator<Item = &Region> {
        let (values, pair) = match &self.op {
            Op::Kernel(call) => (&call.values[..], [None; 2]),
            Op::Copy { from, to } => (&[][..], [Some(from), Some(to)]),
            Op::Fill { to, .. } => (&[][..], [Some(to), None]),
            Op::Conditional(conditional) => (&[][..], [Some(&conditional.value), None]),
            _ => (&[][..], [None; 2]),
        };
        let passed = values.iter().filter_map(|value| match &value.0 {
            ArgumentValue::Region(region) => Some(region),
            _ => None,
        });
        passed.chain(pair.into_iter().flatten()).chain(&self.hidden)
    }

    pub(super) fn bodies(&self) -> &[Graph] {
        match &self.op {
            Op::Child(graph) => std::slice::from_ref(graph),
            Op::Conditional(conditional) => &conditional.bodies,
            _ => &[],
        }
    }

    /// The allocation nodes whose memory it or its bodies use.
    pub(super) fn scratch(&self) -> Vec<Node> {
        let inner =
            self.bodies().iter().flat_map(|body| &body.entries).flat_map(|entry| entry.work.scratch());
        self.regions().filter_map(Region::scratch).chain(inner).collect()
    }

    /// Whether all that it holds waits for `context` when dropped, so that it can be let go while a
    /// launch there may still be running.
    pub(super) fn guards_itself_in(&self, context: &CudaContext) -> bool {
        let mut owners = self.regions().filter_map(Region::owner).chain(self.context());
        let holds_more = !self.held.is_empty() || matches!(self.op, Op::Host(_) | Op::Foreign(_));
        !holds_more && owners.all(|owner| owner.cu_ctx() == context.cu_ctx())
    }

    /// Shares it, and tells its memory who holds it.
    pub(super) fn into_node(self) -> Arc<Self> {
        let work = Arc::new(self);
        work.regions().for_each(|region| region.note_user(&work));
        work
    }

    /// Checks what is wrong wherever it runs.
    pub(super) fn check(&self) -> Result<()> {
        let name = &self.name;
        let mistake = |text: &str| Err(Error::invalid(format!("node `{name}` {text}")));
        match &self.op {
            Op::Kernel(call) => self.check_call(call),
            Op::Copy { from, to } if from.bytes != to.bytes => {
                mistake(&format!("copies {} bytes into {}", from.bytes, to.bytes))
                    .map_err(|error| error.with_help("take a `slice` of the larger buffer"))
            }
            Op::Copy { to, .. } | Op::Fill { to, .. } if to.bytes == 0 => mistake("writes no bytes"),
            Op::Copy { from, to } if from.overlaps(to) => mistake("copies memory onto itself"),
            Op::Copy { from, to } if super::transfer::shapes_differ(from, to) => {
                mistake("copies between images whose rows differ in length")
            }
            Op::Fill { to, pattern } if super::transfer::fill_unit(to, pattern).is_none() => {
                mistake("fills with a value that is not 1, 2 or 4 bytes repeated")
                    .map_err(|error| error.with_help("use a kernel"))
            }
            Op::Allocate(0) => mistake("allocates nothing"),
            Op::Conditional(conditional) if conditional.value.bytes == 0 => mistake("reads an empty buffer"),
            Op::Conditional(conditional) if conditional.bodies.is_empty() => mistake("has no cases"),
            _ => Ok(()),
        }
    }

    fn check_call(&self, call: &Call) -> Result<()> {
        let name = &self.name;
        let block = <[u32; 3]>::from(call.config.block_dim);
        limits::check_launch(format_args!("node `{name}`"), call.config.grid_dim.into(), block)?;
        let threads = block.iter().product::<u32>();
        let max = call.function.max_threads;
        if threads > max {
            return Err(Error::invalid(format!(
                "node `{name}` has blocks of {threads} threads, and its kernel allows {max}"
            )));
        }
        let shared = call.config.shared_mem_bytes;
        let max = call.function.max_shared_bytes;
        if shared > max {
            return Err(Error::invalid(format!(
                "node `{name}` asks for {shared} bytes of shared memory, and the GPU has {max} for it"
            )));
        }
        let mut contexts =
            self.regions().filter_map(Region::context).chain(call.graphs().map(|it| it.context()));
        if contexts.any(|context| context.cu_ctx() != call.context().cu_ctx()) {
            return Err(Error::invalid(format!(
                "node `{name}` is given something from another context than its kernel's"
            ))
            .with_help("make it in the kernel's context, and bring values across with a copy node"));
        }
        Ok(())
    }
}

impl fmt::Debug for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Work({})", self.name)
    }
}
