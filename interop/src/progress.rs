//! The status block: words of mapped host memory that a plan's kernels and the host both use while a frame
//! runs.
//!
//! Whatever runs the kernels writes its clock there as a frame or a step begins and ends, and kernels raise
//! alarms there. The host tells loops to stop there. It all works while a kernel is stuck, and after one has
//! ruined its context.

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use crate::{Error, ErrorKind, Plan, Result, Step, lock, plan::Control};

/// An engine's memory for a [`StatusBlock`].
pub(crate) trait StatusMemory: Send + Sync {
    fn words(&self) -> &[AtomicU64];

    /// Reports a kernel that has failed, without waiting.
    fn check(&self) -> Result<()>;
}

/// The words are, in order:
///
/// - timestamps in nanoseconds, as pairs of a beginning and an end: one for each slot, then one for each
///   step;
/// - the flag that stops loops;
/// - the plan's alarms, for each slot.
pub(crate) struct StatusBlock {
    memory: Arc<dyn StatusMemory>,
    slots: usize,
    /// By number: each step's name, and that of the outermost loop around it.
    steps: Vec<(String, Option<String>)>,
    /// By alarm: the loop that it belongs to, if any.
    loops: Vec<Option<String>>,
}

impl StatusBlock {
    /// An alarm's word when a kernel has raised it, or its loop has reached the cap.
    pub(crate) const RAISED: u64 = 1;
    /// An alarm's word when the stop flag has ended its loop.
    pub(crate) const STOPPED: u64 = 2;

    /// How many words it takes.
    pub(crate) fn word_count(plan: &Plan, slots: usize) -> usize {
        2 * (slots + plan.numbered) + 1 + slots * plan.alarms.len()
    }

    /// Where a step's pair of stamps starts.
    pub(crate) fn stamp_index(step: &Step, slots: usize) -> Option<usize> {
        Some(2 * (slots + step.number?))
    }

    pub(crate) fn new(memory: Arc<dyn StatusMemory>, plan: &Plan, slots: usize) -> Arc<Self> {
        let mut steps = vec![Default::default(); plan.numbered];
        let mut loops = vec![None; plan.alarms.len()];
        let mut open: Vec<(&Step, Option<&String>)> =
            plan.post.iter().chain(&plan.steps).chain(&plan.setup).map(|step| (step, None)).collect();
        while let Some((step, around)) = open.pop() {
            let own = matches!(step.control, Some((Control::While { .. }, _))).then_some(&step.name);
            open.extend(step.bodies.iter().flatten().map(|inner| (inner, around.or(own))));
            step.number.into_iter().for_each(|number| steps[number] = (step.name.clone(), around.cloned()));
            step.alarms().for_each(|alarm| loops[alarm] = own.cloned());
        }
        Arc::new(Self { memory, slots, steps, loops })
    }

    pub(crate) fn word(&self, index: usize) -> &AtomicU64 {
        &self.memory.words()[index]
    }

    fn stop_index(&self) -> usize {
        2 * (self.slots + self.steps.len())
    }

    pub(crate) fn stop_flag(&self) -> &AtomicU64 {
        self.word(self.stop_index())
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop_flag().load(Ordering::Relaxed) != 0
    }

    /// Fails once loops have been told to stop, since any frame may then have been cut short.
    pub(crate) fn check_stopped(&self) -> Result<()> {
        if self.is_stopped() {
            return Err(Error::new(ErrorKind::Stopped, "the frames have been stopped"));
        }
        Ok(())
    }

    pub(crate) fn alarms(&self, slot: usize) -> &[AtomicU64] {
        &self.memory.words()[self.stop_index() + 1 + slot * self.loops.len()..][..self.loops.len()]
    }

    pub(crate) fn raise(&self, slot: usize, alarm: usize, why: u64) {
        self.alarms(slot)[alarm].store(why, Ordering::Relaxed);
    }

