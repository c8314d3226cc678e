//! A running scene: its blueprint, the ring that computes it and the renderer that draws it.

mod capture;
mod carry_over;
mod device_capture;
mod frames;
mod logs;
mod mouse;
mod notes;
mod params;
mod plots;
mod read_back;
mod rebuild;
mod reload;
mod sharing;
mod stats;

use std::{sync::Arc, time::Instant};

use cugraft_interop::{
    LaunchMode, Plan, Ring, RingOptions,
    vulkan::{Device, Instance, ValidationLog},
};

use crate::{
    Backend, Error, Options, Raster, Result, Scene,
    blueprint::Blueprint,
    devices::Compute,
    options::Turntable,
    render::{RasterChoice, Renderer},
};
pub use device_capture::CaptureOptions;
pub(crate) use frames::Launched;
pub(crate) use logs::LogPaths;
pub use mouse::Mouse;
pub use params::Param;
pub(crate) use reload::{Builder, Built, rehearse};
pub use stats::FrameStats;
use stats::Stopwatch;
pub(crate) use stats::percentile;

/// Each slot has a graph to instantiate, so a plan with many steps, whose frames are long anyway, has a shorter batch.
fn usual_batch(plan: &Plan) -> usize {
    match plan.steps().len() {
        ..=64 => 32,
        65..=128 => 16,
        _ => 8,
    }
}

/// A scene that is compiled and running. Each of [`step`](Self::step), [`draw`](Self::draw),
/// [`capture`](Self::capture) and [`export`](Self::export) runs the next frame, starting at frame 0.
///
/// Where a frame outgrows its buffers, they grow and the scene runs again from frame 0, so no result
/// rests on a frame that was cut short. Once other code has had a buffer, the frames cannot be repeated: the scene then goes on,
/// and a capture takes the next frame that is whole.
pub struct Session {
    // First, because dropping it waits for the frames that use the rest.
    pub(crate) ring: Ring,
    pub(crate) renderer: Renderer,
    reader: read_back::Reader,
    captures: capture::Captures,
    device_captures: device_capture::DeviceCaptures,
    sharing: sharing::Sharing,
    pub(crate) blueprint: Blueprint,
    recipe: rebuild::Recipe,
    pub(crate) device: Arc<Device>,
    pub(crate) compute: Compute,
    /// The sliders' values, in the blueprint's order.
    pub(crate) params: Vec<f64>,
    /// The next frame's number.
    pub(crate) frame: u64,
    mouse: mouse::Track,
    pub(crate) plots: plots::Plots,
    pub(crate) logs: logs::Logs,
    notes: notes::Notes,
    alarms: notes::Alarms,
    /// Whether the buffers have the last frame's results, and whether that frame is being drawn again in place of the next.
    has_geometry: bool,
    is_held: bool,
    /// When the kernels' `printf` was last let out.
    printed: Instant,
    drawn: frames::Drawn,
    pub(crate) fps: f64,
    turntable: Option<Turntable>,
    parameter_block: Vec<u64>,
    device_times: stats::DeviceTimes,
    stats: FrameStats,
}

/// What differs between a window's session and a headless one.
pub(crate) struct Setup {
    pub(crate) instance: Arc<Instance>,
    pub(crate) swapchain: bool,
    /// Whether someone is watching, and so cannot wait for a batch, or for a long run to be repeated.
    pub(crate) is_live: bool,
}

fn ring_options(options: &Options, (is_gpu, is_live): (bool, bool), plan: &Plan) -> RingOptions {
    let ring = RingOptions::default().mode(options.launch);
    if is_live {
        // The fewest that keep the GPU busy. More would only delay the response to the mouse.
        return ring.slots(2);
    }
    let batch = match options.launch {
        LaunchMode::Blocking | LaunchMode::HostCopy => 1,
        _ => options.batch.unwrap_or(if is_gpu { usual_batch(plan) } else { 1 }),
    };
    // With no mouse to keep up with, a longer ring lets the host launch in bursts, and a GPU's kernels run ahead.
    let runs_ahead = is_gpu
        && plan.post_steps().is_empty()
        && matches!(options.launch, LaunchMode::Graph | LaunchMode::Stream);
    // Plain CUDA memory makes `host-copy` the honest baseline, and one that NVIDIA's tools can watch.
    ring.share_memory(options.launch != LaunchMode::HostCopy)
        .slots(if runs_ahead { 16 } else { 8 })
        .batch(batch)
}

