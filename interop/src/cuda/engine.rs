//! Runs a plan on a GPU, as one graph for each slot of the ring or one kernel at a time.
//!
//! Either way a frame is: wait for `drawn`, a kernel that notes the time and fetches the parameters, the
//! steps, that kernel again for the time, and signal `computed`. Event and copy nodes would do the same,
//! but they and the query of the events add a third to the host's time for a frame.
//!
//! While steps are timed, that kernel also goes before and after each, and no two run side by side.

use std::{sync::Arc, time::Duration};

use cudarc::{
    driver::{LaunchConfig, sys},
    nvrtc::Ptx,
};

use super::{
    Buffer, Device, Doing, Executable, Graph, HostBuffer, Image, Kernel, Module, Node, Semaphore, Surface,
    Work, context::enter,
};
use crate::{
    Argument, BufferId, GraphCost, Parts, Plan, Result, Step,
    engine::{Engine, Turn},
    plan::{self, Action, Control, Item, Routine},
    progress::{Board, Stamps},
};

/// A step's work is one launch, or three with those that time it.
type Items = Vec<Item<Vec<Work>, Buffer<u32>>>;

const NO_WORDS: (u64, u64, usize) = (0, 0, 0);

pub(crate) struct CudaEngine {
    slots: Vec<Slot>,
    board: Arc<Board>,
    common: Common,
}

struct Pinned {
    /// The board's, and a last one for reading the clock.
    stamps: HostBuffer<u64>,
    device: Device,
}

impl Stamps for Pinned {
    fn get(&self, index: usize) -> u64 {
        self.stamps.get(index)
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
    slots: usize,
    times_steps: bool,
    device: Device,
}

struct Slot {
    /// By [`Parts`], each built when first launched.
    frames: [Option<Frame>; Parts::ALL.len()],
    /// What comes before the steps, and what comes after them.
    opening: Work,
    closing: Work,
    parameters: Buffer<u64>,
    staged_parameters: HostBuffer<u64>,
    buffers: Vec<Buffer<u8>>,
}

struct Frame {
    executable: Executable,
    wait_and_signal: Option<(Node, Node)>,
    items: Items,
}

impl CudaEngine {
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
        let usual = if plan.pictures.is_some() { Parts::Both } else { Parts::Steps };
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
        let stamps = HostBuffer::zeroed(context, Board::room(&plan, slots) + 1)?;
        let pinned = Arc::new(Pinned { stamps, device: device.clone() });
        let board = Board::new(pinned.clone(), &plan, slots);
        let common =
            Common { plan, kernels, mark, carry, imports, pinned, slots, times_steps: false, device };
        let slot = |(index, buffers)| {
            let mut slot = Slot::new(&common, index, buffers)?;
            slot.frame(&common, usual)?;
            Ok(slot)
        };
        Ok(Self { slots: buffers.into_iter().enumerate().map(slot).collect::<Result<_>>()?, board, common })
    }
}

impl Common {
    /// Notes the time in a stamp, and copies so many words from one address to another.
    fn mark(&self, name: &str, stamp: usize, (from, to, words): (u64, u64, usize)) -> Work {
        let one_warp = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
        let stamps = &self.pinned.stamps;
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

    fn launch_each(&self, items: &Items) -> Result<()> {
        let launch = |works: &Vec<Work>| works.iter().try_for_each(|work| work.launch(self.device.stream()));
        plan::run(items, &launch, &|value| Ok(value.to_vec()?[0]))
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
                    let words = step.words(|buffer| buffers[buffer.0].address(), parameters.address());
                    let work = common.kernels.call(*kernel, step, &words).pointing_at(parameters);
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
            self.frames[parts as usize] = Some(self.build(common, parts)?);
        }
        Ok(self.frames[parts as usize].as_mut().expect("it was just built"))
    }

