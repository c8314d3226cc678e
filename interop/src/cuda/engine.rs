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
    Buffer, Device, Doing, Event, Executable, Graph, HostBuffer, Image, Kernel, Kind, Module, Node,
    Semaphore, Surface, Work,
    context::{abandon, driver_version, enter, is_busy},
    drawing::{DrawnGraphs, add_dispatches, work_of},
    graph::{LoopFlags, check_version},
};
use crate::{
    Argument, BufferId, GraphCost, Parts, Plan, Result, Step,
    dispatch::DrawnFrame,
    engine::{Engine, TimelineValues},
    plan::{self, Action, Control, Item, Operation, SlotAddresses},
    progress::{StatusBlock, StatusMemory},
};

/// A step's work is one launch, or three with those that time it.
type Items = Vec<Item<Vec<Work>, Buffer<u32>>>;

/// A copy of 64-bit words that the timestamp kernel makes on its way.
#[derive(Clone, Copy)]
struct WordCopy {
    from: u64,
    to: u64,
    words: usize,
}

const NO_WORDS: WordCopy = WordCopy { from: 0, to: 0, words: 0 };

pub(crate) struct CudaEngine {
    slots: Vec<Slot>,
    shared: Shared,
}

struct PinnedStatus {
    /// The status block's, one for reading the clock, and for each slot the time when its drawing ended.
    words: HostBuffer<u64>,
    device: Device,
}

impl StatusMemory for PinnedStatus {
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

struct Shared {
    plan: Plan,
    kernels: Module,
    /// This kernel and the next are in `frame.ptx`.
    timestamp: Kernel<fn(u64, u64, u64, u64)>,
    copy_picture: Kernel<fn(u64, Surface, u32, u32)>,
    imports: Imports,
    pinned: Arc<PinnedStatus>,
    status_block: Arc<StatusBlock>,
    slots: usize,
    times_steps: bool,
    device: Device,
}

struct Slot {
    index: usize,
    /// By [`Parts`], each made when first needed.
    frames: [Option<Frame>; Parts::ALL.len()],
    /// The timestamp kernels before and after the steps. The first also fetches the parameters.
    opening: Work,
    closing: Work,
    /// Where kernels draw: the one after those, and an event after the whole frame.
    drawing_end: Work,
    finished: Option<Event>,
    parameters: Buffer<u64>,
    staged_parameters: HostBuffer<u64>,
    buffers: Vec<Buffer<u8>>,
}

struct Frame {
    items: Items,
    /// Only the `graph` launch mode makes it.
    graph: Option<FrameGraph>,
    /// Likewise for those in which kernels draw.
    drawn_graphs: DrawnGraphs,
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
            let copy = |name, operation, argument| Step::own(name, operation).with_arguments([argument]);
            plan.post.insert(
                0,
                copy("fetch the picture", Operation::FetchPicture, Argument::Write(pictures.rendered)),
            );
            plan.post.push(copy(
                "return the picture",
                Operation::ReturnPicture,
                Argument::Read(pictures.processed),
            ));
        }
        let context = device.context();
        let doing = "load the kernels that go round a frame";
        let module = context.load_module(Ptx::from_src(include_str!("frame.ptx"))).doing(doing)?;
        let function = |name| module.load_function(name).doing(doing);
        // SAFETY: the signatures are the PTX's, and each call gives memory of the right size, which its work
        // holds.
        let (timestamp, copy_picture) = unsafe {
            (
                Kernel::declare(context, function("cugraft_mark")?)?,
                Kernel::declare(context, function("cugraft_carry")?)?,
            )
        };
        let slots = buffers.len();
        let words = HostBuffer::zeroed(context, StatusBlock::word_count(&plan, slots) + 1 + slots)?;
        let pinned = Arc::new(PinnedStatus { words, device: device.clone() });
        let status_block = StatusBlock::new(pinned.clone(), &plan, slots);
        let shared = Shared {
            plan,
            kernels,
            timestamp,
            copy_picture,
            imports,
            pinned,
            status_block,
            slots,
            times_steps: false,
            device,
        };
        let slot = |(index, buffers)| {
            let mut slot = Slot::new(&shared, index, buffers)?;
            slot.frame(&shared, shared.usual_parts())?;
            Ok(slot)
        };
        Ok(Self { slots: buffers.into_iter().enumerate().map(slot).collect::<Result<_>>()?, shared })
    }
}

