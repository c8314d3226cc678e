//! The frame loop: launches a frame's kernels, and submits the passes that draw the world.
//!
//! Post steps open the next frame's graph, so a stream of frames shows each picture one frame late.
//! Where a frame's own picture is wanted, they are launched by themselves.

use std::{
    collections::HashMap,
    f64::consts::TAU,
    ops::RangeBounds,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::InputFiles;
use cugraft_interop::{Parts, Plan, Ring};
use cugraft_render::{
    FrameInput, Located, RasterChoice, Renderer, Submitted, camera::Viewpoint, device::DrawDevice,
    findings::FrameFindings, space::LocalSpace,
};
use cugraft_scene::{Inputs, SceneInternals, ViewInputs};
use cugraft_world::{Lighting, Projection, World};

use super::{
    fits::Fits,
    kind::{Advance, FrameKind},
    launched::{LaunchedFrame, Locator},
};
use crate::{
    cameras::{CameraBatch, Placement},
    context::{Context, check_validation},
    devices::Compute,
    diagnostics::Diagnostics,
    doubles::{self, Placed, SceneDoubles, Workspace},
    mouse::MouseState,
    objects::Objects,
    omissions::{FrameNumbers, Omissions, Run},
    options::{Options, Turntable},
    overflow::Overflow,
    ring_options::ring_options,
    simulation::{Built, Simulation, evaluate_frame, history::FrameInputs},
    stats::{DeviceTimes, FrameStats, Stopwatch},
};

/// How often the host waits for kernels that call `printf` on a GPU, since only a wait prints their text.
const PRINTF_INTERVAL: Duration = Duration::from_millis(100);

/// The frame drawn last, whose inputs its post steps take.
#[derive(Default)]
struct LastDrawn {
    number: u64,
    params: Vec<f64>,
    view_inputs: ViewInputs,
    view: Viewpoint,
    /// Whether its picture is waiting for the post steps.
    awaits_post: bool,
    /// Whether the post steps have made any picture.
    has_post_result: bool,
}

/// What several processes have agreed on, to draw one picture.
pub(crate) struct Agreement {
    pub(crate) space: LocalSpace,
    /// The automatic ranges of all their scalars, by object.
    pub(crate) ranges: HashMap<String, [f64; 2]>,
}

/// A world, the simulation that fills it if there is one, and the ring and the renderer that run their
/// frames.
pub struct FrameLoop {
    // First, because dropping it waits for the frames that use the rest.
    pub ring: Ring,
    pub renderer: Renderer,
    /// The simulation's objects come first.
    pub world: World,
    pub simulation: Option<Simulation>,
    /// The rest of the world's objects, and the program's choices of camera and sky.
    pub objects: Objects,
    pub(crate) doubles: SceneDoubles,
    pub diagnostics: Diagnostics,
    /// The next frame's number.
    pub frame: u64,
    pub fps: f64,
    pub(crate) context: Context,
    /// The rasteriser that was asked for.
    pub(crate) raster: RasterChoice,
    /// Whether someone is watching, and so cannot wait for a batch, or for a long run to be repeated.
    pub(crate) is_interactive: bool,
    /// Where the picture follows a window or a page, the size that was asked for. A calibrated camera is for that.
    pub(crate) nominal_size: Option<[u32; 2]>,
    /// Whether the simulation's buffers have the last frame's results.
    pub(crate) has_geometry: bool,
    pub(crate) mouse: MouseState,
    /// While several processes draw one picture.
    pub(crate) agreement: Option<Agreement>,
    pub(crate) stats: FrameStats,
    pub(crate) fits: Fits,
    /// Whether another library's graph may write the objects' buffers between any two frames.
    pub(crate) has_recorded: bool,
    /// Whether the next frame's steps have run already, in a launch of their own.
    pub(crate) has_stepped_ahead: bool,
    /// Those of recorded frames.
    pub(super) overflows: Vec<Weak<Overflow>>,
    device_times: DeviceTimes,
    last_drawn: LastDrawn,
    turntable: Option<Turntable>,
    /// The words of the kernels' parameters, kept to save an allocation in each frame.
    parameter_block: Vec<u64>,
    printf_flushed: Instant,
}

pub(crate) fn no_scene() -> Error {
    Error::input("this session has no scene")
}

impl FrameLoop {
    pub(crate) fn new(
        context: &Context,
        built: Option<Built>,
        options: &Options,
        is_interactive: bool,
    ) -> Result<Self> {
        let blueprint = built.as_ref().map(|built| &built.blueprint);
        let plan = blueprint.map(|blueprint| &blueprint.plan);
        let kernels = match blueprint {
            Some(blueprint) => context.compute.load(&blueprint.program)?,
            None => context.compute.no_kernels()?,
        };
        let ring_options = ring_options(options, context, plan, is_interactive);
        let no_plan = Plan::new();
        let plan = plan.unwrap_or(&no_plan);
        let mut ring = match context.drawing.vulkan() {
            Some(vulkan) => Ring::new(vulkan, kernels.clone(), plan, &ring_options)?,
            None => Ring::without_vulkan(kernels.clone(), plan, &ring_options)?,
        };
        if is_interactive || blueprint.is_some() {
            ring.time_drawing();
        }
        let for_arrays = || World {
            lighting: Lighting { has_occlusion: true, ..Lighting::default() },
            ..World::default()
        };
        let mut world = blueprint.map_or_else(for_arrays, |blueprint| blueprint.world.clone());
        world.is_wireframe = options.wireframe;
        let raster = RasterChoice::new(options.raster, &context.drawing);
        let settings = cugraft_render::Settings {
            slots: ring.slots(),
            raster,
            size: options.resolution,
            has_post: blueprint.is_some_and(|blueprint| blueprint.has_post()),
            compiles_ahead: blueprint.is_none(),
        };
        let renderer = Renderer::new(&context.drawing, &world, settings)?;
        let simulation = built.map(|built| Simulation::new(context, built, kernels, &ring, is_interactive));
        let simulation = simulation.transpose()?;
        if let Some(simulation) = &simulation {
            simulation.load_files(&mut ring)?;
        }
        let mut frames = Self {
            ring,
            renderer,
            world,
            simulation,
            objects: Objects::default(),
            doubles: SceneDoubles::default(),
            diagnostics: Diagnostics::default(),
            frame: 0,
            fps: options.fps,
            context: context.clone(),
            raster,
            is_interactive,
            nominal_size: is_interactive.then_some(options.resolution),
            has_geometry: false,
            mouse: MouseState::default(),
            agreement: None,
            has_recorded: false,
            has_stepped_ahead: false,
            overflows: Vec::new(),
            stats: FrameStats::default(),
            fits: Fits::default(),
            device_times: DeviceTimes::default(),
            last_drawn: LastDrawn::default(),
            turntable: options.turntable,
            parameter_block: Vec::new(),
            printf_flushed: Instant::now(),
        };
        frames.restart_doubles();
        frames.note_plan();
        Ok(frames)
    }

    pub fn device(&self) -> &DrawDevice {
        &self.context.drawing
    }

    pub fn compute(&self) -> &Compute {
        &self.context.compute
    }

    /// What the kernels' side and the drawing's are called in times and traces.
    pub fn lane_names(&self) -> [&'static str; 2] {
        [self.compute().lane_name(), if self.device().vulkan().is_some() { "Vulkan" } else { "drawing" }]
    }

    /// The picture's size in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.renderer.target().size()
    }

    /// The device memory of the buffers and the renderer.
    pub fn bytes(&self) -> u64 {
        self.ring.bytes() + self.renderer.bytes()
    }

    /// The files that no output may replace.
    pub fn input_files(&self) -> InputFiles {
        self.simulation.as_ref().map_or_else(InputFiles::default, |simulation| simulation.scene.input_files())
    }

    /// Whether kernels work on the picture.
    pub fn has_post(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| simulation.blueprint.has_post())
    }

    /// Whether a frame may outgrow the simulation's buffers.
    pub(crate) fn can_outgrow(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| !simulation.blueprint.growing.is_empty())
    }

    /// Whether a finished frame has outgrown them.
    pub(crate) fn is_outgrown(&self) -> bool {
        self.simulation.as_ref().is_some_and(Simulation::is_outgrown)
    }

    /// The simulation, for a call that has no meaning without one.
    pub(crate) fn require_simulation(&mut self) -> Result<&mut Simulation> {
        self.simulation.as_mut().ok_or_else(no_scene)
    }

    pub(crate) fn renderer_settings(&self) -> cugraft_render::Settings {
        cugraft_render::Settings {
            slots: self.ring.slots(),
            raster: self.raster,
            size: self.size(),
            has_post: self.has_post(),
            compiles_ahead: self.simulation.is_none(),
        }
    }

    /// Makes each slot record its commands again, because the ring's buffers are about to change.
    pub(crate) fn forget_commands(&mut self) {
        self.renderer.forget_commands();
        if let Some(simulation) = &mut self.simulation {
            simulation.reports.forget_commands();
        }
    }

    /// Drops the pictures that are on their way through the post steps.
    pub(crate) fn forget_pictures(&mut self) {
        self.last_drawn.awaits_post = false;
        self.last_drawn.has_post_result = false;
    }

    /// Runs the next frame without drawing it.
    pub(crate) fn step(&mut self) -> Result<()> {
        self.measured(|frames| frames.run(FrameKind::Undrawn(Advance::Step), |launched| launched.submit()))
    }

    /// Draws a frame, and has `submit` finish it with a picture in the target. With post steps, that may be
    /// the picture of the frame before.
    pub fn draw(&mut self, advance: Advance, submit: impl FnOnce(LaunchedFrame) -> Result<()>) -> Result<()> {
        if !self.has_post() || self.last_drawn.awaits_post || self.last_drawn.has_post_result {
            return self.measured(|frames| frames.run(FrameKind::Live(advance), submit));
        }
        self.draw_and_post(advance, submit)
    }

    /// As [`Self::draw`], but the picture and its fit are always this frame's.
    pub(crate) fn draw_and_post(
        &mut self,
        advance: Advance,
        submit: impl FnOnce(LaunchedFrame) -> Result<()>,
    ) -> Result<()> {
        self.measured(|frames| {
            if !frames.has_post() {
                return frames.run(FrameKind::Drawn(advance), submit);
            }
            frames.run(FrameKind::Drawn(advance), |launched| launched.submit())?;
            frames.run(FrameKind::Post, submit)
        })
    }

    /// Calls `run`, and counts its cost as one frame's.
    pub(crate) fn measured(&mut self, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let stopwatch = Stopwatch::start(&self.ring);
        run(self)?;
        self.stats = stopwatch.stop(&self.ring, self.stats);
        check_validation(self.context.validation_log())
    }

    /// The number of the frame that is drawn next.
    fn number(&self, advance: Advance) -> u64 {
        self.frame.saturating_sub(u64::from(advance == Advance::Hold))
    }

    /// Moves the camera for the frame that is drawn next, and returns its view.
    fn update_view(&mut self, advance: Advance) -> Result<(Viewpoint, ViewInputs)> {
        if let Some(Turntable { start, frames }) = self.turntable {
            let turns = (self.number(advance) as f64 - start as f64) / frames as f64;
            self.renderer.orbit.set_yaw((TAU * turns) as f32);
        }
        self.world.camera = None;
        if let Some(Simulation { blueprint, params, .. }) = &self.simulation {
            let inputs = Inputs { params, frame: self.number(advance), fps: self.fps, ..Inputs::NONE };
            self.world.camera = blueprint.world.camera;
            blueprint.bindings.update_camera(&inputs, &mut self.world)?;
        }
        self.world.camera = self.objects.view.choose_camera(&self.world, self.agreement.is_some());
        let size = self.size();
        if let Some((camera, nominal_size)) = self.world.camera.as_mut().zip(self.nominal_size)
            && let Projection::Calibrated(intrinsics) = &mut camera.projection
        {
            *intrinsics = intrinsics.fitted_inside(nominal_size, size);
        }
        let space = self.agreement.as_ref().map_or_else(|| LocalSpace::of(&self.world), |it| it.space);
        let view = match self.objects.view.batch.as_ref().map(CameraBatch::batch) {
            Some(batch) => Viewpoint::of_batch(batch, space, self.size()),
            None => self.renderer.view(&self.world, space, self.turntable.is_some()),
        };
        Ok((view, self.mouse.inputs(&view, &self.world)))
    }

    /// Sets the world's varying properties for the frame that is drawn next, and returns its view.
    pub(crate) fn update_world(&mut self, advance: Advance) -> Result<(Viewpoint, ViewInputs)> {
        let (view, view_inputs) = self.update_view(advance)?;
        if let Some(Simulation { blueprint, params, .. }) = &self.simulation {
            let inputs = Inputs { params, frame: self.number(advance), fps: self.fps, view: view_inputs };
            self.doubles.reset_lengths(blueprint, &mut self.world);
            blueprint.bindings.update_objects(&inputs, &mut self.world)?;
            self.doubles.scale_lengths(&mut self.world);
        }
        Ok((view, view_inputs))
    }

    /// Fails if an expression would fail in the next frame.
    pub fn rehearse(&mut self) -> Result<()> {
        let (_, view) = self.update_view(Advance::Step)?;
        let Some(Simulation { blueprint, params, .. }) = &self.simulation else { return Ok(()) };
        evaluate_frame(blueprint, &Inputs { params, frame: self.frame, fps: self.fps, view })
    }

    /// Runs the simulation's `once` steps in the middle of a run. They see frame 0's numbers where those can
    /// be evaluated, so that a table made from the first state is the same.
    pub(crate) fn run_setup_steps(&mut self) -> Result<()> {
        let (_, view) = self.update_view(Advance::Step)?;
        let Some(Simulation { blueprint, params, .. }) = &self.simulation else { return Ok(()) };
        let first = Inputs { params, frame: 0, fps: self.fps, view };
        if blueprint.parameters(&first, &first, &mut self.parameter_block).is_err() {
            let current = Inputs { frame: self.frame, ..first };
            blueprint.parameters(&current, &current, &mut self.parameter_block)?;
        }
        Ok(self.ring.set_up(&self.parameter_block)?)
    }

    /// Runs a frame, and has `submit` submit its drawing.
    pub(crate) fn run(
        &mut self,
        mut kind: FrameKind,
        submit: impl FnOnce(LaunchedFrame) -> Result<()>,
    ) -> Result<()> {
        self.objects.compact(&mut self.world);
        if kind == FrameKind::Post {
            return self.run_graph(kind, submit);
        }
        if kind.advance() == Advance::Step && std::mem::take(&mut self.has_stepped_ahead) {
            kind = kind.held();
        }
        // Narrowing and deriving then come between the graph and the drawing, or the picture would be a frame
        // late.
        if self.place_doubles(kind.advance())?.needs_steps_first
            || kind.advance() == Advance::Step && self.objects.derives_from_graph(&self.world)
        {
            self.run_graph(FrameKind::Undrawn(Advance::Step), |launched| launched.submit())?;
            kind = kind.held();
            self.place_doubles(Advance::Hold)?;
        }
        if self.has_recorded {
            self.objects.invalidate_derived();
        }
        self.derive(kind.advance())?;
        self.run_graph(kind, submit)
    }

    /// Does now what the next frame would do to the objects first.
    pub(crate) fn derive_now(&mut self) -> Result<()> {
        self.objects.compact(&mut self.world);
        self.derive(Advance::Hold)
    }

    pub(super) fn derive(&mut self, advance: Advance) -> Result<()> {
        let frame = FrameNumbers { in_ring: self.ring.frames(), in_scene: self.number(advance) };
        let Diagnostics { omissions, notes, .. } = &mut self.diagnostics;
        self.objects.derive(&mut self.world, &self.context, &mut self.ring, |name, blank| {
            omissions.surface_found(name, blank, frame, notes);
        })
    }

    /// Brings the views of a batch of cameras up to date, if there is one.
    pub(super) fn update_batch(&mut self, view: &Viewpoint) -> Result<()> {
        let size = self.size();
        let Objects { view: choices, store, .. } = &mut self.objects;
        let Some(batch) = &mut choices.batch else { return Ok(()) };
        batch.update(&mut self.ring, store, Placement { space: view.space, up: self.world.up, size })
    }

    /// Launches one graph, and has `submit` finish its frame.
    fn run_graph(&mut self, kind: FrameKind, submit: impl FnOnce(LaunchedFrame) -> Result<()>) -> Result<()> {
        let number = self.number(kind.advance());
        let (view, view_inputs) = match kind {
            FrameKind::Post => (self.last_drawn.view, self.last_drawn.view_inputs),
            _ => self.update_world(kind.advance())?,
        };
        self.fill_parameter_block(kind, view_inputs)?;
        self.update_batch(&view)?;
        let is_drawn = kind.is_drawn();
        if is_drawn {
            let is_moved_by_user = self.is_interactive && self.renderer.orbit.has_moved();
            let request = &self.renderer.request;
            // A part of the cameras, or of the geometry, may well see nothing.
            let has_all_views =
                view.batch.is_none_or(|batch| request.views.map_or(1, |it| it.1) == batch.count);
            let may_be_blank = view.view.is_fitted == 0 || !self.world.clip_planes.is_empty();
            let judges_view = may_be_blank && !is_moved_by_user && has_all_views && request.join.is_none();
            self.renderer.findings.checks =
                self.diagnostics.omissions.choose_checks(self.ring.frames(), judges_view);
        }
        submit(self.launch(kind, &view)?)?;
        if self.renderer.is_batch_full() {
            self.ring.flush()?;
        }
        self.stats = self.device_times.update(&self.ring, is_drawn);
        self.collect_results()?;
        self.flush_printf()?;
        if kind.advance() == Advance::Step {
            self.record_history(number, is_drawn);
        }
        // A paused window drops the mouse's moves, or they would all arrive in the next step.
        if kind.advance() == Advance::Step || self.is_interactive && kind != FrameKind::Post {
            self.mouse.before = self.mouse.now;
        }
        if is_drawn {
            self.remember_drawn(number, view, view_inputs);
        }
        Ok(())
    }

    fn fill_parameter_block(&mut self, kind: FrameKind, view: ViewInputs) -> Result<()> {
        let Some(Simulation { blueprint, params, .. }) = &self.simulation else { return Ok(()) };
        let (last, fps) = (&self.last_drawn, self.fps);
        let own = Inputs { params, frame: self.number(kind.advance()), fps, view };
        let posted = if last.awaits_post {
            Inputs { params: &last.params, frame: last.number, fps, view: last.view_inputs }
        } else {
            own
        };
        match kind.advance() {
            Advance::Step => {
                blueprint.parameters(&own, &posted, &mut self.parameter_block)?;
                self.doubles.set_parameters(blueprint, &mut self.parameter_block);
                Ok(())
            }
            Advance::Hold => blueprint.parameters_to_redraw(&posted, &mut self.parameter_block),
        }
    }

    /// Launches the frame's kernels, and gathers what draws it.
    fn launch(&mut self, kind: FrameKind, view: &Viewpoint) -> Result<LaunchedFrame<'_>> {
        let number = self.number(kind.advance());
        self.diagnostics.alarms.record_launch(self.ring.frames(), number);
        let parameters = &self.parameter_block;
        let frame = match kind.advance() {
            _ if kind == FrameKind::Post => self.ring.launch_parts(Parts::Post, parameters)?,
            Advance::Hold => self.ring.launch_again(parameters)?,
            Advance::Step if self.last_drawn.awaits_post => {
                self.ring.launch_parts(Parts::Both, parameters)?
            }
            Advance::Step => self.ring.launch_parts(Parts::Steps, parameters)?,
        };
        if kind.advance() == Advance::Step {
            self.frame += 1;
            self.has_geometry = true;
        }
        let has_new_result = std::mem::take(&mut self.last_drawn.awaits_post);
        self.last_drawn.has_post_result |= has_new_result;
        let has_vulkan = self.context.drawing.vulkan().is_some();
        // Kernels leave an earlier result where it is, with its annotations.
        let has_result = if has_vulkan { self.last_drawn.has_post_result } else { has_new_result };
        let submitted = Submitted {
            prepare: kind != FrameKind::Post,
            draw: kind.is_drawn(),
            receive: has_result && !matches!(kind, FrameKind::Undrawn(_)),
        };
        let agreed_range = |name: &str| self.agreement.as_ref()?.ranges.get(name).copied();
        let store = &self.objects.store;
        let locator = Locator { frame: &frame, simulation: self.simulation.as_ref(), store, has_vulkan };
        let input = FrameInput {
            expects_gaps: &|name| self.diagnostics.omissions.needs_no_count_of_gaps(name),
            agreed_ranges: self.agreement.as_ref().map(|_| &agreed_range as _),
            world: &self.world,
            buffers: &|handle| Located {
                address: locator.find(handle).map_or(0, |it| it.address),
                strides: store.strides(handle),
            },
            view,
            submitted,
            is_live: matches!(kind, FrameKind::Live(_)),
            number,
        };
        let mut submission = self.renderer.submission(&frame, &input)?;
        if let Some(Simulation { reports, blueprint, .. }) =
            self.simulation.as_mut().filter(|_| submitted.prepare)
        {
            reports.add_copies(&frame, &mut submission, blueprint, number)?;
        }
        if self.fits.are_sent && submitted.draw {
            let device = &self.context.drawing;
            self.fits.send(device, &self.renderer, &mut submission, &frame, view, self.world.up)?;
        }
        Ok(LaunchedFrame {
            frame,
            submission,
            has_vulkan,
            target: self.renderer.target(),
            world: &self.world,
            simulation: self.simulation.as_ref(),
            store: &self.objects.store,
        })
    }

    fn flush_printf(&mut self) -> Result<()> {
        let holds_back_output =
            self.simulation.as_ref().is_some_and(|it| it.blueprint.program.holds_back_output());
        if holds_back_output && self.printf_flushed.elapsed() >= PRINTF_INTERVAL {
            self.ring.finish()?;
            self.printf_flushed = Instant::now();
        }
        Ok(())
    }

    fn record_history(&mut self, number: u64, is_drawn: bool) {
        let Some(Simulation { blueprint, history, params, .. }) = &mut self.simulation else { return };
        if !blueprint.growing.is_empty() {
            let is_posted = is_drawn && blueprint.has_post();
            history.record(number, FrameInputs { params: params.clone(), mouse: self.mouse, is_posted });
        }
    }

    fn remember_drawn(&mut self, number: u64, view: Viewpoint, view_inputs: ViewInputs) {
        let Some(simulation) = self.simulation.as_ref().filter(|it| it.blueprint.has_post()) else { return };
        let last = &mut self.last_drawn;
        last.number = number;
        last.params.clone_from(&simulation.params);
        last.view = view;
        last.view_inputs = view_inputs;
        last.awaits_post = true;
    }

    /// Takes in the alarms, the plots and the timeline of the frames that are known to have finished.
    pub(crate) fn collect_results(&mut self) -> Result<()> {
        self.note_omissions(false);
        self.diagnostics.collect(&mut self.ring, self.simulation.as_mut(), self.fps)
    }

    /// After a failure, gives the logs the frames that had finished before it.
    pub fn salvage_logs(&mut self) {
        self.diagnostics.salvage(&mut self.ring, self.simulation.as_mut(), self.fps);
    }

    /// Waits for every frame, and reads the counts and the plots' values that they have sent.
    pub(crate) fn wait_for_reports(&mut self) -> Result<()> {
        self.ring.finish()?;
        if let Some(simulation) = &mut self.simulation {
            simulation.reports.read_all();
        }
        Ok(())
    }

    /// Fails if one of these frames of the ring is known to have been too much work to draw. It then waits
    /// for the later frames, so that the error comes once for them all.
    pub(crate) fn check_refusals(&mut self, ring_frames: impl RangeBounds<u64>) -> Result<()> {
        let Err(error) = self.renderer.refusals.check(ring_frames) else { return Ok(()) };
        self.ring.finish()?;
        self.renderer.refusals.dismiss();
        Err(error)
    }

    /// Adds the notes of a plan or a launch mode that is new.
    pub(crate) fn note_plan(&mut self) {
        self.diagnostics.note_plan(&self.ring, self.simulation.as_ref());
    }

    /// How many of the world's objects, from the first, are the scene's draws.
    pub(crate) fn scene_objects(&self) -> usize {
        self.simulation.as_ref().map_or(0, |simulation| simulation.blueprint.world.objects.len())
    }
}

