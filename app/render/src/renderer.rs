//! Follows a world from frame to frame.

use std::sync::{Arc, Mutex};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Dispatch, Frame};
use cugraft_shaders::{self as shaders, Push};
use cugraft_world::World;

use crate::{
    addresses::{Addresses, Buffers, Located},
    annotations::AgreedRanges,
    camera::{Framing, Orbit, Viewpoint},
    depth_bias,
    description::Description,
    device::{DrawDevice, Memory, Region, Submission},
    effects,
    executors::{PassList, record_host_read, record_wait},
    findings::{self, Checks, DrawnFrame, Findings},
    fit::{FitHistory, FitStep, Tracking},
    histograms::Histograms,
    passes::{Schedule, Wait},
    planner::{Executor, Planner, Settings},
    raster::Raster,
    recorded::{RecordedFrame, RecordedFrames},
    refusals::Refusals,
    request::Request,
    scratch::Scratch,
    slot::{Recordings, SharedTable, Slot},
    space::LocalSpace,
    target::Target,
    workload::BatchWork,
};

const NOWHERE: Addresses = Addresses { buffers: &|_| Located { address: 0, strides: None }, placeholder: 0 };

/// What one frame draws.
#[derive(Clone, Copy)]
pub struct FrameInput<'a> {
    /// It may differ in any way from the last frame's.
    pub world: &'a World,
    /// Where its buffers are.
    pub buffers: &'a Buffers<'a>,
    /// From [`Renderer::view`], or a batch's.
    pub view: &'a Viewpoint,
    /// Which of its passes will run.
    pub submitted: Submitted,
    /// Whether it is one of a run of frames that are only watched. Its view is then fitted to the frame before.
    pub is_live: bool,
    /// What messages call the frame.
    pub number: u64,
    /// Says of an object's name whether its positions that are not finite need no count, which takes time.
    pub expects_gaps: &'a dyn Fn(&str) -> bool,
    /// While several processes draw one picture.
    pub agreed_ranges: Option<AgreedRanges<'a>>,
}

/// Which parts of a frame's drawing run.
#[derive(Clone, Copy)]
pub struct Submitted {
    /// Reads the counts and fits the view. A frame that is not drawn runs it too, so that a
    /// picture does not depend on which frames before it were drawn.
    pub prepare: bool,
    /// Makes the picture, or the light that post steps make it from.
    pub draw: bool,
    /// Puts the post steps' result in the picture, and paints the annotations of the last drawn frame over it.
    pub receive: bool,
}

/// All of a renderer's memory that is replaced when the picture's size changes.
pub struct Resized {
    target: Target,
    scratch: Scratch,
}

/// Draws a world, with several frames in flight.
pub struct Renderer {
    /// How the user has moved the camera.
    pub orbit: Orbit,
    /// Where in the picture the view's middle is.
    pub framing: Framing,
    /// The frames that were too much work to draw.
    pub refusals: Refusals,
    /// What the drawn frames have found out.
    pub findings: Findings,
    /// The volumes' histograms that have been asked for.
    pub histograms: Histograms,
    /// What the next frames are asked for.
    pub request: Request,
    /// Whether frames find the geometry's bounds even where their pictures need none.
    pub follows_bounds: bool,
    planner: Planner,
    batch_work: BatchWork,
    /// As [`Push::fit`].
    fit: Arc<Memory>,
    workload: Arc<Memory>,
    slots: Vec<Slot>,
    shared_table: SharedTable,
    fit_history: FitHistory,
    recorded: RecordedFrames,
}