impl Shared {
    /// What most frames run.
    fn usual_parts(&self) -> Parts {
        if self.plan.pictures.is_some() { Parts::Both } else { Parts::Steps }
    }

    fn clock_index(&self) -> usize {
        StatusBlock::word_count(&self.plan, self.slots)
    }

    fn drawing_end_index(&self, slot: usize) -> usize {
        self.clock_index() + 1 + slot
    }

    /// Writes the GPU's clock to the status block's word `stamp`, and makes the copy.
    fn timestamp(&self, name: &str, stamp: usize, copy: WordCopy) -> Work {
        let WordCopy { from, to, words } = copy;
        let one_warp = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
        let stamps = &self.pinned.words;
        self.timestamp
            .call(one_warp, (stamps.address() + 8 * stamp as u64, from, to, words as u64))
            .named(name)
            .pointing_at(stamps)
    }

    /// Copies the rendered picture, at eight bytes a pixel, to `pixels`, or the processed one, at four, from
    /// them. A copy node in a branch would do the same, but it holds up each hand-over by milliseconds.
    fn copy_picture(&self, pixels: &Buffer<u8>, image: &Image, bytes: u32) -> Work {
        let [width, height] = self.plan.pictures.map_or([0; 2], |pictures| pictures.size);
        let rows = LaunchConfig {
            grid_dim: (width.div_ceil(256), height, 1),
            block_dim: (256, 1, 1),
            shared_mem_bytes: 0,
        };
        self.copy_picture.call(rows, (pixels.address(), image, width, bytes)).pointing_at(pixels)
    }

    fn launch_each(&self, slot: usize, items: &Items) -> Result<()> {
        let launch = |works: &Vec<Work>| works.iter().try_for_each(|work| work.launch(self.device.stream()));
        plan::run(items, &self.status_block, slot, &launch, &|value| Ok(value.to_vec()?[0]))
    }
}

impl Slot {
    fn new(shared: &Shared, index: usize, buffers: Vec<Buffer<u8>>) -> Result<Self> {
        let device = &shared.device;
        let words = shared.plan.parameter_words;
        let parameters = Buffer::zeroed(device.stream(), words)?;
        let staged_parameters = HostBuffer::zeroed(device.context(), words)?;
        let opening = shared.timestamp(
            "open the frame",
            2 * index,
            WordCopy { from: staged_parameters.address(), to: parameters.address(), words },
        );
        Ok(Self {
            index,
            frames: Default::default(),
            opening: opening.pointing_at(&staged_parameters).pointing_at(&parameters),
            closing: shared.timestamp("close the frame", 2 * index + 1, NO_WORDS),
            drawing_end: shared.timestamp("end the drawing", shared.drawing_end_index(index), NO_WORDS),
            finished: None,
            parameters,
            staged_parameters,
            buffers,
        })
    }

