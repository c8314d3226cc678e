//! Runs a plan on a GPU, as one graph for each slot of the ring or one kernel at a time.
//!
//! Either way a frame is: wait for `drawn`, a kernel that notes the time and fetches the parameters, the
//! steps, that kernel again for the time, and signal `computed`. Event and copy nodes would do the same,
//! but they and the query of the events add a third to the host's time for a frame.
//!
//! While steps are timed, that kernel also goes before and after each, and no two run side by side.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use cudarc::{
    driver::{LaunchConfig, sys},
    nvrtc::Ptx,
};

use super::{
    Buffer, Device, Doing, Executable, Graph, HostBuffer, Image, Kernel, Kind, Module, Node, Semaphore,
    Surface, Work,
    context::{abandon, driver_version, enter, is_busy},
    graph::{LoopFlags, check_version},
};
use crate::{
    Argument, BufferId, GraphCost, Parts, Plan, Result, Step,
    engine::{Engine, Turn},
    plan::{self, Action, Control, Item, Routine, SlotAddresses},
    progress::{Board, BoardMemory},
};

/// A step's work is one launch, or three with those that time it.
type Items = Vec<Item<Vec<Work>, Buffer<u32>>>;

const NO_WORDS: (u64, u64, usize) = (0, 0, 0);

pub(crate) struct CudaEngine {
    slots: Vec<Slot>,
    common: Common,
}

struct Pinned {
    /// The board's, and a last one for reading the clock.
    words: HostBuffer<u64>,
    device: Device,
}

impl BoardMemory for Pinned {
    fn words(&self) -> &[AtomicU64] {
        self.words.words()
    }

    fn check(&self) -> Result<()> {
        enter(self.device.context(), "look for a failed kernel")?;
        // SAFETY: the stream is alive.
        match unsafe { sys::cuStreamQuery(self.device.stream().cu_stream()) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(()),
            status => status.doing("finish its work"),
        }
    }
}

/// What CUDA shares with Vulkan besides buffers.
#[derive(Default)]
pub(crate) struct Imports {
    /// `[drawn, computed]`.
    pub(crate) semaphores: Option<[Semaphore; 2]>,
    /// `[rendered, processed]`.
    pub(crate) images: Option<[Image; 2]>,
}

struct Common {
    plan: Plan,
    kernels: Module,
    /// These two are in `frame.ptx`.
    mark: Kernel<fn(u64, u64, u64, u64)>,
    carry: Kernel<fn(u64, Surface, u32, u32)>,
    imports: Imports,
    pinned: Arc<Pinned>,
    board: Arc<Board>,
    slots: usize,
    times_steps: bool,
    device: Device,
}

struct Slot {
    index: usize,
    /// By [`Parts`], each made when first needed.
    frames: [Option<Frame>; Parts::ALL.len()],
    /// What comes before the steps, and what comes after them.
    opening: Work,
    closing: Work,
    parameters: Buffer<u64>,
    staged_parameters: HostBuffer<u64>,
    buffers: Vec<Buffer<u8>>,
}

struct Frame {
    items: Items,
    /// Only the `graph` launch mode makes it.
    graph: Option<FrameGraph>,
}

struct FrameGraph {
    executable: Executable,
    wait_and_signal: Option<(Node, Node)>,
}

impl CudaEngine {
    /// Refuses a plan whose frames have a branch or loop that the driver cannot put in a graph.
    pub(crate) fn check_nodes(plan: &Plan) -> Result<()> {
        fn check(step: &Step) -> Result<()> {
            let kind = match step.control {
                None => return Ok(()),
                Some((Control::If, _)) if step.bodies.len() == 1 => Kind::If,
                Some((Control::If, _)) => Kind::IfElse,
                Some((Control::While { .. }, _)) => Kind::While,
                Some((Control::Switch, _)) => Kind::Switch,
            };
            check_version(&step.name, kind, driver_version())?;
            step.bodies.iter().flatten().try_for_each(check)
        }
        plan.steps.iter().chain(&plan.post).try_for_each(check)
    }