impl Renderer {
    /// It makes all that `world` needs, so that what the device cannot do is an error now.
    pub fn new(device: &DrawDevice, world: &World, settings: Settings) -> Result<Self> {
        let mut description = Description::default();
        let space = LocalSpace::of(world);
        description.rebuild(world, &space, NOWHERE, settings.size[1])?;
        let draws = description.draws.len();
        let planner = Planner::new(device, description, settings)?;
        let mut renderer = Self {
            orbit: Orbit::default(),
            framing: Framing::default(),
            refusals: Refusals::new(device, settings.slots, planner.limit.pixels)?,
            findings: Findings::new(device, settings.slots, draws)?,
            histograms: Histograms::default(),
            request: Request::default(),
            follows_bounds: false,
            batch_work: BatchWork::new(planner.limit, settings.slots),
            planner,
            fit: Memory::zeroed(device, shaders::FIT_BYTES.into())?.into(),
            workload: Memory::zeroed(device, size_of::<shaders::Workload>() as u64)?.into(),
            slots: Vec::new(),
            shared_table: SharedTable::default(),
            fit_history: FitHistory::default(),
            recorded: RecordedFrames::default(),
        };
        // An object that has a world for each camera waits for its cameras.
        if !renderer.planner.description.has_worlds {
            let view = renderer.view(world, space, false);
            let tracking = renderer.tracking(world, &view, false);
            renderer.planner.plan(world, &view, &Request::default(), tracking)?;
        }
        // A first picture of nothing may never be drawn, and its pipelines would serve no other.
        if !world.objects.is_empty() {
            renderer.planner.compile(true)?;
        }
        renderer.slots = (0..settings.slots).map(|_| renderer.new_slot()).collect::<Result<_>>()?;
        Ok(renderer)
    }

    fn new_slot(&self) -> Result<Slot> {
        let Planner { target, description, programs, .. } = &self.planner;
        Slot::new(target.device(), description.draws.len(), self.planner.table(), programs.is_hardware)
    }

    /// Fails if the world has too many shapes or objects to draw.
    pub fn check(&self, world: &World) -> Result<()> {
        Description::default().rebuild(world, &LocalSpace::default(), NOWHERE, self.target().size()[1])
    }

    /// Where it draws.
    pub fn target(&self) -> &Target {
        &self.planner.target
    }

    /// Allocates what a picture of another size needs, and changes nothing.
    pub fn allocate_for(&self, size: [u32; 2]) -> Result<Resized> {
        let target = Target::new(self.target().device(), size, self.planner.settings.has_post)?;
        Ok(Resized { scratch: self.planner.scratch_for(&target)?, target })
    }

    /// Changes the picture's size, with what [`Self::allocate_for`] returned. No frame may be running.
    pub fn resize(&mut self, resized: Resized) {
        self.planner.target = resized.target;
        self.planner.scratch = resized.scratch;
        self.slots.iter_mut().for_each(|slot| slot.held = Default::default());
        self.forget_commands();
    }

    /// Takes on the view of a renderer whose place it takes. No frame may be running.
    pub fn take_view(&mut self, old: &mut Self) {
        std::mem::swap(&mut self.fit, &mut old.fit);
        self.orbit = old.orbit;
        self.fit_history = old.fit_history;
    }

    /// The rasteriser that drew the last frame.
    pub fn raster(&self) -> Raster {
        match self.planner.executor {
            Executor::Kernels(_) => Raster::Cuda,
            Executor::Vulkan(_) if self.planner.programs.is_hardware => Raster::Hardware,
            Executor::Vulkan(_) => Raster::Compute,
        }
    }

    /// The memory of its images and large buffers.
    pub fn bytes(&self) -> u64 {
        self.planner.target.memory() + self.planner.scratch.bytes() + self.planner.pyramids.bytes()
    }

    /// Makes each slot record again, because the memory that the ring has for post steps has changed.
    pub fn forget_commands(&mut self) {
        self.slots.iter_mut().for_each(Slot::forget_commands);
    }

    /// Goes back to the world's own view, or fits the geometry as it is next.
    pub fn reset_view(&mut self) {
        self.orbit = Orbit::default();
        self.fit_afresh();
    }

    /// Fits the geometry as it is next, and keeps the user's moves.
    pub fn fit_afresh(&mut self) {
        self.fit_history.forget();
    }

    /// Whether the frames that wait for their batch are so much work that they should be submitted now.
    pub fn is_batch_full(&self) -> bool {
        self.batch_work.is_full()
    }

    /// How many of a batch's views the last frame could have drawn at a time.
    pub fn views_in_piece(&self) -> u32 {
        self.planner.views_in_piece
    }

    /// Whether the last frame had a surface, which lines and points are lifted from.
    pub fn has_surface(&self) -> bool {
        depth_bias::has_surface(&self.planner.description)
    }

    /// The columns and rows that the next frame draws. They are the target's, unless the request enlarges them.
    pub fn view_size(&self) -> [u32; 2] {
        self.planner.view_size(&self.request)
    }