    /// Lowers the alarms that the finished frame in `slot` has raised, and returns their indices.
    pub(crate) fn take_alarms(&self, slot: usize) -> impl Iterator<Item = usize> {
        let words = self.alarms(slot).iter().enumerate();
        let raised = words.filter(|(_, word)| word.load(Ordering::Relaxed) == Self::RAISED);
        raised.map(|(index, word)| {
            word.store(0, Ordering::Relaxed);
            index
        })
    }

    fn pair(&self, index: usize) -> Range<u64> {
        self.word(2 * index).load(Ordering::Relaxed)..self.word(2 * index + 1).load(Ordering::Relaxed)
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
#[doc(alias = "monitor")]
pub struct Watch(Arc<Mutex<WatchState>>);

struct WatchState {
    status_block: Arc<StatusBlock>,
    waiting_at: Option<u64>,
    on_device_lost: Option<LossHandler>,
}

type LossHandler = Box<dyn FnOnce(Error) + Send>;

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
    pub(crate) fn new(status_block: &Arc<StatusBlock>) -> Self {
        Self(Arc::new(Mutex::new(WatchState {
            status_block: status_block.clone(),
            waiting_at: None,
            on_device_lost: None,
        })))
    }

    pub(crate) fn follow(&self, status_block: &Arc<StatusBlock>) {
        lock(&self.0).status_block = status_block.clone();
    }

    pub(crate) fn note_wait(&self, waiting_at: Option<u64>) {
        lock(&self.0).waiting_at = waiting_at;
    }

    /// Has the ring call `handler` if it is dropped with Vulkan's device lost, before it tears anything down.
    #[doc(hidden)]
    pub fn on_device_lost(&self, handler: impl FnOnce(Error) + Send + 'static) {
        lock(&self.0).on_device_lost = Some(Box::new(handler));
    }

    pub(crate) fn report_device_lost(&self, error: Error) {
        let handler = lock(&self.0).on_device_lost.take();
        handler.into_iter().for_each(|handler| handler(error.clone()));
    }

    /// While the host is in a long wait for a GPU to draw, how many frames have been drawn. If that stays the
    /// same and nothing is [running](Self::running), it is Vulkan that takes the time. A wait that a display
    /// may be causing does not count.
    #[doc(hidden)]
    pub fn waiting_at(&self) -> Option<u64> {
        lock(&self.0).waiting_at
    }

    /// What is running. After a fault on a GPU, that is what failed.
    pub fn running(&self) -> Option<Running> {
        let status_block = lock(&self.0).status_block.clone();
        let is_open = |pair: &Range<u64>| pair.start > pair.end;
        let began = (0..status_block.slots).map(|slot| status_block.pair(slot)).find(is_open)?.start;
        let steps =
            status_block.steps.iter().zip((status_block.slots..).map(|index| status_block.pair(index)));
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
        let status_block = lock(&self.0).status_block.clone();
        status_block.memory.check()
    }

    /// Ends every loop within an iteration or a millisecond, whichever is longer, in the frames that are
    /// running or queued. Their results are then not whole, so every later wait of the ring fails. A kernel's
    /// own loop cannot be stopped.
    pub fn stop_loops(&self) {
        lock(&self.0).status_block.stop_flag().store(1, Ordering::Relaxed);
    }

    /// The first loop that [`Self::stop_loops`] has ended.
    #[doc(hidden)]
    pub fn stopped_loop(&self) -> Option<String> {
        let status_block = lock(&self.0).status_block.clone();
        let stopped_in = |slot| {
            let is_stopped = |word: &AtomicU64| word.load(Ordering::Relaxed) == StatusBlock::STOPPED;
            Some((status_block.pair(slot).start, status_block.alarms(slot).iter().position(is_stopped)?))
        };
        let (_, alarm) = (0..status_block.slots).filter_map(stopped_in).min()?;
        status_block.loops[alarm].clone()
    }
}
