//! Runs a plan on the CPU, on a thread that stands in for a CUDA stream.
//!
//! That thread waits on and signals the same Vulkan timelines that a GPU would, so the ring and all
//! four launch modes work, and can be tested, without one.

use std::{
    ptr,
    sync::{
        Arc, Condvar, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use crate::{
    BufferId, Error, Launch, Parts, Plan, Result, Step, calls,
    engine::{Engine, Turn},
    lock,
    plan::{self, Item, Routine},
    progress::{Board, Stamps},
    vulkan::Timeline,
};

/// A kernel that is a host function. The addresses in its arguments are host addresses.
pub type HostKernel = Box<dyn Fn(&Launch) -> std::result::Result<(), String> + Send + Sync>;

enum Job {
    Setup,
    Graph(usize, Parts, Option<Turn>),
    Begin(usize, Option<Turn>),
    Step(Arc<Launch>),
    End(usize, Option<Turn>),
    Reply(mpsc::Sender<()>),
}

/// Launches, and the address of each value that a branch or loop goes by.
type Items = Vec<Item<Arc<Launch>, u64>>;

/// What the caller and the compute thread both see.
struct Shared {
    setup: Items,
    /// By slot, as the next is, and then by [`Parts`].
    frames: Vec<Vec<Items>>,
    parameters: Vec<Box<[AtomicU64]>>,
    stamps: Vec<AtomicU64>,
    failure: OnceLock<Error>,
    /// The last value that the thread has signalled.
    signalled: (Mutex<u64>, Condvar),
}

/// Nanoseconds since its first call, and never 0.
fn clock() -> u64 {
    static START: OnceLock<Instant> = OnceLock::new();
    START.get_or_init(Instant::now).elapsed().as_nanos() as u64 + 1
}

impl Shared {
    fn stamp(&self, index: usize) {
        self.stamps[index].store(clock(), Ordering::Relaxed);
    }
}

impl Stamps for Shared {
    fn get(&self, index: usize) -> u64 {
        self.stamps[index].load(Ordering::Relaxed)
    }

    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

pub(crate) struct CpuEngine {
    board: Arc<Board>,
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<thread::JoinHandle<()>>,
    shared: Arc<Shared>,
    /// Each buffer's address in each slot, and its size.
    addresses: Vec<Vec<u64>>,
    sizes: Vec<u64>,
    last_queued_signal: u64,
}

impl CpuEngine {
    /// `addresses` has every buffer's address for each slot; `timelines` is `[drawn, computed]`.
    pub(crate) fn new(
        kernels: Arc<[HostKernel]>,
        plan: &Plan,
        addresses: &[Vec<u64>],
        timelines: [Arc<Timeline>; 2],
    ) -> Result<Self> {
        let block = |_| (0..plan.parameter_words).map(|_| AtomicU64::new(0)).collect();
        let parameters: Vec<Box<[_]>> = addresses.iter().map(block).collect();
        let resolve = |steps: &[Step], slot: usize| {
            let address = |buffer: BufferId| addresses[slot][buffer.0];
            let launch = |step: &Step| {
                if let Routine::SetVariable(symbol) = &step.routine {
                    return Err(Error::new(format!("host functions have no variable `{symbol}` to copy to")));
                }
                let words = step.words(address, parameters[slot].as_ptr() as u64);
                Ok(Arc::new(Launch::of(step, words, Board::place_of(step, addresses.len()))))
            };
            plan::resolve(steps, &launch, &|buffer| Ok(address(buffer)))
        };
        let parts = Parts::ALL.map(|parts| plan.steps_of(parts));
        let frames = |slot| parts.iter().map(|steps| resolve(steps, slot)).collect();
        let shared = Arc::new(Shared {
            setup: resolve(&plan.setup, 0)?,
            frames: (0..addresses.len()).map(frames).collect::<Result<_>>()?,
            parameters,
            stamps: (0..Board::room(plan, addresses.len())).map(|_| AtomicU64::new(0)).collect(),
            failure: OnceLock::new(),
            signalled: Default::default(),
        });
        let worker = Worker { kernels, timelines, shared: shared.clone() };
        let (jobs, queue) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("cugraft-compute".into())
            .spawn(move || queue.iter().for_each(|job| worker.run(job)))
            .map_err(|cause| Error::new(format!("cannot start the compute thread: {cause}")))?;
        Ok(Self {
            board: Board::new(shared.clone(), plan, addresses.len()),
            jobs: Some(jobs),
            thread: Some(thread),
            shared,
            addresses: addresses.to_vec(),
            sizes: plan.buffers.iter().map(|spec| spec.bytes).collect(),
            last_queued_signal: 0,
        })
    }

    fn queue_end(&mut self, job: Job, turn: Option<Turn>) -> Result<()> {
        self.last_queued_signal = turn.map_or(self.last_queued_signal, |turn| turn.computed);
        self.queue(job)
    }

    fn wait(&self) -> Result<()> {
        let (reply, replied) = mpsc::channel();
        self.queue(Job::Reply(reply))?;
        replied.recv().map_err(|_| Error::new("the compute thread has stopped"))?;
        self.check()
    }

    fn queue(&self, job: Job) -> Result<()> {
        self.jobs
            .as_ref()
            .and_then(|jobs| jobs.send(job).ok())
            .ok_or_else(|| Error::new("the compute thread has stopped"))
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

    fn launch_graph(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        calls::count(|calls| &mut calls.graph_launches);
        self.queue_end(Job::Graph(slot, parts, turn), turn)
    }

    fn launch_steps(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        self.queue(Job::Begin(slot, turn))?;
        let launch = |launch: &Arc<Launch>| {
            calls::count(|calls| &mut calls.kernel_launches);
            self.queue(Job::Step(launch.clone()))
        };
        let read = |&address: &u64| {
            calls::count(|calls| &mut calls.read_backs);
            // SAFETY: the plan's check has seen that the buffer has four bytes, and no kernel is running.
            self.wait().map(|()| unsafe { *(address as *const u32) })
        };
        plan::run(&self.shared.frames[slot][parts as usize], &launch, &read)?;
        self.queue_end(Job::End(slot, turn), turn)
    }

    fn download(&mut self, slot: usize, buffer: BufferId, to: &mut [u8]) -> Result<()> {
        self.wait()?;
        calls::count(|calls| &mut calls.read_backs);
        let (from, bytes) = (self.addresses[slot][buffer.0], to.len().min(self.sizes[buffer.0] as usize));
        // SAFETY: both have that many bytes, and no kernel is running.
        unsafe { ptr::copy_nonoverlapping(from as *const u8, to.as_mut_ptr(), bytes) };
        Ok(())
    }

    fn upload(&mut self, slot: usize, buffer: BufferId, from: &[u8]) -> Result<()> {
        self.wait()?;
        let (to, bytes) = (self.addresses[slot][buffer.0], from.len().min(self.sizes[buffer.0] as usize));
        // SAFETY: both have that many bytes, and no kernel is running.
        unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to as *mut u8, bytes) };
        Ok(())
    }

    fn clear(&mut self, slot: usize, buffer: BufferId) -> Result<()> {
        self.wait()?;
        // SAFETY: it has that many bytes, and no kernel is running.
        unsafe {
            ptr::write_bytes(self.addresses[slot][buffer.0] as *mut u8, 0, self.sizes[buffer.0] as usize)
        };
        Ok(())
    }

    fn synchronize(&mut self) -> Result<()> {
        self.wait()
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

    fn board(&self) -> &Arc<Board> {
        &self.board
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
    timelines: [Arc<Timeline>; 2],
    shared: Arc<Shared>,
}

impl Worker {
    /// After a failure it runs no kernel but still signals, so that Vulkan is never left waiting.
    fn run(&self, job: Job) {
        let [drawn, computed] = &self.timelines;
        match job {
            Job::Setup => {
                self.run(Job::Begin(0, None));
                self.run_all(&self.shared.setup);
                self.run(Job::End(0, None));
            }
            Job::Graph(slot, parts, turn) => {
                self.run(Job::Begin(slot, turn));
                self.run_all(&self.shared.frames[slot][parts as usize]);
                self.run(Job::End(slot, turn));
            }
            Job::Begin(slot, turn) => {
                self.note(turn.map_or(Ok(()), |turn| drawn.wait(turn.drawn, Duration::MAX).map(drop)));
                self.shared.stamp(2 * slot);
            }
            Job::Step(launch) => self.note(self.launch(&launch)),
            Job::End(slot, turn) => {
                // As on a GPU, a frame that failed never ends.
                self.shared.check().iter().for_each(|()| self.shared.stamp(2 * slot + 1));
                if let Some(turn) = turn {
                    self.note(computed.signal(turn.computed));
                    let (signalled, changed) = &self.shared.signalled;
                    *lock(signalled) = turn.computed;
                    changed.notify_all();
                }
            }
            Job::Reply(reply) => drop(reply.send(())),
        }
    }

    fn run_all(&self, items: &Items) {
        // SAFETY: the plan's check has seen that the buffer has four bytes, and only this thread runs kernels.
        let read = |&address: &u64| Ok(unsafe { *(address as *const u32) });
        self.note(plan::run(items, &|launch| self.launch(launch), &read));
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        self.shared.check()?;
        let kernel = match (&launch.routine, &launch.arguments[..]) {
            (Routine::Kernel(kernel), _) => &self.kernels[*kernel],
            (Routine::Copy, &[from, to, bytes]) => {
                // SAFETY: they are two of the plan's buffers, with that many bytes each, and no kernel is running.
                unsafe { ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes as usize) };
                return Ok(());
            }
            _ => {
                unreachable!("pictures reach the CPU in the plan's own buffers, and the ring refuses a graph")
            }
        };
        let stamp = |end: usize| launch.stamps.into_iter().for_each(|place| self.shared.stamp(place + end));
        stamp(0);
        let result = launch.run(kernel);
        stamp(1);
        result
    }

    fn note(&self, result: Result<()>) {
        if let Err(error) = result {
            self.shared.failure.get_or_init(|| error);
        }
    }
}
