//! How far a plan's kernels have got. Whatever runs them writes its clock to host memory as a frame or a step begins
//! and ends. That can be read while a kernel is stuck, and after one has ruined its context.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::{Plan, Result, Step, lock, plan::Control};

/// Nanoseconds on an engine's clock, in pairs of a beginning and an end: one for each slot, then one for each step.
pub(crate) trait Stamps: Send + Sync {
    fn get(&self, index: usize) -> u64;

    /// Reports a kernel that has failed, without waiting.
    fn check(&self) -> Result<()>;
}

pub(crate) struct Board {
    stamps: Arc<dyn Stamps>,
    slots: usize,
    /// By number: each step's name, and that of the outermost loop around it.
    steps: Vec<(String, Option<String>)>,
}

impl Board {
    /// How many stamps it takes.
    pub(crate) fn room(plan: &Plan, slots: usize) -> usize {
        2 * (slots + plan.numbered)
    }

    /// Where a step's pair of stamps starts.
    pub(crate) fn place_of(step: &Step, slots: usize) -> Option<usize> {
        Some(2 * (slots + step.number?))
    }

    pub(crate) fn new(stamps: Arc<dyn Stamps>, plan: &Plan, slots: usize) -> Arc<Self> {
        let mut steps = vec![Default::default(); plan.numbered];
        let mut open: Vec<(&Step, Option<&String>)> =
            plan.post.iter().chain(&plan.steps).chain(&plan.setup).map(|step| (step, None)).collect();
        while let Some((step, around)) = open.pop() {
            let own = matches!(step.control, Some((Control::While { .. }, _))).then_some(&step.name);
            open.extend(step.bodies.iter().flatten().map(|inner| (inner, around.or(own))));
            step.number.into_iter().for_each(|number| steps[number] = (step.name.clone(), around.cloned()));
        }
        Arc::new(Self { stamps, slots, steps })
    }

    fn pair(&self, index: usize) -> Range<u64> {
        self.stamps.get(2 * index)..self.stamps.get(2 * index + 1)
    }

    /// When the last frame in `slot` began and ended, if it has done both.
    pub(crate) fn frame(&self, slot: usize) -> Option<Range<Duration>> {
        let Range { start, end } = self.pair(slot);
        (start > 0 && start <= end).then(|| Duration::from_nanos(start)..Duration::from_nanos(end))
    }

    pub(crate) fn step_times(&self, count: usize) -> Vec<Option<Duration>> {
        let time = |number| self.frame(self.slots + number).map(|span| span.end - span.start);
        (0..count).map(time).collect()
    }
}

/// Looks at a [`Ring`](crate::Ring)'s work from any thread, without waiting for it.
#[derive(Clone)]
pub struct Watch(Arc<Mutex<Seen>>);

struct Seen {
    board: Arc<Board>,
    waiting_at: Option<u64>,
}

/// A frame, or the steps that run once, whose kernels have begun and not ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Running {
    /// When it began, on the device's clock, which tells it from any other.
    pub began: Duration,
    /// The step that is running, and when that began. On a GPU a frame's is known only while steps are
    /// [timed](crate::Ring::time_steps), as is the next field.
    pub step: Option<(String, Duration)>,
    /// The outermost loop around the step that began last.
    pub inside_loop: Option<String>,
}

impl Watch {
    pub(crate) fn new(board: &Arc<Board>) -> Self {
        Self(Arc::new(Mutex::new(Seen { board: board.clone(), waiting_at: None })))
    }

    pub(crate) fn follow(&self, board: &Arc<Board>) {
        lock(&self.0).board = board.clone();
    }

    pub(crate) fn note_wait(&self, waiting_at: Option<u64>) {
        lock(&self.0).waiting_at = waiting_at;
    }

    /// While the host is in a long wait for a GPU to draw, how many frames have been drawn. If that stays the same and
    /// nothing is [running](Self::running), it is Vulkan that takes the time. A wait that a display may be causing does not count.
    #[doc(hidden)]
    pub fn waiting_at(&self) -> Option<u64> {
        lock(&self.0).waiting_at
    }

    /// What is running. After a fault on a GPU, that is what failed.
    pub fn running(&self) -> Option<Running> {
        let board = lock(&self.0).board.clone();
        let is_open = |pair: &Range<u64>| pair.start > pair.end;
        let began = (0..board.slots).map(|slot| board.pair(slot)).find(is_open)?.start;
        let steps = board.steps.iter().zip((board.slots..).map(|index| board.pair(index)));
        let last =
            steps.filter(|(_, pair)| pair.start >= began).max_by_key(|(_, pair)| (pair.start, is_open(pair)));
        Some(Running {
            began: Duration::from_nanos(began),
            inside_loop: last.as_ref().and_then(|((_, around), _)| around.clone()),
            step: last
                .filter(|(_, pair)| is_open(pair))
                .map(|((name, _), pair)| (name.clone(), Duration::from_nanos(pair.start))),
        })
    }

    /// Reports a kernel that has failed.
    pub fn check(&self) -> Result<()> {
        let board = lock(&self.0).board.clone();
        board.stamps.check()
    }
}
