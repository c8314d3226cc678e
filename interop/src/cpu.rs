//! Runs a plan on the CPU, on a thread that stands in for a CUDA stream.
//!
//! That thread waits on and signals the same Vulkan timelines that a GPU would, so the ring and all
//! four launch modes work, and can be tested, without one.

use std::{
    collections::BTreeMap,
    ptr,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, OnceLock,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    BufferId, Error, ErrorKind, Launch, Parts, Plan, Result, Step, calls,
    dispatch::DrawnFrame,
    engine::{Engine, KernelSet, TimelineValues},
    host_memory::{Canary, HostMemory},
    host_stream::HostStream,
    lock,
    plan::{self, BufferSpec, Item, Operation, SlotAddresses},
    progress::{StatusBlock, StatusMemory},
    ring::WAIT_SLICE,
    vulkan::Timeline,
};

/// A kernel that is a host function. The addresses in its arguments are host addresses.
pub type HostKernel = Box<dyn Fn(&Launch) -> std::result::Result<(), String> + Send + Sync>;

enum Job {
    Setup,
    Graph(usize, Parts, Option<TimelineValues>),
    Begin(usize, Option<TimelineValues>),
    Step(usize, Arc<HostStep>),
    End(usize, Option<TimelineValues>),
    /// The dispatches of a frame whose steps have been queued.
    Draw(DrawnFrame),
}

struct HostStep {
    launch: Launch,
    /// The buffers that it names, by index, and whether it may write each.
    accesses: BTreeMap<usize, bool>,
    /// Whether it can reach the others too.
    is_exclusive: bool,
}

/// Launches, and the address of each value that a branch or loop goes by.
type Items = Vec<Item<Arc<HostStep>, u64>>;

/// The status block's memory.
struct Status {
    words: Vec<AtomicU64>,
    failure: OnceLock<Error>,
}

impl StatusMemory for Status {
    fn words(&self) -> &[AtomicU64] {
        &self.words
    }

    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

/// What the caller and the compute thread both see.
struct Shared {
    setup: Items,
    /// By slot, as the next two are, and then by [`Parts`].
    frames: Vec<Vec<Items>>,
    parameters: Vec<Box<[AtomicU64]>>,
    canaries: Vec<Vec<Canary>>,
    buffers: Vec<BufferSpec>,
    status: Arc<Status>,
    status_block: Arc<StatusBlock>,
    stream: Arc<HostStream>,
    /// The last value that the thread has signalled, or with no Vulkan the frames that it has drawn.
    signalled: (Mutex<u64>, Condvar),
    /// By slot: when its last frame's dispatches ended.
    drawing_ends: Vec<AtomicU64>,
}

/// Nanoseconds since its first call, and never 0.
fn clock() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as u64 + 1
}

impl Shared {
    fn stamp(&self, index: usize) {
        self.status_block.word(index).store(clock(), Ordering::Relaxed);
    }

    fn check(&self) -> Result<()> {
        self.status.check()
    }

    fn announce(&self, frames: u64) {
        let (signalled, changed) = &self.signalled;
        *lock(signalled) = frames;
        changed.notify_all();
    }
}

pub(crate) struct CpuEngine {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<thread::JoinHandle<()>>,
    shared: Arc<Shared>,
    /// Each buffer's address in each slot.
    addresses: Vec<Vec<u64>>,
    last_queued_signal: u64,
}