    fn build(&self, common: &Common, parts: Parts) -> Result<Frame> {
        let (items, semaphores) = (
            self.resolve(common, &common.plan.steps_of(parts), common.times_steps)?,
            &common.imports.semaphores,
        );
        let mut graph = Graph::new();
        let wait = semaphores.as_ref().map(|[drawn, _]| graph.then(Work::wait_for(drawn, 0))).transpose()?;
        graph.then(self.opening.clone())?;
        add_all(&mut graph, &items, common.times_steps)?;
        graph.then(self.closing.clone())?;
        let signal =
            semaphores.as_ref().map(|[_, computed]| graph.then(Work::signal(computed, 0))).transpose()?;
        Ok(Frame {
            executable: graph.instantiate(common.device.context())?.of_a_ring(),
            wait_and_signal: wait.zip(signal),
            items,
        })
    }
}

/// Adds the items after all that the graph has so far.
fn add_all(graph: &mut Graph, items: &Items, is_serial: bool) -> Result<()> {
    let (start, mut nodes) = (graph.ends(), Vec::new());
    for Item { after, action } in items {
        let work = match action {
            Action::Launch(works) if is_serial => {
                works.iter().try_for_each(|work| graph.then(work.clone()).map(drop))?;
                continue;
            }
            Action::Launch(works) => works[0].clone(),
            Action::Decide { name, control, value, bodies } => {
                let body = |index: usize| move |graph: &mut Graph| add_all(graph, &bodies[index], is_serial);
                let work = match *control {
                    Control::If if bodies.len() == 1 => Work::if_then(value, body(0)),
                    Control::If => Work::if_else(value, body(0), body(1)),
                    Control::While { cap } => Work::while_loop(value, cap, body(0)),
                    Control::Switch => {
                        Work::switch(value, bodies.len() as u32, |case, graph| body(case as usize)(graph))
                    }
                };
                work?.named(name)
            }
        };
        let after = if is_serial { graph.ends() } else { after.iter().map(|&index| nodes[index]).collect() };
        nodes.push(graph.add(if after.is_empty() { &start } else { &after }, work)?);
    }
    Ok(())
}

impl Engine for CudaEngine {
    fn set_parameters(&mut self, slot: usize, words: &[u64]) -> Result<()> {
        self.slots[slot].staged_parameters.write(words)
    }

    fn launch_setup(&mut self) -> Result<()> {
        let (slot, common) = (&self.slots[0], &self.common);
        slot.opening.launch(common.device.stream())?;
        common.launch_each(&slot.resolve(common, &common.plan.setup, true)?)?;
        slot.closing.launch(common.device.stream())
    }

    fn launch_graph(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        let Frame { executable, wait_and_signal, .. } = self.slots[slot].frame(&self.common, parts)?;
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
        common.launch_each(&slot.frame(common, parts)?.items)?;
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

    fn check(&self) -> Result<()> {
        self.common.pinned.check()
    }

    fn graph_cost(&self) -> Option<GraphCost> {
        let outlines = self
            .slots
            .iter()
            .flat_map(|slot| slot.frames.iter().flatten())
            .map(|frame| frame.executable.outline());
        Some(outlines.fold(GraphCost::default(), |all, outline| GraphCost {
            graphs: all.graphs + 1,
            build: all.build + outline.build_time.unwrap_or_default(),
            instantiate: all.instantiate + outline.instantiate_time.unwrap_or_default(),
        }))
    }

    fn board(&self) -> &Arc<Board> {
        &self.board
    }

    fn time_steps(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.common.times_steps, is_on) != is_on {
            self.slots.iter_mut().for_each(|slot| slot.frames = Default::default());
        }
    }

    fn clock(&self) -> Result<Duration> {
        let (last, stream) = (Board::room(&self.common.plan, self.slots.len()), self.common.device.stream());
        self.common.mark("read the clock", last, NO_WORDS).launch(stream)?;
        stream.synchronize().doing("finish its work")?;
        Ok(Duration::from_nanos(self.common.pinned.get(last)))
    }
}
