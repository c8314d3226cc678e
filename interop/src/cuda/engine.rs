//! Runs a plan on a GPU, as one graph for each slot of the ring or one kernel at a time.
//!
//! Either way a frame is: wait for `drawn`, a kernel that notes the time and fetches the parameters, the
//! steps, that kernel again for the time, and signal `computed`. Event and copy nodes would do the same,
//! but they and the query of the events add a third to the host's time for a frame.

use std::time::Duration;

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
};

type Items = Vec<Item<Work, Buffer<u32>>>;

pub(crate) struct CudaEngine {
    slots: Vec<Slot>,
    common: Common,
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
    device: Device,
}

struct Slot {
    /// By [`Parts`], each built when first launched.
    frames: [Option<Frame>; 3],
    /// What comes before the steps, and what comes after them.
    opening: Work,
    closing: Work,
    parameters: Buffer<u64>,
    staged_parameters: HostBuffer<u64>,
    buffers: Vec<Buffer<u8>>,
    /// When its last frame began and ended.
    stamps: HostBuffer<u64>,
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
        let common = Common { plan, kernels, mark, carry, imports, device };
        let slot = |buffers| {
            let mut slot = Slot::new(&common, buffers)?;
            slot.frame(&common, usual)?;
            Ok(slot)
        };
        Ok(Self { slots: buffers.into_iter().map(slot).collect::<Result<_>>()?, common })
    }
}

impl Common {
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
        plan::run(items, &|work| work.launch(self.device.stream()), &|value| Ok(value.to_vec()?[0]))
    }
}

impl Slot {
    fn new(Common { device, plan, mark, .. }: &Common, buffers: Vec<Buffer<u8>>) -> Result<Self> {
        let parameters = Buffer::zeroed(device.stream(), plan.parameter_words)?;
        let staged_parameters = HostBuffer::zeroed(device.context(), plan.parameter_words)?;
        let stamps = HostBuffer::zeroed(device.context(), 2)?;
        let mark = |name, stamp: u64, words: usize| {
            let one_warp = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
            let arguments = (
                stamps.address() + 8 * stamp,
                staged_parameters.address(),
                parameters.address(),
                words as u64,
            );
            mark.call(one_warp, arguments)
                .named(name)
                .pointing_at(&stamps)
                .pointing_at(&staged_parameters)
                .pointing_at(&parameters)
        };
        let (opening, closing) =
            (mark("open the frame", 0, plan.parameter_words), mark("close the frame", 1, 0));
        Ok(Self {
            frames: Default::default(),
            opening,
            closing,
            parameters,
            staged_parameters,
            buffers,
            stamps,
        })
    }

    fn resolve(&self, common: &Common, steps: &[Step]) -> Result<Items> {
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
                Routine::Copy => Work::copy(first(), &buffers[accesses[1].0.0]),
                Routine::Kernel(kernel) => {
                    let (grid_dim, block_dim) = (step.grid.into(), step.block.into());
                    let config = LaunchConfig { grid_dim, block_dim, shared_mem_bytes: step.shared_bytes };
                    let words = step.words(|buffer| buffers[buffer.0].address(), parameters.address());
                    let work =
                        common.kernels.kernels[*kernel].call(config, &words[..]).pointing_at(parameters);
                    accesses.iter().fold(work, |work, (buffer, _)| work.pointing_at(&buffers[buffer.0]))
                }
            };
            Ok(work.named(&step.name))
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
        let (items, semaphores) =
            (self.resolve(common, &common.plan.steps_of(parts))?, &common.imports.semaphores);
        let mut graph = Graph::new();
        let wait = semaphores.as_ref().map(|[drawn, _]| graph.then(Work::wait_for(drawn, 0))).transpose()?;
        graph.then(self.opening.clone())?;
        add_all(&mut graph, &items)?;
        graph.then(self.closing.clone())?;
        let signal =
            semaphores.as_ref().map(|[_, computed]| graph.then(Work::signal(computed, 0))).transpose()?;
        Ok(Frame {
            executable: graph.instantiate(common.device.context())?,
            wait_and_signal: wait.zip(signal),
            items,
        })
    }
}

/// Adds the items after all that the graph has so far.
fn add_all(graph: &mut Graph, items: &Items) -> Result<()> {
    let (start, mut nodes) = (graph.ends(), Vec::new());
    for Item { after, action } in items {
        let work = match action {
            Action::Launch(work) => work.clone(),
            Action::Decide { name, control, value, bodies } => {
                let body = |index: usize| move |graph: &mut Graph| add_all(graph, &bodies[index]);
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
        let after: Vec<_> = after.iter().map(|&index| nodes[index]).collect();
        nodes.push(graph.add(if after.is_empty() { &start } else { &after }, work)?);
    }
    Ok(())
}

impl Engine for CudaEngine {
    fn set_parameters(&mut self, slot: usize, words: &[u64]) -> Result<()> {
        self.slots[slot].staged_parameters.write(words)
    }

    fn launch_setup(&mut self) -> Result<()> {
        self.slots[0].opening.launch(self.common.device.stream())?;
        self.common.launch_each(&self.slots[0].resolve(&self.common, &self.common.plan.setup)?)
    }

    fn launch_graph(&mut self, slot: usize, parts: Parts, turn: Option<Turn>) -> Result<()> {
        let Frame { executable, wait_and_signal, .. } = self.slots[slot].frame(&self.common, parts)?;
        if let (Some(turn), Some([drawn, computed]), Some((wait, signal))) =
            (turn, &self.common.imports.semaphores, *wait_and_signal)
        {
            executable.set(wait, Work::wait_for(drawn, turn.drawn))?;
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
        enter(self.common.device.context(), "look for a failed kernel")?;
        // SAFETY: the stream is alive.
        match unsafe { sys::cuStreamQuery(self.common.device.stream().cu_stream()) } {
            sys::CUresult::CUDA_ERROR_NOT_READY => Ok(()),
            status => status.doing("finish its work"),
        }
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

    fn elapsed(&self, slot: usize) -> Option<Duration> {
        let stamps = self.slots[slot].stamps.to_vec();
        stamps[1].checked_sub(stamps[0]).map(Duration::from_nanos)
    }
}