    /// `buffers` has every buffer for each slot.
    pub(crate) fn new(
        device: Device,
        kernels: Module,
        plan: &Plan,
        buffers: Vec<Vec<Buffer<u8>>>,
        imports: Imports,
    ) -> Result<Self> {
        let mut plan = plan.clone();
        if let Some(pictures) = plan.pictures.filter(|_| imports.images.is_some()) {
            let copy = |name, routine, argument| Step::own(name, routine).with_arguments([argument]);
            plan.post.insert(
                0,
                copy("fetch the picture", Routine::FetchPicture, Argument::Write(pictures.rendered)),
            );
            plan.post.push(copy(
                "return the picture",
                Routine::ReturnPicture,
                Argument::Read(pictures.processed),
            ));
        }
        let (context, doing) = (device.context(), "load the kernels that go round a frame");
        let module = context.load_module(Ptx::from_src(include_str!("frame.ptx"))).doing(doing)?;
        let function = |name| module.load_function(name).doing(doing);
        // SAFETY: the signatures are the PTX's, and each call gives memory of the right size, which its work holds.
        let (mark, carry) = unsafe {
            (
                Kernel::declare(context, function("cugraft_mark")?)?,
                Kernel::declare(context, function("cugraft_carry")?)?,
            )
        };
        let slots = buffers.len();
        let words = HostBuffer::zeroed(context, Board::room(&plan, slots) + 1)?;
        let pinned = Arc::new(Pinned { words, device: device.clone() });
        let board = Board::new(pinned.clone(), &plan, slots);
        let common =
            Common { plan, kernels, mark, carry, imports, pinned, board, slots, times_steps: false, device };
        let slot = |(index, buffers)| {
            let mut slot = Slot::new(&common, index, buffers)?;
            slot.frame(&common, common.usual_parts())?;
            Ok(slot)
        };
        Ok(Self { slots: buffers.into_iter().enumerate().map(slot).collect::<Result<_>>()?, common })
    }
}

impl Common {
    /// What most frames run.
    fn usual_parts(&self) -> Parts {
        if self.plan.pictures.is_some() { Parts::Both } else { Parts::Steps }
    }

    /// Notes the time in a stamp, and copies so many words from one address to another.
    fn mark(&self, name: &str, stamp: usize, (from, to, words): (u64, u64, usize)) -> Work {
        let one_warp = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
        let stamps = &self.pinned.words;
        self.mark
            .call(one_warp, (stamps.address() + 8 * stamp as u64, from, to, words as u64))
            .named(name)
            .pointing_at(stamps)
    }

    /// Copies the rendered picture, at eight bytes a pixel, to `pixels`, or the processed one, at four, from them.
    /// A copy node in a branch would do the same, but it holds up each hand-over by milliseconds.
    fn carry(&self, pixels: &Buffer<u8>, image: &Image, bytes: u32) -> Work {
        let [width, height] = self.plan.pictures.map_or([0; 2], |pictures| pictures.size);
        let rows = LaunchConfig {
            grid_dim: (width.div_ceil(256), height, 1),
            block_dim: (256, 1, 1),
            shared_mem_bytes: 0,
        };
        self.carry.call(rows, (pixels.address(), image, width, bytes)).pointing_at(pixels)
    }

    fn launch_each(&self, slot: usize, items: &Items) -> Result<()> {
        let launch = |works: &Vec<Work>| works.iter().try_for_each(|work| work.launch(self.device.stream()));
        plan::run(items, &self.board, slot, &launch, &|value| Ok(value.to_vec()?[0]))
    }
}

impl Slot {
    fn new(common: &Common, index: usize, buffers: Vec<Buffer<u8>>) -> Result<Self> {
        let (device, words) = (&common.device, common.plan.parameter_words);
        let parameters = Buffer::zeroed(device.stream(), words)?;
        let staged_parameters = HostBuffer::zeroed(device.context(), words)?;
        let opening = common.mark(
            "open the frame",
            2 * index,
            (staged_parameters.address(), parameters.address(), words),
        );
        Ok(Self {
            index,
            frames: Default::default(),
            opening: opening.pointing_at(&staged_parameters).pointing_at(&parameters),
            closing: common.mark("close the frame", 2 * index + 1, NO_WORDS),
            parameters,
            staged_parameters,
            buffers,
        })
    }