impl Session {
    /// Chooses the devices, compiles the scene and allocates its buffers. [Trust](crate#a-scene-is-a-program) the scene first.
    pub fn new(scene: &Scene, options: &Options) -> Result<Self> {
        let instance = Instance::new(&[], options.validate)?;
        Self::with_setup(scene, options, Setup { instance, swapchain: false, is_live: false })
    }

    pub(crate) fn with_setup(scene: &Scene, options: &Options, setup: Setup) -> Result<Self> {
        if !(options.fps.is_normal() && options.fps > 0.0) {
            return Err(Error::new(format!("the frame rate must be above 0, and it is {}", options.fps)));
        }
        let adapters = setup.instance.adapters()?;
        let compute = Compute::choose(options, &adapters)?;
        let adapter = compute.choose_adapter(options, &adapters)?;
        crate::render::target::check_size(adapter, options.resolution)?;
        let builder = Builder { compiler: compute.compiler()?.into(), setting: compute.setting(options) };
        let blueprint = Blueprint::new(scene, &builder.compiler, &builder.setting, None)?;
        let device = Device::open(&setup.instance, adapter, setup.swapchain && adapter.has_swapchain)?;
        Self::assemble((scene, blueprint, builder), (compute, device), options, setup.is_live)
            .map_err(|error| error.in_scene(scene.name()))
    }

    /// Another run of its scene on the same devices, from frame 0, with its sliders and its view.
    pub(crate) fn twin(&self) -> Result<Self> {
        let rebuild::Recipe { scene, builder, raster, .. } = &self.recipe;
        let blueprint = Blueprint::new(scene, &builder.compiler, &builder.setting, Some(&self.blueprint))?;
        let options = Options {
            raster: raster.wanted(),
            fps: self.fps,
            resolution: builder.setting.picture,
            ..Options::default()
        };
        let devices = (self.compute.clone(), self.device.clone());
        let mut twin = Self::assemble((scene, blueprint, builder.clone()), devices, &options, true)?;
        (twin.params, twin.renderer.orbit) = (self.params.clone(), self.renderer.orbit);
        Ok(twin)
    }

    fn assemble(
        (scene, blueprint, builder): (&Scene, Blueprint, Builder),
        (compute, device): (Compute, Arc<Device>),
        options: &Options,
        is_live: bool,
    ) -> Result<Self> {
        let (kernels, plan) = (compute.load(&blueprint.program)?, &blueprint.plan);
        let ring = Ring::new(
            &device,
            kernels.clone(),
            plan,
            &ring_options(options, (builder.setting.is_gpu, is_live), plan),
        )?;
        let raster = RasterChoice::new(options.raster, device.adapter());
        let mut session = Self {
            renderer: Renderer::new(&device, &blueprint, ring.slots(), (raster, options.resolution))?,
            reader: read_back::Reader::new(&device)?,
            captures: capture::Captures::new(&device, ring.slots())?,
            recipe: rebuild::Recipe::new(scene, builder, kernels, raster, is_live),
            params: blueprint.params.iter().map(|param| param.default).collect(),
            frame: 0,
            device_captures: Default::default(),
            sharing: Default::default(),
            mouse: Default::default(),
            plots: Default::default(),
            logs: Default::default(),
            notes: Default::default(),
            alarms: Default::default(),
            has_geometry: false,
            is_held: false,
            printed: Instant::now(),
            drawn: frames::Drawn::default(),
            fps: options.fps,
            turntable: options.turntable,
            parameter_block: Vec::new(),
            device_times: Default::default(),
            stats: FrameStats::default(),
            ring,
            blueprint,
            device,
            compute,
        };
        session.note_plan();
        session.load_files().map(|()| session)
    }

    /// Waits for every frame so far, and reports a kernel that failed.
    pub fn finish(&mut self) -> Result<()> {
        self.settle(self.frame).map(drop)
    }

    /// Finishes and tears everything down. Unlike dropping, it reports what went wrong on the way.
    pub fn close(mut self) -> Result<()> {
        let log = self.device.instance().validation_log().clone();
        self.end_logs()?;
        drop(self);
        check_validation(&log)
    }

