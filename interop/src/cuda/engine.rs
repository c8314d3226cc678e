//! Runs a plan on a GPU, as one graph for each slot of the ring or one kernel at a time.
//!
//! Either way a frame is: wait for `drawn`, copy the parameters in, the steps, signal `computed`.
//! Two events around the steps time them.

use std::{sync::Arc, time::Duration};

use cudarc::driver::{CudaEvent, LaunchConfig, sys};

use super::{
    Buffer, Device, Doing, Executable, Graph, HostBuffer, Image, Kernel, Node, Semaphore, Words, Work,
    context::enter, timing_event,
};
use crate::{
    Argument, BufferId, Parts, Plan, Result, Step,
    engine::{Engine, Turn},
    plan::{self, Action, Control, Item},
};

type Items = Vec<Item<Work, Buffer<u32>>>;

/// In place of a kernel's index, these mark the copies from and to the shared images.
const FETCH: usize = usize::MAX;
const RETURN: usize = usize::MAX - 1;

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
    kernels: Vec<Kernel<Words>>,
    imports: Imports,
    device: Device,
}

struct Slot {
    /// By [`Parts`], each built when first launched.
    frames: [Option<Frame>; 3],
    /// What comes before the steps, and what comes after them.
    opening: Vec<Work>,
    closing: Work,
    parameters: Buffer<u64>,
    staged_parameters: HostBuffer<u64>,
    buffers: Vec<Buffer<u8>>,
    events: [Arc<CudaEvent>; 2],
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
        kernels: Vec<Kernel<Words>>,
        plan: &Plan,
        buffers: Vec<Vec<Buffer<u8>>>,
        imports: Imports,
    ) -> Result<Self> {
        let mut plan = plan.clone();
        if let Some(pictures) = plan.pictures.filter(|_| imports.images.is_some()) {
            let copy =
                |name, mark, argument| Step::new(name, mark, [1; 3], [1; 3]).with_arguments([argument]);
            plan.post.insert(0, copy("fetch the picture", FETCH, Argument::Write(pictures.rendered)));
            plan.post.push(copy("return the picture", RETURN, Argument::Read(pictures.processed)));
        }
        let usual = if plan.pictures.is_some() { Parts::Both } else { Parts::Steps };
        let common = Common { plan, kernels, imports, device };
        let slot = |buffers| {
            let mut slot = Slot::new(&common, buffers)?;
            slot.frame(&common, usual)?;
            Ok(slot)
        };
        Ok(Self { slots: buffers.into_iter().map(slot).collect::<Result<_>>()?, common })
    }
}

impl Common {
    fn launch_all(&self, works: &[Work]) -> Result<()> {
        works.iter().try_for_each(|work| work.launch(self.device.stream()))
    }

    fn launch_each(&self, items: &Items) -> Result<()> {
        plan::run(items, &|work| work.launch(self.device.stream()), &|value| Ok(value.to_vec()?[0]))
    }
}

impl Slot {
    fn new(Common { device, plan, .. }: &Common, buffers: Vec<Buffer<u8>>) -> Result<Self> {
        let parameters = Buffer::zeroed(device.stream(), plan.parameter_words)?;
        let staged_parameters = HostBuffer::zeroed(device.context(), plan.parameter_words)?;
        let events = [timing_event(device.context())?, timing_event(device.context())?];
        let (mut opening, closing) = (vec![Work::record(&events[0])], Work::record(&events[1]));
        if plan.parameter_words > 0 {
            opening.push(Work::copy(&staged_parameters, &parameters).named("copy the parameters"));
        }
        Ok(Self {
            frames: Default::default(),
            opening,
            closing,
            parameters,
            staged_parameters,
            buffers,
            events,
        })
    }

    fn resolve(&self, common: &Common, steps: &[Step]) -> Result<Items> {
        let Self { buffers, parameters, .. } = self;
        let call = |step: &Step| {
            let accesses = step.accesses();
            let work = match (step.kernel, &common.imports.images) {
                (FETCH, Some([rendered, _])) => Work::copy(rendered, &buffers[accesses[0].0.0]),
                (RETURN, Some([_, processed])) => Work::copy(&buffers[accesses[0].0.0], processed),
                (kernel, _) => {
                    let (grid_dim, block_dim) = (step.grid.into(), step.block.into());
                    let config = LaunchConfig { grid_dim, block_dim, shared_mem_bytes: step.shared_bytes };
                    let words = step.words(|buffer| buffers[buffer.0].address(), parameters.address());
                    let work = common.kernels[kernel].call(config, &words[..]).pointing_at(parameters);
                    accesses.iter().fold(work, |work, (buffer, _)| work.pointing_at(&buffers[buffer.0]))
                }
            };
            work.named(&step.name)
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
        self.opening.iter().try_for_each(|work| graph.then(work.clone()).map(drop))?;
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
        self.common.launch_all(&self.slots[0].opening)?;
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
        common.launch_all(&slot.opening)?;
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

    fn elapsed(&self, slot: usize) -> Option<Duration> {
        let [began, ended] = &self.slots[slot].events;
        super::elapsed(began, ended)
    }
}