/// What finished frames have found out.
impl FrameLoop {
    /// Makes notes of what finished frames left out. With `polls`, it asks the driver which those are.
    pub(crate) fn note_omissions(&mut self, polls: bool) {
        let mut finished = self.ring.finished_frames();
        let polls = polls && !self.ring.is_recording();
        // Only a wait tells whether a frame has outgrown its buffers.
        if polls && self.renderer.findings.is_awaited() && !self.can_outgrow() {
            // If the device is lost, the next frame says so.
            finished = finished.max(self.ring.poll_drawn_frames().unwrap_or(0));
        }
        if polls {
            self.renderer.collect_recorded(self.ring.frames());
        }
        let (omissions, run) = self.omissions();
        omissions.collect(run, finished);
    }

    /// Notes even what may be only how the run starts. Every frame's results have been collected.
    pub(crate) fn conclude_omissions(&mut self) {
        let (omissions, run) = self.omissions();
        omissions.conclude(run);
    }

    fn omissions(&mut self) -> (&mut Omissions, Run<'_>) {
        let run = Run {
            ring: &self.ring,
            findings: &mut self.renderer.findings,
            world: &self.world,
            simulation: self.simulation.as_mut().filter(|_| self.has_geometry),
            notes: &mut self.diagnostics.notes,
        };
        (&mut self.diagnostics.omissions, run)
    }