    /// The next frame's number.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// Undoes the user's moves of the camera. With no camera in the scene, the view fits the next frame's geometry.
    pub fn reset_view(&mut self) {
        self.renderer.reset_view();
    }

    /// A long wait for frames asks this ten times a second, and fails if it says `true`. The session can go on afterwards.
    /// Compiling, the steps that run once and dropping the session cannot be interrupted.
    pub fn interrupt_when(&mut self, is_wanted: impl Fn() -> bool + Send + Sync + 'static) {
        self.ring.interrupt_when(is_wanted);
    }

    /// Moves the mouse and holds its buttons, from the next frame on.
    pub fn set_mouse(&mut self, mouse: Mouse) {
        self.mouse.now = Some(mouse);
    }

    /// Changes how frames are launched. The scene's state carries on. Where the driver lacks a node that the scene's graph
    /// needs, `stream` runs in place of `graph`, and a [note](Self::take_notes) says so.
    pub fn set_launch_mode(&mut self, mode: LaunchMode) -> Result<()> {
        self.renderer.forget_commands();
        self.ring.set_mode(mode)?;
        self.note_plan();
        Ok(())
    }

    /// Draws with another rasteriser, or with or without a wireframe. If that is refused, all stays as it was.
    pub(crate) fn set_drawing(&mut self, raster: Option<Raster>, is_wireframe: bool) -> Result<()> {
        self.finish()?;
        let raster = raster.map_or(self.recipe.raster, |wanted| self.recipe.raster.switched_to(wanted));
        let (size, was) = (
            self.renderer.target().size(),
            std::mem::replace(&mut self.blueprint.is_wireframe, is_wireframe),
        );
        let renderer = Renderer::new(&self.device, &self.blueprint, self.ring.slots(), (raster, size));
        let mut renderer = renderer.inspect_err(|_| self.blueprint.is_wireframe = was)?;
        renderer.take_view(&mut self.renderer);
        (self.renderer, self.recipe.raster, self.recipe.builder.setting.is_wireframe) =
            (renderer, raster, is_wireframe);
        self.drawn.forget_pictures();
        Ok(())
    }

    pub(crate) fn scene(&self) -> &Scene {
        &self.recipe.scene
    }

    /// The device memory of the scene's buffers and the renderer's.
    pub(crate) fn bytes(&self) -> u64 {
        self.ring.bytes() + self.renderer.bytes()
    }

    /// What the last frame cost.
    pub fn stats(&self) -> FrameStats {
        self.stats
    }

    /// The back end that is running: never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.compute.backend()
    }

    /// The ordinal of the CUDA device that it runs on.
    pub fn cuda_device(&self) -> Option<usize> {
        self.compute.ordinal()
    }

    /// Why it does not take the fastest path, and what to do, unless the options asked for that.
    pub fn shortfall(&self) -> Option<Error> {
        self.compute.shortfall(self.device.adapter())
    }

    /// The rasteriser that is drawing: never [`Raster::Auto`].
    pub fn raster(&self) -> Raster {
        self.renderer.raster()
    }

    /// Whether Vulkan draws straight from the memory that the kernels write.
    pub fn shares_memory(&self) -> bool {
        self.ring.shares_memory() && self.ring.mode() != LaunchMode::HostCopy
    }

    /// The devices and the path between them, in one line for people to read.
    pub fn description(&self) -> String {
        let (compute, vulkan) = (self.compute.describe(), &self.device.adapter().name);
        format!(
            "{compute}, Vulkan on {vulkan}, {} rasteriser, {} launch, {}",
            self.raster().name(),
            self.ring.mode(),
            self.path()
        )
    }

    pub(crate) fn path(&self) -> &'static str {
        match (self.shares_memory(), self.compute.shares_with(self.device.adapter())) {
            (true, _) => "shared memory",
            (false, true) => "geometry copied through the host",
            (false, false) => "geometry copied through the host, as the two cannot share a device",
        }
    }
}

pub(crate) fn check_validation(log: &ValidationLog) -> Result<()> {
    match log.messages().as_slice() {
        [] => Ok(()),
        messages => Err(Error::new(format!("Vulkan's validation layer reports:\n{}", messages.join("\n")))),
    }
}