    fn resolve(&self, common: &Common, steps: &[Step], is_timed: bool) -> Result<Items> {
        let Self { buffers, parameters, .. } = self;
        let addresses = SlotAddresses {
            parameters: parameters.address(),
            alarms: common.board.alarms(self.index).as_ptr() as u64,
        };
        let call = |step: &Step| {
            let accesses = step.accesses();
            let (first, images) = (
                || &buffers[accesses[0].0.0],
                || common.imports.images.as_ref().expect("they are why the step was added"),
            );
            let work = match &step.routine {
                Routine::FetchPicture => common.carry(first(), &images()[0], 8),
                Routine::ReturnPicture => common.carry(first(), &images()[1], 4),
                Routine::SetVariable(symbol) => {
                    Work::copy(first(), &common.kernels.variable(&common.device, symbol)?)
                }
                Routine::Graph(work) => work.clone(),
                Routine::Copy => Work::copy(first(), &buffers[accesses[1].0.0]),
                Routine::Kernel(kernel) => {
                    let words = step.words(|buffer| buffers[buffer.0].address(), addresses);
                    let mut work = common.kernels.call(*kernel, step, &words).pointing_at(parameters);
                    if step.alarms().next().is_some() {
                        work = work.pointing_at(&common.pinned.words);
                    }
                    accesses.iter().fold(work, |work, (buffer, _)| work.pointing_at(&buffers[buffer.0]))
                }
            };
            let (work, mark) = (work.named(&step.name), |stamp| common.mark("time a step", stamp, NO_WORDS));
            Ok(match Board::place_of(step, common.slots).filter(|_| is_timed) {
                Some(place) => vec![mark(place), work, mark(place + 1)],
                None => vec![work],
            })
        };
        plan::resolve(steps, &call, &|buffer| buffers[buffer.0].slice(..4)?.cast())
    }

    fn frame(&mut self, common: &Common, parts: Parts) -> Result<&mut Frame> {
        if self.frames[parts as usize].is_none() {
            let items = self.resolve(common, &common.plan.steps_of(parts), common.times_steps)?;
            self.frames[parts as usize] = Some(Frame { items, graph: None });
        }
        Ok(self.frames[parts as usize].as_mut().expect("it was just made"))
    }

    fn graph(&mut self, common: &Common, parts: Parts) -> Result<&mut FrameGraph> {
        if self.frame(common, parts)?.graph.is_none() {
            let frame = self.frames[parts as usize].as_ref().expect("it was just made");
            let graph = self.instantiate(common, &frame.items)?;
            self.frame(common, parts)?.graph = Some(graph);
        }
        Ok(self.frame(common, parts)?.graph.as_mut().expect("it was just made"))
    }

    fn instantiate(&self, common: &Common, items: &Items) -> Result<FrameGraph> {
        let semaphores = &common.imports.semaphores;
        let mut graph = Graph::new();
        let wait = semaphores.as_ref().map(|[drawn, _]| graph.then(Work::wait_for(drawn, 0))).transpose()?;
        graph.then(self.opening.clone())?;
        self.add_all(common, &mut graph, items)?;
        graph.then(self.closing.clone())?;
        let signal =
            semaphores.as_ref().map(|[_, computed]| graph.then(Work::signal(computed, 0))).transpose()?;
        Ok(FrameGraph {
            executable: graph.instantiate(common.device.context())?.of_a_ring(),
            wait_and_signal: wait.zip(signal),
        })
    }

    /// Adds the items after all that the graph has so far.
    fn add_all(&self, common: &Common, graph: &mut Graph, items: &Items) -> Result<()> {
        let is_serial = common.times_steps;
        let (start, mut nodes) = (graph.ends(), Vec::new());
        for Item { after, action } in items {
            let work = match action {
                Action::Launch(works) if is_serial => {
                    works.iter().try_for_each(|work| graph.then(work.clone()).map(drop))?;
                    continue;
                }
                Action::Launch(works) => works[0].clone(),
                Action::Decide { name, control, value, bodies, alarm } => {
                    let body =
                        |index: usize| move |graph: &mut Graph| self.add_all(common, graph, &bodies[index]);
                    let work = match *control {
                        Control::If if bodies.len() == 1 => Work::if_then(value, body(0))?,
                        Control::If => Work::if_else(value, body(0), body(1))?,
                        Control::While { cap } => {
                            let alarms = common.board.alarms(self.index);
                            let flags = LoopFlags {
                                stop: common.board.stop_flag().as_ptr() as u64,
                                alarm: alarm.map_or(0, |index| alarms[index].as_ptr() as u64),
                            };
                            let work = Work::while_loop(value, cap, body(0))?;
                            work.with_loop_flags(flags).pointing_at(&common.pinned.words)
                        }
                        Control::Switch => Work::switch(value, bodies.len() as u32, |case, graph| {
                            body(case as usize)(graph)
                        })?,
                    };
                    work.named(name)
                }
            };
            let after =
                if is_serial { graph.ends() } else { after.iter().map(|&index| nodes[index]).collect() };
            nodes.push(graph.add(if after.is_empty() { &start } else { &after }, work)?);
        }
        Ok(())
    }
}