    fn resolve(&self, shared: &Shared, steps: &[Step], is_timed: bool) -> Result<Items> {
        let Self { buffers, parameters, .. } = self;
        let addresses = SlotAddresses {
            parameters: parameters.address(),
            alarms: shared.status_block.alarms(self.index).as_ptr() as u64,
        };
        let call = |step: &Step| {
            let accesses = step.accesses();
            let first = || &buffers[accesses[0].0.0];
            let images = || shared.imports.images.as_ref().expect("they are why the step was added");
            let work = match &step.operation {
                Operation::FetchPicture => shared.copy_picture(first(), &images()[0], 8),
                Operation::ReturnPicture => shared.copy_picture(first(), &images()[1], 4),
                Operation::SetVariable(symbol) => {
                    Work::copy(first(), &shared.kernels.variable(&shared.device, symbol)?)
                }
                Operation::Graph(work) => work.clone(),
                Operation::Copy => Work::copy(first(), &buffers[accesses[1].0.0]),
                Operation::Kernel(kernel) => {
                    let words = step.words(|buffer| buffers[buffer.0].address(), addresses);
                    let mut work = shared.kernels.call(*kernel, step, &words).pointing_at(parameters);
                    if step.alarms().next().is_some() {
                        work = work.pointing_at(&shared.pinned.words);
                    }
                    accesses.iter().fold(work, |work, (buffer, _)| work.pointing_at(&buffers[buffer.0]))
                }
            };
            let work = work.named(&step.name).with_programmatic_edge(step.is_programmatic);
            let timestamp = |stamp| shared.timestamp("time a step", stamp, NO_WORDS);
            Ok(match StatusBlock::stamp_index(step, shared.slots).filter(|_| is_timed) {
                Some(place) => vec![timestamp(place), work, timestamp(place + 1)],
                None => vec![work],
            })
        };
        plan::resolve(steps, &call, &|buffer| buffers[buffer.0].slice(..4)?.cast())
    }

    fn frame(&mut self, shared: &Shared, parts: Parts) -> Result<&mut Frame> {
        if self.frames[parts as usize].is_none() {
            let items = self.resolve(shared, &shared.plan.steps_of(parts), shared.times_steps)?;
            self.frames[parts as usize] =
                Some(Frame { items, graph: None, drawn_graphs: DrawnGraphs::default() });
        }
        Ok(self.frames[parts as usize].as_mut().expect("it was just made"))
    }

    fn graph(&mut self, shared: &Shared, parts: Parts) -> Result<&mut FrameGraph> {
        if self.frame(shared, parts)?.graph.is_none() {
            let frame = self.frames[parts as usize].as_ref().expect("it was just made");
            let graph = self.instantiate(shared, &frame.items)?;
            self.frame(shared, parts)?.graph = Some(graph);
        }
        Ok(self.frame(shared, parts)?.graph.as_mut().expect("it was just made"))
    }

    fn instantiate(&self, shared: &Shared, items: &Items) -> Result<FrameGraph> {
        let semaphores = &shared.imports.semaphores;
        let mut graph = Graph::new();
        let wait = semaphores.as_ref().map(|[drawn, _]| graph.then(Work::wait_for(drawn, 0))).transpose()?;
        graph.then(self.opening.clone())?;
        self.add_all(shared, &mut graph, items)?;
        graph.then(self.closing.clone())?;
        let signal =
            semaphores.as_ref().map(|[_, computed]| graph.then(Work::signal(computed, 0))).transpose()?;
        Ok(FrameGraph {
            executable: graph.instantiate(shared.device.context())?.without_churn_warning(),
            wait_and_signal: wait.zip(signal),
        })
    }

    /// Launches a frame that kernels draw: as one graph once its dispatches have settled, and otherwise with
    /// those after the steps' graph.
    fn launch_drawn(&mut self, shared: &Shared, drawn: &DrawnFrame) -> Result<()> {
        let stream = shared.device.stream();
        let has_steps = !self.frame(shared, drawn.parts)?.items.is_empty();
        let is_timed = has_steps || drawn.is_timed;
        if drawn.is_graph && (is_timed || !drawn.dispatches.is_empty()) {
            let mut graphs = mem::take(&mut self.frame(shared, drawn.parts)?.drawn_graphs);
            let launched = graphs.launch(&shared.device, &drawn.dispatches, has_steps, |graph| {
                if is_timed {
                    graph.then(self.opening.clone())?;
                    self.add_all(
                        shared,
                        graph,
                        &self.frames[drawn.parts as usize].as_ref().expect("it was made").items,
                    )?;
                    graph.then(self.closing.clone())?;
                }
                let nodes = add_dispatches(graph, &drawn.dispatches)?;
                if is_timed {
                    graph.then(self.drawing_end.clone())?;
                }
                Ok(nodes)
            });
            self.frame(shared, drawn.parts)?.drawn_graphs = graphs;
            if launched? {
                return Ok(());
            }
        }
        if drawn.is_graph && has_steps {
            self.graph(shared, drawn.parts)?.executable.launch(stream)?;
        } else if is_timed {
            self.launch_each(shared, drawn.parts)?;
        }
        drawn.dispatches.iter().try_for_each(|dispatch| work_of(dispatch)?.launch(stream))?;
        if is_timed { self.drawing_end.launch(stream) } else { Ok(()) }
    }