impl CpuEngine {
    /// `memory` has every buffer for each slot, and must outlive the engine. `timelines` is
    /// `[drawn, computed]`, where Vulkan draws.
    pub(crate) fn new(
        kernels: Arc<[HostKernel]>,
        plan: &Plan,
        memory: &[Vec<&HostMemory>],
        timelines: Option<[Arc<Timeline>; 2]>,
        stream: Arc<HostStream>,
    ) -> Result<Self> {
        let slots = memory.len();
        let addresses: Vec<Vec<_>> =
            memory.iter().map(|slot| slot.iter().map(|it| it.address()).collect()).collect();
        let zeros = |count| (0..count).map(|_| AtomicU64::new(0));
        let parameters: Vec<Box<[_]>> = (0..slots).map(|_| zeros(plan.parameter_words).collect()).collect();
        let status = Arc::new(Status {
            words: zeros(StatusBlock::word_count(plan, slots)).collect(),
            failure: OnceLock::new(),
        });
        let status_block = StatusBlock::new(status.clone(), plan, slots);
        let resolve = |steps: &[Step], slot: usize| {
            let address = |buffer: BufferId| addresses[slot][buffer.0];
            let own = SlotAddresses {
                parameters: parameters[slot].as_ptr() as u64,
                alarms: status_block.alarms(slot).as_ptr() as u64,
            };
            let launch = |step: &Step| {
                if let Operation::SetVariable(symbol) = &step.operation {
                    return Err(Error::invalid(format!(
                        "host functions have no variable `{symbol}` to copy to"
                    )));
                }
                let launch =
                    Launch::of(step, step.words(address, own), StatusBlock::stamp_index(step, slots));
                let mut accesses = BTreeMap::new();
                for (buffer, writes) in step.accesses() {
                    *accesses.entry(buffer.0).or_default() |= writes;
                }
                Ok(Arc::new(HostStep { launch, accesses, is_exclusive: step.is_exclusive() }))
            };
            plan::resolve(steps, &launch, &|buffer| Ok(address(buffer)))
        };
        let parts = Parts::ALL.map(|parts| plan.steps_of(parts));
        let frames = |slot| parts.iter().map(|steps| resolve(steps, slot)).collect();
        let shared = Arc::new(Shared {
            setup: resolve(&plan.setup, 0)?,
            frames: (0..slots).map(frames).collect::<Result<_>>()?,
            parameters,
            canaries: memory.iter().map(|slot| slot.iter().map(|it| it.canary()).collect()).collect(),
            buffers: plan.buffers.clone(),
            status,
            status_block,
            stream,
            signalled: Default::default(),
            drawing_ends: zeros(slots).collect(),
        });
        let worker = Worker { kernels, timelines, shared: shared.clone() };
        let (jobs, queue) = mpsc::channel();
        let work = move || {
            for job in queue {
                worker.run(job);
                worker.shared.stream.job_finished();
            }
        };
        let thread = thread::Builder::new().name("cugraft-compute".into()).spawn(work).map_err(|cause| {
            Error::device(format!("cannot start the compute thread: {cause}")).with_source(cause)
        })?;
        Ok(Self { jobs: Some(jobs), thread: Some(thread), shared, addresses, last_queued_signal: 0 })
    }

    fn queue_end(&mut self, job: Job, values: Option<TimelineValues>) -> Result<()> {
        self.last_queued_signal = values.map_or(self.last_queued_signal, |values| values.computed);
        self.queue(job)
    }

    /// Waits for queued work. No kernel runs, and no other thread uses the buffers, until the guard is
    /// dropped.
    fn wait(&self) -> Result<MutexGuard<'_, ()>> {
        let guard = self.shared.stream.exclusive();
        self.check().map(|()| guard)
    }

    fn queue(&self, job: Job) -> Result<()> {
        self.shared.stream.job_queued();
        self.jobs.as_ref().and_then(|jobs| jobs.send(job).ok()).ok_or_else(|| {
            self.shared.stream.job_finished();
            Error::device("the compute thread has stopped")
        })
    }

    fn bytes_of(&self, buffer: BufferId) -> usize {
        self.shared.buffers[buffer.0].bytes as usize
    }
}

impl Engine for CpuEngine {
    fn set_parameters(&mut self, slot: usize, words: &[u64]) -> Result<()> {
        for (place, &word) in self.shared.parameters[slot].iter().zip(words) {
            place.store(word, Ordering::Relaxed);
        }
        Ok(())
    }

    fn launch_setup(&mut self) -> Result<()> {
        self.queue(Job::Setup)
    }