    /// What was found out by the picture that the ring's frame `ring_frame` shows, once a wait has seen that
    /// finish. Before that, or with `u64::MAX`, it is the latest that has arrived. `None` is nothing found.
    pub fn findings(&mut self, ring_frame: u64) -> Option<Arc<FrameFindings>> {
        self.renderer.findings.collect(self.ring.finished_frames());
        self.renderer.findings.until(ring_frame)
    }
}

/// The scene's doubles.
impl FrameLoop {
    /// `None` with no scene.
    pub(crate) fn doubles_parts(&mut self) -> Option<(&mut SceneDoubles, Workspace<'_>, &mut World)> {
        let workspace = Workspace {
            context: &self.context,
            ring: &mut self.ring,
            store: &mut self.objects.store,
            narrower: &mut self.objects.narrower,
            blueprint: &self.simulation.as_ref()?.blueprint,
        };
        Some((&mut self.doubles, workspace, &mut self.world))
    }

    /// For a scene whose buffers start again from their files.
    pub(crate) fn restart_doubles(&mut self) {
        if let Some(simulation) = &self.simulation {
            self.doubles.restart(&simulation.blueprint, &mut self.objects.store);
        }
    }

    /// Whether a frame's doubles may have moved away from the offsets that were chosen before it ran.
    pub(crate) fn guesses_offsets(&self) -> bool {
        self.simulation.as_ref().is_some_and(|simulation| self.doubles.is_guessing(&simulation.blueprint))
    }

    /// Waits to see where the last frame's doubles lie. It says whether that frame must be drawn again.
    pub(crate) fn narrow_last_frame_again(&mut self) -> Result<bool> {
        let Some(simulation) = self.simulation.as_ref().filter(|_| self.guesses_offsets()) else {
            return Ok(false);
        };
        doubles::doubt_samples(&mut self.doubles, &simulation.blueprint);
        Ok(self.place_doubles(Advance::Hold)?.is_changed)
    }

    fn place_doubles(&mut self, advance: Advance) -> Result<Placed> {
        let Some(Simulation { blueprint, reports, .. }) =
            self.simulation.as_mut().filter(|_| self.doubles.is_active())
        else {
            return Ok(Placed::default());
        };
        reports.read_latest_samples(self.ring.finished_frames());
        self.doubles.take_reports(blueprint, reports.samples.0, &reports.samples.1);
        // The camera and the ranges help to choose the offsets.
        self.update_world(advance)?;
        let (doubles, mut workspace, world) = self.doubles_parts().expect("it has a scene");
        let placed = doubles::place(doubles, &mut workspace, world, advance == Advance::Step)?;
        if placed.needs_new_fit {
            self.renderer.fit_afresh();
        }
        Ok(placed)
    }
}