    /// The next frame's camera. `turns` says that it will go all round.
    pub fn view(&mut self, world: &World, space: LocalSpace, turns: bool) -> Viewpoint {
        let mut viewpoint = self.orbit.viewpoint(world, space, self.planner.target.size());
        self.orbit.frame(&mut viewpoint.view, self.framing);
        viewpoint.view.turns = turns.into();
        viewpoint.view.pixels = self.view_size().map(|side| side as f32);
        viewpoint
    }

    /// The [`shaders::Bounds`] of the frame in a slot.
    pub fn bounds(&self, slot: usize) -> Region {
        self.slots[slot].bounds.whole().part(0, size_of::<shaders::Bounds>() as u64)
    }

    /// Describes a frame to the device, and returns what draws it.
    pub fn submission(&mut self, frame: &Frame, input: &FrameInput) -> Result<Submission> {
        let FrameInput { submitted, number, .. } = *input;
        let index = frame.slot();
        let earlier_work = self.refusals.end_frame(index);
        let mut work = 0;
        let mut fit_history = self.fit_history;
        let post_pictures =
            self.target().device().vulkan().is_none().then(|| frame.picture_addresses()).flatten();
        if submitted.prepare || submitted.draw {
            let fit;
            (work, fit) = self.plan(input, &mut fit_history)?;
            let device = self.planner.target.device();
            let histograms = self.histograms.begin_frame(device, frame.number(), self.slots.len())?;
            let own = shaders::Frame {
                work_report: shaders::address(self.refusals.address(index)),
                histograms: shaders::address(histograms),
                opens_batch: frame.opens_batch().into(),
                ..self.findings.describe(frame.number(), index, self.planner.description.draws.len())?
            };
            let described = self.describe(input, fit, own, post_pictures);
            upload(&self.planner, &mut self.slots[index], &mut self.shared_table, input, described)?;
        } else if !self.planner.schedule.after_post.is_empty() {
            let described = self.planner.destinations(input.world, &self.request, post_pictures);
            upload(&self.planner, &mut self.slots[index], &mut self.shared_table, input, described)?;
        }
        let addresses = self.addresses(&self.slots[index], input);
        let slot = &mut self.slots[index];
        let mut submission = Submission::default();
        if slot.recordings.is_some() {
            submission.commands = commands(&mut self.planner, slot, frame, addresses, submitted)?;
        } else {
            submission.dispatches = dispatches(&mut self.planner, slot, addresses, submitted)?;
        }
        self.fit_history = fit_history;
        self.batch_work.begin_frame(frame.opens_batch(), submitted.draw.then_some(work), earlier_work);
        if submitted.draw {
            self.refusals.begin_frame(index, frame.number(), number, &self.planner.description.names);
            self.findings.begin_frame(self.drawn_frame(frame.number(), index, input));
        }
        Ok(submission)
    }

    /// As [`Self::submission`], for a frame that is recorded in another library's graph. Its view is fitted to its
    /// own geometry alone.
    pub fn record(&mut self, input: &FrameInput) -> Result<(Vec<Dispatch>, Arc<RecordedFrame>)> {
        let device = self.target().device().clone();
        self.fit_history.forget();
        self.findings.checks = Checks::default();
        self.histograms.requests.clear();
        let (_, fit) = self.plan(input, &mut FitHistory::default())?;
        let description = &self.planner.description;
        let findings = findings::zeroed_buffer(&device, description.draws.len())?;
        let (verdict, report) = self.refusals.for_recording(&device, input.number, &description.names)?;
        let own = shaders::Frame {
            work_report: shaders::address(report),
            opens_batch: 1,
            ..self.findings.fields(&findings, self.recorded.next_stamp())
        };
        let mut slot = self.new_slot()?;
        upload(
            &self.planner,
            &mut slot,
            &mut SharedTable::default(),
            input,
            self.describe(input, fit, own, None),
        )?;
        let addresses = self.addresses(&slot, input);
        let dispatches = dispatches(&mut self.planner, &mut slot, addresses, input.submitted)?;
        let Executor::Kernels(executor) = &self.planner.executor else {
            return Err(Error::input("only a frame that CUDA draws can be recorded in a graph"));
        };
        let recorded = Arc::new(RecordedFrame {
            verdict,
            frame: self.drawn_frame(0, 0, input),
            findings: Mutex::new(findings),
            _slot: Mutex::new(slot),
            _memory: [&self.fit, &self.workload, &self.findings.latches, self.target().pixels()]
                .map(Arc::clone)
                .into(),
            _kernels: executor.kernels(),
        });
        self.recorded.add(&recorded);
        Ok((dispatches, recorded))
    }

