//! A frame's work as plain data: buffers, and steps that say what they read and write.

mod alarm;
mod batch;
mod edges;
mod post;
mod resolve;
mod step;

pub use alarm::Alarm;
pub use post::Parts;
pub use step::{Argument, Step};
pub(crate) use {
    batch::BatchedPlan,
    post::Pictures,
    resolve::{Action, Item, resolve, run},
    step::{Control, Operation, SlotAddresses},
};

use std::collections::VecDeque;

use crate::{Error, Result};

/// A buffer of a [`Plan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub(crate) usize);

/// Whether Vulkan sees a buffer, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sharing {
    /// Only kernels use it. It keeps its contents from frame to frame.
    Private,
    /// Vulkan reads it where kernels write it, so it keeps its contents. A frame's kernels wait
    /// until the frame before is drawn. In a [batch](crate::RingOptions::batch), Vulkan reads a snapshot
    /// instead.
    InPlace,
    /// There are two or more of it, and frames take turns. Kernels must rewrite it every frame, and can do
    /// so while the frame before is being drawn.
    Rotating,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BufferSpec {
    pub(crate) name: String,
    pub(crate) bytes: u64,
    pub(crate) sharing: Sharing,
}

/// What a frame does. The order between steps follows from their accesses, so steps that share no
/// written buffer become parallel branches, and the result is that of running them as listed.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) buffers: Vec<BufferSpec>,
    pub(crate) setup: Vec<Step>,
    pub(crate) steps: Vec<Step>,
    pub(crate) post: Vec<Step>,
    pub(crate) pictures: Option<Pictures>,
    pub(crate) parameter_words: usize,
    pub(crate) alarms: Vec<Alarm>,
    /// How many of the last `steps` take snapshots for a batch.
    pub(crate) snapshot_steps: usize,
    /// How many steps have a number.
    pub(crate) numbered: usize,
}

impl Plan {
    /// The most steps that a plan may have, in bodies too. Finding its edges can take memory that grows with
    /// the square.
    #[doc(alias = "MAX_STEPS")]
    pub const MOST_STEPS: usize = 20_000;

    /// How deep branches and loops may lie inside each other.
    #[doc(alias = "MAX_NESTING")]
    pub const MOST_NESTING: usize = 16;

    /// An empty plan.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a buffer, which starts as zeros.
    pub fn add_buffer(&mut self, name: impl Into<String>, bytes: u64, sharing: Sharing) -> BufferId {
        self.buffers.push(BufferSpec { name: name.into(), bytes, sharing });
        BufferId(self.buffers.len() - 1)
    }

    /// Adds a word to the block that [`Argument::Parameters`] points at, and returns its index.
    pub fn add_parameter(&mut self) -> usize {
        self.parameter_words += 1;
        self.parameter_words - 1
    }

    /// Adds a step that runs once, before the first frame, with that frame's parameters.
    pub fn add_setup_step(&mut self, step: Step) {
        self.setup.push(step);
    }

    /// Adds a step that runs every frame.
    pub fn add_step(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// How many words a frame's parameters have.
    pub fn parameter_words(&self) -> usize {
        self.parameter_words
    }

    /// The steps that run once.
    pub fn setup_steps(&self) -> &[Step] {
        &self.setup
    }

    /// The steps of a frame.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// A buffer's name, if the buffer is this plan's.
    pub fn buffer_name(&self, buffer: BufferId) -> Option<&str> {
        self.buffers.get(buffer.0).map(|spec| spec.name.as_str())
    }

    /// Every step, those in bodies too, with how many others it is inside. Outer ones come first.
    pub(crate) fn all_steps(&self) -> impl Iterator<Item = (&Step, usize)> {
        let mut open: VecDeque<_> =
            self.setup.iter().chain(&self.steps).chain(&self.post).map(|step| (step, 0)).collect();
        std::iter::from_fn(move || {
            let (step, depth) = open.pop_front()?;
            open.extend(step.bodies.iter().flatten().map(|inner| (inner, depth + 1)));
            Some((step, depth))
        })
    }

    /// Checks everything that needs no device, for a plan that will have `kernels` kernels.
    pub fn check(&self, kernels: usize) -> Result<()> {
        let steps = Vec::from_iter(self.all_steps());
        if let Some((step, _)) = steps.iter().find(|(_, depth)| *depth > Self::MOST_NESTING) {
            return Err(Error::invalid(format!(
                "step `{}` is inside over {} others",
                step.name,
                Self::MOST_NESTING
            )));
        }
        if steps.len() > Self::MOST_STEPS {
            return Err(Error::invalid(format!("the plan has over {} steps", Self::MOST_STEPS)));
        }
        if let Some(empty) = self.buffers.iter().find(|spec| spec.bytes == 0) {
            return Err(Error::invalid(format!("buffer `{}` has no bytes", empty.name)));
        }
        for (step, _) in steps {
            step.check()?;
            if let (None, Operation::Kernel(kernel)) = (step.control, &step.operation)
                && *kernel >= kernels
            {
                return Err(Error::invalid(format!(
                    "step `{}` names kernel {kernel}, but there are {kernels}",
                    step.name
                )));
            }
            if step.accesses().iter().any(|(buffer, _)| buffer.0 >= self.buffers.len()) {
                return Err(Error::invalid(format!("step `{}` uses a buffer of another plan", step.name)));
            }
            if step.alarms().any(|alarm| alarm >= self.alarms.len()) {
                return Err(Error::invalid(format!("step `{}` uses an alarm of another plan", step.name)));
            }
            let mut places = step.arguments.iter().filter_map(|argument| argument.place());
            if let Some((buffer, ..)) =
                places.find(|(buffer, _, offset)| *offset > self.buffers[buffer.0].bytes)
            {
                let name = &step.name;
                let buffer = &self.buffers[buffer.0].name;
                return Err(Error::invalid(format!(
                    "step `{name}` has an address past the end of `{buffer}`"
                )));
            }
            if let Some((_, value)) = step.control.filter(|(_, value)| self.buffers[value.0].bytes < 4) {
                let name = &step.name;
                let buffer = &self.buffers[value.0].name;
                return Err(Error::invalid(format!(
                    "step `{name}` decides by `{buffer}`, which has under 4 bytes"
                )));
            }
        }
        self.check_post()
    }
}
