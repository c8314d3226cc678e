//! One step of a plan: a kernel launch, or a branch or loop around more steps.

use super::BufferId;
use crate::{Error, Result, cuda::Work, limits};

/// One 64-bit word of a kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// The address of a buffer that the kernel only reads.
    Read(BufferId),
    /// The address of a buffer that the kernel may read and write.
    Write(BufferId),
    /// As [`Self::Read`], so many bytes into the buffer.
    ReadAt(BufferId, u64),
    /// As [`Self::Write`], so many bytes into the buffer.
    WriteAt(BufferId, u64),
    /// A value that never changes.
    Word(u64),
    /// The address of the words given to [`Ring::launch`](crate::Ring::launch) for this frame.
    Parameters,
    /// The address of an [alarm](crate::Plan::add_alarm)'s word for this frame.
    Alarm(usize),
}

/// Where one slot of a ring has what [`Argument::Parameters`] and [`Argument::Alarm`] point at.
#[derive(Clone, Copy, Default)]
pub(crate) struct SlotAddresses {
    pub(crate) parameters: u64,
    pub(crate) alarms: u64,
}

impl Argument {
    /// Its buffer, whether that may be written, and its offset there.
    pub(super) fn place(self) -> Option<(BufferId, bool, u64)> {
        match self {
            Self::Read(buffer) => Some((buffer, false, 0)),
            Self::Write(buffer) => Some((buffer, true, 0)),
            Self::ReadAt(buffer, offset) => Some((buffer, false, offset)),
            Self::WriteAt(buffer, offset) => Some((buffer, true, offset)),
            Self::Word(_) | Self::Parameters | Self::Alarm(_) => None,
        }
    }
}

/// How a step chooses what to run from the first `u32` of a buffer.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Control {
    /// The first body if it is not 0, and otherwise the second, if there is one.
    If,
    While {
        cap: u32,
    },
    Switch,
}

/// What a step launches.
#[derive(Clone, Debug)]
pub(crate) enum Operation {
    /// By its index.
    Kernel(usize),
    /// Copies its buffer to the variable with this symbol.
    SetVariable(String),
    /// Copies its first buffer to its second. Its third argument is their size.
    Copy,
    /// Runs a graph that was made elsewhere.
    Graph(Work),
    /// Copies the rendered picture from its shared image.
    FetchPicture,
    /// Copies the processed picture to its shared image.
    ReturnPicture,
}

/// A kernel launch, or a branch or loop around more steps.
///
/// A branch or loop goes by the first `u32` of a buffer when its turn comes. In a graph the GPU
/// decides, and in the other launch modes the host waits and reads the value back. To other steps
/// it reads and writes all that its bodies do.
#[derive(Clone, Debug)]
pub struct Step {
    pub(crate) name: String,
    pub(crate) operation: Operation,
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) control: Option<(Control, BufferId)>,
    pub(crate) bodies: Vec<Vec<Step>>,
    /// Its place among the steps of a running plan. The ring's own steps have none.
    pub(crate) number: Option<usize>,
    /// The buffers that the kernel reaches through stored pointers, and whether it may write each.
    further: Vec<(BufferId, bool)>,
    exclusive: bool,
    pub(crate) is_programmatic: bool,
}

impl Step {
    /// A launch of the kernel with this index in the plan's [`Kernels`](crate::Kernels).
    pub fn new(name: impl Into<String>, kernel: usize, grid: [u32; 3], block: [u32; 3]) -> Self {
        Self {
            name: name.into(),
            operation: Operation::Kernel(kernel),
            grid,
            block,
            shared_bytes: 0,
            arguments: Vec::new(),
            control: None,
            bodies: Vec::new(),
            number: None,
            further: Vec::new(),
            exclusive: false,
            is_programmatic: false,
        }
    }

    /// Copies a buffer to a `__constant__` or `__device__` variable of its size, in
    /// [`Kernels::cuda`](crate::Kernels::cuda). It counts as a write of the buffer, so a step that uses the
    /// variable should [read](Self::with_accesses) that.
    pub fn copy_to_variable(name: impl Into<String>, from: BufferId, symbol: impl Into<String>) -> Self {
        Self::own(name, Operation::SetVariable(symbol.into())).with_arguments([Argument::Write(from)])
    }

    /// Runs a [child](Work::child) or a [raw graph](Work::from_raw_graph) as a part of the frame's. It may
    /// touch any buffer that has been [shared](crate::Ring::share), so it is exclusive.
    pub fn graph(name: impl Into<String>, graph: Work) -> Self {
        Self::own(name, Operation::Graph(graph)).exclusive(true)
    }

    pub(crate) fn own(name: impl Into<String>, operation: Operation) -> Self {
        Self { operation, ..Self::new(name, 0, [1; 3], [1; 3]) }
    }

    /// Runs `body` if `flag` is not 0.
    pub fn if_then(name: impl Into<String>, flag: BufferId, body: Vec<Self>) -> Self {
        Self::deciding(name, Control::If, flag, vec![body])
    }

    /// Runs `then` if `flag` is not 0, and `otherwise` if it is.
    pub fn if_else(name: impl Into<String>, flag: BufferId, then: Vec<Self>, otherwise: Vec<Self>) -> Self {
        Self::deciding(name, Control::If, flag, vec![then, otherwise])
    }