    /// Takes in what recorded frames have found so far, as if the ring's frame `launched` had.
    pub fn collect_recorded(&mut self, launched: u64) {
        self.recorded.collect(&mut self.findings, launched);
    }

    /// Fails if a recorded frame has been too much work to draw.
    pub fn check_recorded(&self) -> Result<()> {
        self.recorded.check()
    }

    fn drawn_frame(&self, launched: u64, slot: usize, input: &FrameInput) -> DrawnFrame {
        let range_values = self.planner.description.range_values.clone();
        DrawnFrame {
            launched,
            slot,
            number: input.number,
            names: self.refusals.names(),
            range_values,
            checks: self.findings.checks,
            has_clip_planes: !input.world.clip_planes.is_empty(),
        }
    }

    /// Returns the work that is known so far.
    fn plan(&mut self, input: &FrameInput, fit_history: &mut FitHistory) -> Result<(u64, FitStep)> {
        let FrameInput { world, buffers, view, submitted, is_live, expects_gaps, agreed_ranges, .. } = *input;
        let addresses = Addresses { buffers, placeholder: self.fit.address() };
        let height = self.view_size()[1];
        let size = self.target().size();
        let description = &mut self.planner.description;
        description.reports_ranges = self.request.join.is_some();
        description.rebuild(world, &view.space, addresses, height)?;
        description.mark_expected_gaps(expects_gaps);
        self.histograms.plan(world, description, submitted.draw);
        self.planner.annotations.update(world, description, &view.space, size, agreed_ranges)?;
        let fit = fit_history.advance(
            world,
            &view.view,
            view.space,
            self.tracking(world, view, is_live && submitted.draw),
        );
        Ok((self.planner.plan(world, view, &self.request, fit.tracking)?, fit))
    }

    /// How a frame with this description would like to follow its geometry's bounds.
    fn tracking(&self, world: &World, view: &Viewpoint, is_live: bool) -> Tracking {
        let lighting = &world.lighting;
        let needs_bounds = self.planner.description.has_height_colours
            || lighting.has_shadows()
            || lighting.has_ground
            || world.axes.is_some()
            || self.follows_bounds;
        if let Some(join) = self.request.join {
            if join.joining == shaders::JOIN_SURVEY { Tracking::BySurvey } else { Tracking::AsGiven }
        } else if view.view.is_fitted == 0 && !needs_bounds {
            Tracking::Nothing
        } else if is_live && view.batch.is_none() && !self.refusals.has_any() {
            // A frame that is refused may gather nothing, and its view may be why it was refused.
            Tracking::Live
        } else {
            Tracking::BySurvey
        }
    }

    /// `own` has the fields about findings, histograms and refusals. The batches of draws are still to come.
    fn describe(
        &self,
        input: &FrameInput,
        fit: FitStep,
        own: shaders::Frame,
        post_pictures: Option<[u64; 2]>,
    ) -> shaders::Frame {
        let lighting = &input.world.lighting;
        let [clip_planes, more_clip_planes] = effects::clip_planes(input.world, &input.view.space);
        shaders::Frame {
            work_report: own.work_report,
            findings: own.findings,
            histograms: own.histograms,
            latches: own.latches,
            stamp: own.stamp,
            checks: own.checks,
            opens_batch: own.opens_batch,
            haze: lighting
                .haze
                .unwrap_or_default()
                .map(|distance| (f64::from(distance) / input.view.space.unit()) as f32),
            background: lighting.background.unwrap_or_default(),
            clip_planes,
            more_clip_planes,
            shape_count: self.planner.description.solid_shapes as u32,
            work_limit: self.planner.limit.in_units(),
            is_drawn: input.submitted.draw.into(),
            tracking: fit.tracking as u32,
            holds_box: input.world.axes.is_some().into(),
            fits_afresh: fit.is_afresh.into(),
            space_scale: fit.space_scale,
            space_shift: fit.space_shift,
            ..self.planner.destinations(input.world, &self.request, post_pictures)
        }
    }