    /// Launches the steps one at a time, between the timestamps.
    fn launch_each(&mut self, shared: &Shared, parts: Parts) -> Result<()> {
        self.opening.launch(shared.device.stream())?;
        shared.launch_each(self.index, &self.frame(shared, parts)?.items)?;
        self.closing.launch(shared.device.stream())
    }

    /// Adds the items after all that the graph has so far.
    fn add_all(&self, shared: &Shared, graph: &mut Graph, items: &Items) -> Result<()> {
        let is_serial = shared.times_steps;
        let start = graph.ends();
        let mut nodes = Vec::new();
        let is_programmatic = |&index: &usize| matches!(&items[index].action, Action::Launch(works) if works[0].has_programmatic_edge());
        for Item { after, action } in items {
            let work = match action {
                Action::Launch(works) if is_serial => {
                    works.iter().try_for_each(|work| {
                        graph.then(work.clone().with_programmatic_edge(false)).map(drop)
                    })?;
                    continue;
                }
                Action::Launch(works) => {
                    let may_overlap = !after.is_empty() && after.iter().all(is_programmatic);
                    works[0].clone().with_programmatic_edge(may_overlap && works[0].has_programmatic_edge())
                }
                Action::Decide { name, control, value, bodies, alarm } => {
                    let body =
                        |index: usize| move |graph: &mut Graph| self.add_all(shared, graph, &bodies[index]);
                    let work = match *control {
                        Control::If if bodies.len() == 1 => Work::if_then(value, body(0))?,
                        Control::If => Work::if_else(value, body(0), body(1))?,
                        Control::While { cap } => {
                            let alarms = shared.status_block.alarms(self.index);
                            let flags = LoopFlags {
                                stop: shared.status_block.stop_flag().as_ptr() as u64,
                                alarm: alarm.map_or(0, |index| alarms[index].as_ptr() as u64),
                            };
                            let work = Work::while_loop(value, cap, body(0))?;
                            work.with_loop_flags(flags).pointing_at(&shared.pinned.words)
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
        let shared = &self.shared;
        self.slots.iter_mut().try_for_each(|slot| slot.graph(shared, shared.usual_parts()).map(drop))
    }

    fn launch_setup(&mut self) -> Result<()> {
        let slot = &self.slots[0];
        let shared = &self.shared;
        slot.opening.launch(shared.device.stream())?;
        shared.launch_each(0, &slot.resolve(shared, &shared.plan.setup, true)?)?;
        slot.closing.launch(shared.device.stream())
    }

    fn launch_graph(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()> {
        let FrameGraph { executable, wait_and_signal } = self.slots[slot].graph(&self.shared, parts)?;
        if let (Some(values), Some([drawn, computed]), Some((wait, signal))) =
            (values, &self.shared.imports.semaphores, *wait_and_signal)
        {
            // Whatever value the node has from an earlier launch has been reached.
            if values.drawn > 0 {
                executable.set(wait, Work::wait_for(drawn, values.drawn))?;
            }
            executable.set(signal, Work::signal(computed, values.computed))?;
        }
        executable.launch(self.shared.device.stream())
    }

    fn launch_steps(&mut self, slot: usize, parts: Parts, values: Option<TimelineValues>) -> Result<()> {
        let slot = &mut self.slots[slot];
        let shared = &self.shared;
        let values = values.zip(shared.imports.semaphores.as_ref());
        let stream = shared.device.stream();
        if let Some((values, [drawn, _])) = values {
            Work::wait_for(drawn, values.drawn).launch(stream)?;
        }
        slot.launch_each(shared, parts)?;
        values
            .map_or(Ok(()), |(values, [_, computed])| Work::signal(computed, values.computed).launch(stream))
    }

    fn launch_drawn(&mut self, frame: DrawnFrame) -> Result<()> {
        let device = &self.shared.device;
        let slot = &mut self.slots[frame.slot];
        slot.launch_drawn(&self.shared, &frame)?;
        let finished = match &mut slot.finished {
            Some(event) => event,
            none => none.insert(Event::new(device.context())?),
        };
        finished.record_own(device.stream())
    }

    fn await_drawn(&self, slot: usize, _count: u64, timeout: Duration) -> Result<bool> {
        self.slots[slot].finished.as_ref().map_or(Ok(true), |event| event.wait(timeout))
    }

    fn end_of_drawing(&self, slot: usize) -> Option<Duration> {
        let end = self.shared.status_block.word(self.shared.drawing_end_index(slot)).load(Ordering::Relaxed);
        (end > 0).then(|| Duration::from_nanos(end))
    }

    fn upload(&mut self, slot: usize, buffer: BufferId, from: &[u8]) -> Result<()> {
        self.slots[slot].buffers[buffer.0].write(from)
    }

    fn download(&mut self, slot: usize, buffer: BufferId, to: &mut [u8]) -> Result<()> {
        self.slots[slot].buffers[buffer.0].read(to)
    }

    fn clear(&mut self, slot: usize, buffer: BufferId) -> Result<()> {
        Work::fill(&self.slots[slot].buffers[buffer.0], 0).launch(self.shared.device.stream())?;
        self.synchronize()
    }

    fn synchronize(&mut self) -> Result<()> {
        self.shared.device.synchronize()
    }

    fn drain(&mut self, limit: Duration) {
        let device = &self.shared.device;
        let began = Instant::now();
        while enter(device.context(), "wait for its work").is_ok() && is_busy(device.stream()) {
            if began.elapsed() > limit {
                abandon(device.stream());
                // Unloading a module would wait too.
                return mem::forget(self.shared.kernels.clone());
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn check(&self) -> Result<()> {
        self.shared.pinned.check()
    }

    fn graph_cost(&self) -> Option<GraphCost> {
        let outlines = self
            .slots
            .iter()
            .flat_map(|slot| slot.frames.iter().flatten())
            .flat_map(|frame| {
                frame.graph.iter().map(|it| &it.executable).chain(frame.drawn_graphs.executables())
            })
            .map(Executable::outline);
        Some(outlines.fold(GraphCost::default(), |all, outline| GraphCost {
            graphs: all.graphs + 1,
            build: all.build + outline.build_time.unwrap_or_default(),
            instantiate: all.instantiate + outline.instantiate_time.unwrap_or_default(),
        }))
    }

    fn status_block(&self) -> &Arc<StatusBlock> {
        &self.shared.status_block
    }

    fn time_steps(&mut self, is_on: bool) {
        if mem::replace(&mut self.shared.times_steps, is_on) != is_on {
            self.slots.iter_mut().for_each(|slot| slot.frames = Default::default());
        }
    }

    fn clock(&self) -> Result<Duration> {
        let last = self.shared.clock_index();
        let stream = self.shared.device.stream();
        self.shared.timestamp("read the clock", last, NO_WORDS).launch(stream)?;
        stream.synchronize().doing("finish its work")?;
        Ok(Duration::from_nanos(self.shared.status_block.word(last).load(Ordering::Relaxed)))
    }
}