    /// Runs `body` while `flag` is not 0, and at most `cap` times in a row.
    pub fn while_loop(name: impl Into<String>, flag: BufferId, cap: u32, body: Vec<Self>) -> Self {
        Self::deciding(name, Control::While { cap }, flag, vec![body])
    }

    /// Runs the case whose index is `selector`, or none if there is no such case.
    pub fn switch(name: impl Into<String>, selector: BufferId, cases: Vec<Vec<Self>>) -> Self {
        Self::deciding(name, Control::Switch, selector, cases)
    }

    fn deciding(name: impl Into<String>, control: Control, value: BufferId, bodies: Vec<Vec<Self>>) -> Self {
        let step = Self::new(name, 0, [1; 3], [1; 3]).with_arguments([Argument::Read(value)]);
        Self { control: Some((control, value)), bodies, ..step }
    }

    /// Adds to the kernel's arguments.
    #[must_use]
    pub fn with_arguments(mut self, arguments: impl IntoIterator<Item = Argument>) -> Self {
        self.arguments.extend(arguments);
        self
    }

    /// Adds buffers that the kernel reaches through stored pointers, and whether it may write each.
    #[must_use]
    pub fn with_accesses(mut self, accesses: impl IntoIterator<Item = (BufferId, bool)>) -> Self {
        self.further.extend(accesses);
        self
    }

    /// Gives each block this much dynamic shared memory.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Orders the step against every other, for a kernel that reaches memory that its arguments do not show.
    #[must_use]
    pub fn exclusive(self, exclusive: bool) -> Self {
        Self { exclusive, ..self }
    }

    /// Makes the edge between it and another such step [programmatic](Work::programmatic) in a graph. That suits
    /// small launches: a large one that starts early has its blocks crowded onto the multiprocessors that are free.
    ///
    /// # Safety
    ///
    /// As for [`Work::programmatic`].
    #[must_use]
    pub unsafe fn programmatic(self) -> Self {
        Self { is_programmatic: true, ..self }
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The blocks that it launches. A branch or loop is one thread, which reads its buffer.
    pub fn grid(&self) -> [u32; 3] {
        self.grid
    }

    /// The threads in a block.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// The index of the kernel that it launches, if it launches one.
    pub fn kernel(&self) -> Option<usize> {
        match self.operation {
            Operation::Kernel(index) if self.control.is_none() => Some(index),
            _ => None,
        }
    }

    /// The kernel's arguments.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// A branch's or loop's bodies. A kernel launch has none.
    pub fn bodies(&self) -> &[Vec<Self>] {
        &self.bodies
    }

    /// For each of `steps`, such as a body's, those that it directly follows. No edge is implied by others.
    #[doc(hidden)]
    pub fn dependencies(steps: &[Self]) -> Vec<Vec<usize>> {
        super::edges::infer(steps)
    }

    /// `kernel`, `copy`, `graph`, `if`, `while` or `switch`.
    pub fn kind(&self) -> &'static str {
        match self.control {
            None if matches!(self.operation, Operation::Kernel(_)) => "kernel",
            None if matches!(self.operation, Operation::Graph(_)) => "graph",
            None => "copy",
            Some((Control::If, _)) => "if",
            Some((Control::While { .. }, _)) => "while",
            Some((Control::Switch, _)) => "switch",
        }
    }

    /// Whether it could change the buffer.
    #[doc(hidden)]
    pub fn may_write(&self, buffer: BufferId) -> bool {
        self.is_exclusive() || self.accesses().contains(&(buffer, true))
    }

    /// Checks the launch against the limits that every CUDA GPU has.
    pub fn check(&self) -> Result<()> {
        if self.control.is_some() && self.bodies.is_empty() {
            return Err(Error::invalid(format!("step `{}` has no cases", self.name)));
        }
        limits::check_launch(format_args!("step `{}`", self.name), self.grid, self.block)
    }

    /// Whether it or a step inside it is [exclusive](Self::exclusive).
    #[doc(hidden)]
    pub fn is_exclusive(&self) -> bool {
        self.exclusive || self.bodies.iter().flatten().any(Self::is_exclusive)
    }

    /// Each buffer that it or its bodies touch, and whether they may write it.
    pub fn accesses(&self) -> Vec<(BufferId, bool)> {
        let own = self
            .arguments
            .iter()
            .filter_map(|argument| argument.place())
            .map(|(buffer, writes, _)| (buffer, writes));
        own.chain(self.further.iter().copied())
            .chain(self.bodies.iter().flatten().flat_map(Self::accesses))
            .collect()
    }

    /// The alarms that it can raise, by index. A loop of a running plan has one, for its cap.
    pub(crate) fn alarms(&self) -> impl Iterator<Item = usize> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Alarm(index) => Some(*index),
            _ => None,
        })
    }

    /// Its arguments, given each buffer's address and the slot's.
    pub(crate) fn words(&self, address: impl Fn(BufferId) -> u64, slot: SlotAddresses) -> Vec<u64> {
        let word = |argument: &Argument| match *argument {
            Argument::Read(buffer) | Argument::Write(buffer) => address(buffer),
            Argument::ReadAt(buffer, offset) | Argument::WriteAt(buffer, offset) => address(buffer) + offset,
            Argument::Word(word) => word,
            Argument::Parameters => slot.parameters,
            Argument::Alarm(index) => slot.alarms + 8 * index as u64,
        };
        self.arguments.iter().map(word).collect()
    }
}