    /// The push constants that all of a frame's passes share.
    fn addresses(&self, slot: &Slot, input: &FrameInput) -> Push {
        let own = slot.addresses(self.planner.addresses());
        Push {
            fit: shaders::address(self.fit.address()),
            workload: shaders::address(self.workload.address()),
            view: input
                .view
                .batch
                .map_or(own.view, |batch| shaders::address((input.buffers)(batch.views).address)),
            ..own
        }
    }
}

/// Writes the planned frame to a slot that is free.
fn upload(
    planner: &Planner,
    slot: &mut Slot,
    shared: &mut SharedTable,
    input: &FrameInput,
    frame: shaders::Frame,
) -> Result<()> {
    slot.reserve(planner.description.draws.len())?;
    slot.held = (planner.scratch.clone(), planner.pyramids.memory());
    let [_, _, batches, annotations, glyphs, media] =
        slot.write_table(planner.table(), shared)?.map(shaders::address);
    slot.write_header(&input.view.view, &shaders::Frame { batches, annotations, glyphs, media, ..frame });
    Ok(())
}

fn dispatches(
    planner: &mut Planner,
    slot: &mut Slot,
    addresses: Push,
    submitted: Submitted,
) -> Result<Vec<Dispatch>> {
    let mut dispatches = Vec::new();
    // Post steps read and write the plan's own buffers, so there is nothing to receive.
    let paints = submitted.receive && !planner.schedule.after_post.is_empty();
    if !submitted.prepare && !paints {
        return Ok(dispatches);
    }
    planner.compile(submitted.draw || paints)?;
    if let Executor::Kernels(executor) = &mut planner.executor {
        dispatches.extend(slot.take_uploads().map(|copies| executor.copy(&copies)).transpose()?);
        let Schedule { prepare, draw, after_post, .. } = &planner.schedule;
        for (passes, runs) in [(prepare, submitted.prepare), (draw, submitted.draw), (after_post, paints)] {
            if runs {
                executor.add(&mut dispatches, passes, addresses);
            }
        }
    }
    Ok(dispatches)
}

fn commands(
    planner: &mut Planner,
    slot: &mut Slot,
    frame: &Frame,
    addresses: Push,
    submitted: Submitted,
) -> Result<Vec<ash::vk::CommandBuffer>> {
    let Planner { executor: Executor::Vulkan(executor), schedule, target, scratch, .. } = planner else {
        unreachable!("only Vulkan's slots have recordings")
    };
    let Recordings { prepare, draw, receive, after_post } = slot.recordings.as_mut().expect("Vulkan draws");
    let draw_commands = slot.draw_commands.as_ref().map(Memory::vulkan);
    let list = |passes| PassList { passes, addresses, draw_commands, scratch };
    let mut commands = Vec::new();
    // SAFETY: holding `frame` means that the slot's last submission has finished. The preparing passes
    // end with a barrier, and the drawing passes have one before their shading.
    unsafe {
        if submitted.prepare {
            // It serves the next frame's preparing too, and makes this frame wait for the last one's
            // shading.
            executor.record(prepare, list(&schedule.prepare), |device, it| {
                record_wait(device, it, Wait::Passes)
            })?;
            commands.push(prepare.raw());
        }
        if submitted.draw {
            executor.record(draw, list(&schedule.draw), |device, commands| {
                target.send(device, commands, frame);
                record_host_read(device, commands);
            })?;
            commands.push(draw.raw());
        }
        if submitted.receive {
            executor
                .record(receive, list(&[]), |device, commands| target.receive(device, commands, frame))?;
            commands.push(receive.raw());
            if !schedule.after_post.is_empty() {
                let [to_pixels, paint] = after_post;
                executor.record(to_pixels, list(&[]), |device, it| target.picture_to_pixels(device, it))?;
                executor.record(paint, list(&schedule.after_post), |device, it| {
                    target.pixels_to_picture(device, it)
                })?;
                commands.extend([to_pixels.raw(), paint.raw()]);
            }
        }
    }
    Ok(commands)
}