    fn launch_graph(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()> {
        calls::count(|calls| &mut calls.graph_launches);
        self.queue_end(Job::Graph(slot, parts, values), values)
    }

    fn launch_steps(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()> {
        self.queue(Job::Begin(slot, values))?;
        let launch = |step: &Arc<HostStep>| {
            calls::count(|calls| &mut calls.kernel_launches);
            self.queue(Job::Step(slot, step.clone()))
        };
        let read = |&address: &u64| {
            calls::count(|calls| &mut calls.read_backs);
            // SAFETY: the plan's check has seen that the buffer has four bytes, and no kernel is running.
            self.wait().map(|_idle| unsafe { *(address as *const u32) })
        };
        plan::run(
            &self.shared.frames[slot][parts as usize],
            &self.shared.status_block,
            slot,
            &launch,
            &read,
        )?;
        self.queue_end(Job::End(slot, values), values)
    }

    fn launch_drawn(&mut self, frame: DrawnFrame) -> Result<()> {
        if frame.is_graph {
            self.launch_graph(frame.slot, frame.parts, None)?;
        } else {
            self.launch_steps(frame.slot, frame.parts, None)?;
            frame.dispatches.iter().for_each(|_| calls::count(|calls| &mut calls.kernel_launches));
        }
        self.last_queued_signal = frame.count;
        self.queue(Job::Draw(frame))
    }

    fn await_drawn(&self, _slot: usize, count: u64, timeout: Duration) -> Result<bool> {
        Ok(self.await_host_signal(count, timeout))
    }

    fn end_of_drawing(&self, slot: usize) -> Option<Duration> {
        let end = self.shared.drawing_ends[slot].load(Ordering::Relaxed);
        (end > 0).then(|| Duration::from_nanos(end))
    }

    fn download(&mut self, slot: usize, buffer: BufferId, to: &mut [u8]) -> Result<()> {
        let _idle = self.wait()?;
        calls::count(|calls| &mut calls.read_backs);
        let from = self.addresses[slot][buffer.0];
        let bytes = to.len().min(self.bytes_of(buffer));
        // SAFETY: both have that many bytes, and no kernel is running.
        unsafe { ptr::copy_nonoverlapping(from as *const u8, to.as_mut_ptr(), bytes) };
        Ok(())
    }

    fn upload(&mut self, slot: usize, buffer: BufferId, from: &[u8]) -> Result<()> {
        let _idle = self.wait()?;
        let to = self.addresses[slot][buffer.0];
        let bytes = from.len().min(self.bytes_of(buffer));
        // SAFETY: both have that many bytes, and no kernel is running.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to as *mut u8, bytes) };
        Ok(())
    }

    fn clear(&mut self, slot: usize, buffer: BufferId) -> Result<()> {
        let _idle = self.wait()?;
        // SAFETY: it has that many bytes, and no kernel is running.
        unsafe { ptr::write_bytes(self.addresses[slot][buffer.0] as *mut u8, 0, self.bytes_of(buffer)) };
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        self.wait().map(drop)
    }

    /// The compute thread ends its own waits once it has been told to stop.
    fn drain(&mut self, _: Duration) {
        drop(self.wait());
    }

    fn await_host_signal(&self, value: u64, timeout: Duration) -> bool {
        let (signalled, changed) = &self.shared.signalled;
        let is_early = |signalled: &mut u64| *signalled < value.min(self.last_queued_signal);
        !changed
            .wait_timeout_while(lock(signalled), timeout, is_early)
            .is_ok_and(|(_, wait)| wait.timed_out())
    }

    fn check(&self) -> Result<()> {
        self.shared.check()
    }

    fn status_block(&self) -> &Arc<StatusBlock> {
        &self.shared.status_block
    }

    fn clock(&self) -> Result<Duration> {
        Ok(Duration::from_nanos(clock()))
    }
}

impl Drop for CpuEngine {
    fn drop(&mut self) {
        self.jobs = None;
        // A kernel's panic is caught and reported where it runs, so there is nothing to pass on.
        let _ = self.thread.take().map(thread::JoinHandle::join);
    }
}

struct Worker {
    kernels: Arc<[HostKernel]>,
    timelines: Option<[Arc<Timeline>; 2]>,
    shared: Arc<Shared>,
}

impl Worker {
    /// After a failure it runs no kernel but still signals, so that Vulkan is never left waiting.
    fn run(&self, job: Job) {
        match job {
            Job::Setup => {
                self.run(Job::Begin(0, None));
                self.run_all(0, &self.shared.setup);
                self.run(Job::End(0, None));
            }
            Job::Graph(slot, parts, values) => {
                self.run(Job::Begin(slot, values));
                self.run_all(slot, &self.shared.frames[slot][parts as usize]);
                self.run(Job::End(slot, values));
            }
            Job::Begin(slot, values) => {
                self.note(values.map_or(Ok(()), |values| self.wait_until_drawn(values.drawn)));
                self.shared.stamp(2 * slot);
            }
            Job::Step(slot, step) => self.note(self.launch(slot, &step)),
            Job::End(slot, values) => {
                // As on a GPU, a frame that failed never ends.
                self.shared.check().iter().for_each(|()| self.shared.stamp(2 * slot + 1));
                if let Some((values, [_, computed])) = values.zip(self.timelines.as_ref()) {
                    self.note(computed.signal(values.computed));
                    self.shared.announce(values.computed);
                }
            }
            Job::Draw(frame) => {
                self.note(self.draw(&frame));
                let end = if self.shared.check().is_ok() { clock() } else { 0 };
                self.shared.drawing_ends[frame.slot].store(end, Ordering::Relaxed);
                self.shared.announce(frame.count);
            }
        }
    }

    fn draw(&self, frame: &DrawnFrame) -> Result<()> {
        self.shared.check()?;
        frame.dispatches.iter().try_for_each(|dispatch| match &dispatch.kernels.0 {
            KernelSet::Cpu(kernels) => Launch::of_dispatch(dispatch).run(&kernels[0]),
            KernelSet::Cuda(..) => Err(Error::invalid("a GPU's kernel cannot draw for the CPU back end")),
        })
    }

    fn wait_until_drawn(&self, frames: u64) -> Result<()> {
        let Some([drawn, _]) = &self.timelines else { return Ok(()) };
        while !drawn.wait(frames, WAIT_SLICE)? {
            self.shared.status_block.check_stopped()?;
        }
        Ok(())
    }

    fn run_all(&self, slot: usize, items: &Items) {
        // SAFETY: the plan's check has seen that the buffer has four bytes, and only this thread runs
        // kernels.
        let read = |&address: &u64| Ok(unsafe { *(address as *const u32) });
        self.note(plan::run(items, &self.shared.status_block, slot, &|step| self.launch(slot, step), &read));
    }

    fn launch(&self, slot: usize, step: &HostStep) -> Result<()> {
        let launch = &step.launch;
        self.shared.check()?;
        let kernel = match (&launch.operation, &launch.arguments[..]) {
            (Operation::Kernel(kernel), _) => &self.kernels[*kernel],
            (Operation::Copy, &[from, to, bytes]) => {
                // SAFETY: they are two of the plan's buffers, with that many bytes each, and no kernel is
                // running.
                unsafe { ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes as usize) };
                return Ok(());
            }
            _ => {
                unreachable!("pictures reach the CPU in the plan's own buffers, and the ring refuses a graph")
            }
        };
        let stamp = |end: usize| launch.stamps.into_iter().for_each(|place| self.shared.stamp(place + end));
        // SAFETY: the buffers outlive the engine, and only this thread runs kernels.
        self.canaries(slot, step).for_each(|(_, canary)| unsafe { canary.arm() });
        stamp(0);
        let result = launch.run(kernel);
        stamp(1);
        // A kernel that runs on into the guard region has changed the canary first, which tells more than an
        // address.
        self.check_canaries(slot, step).and(result)
    }

    /// The index and the canary of each buffer that the step can reach.
    fn canaries(&self, slot: usize, step: &HostStep) -> impl Iterator<Item = (usize, Canary)> {
        let all = &self.shared.canaries[slot];
        let named = step.accesses.iter().map(|(&index, &writes)| (index, writes));
        let others = (0..if step.is_exclusive { all.len() } else { 0 })
            .filter(|index| !step.accesses.contains_key(index))
            .map(|index| (index, true));
        named
            .chain(others)
            .map(|(index, writes)| (index, if writes { all[index] } else { all[index].zeroed() }))
    }

    fn check_canaries(&self, slot: usize, step: &HostStep) -> Result<()> {
        // SAFETY: the buffers outlive the engine, and only this thread runs kernels.
        let overrun = self.canaries(slot, step).find(|(_, canary)| !unsafe { canary.is_intact() });
        let Some(BufferSpec { name, bytes, .. }) = overrun.map(|(index, _)| &self.shared.buffers[index])
        else {
            return Ok(());
        };
        Err(Error::new(
            ErrorKind::KernelFault,
            format!(
                "step `{}` failed: it wrote past the end of buffer `{name}`, which has {bytes} bytes",
                step.launch.name
            ),
        )
        .with_help(
            "a launch is rounded up to whole blocks, so a kernel needs a check such as `if (i >= n) return;`",
        ))
    }

    fn note(&self, result: Result<()>) {
        if let Err(error) = result {
            self.shared.status.failure.get_or_init(|| error);
        }
    }
}