impl Engine for CudaEngine {
    fn set_parameters(&mut self, slot: usize, words: &[u64]) -> Result<()> {
        self.slots[slot].staged_parameters.write(words)
    }

    fn instantiate(&mut self) -> Result<()> {
        let common = &self.common;
        self.slots.iter_mut().try_for_each(|slot| slot.graph(common, common.usual_parts()).map(drop))
    }

    fn launch_setup(&mut self) -> Result<()> {
        let (slot, common) = (&self.slots[0], &self.common);
        slot.opening.launch(common.device.stream())?;
        common.launch_each(0, &slot.resolve(common, &common.plan.setup, true)?)?;
        slot.closing.launch(common.device.stream())
    }

    fn launch_graph(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        let FrameGraph { executable, wait_and_signal } = self.slots[slot].graph(&self.common, parts)?;
        if let (Some(turn), Some([drawn, computed]), Some((wait, signal))) =
            (turn, &self.common.imports.semaphores, *wait_and_signal)
        {
            // Whatever value the node has from an earlier launch has been reached.
            if turn.drawn > 0 {
                executable.set(wait, Work::wait_for(drawn, turn.drawn))?;
            }
            executable.set(signal, Work::signal(computed, turn.computed))?;
        }
        executable.launch(self.common.device.stream())
    }

    fn launch_steps(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        let (slot, common) = (&mut self.slots[slot], &self.common);
        let (turn, stream) = (turn.zip(common.imports.semaphores.as_ref()), common.device.stream());
        if let Some((turn, [drawn, _])) = turn {
            Work::wait_for(drawn, turn.drawn).launch(stream)?;
        }
        slot.opening.launch(stream)?;
        common.launch_each(slot.index, &slot.frame(common, parts)?.items)?;
        slot.closing.launch(stream)?;
        turn.map_or(Ok(()), |(turn, [_, computed])| Work::signal(computed, turn.computed).launch(stream))
    }

    fn upload(&mut self, slot: usize, buffer: BufferId, from: &[u8]) -> Result<()> {
        self.slots[slot].buffers[buffer.0].write(from)
    }

    fn download(&mut self, slot: usize, buffer: BufferId, to: &mut [u8]) -> Result<()> {
        self.slots[slot].buffers[buffer.0].read(to)
    }

    fn clear(&mut self, slot: usize, buffer: BufferId) -> Result<()> {
        Work::fill(&self.slots[slot].buffers[buffer.0], 0).launch(self.common.device.stream())?;
        self.synchronize()
    }

    fn synchronize(&mut self) -> Result<()> {
        self.common.device.stream().synchronize().doing("finish its work")
    }

    fn drain(&mut self, limit: Duration) {
        let (device, began) = (&self.common.device, Instant::now());
        while enter(device.context(), "wait for its work").is_ok() && is_busy(device.stream()) {
            if began.elapsed() > limit {
                abandon(device.stream());
                // Unloading a module would wait too.
                return mem::forget(self.common.kernels.clone());
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn check(&self) -> Result<()> {
        self.common.pinned.check()
    }

    fn graph_cost(&self) -> Option<GraphCost> {
        let outlines = self
            .slots
            .iter()
            .flat_map(|slot| slot.frames.iter().flatten())
            .filter_map(|frame| Some(frame.graph.as_ref()?.executable.outline()));
        Some(outlines.fold(GraphCost::default(), |all, outline| GraphCost {
            graphs: all.graphs + 1,
            build: all.build + outline.build_time.unwrap_or_default(),
            instantiate: all.instantiate + outline.instantiate_time.unwrap_or_default(),
        }))
    }

    fn board(&self) -> &Arc<Board> {
        &self.common.board
    }

    fn time_steps(&mut self, is_on: bool) {
        if mem::replace(&mut self.common.times_steps, is_on) != is_on {
            self.slots.iter_mut().for_each(|slot| slot.frames = Default::default());
        }
    }

    fn clock(&self) -> Result<Duration> {
        let (last, stream) = (Board::room(&self.common.plan, self.slots.len()), self.common.device.stream());
        self.common.mark("read the clock", last, NO_WORDS).launch(stream)?;
        stream.synchronize().doing("finish its work")?;
        Ok(Duration::from_nanos(self.common.board.word(last).load(Ordering::Relaxed)))
    }
}
