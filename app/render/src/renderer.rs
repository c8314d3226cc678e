//! Follows a world from frame to frame.

use std::sync::Arc;

use ash::vk;
use cugraft_error::Result;
use cugraft_interop::{
    Frame,
    vulkan::{Adapter, Device},
};
use cugraft_shaders::{self as shaders, View};
use cugraft_world::World;

use crate::{
    addresses::{Addresses, Buffers},
    camera::{Orbit, Viewpoint},
    choice::RasterChoice,
    depth_bias,
    description::Description,
    executor::{Executor, PassList, Resized, record_host_read, record_wait},
    findings::{DrawnFrame, Findings},
    fit::{FitHistory, FitStep, Tracking},
    passes::{Programs, Schedule, ScheduleInput, Wait},
    pyramid::Pyramids,
    raster::Raster,
    refusals::Refusals,
    slot::{SharedTable, Slot, Table},
    space::LocalSpace,
    target::Target,
    workload::{BatchWork, WorkLimit},
};

/// What a renderer is made for.
#[derive(Clone, Copy)]
pub struct Settings {
    /// The ring's.
    pub slots: usize,
    /// Which rasteriser draws.
    pub raster: RasterChoice,
    /// The picture's, in pixels.
    pub size: [u32; 2],
    /// Whether post steps make the picture, from linear light.
    pub has_post: bool,
    /// Whether the first object of a kind compiles all that any such object may need, so that no later one
    /// waits.
    /// Otherwise a pipeline is made when a frame first needs it, which starts sooner.
    pub compiles_ahead: bool,
}

/// What one frame draws.
#[derive(Clone, Copy)]
pub struct FrameInput<'a> {
    /// It may differ in any way from the last frame's.
    pub world: &'a World,
    /// Where its buffers are.
    pub buffers: &'a Buffers<'a>,
    /// From [`Renderer::view`].
    pub view: &'a Viewpoint,
    /// Which of its commands will run.
    pub submitted: Submitted,
    /// Whether it is one of a run of frames that are only watched. Its view is then fitted to the frame before.
    pub is_live: bool,
    /// What messages call the frame.
    pub number: u64,
    /// Says of an object's name whether its positions that are not finite need no count, which takes time.
    pub expects_gaps: &'a dyn Fn(&str) -> bool,
}

/// One frame's commands, to submit in this order.
#[derive(Clone, Copy)]
pub struct Commands {
    /// Reads the counts and fits the view. A frame that is not drawn runs it too, so that a
    /// picture does not depend on which frames before it were drawn.
    pub prepare: vk::CommandBuffer,
    /// Makes the picture, or the light that post steps make it from.
    pub draw: vk::CommandBuffer,
    /// Puts the post steps' result in the picture, if there are any.
    pub receive: vk::CommandBuffer,
}

/// Which of a frame's [`Commands`] will be submitted.
#[derive(Clone, Copy)]
pub struct Submitted {
    /// [`Commands::prepare`].
    pub prepare: bool,
    /// [`Commands::draw`].
    pub draw: bool,
}

/// Draws a world, with several frames in flight.
pub struct Renderer {
    /// How the user has moved the camera.
    pub orbit: Orbit,
    /// The frames that were too much work to draw.
    pub refusals: Refusals,
    /// What the drawn frames have found out.
    pub findings: Findings,
    settings: Settings,
    limit: WorkLimit,
    batch_work: BatchWork,
    /// These three are the latest frame's.
    description: Description,
    programs: Programs,
    schedule: Schedule,
    executor: Executor,
    pyramids: Pyramids,
    slots: Vec<Slot>,
    shared_table: SharedTable,
    fit_history: FitHistory,
    wants_depths: bool,
}

impl Renderer {
    /// It makes all that `world` needs, so that what the device cannot do is an error now.
    pub fn new(device: &Arc<Device>, world: &World, settings: Settings) -> Result<Self> {
        let adapter = device.adapter();
        let mut description = Description::default();
        let nowhere = Addresses { buffers: &|_| 0, placeholder: 0 };
        description.rebuild(world, &LocalSpace::of(world), nowhere, settings.size[1])?;
        let permit = settings.raster.choose(adapter, description.shapes, settings.size)?;
        let is_hardware = permit.is_some();
        let target = Target::new(device, settings.size, settings.has_post)?;
        let limit = WorkLimit::of(device, is_hardware);
        let mut renderer = Self {
            orbit: Orbit::default(),
            refusals: Refusals::new(device, settings.slots, limit.pixels)?,
            findings: Findings::new(device, settings.slots, description.draws.len())?,
            settings,
            limit,
            batch_work: BatchWork::new(limit, settings.slots),
            description,
            programs: Programs {
                has_flat_colours: settings.compiles_ahead,
                has_automatic_ranges: settings.compiles_ahead,
                has_offsets: settings.compiles_ahead,
                tracks_bounds: settings.compiles_ahead,
                is_linear: settings.has_post,
                is_hardware,
                has_int64_atomics: adapter.has_long_atomics,
                prepare_threads: prepare_threads(adapter),
                ..Programs::default()
            },
            schedule: Schedule::default(),
            executor: Executor::new(target, permit)?,
            pyramids: Pyramids::default(),
            slots: Vec::new(),
            shared_table: SharedTable::default(),
            fit_history: FitHistory::default(),
            wants_depths: false,
        };
        let view = renderer.view(world, false);
        let tracking = renderer.tracking(world, false);
        renderer.plan_frame(world, &view.view, tracking)?;
        // A first picture of nothing may never be drawn, and its pipelines would serve no other.
        if !world.objects.is_empty() {
            renderer.executor.compile(&renderer.schedule.prepare)?;
            renderer.executor.compile(&renderer.schedule.draw)?;
        }
        let table = table_of(&renderer.description, &renderer.schedule);
        let slot = |_| Slot::new(device, renderer.description.draws.len(), table, is_hardware);
        renderer.slots = (0..settings.slots).map(slot).collect::<Result<_>>()?;
        Ok(renderer)
    }

    /// Fails if the world has too many shapes or objects to draw.
    pub fn check(&self, world: &World) -> Result<()> {
        let nowhere = Addresses { buffers: &|_| 0, placeholder: 0 };
        Description::default().rebuild(world, &LocalSpace::default(), nowhere, self.target().size()[1])
    }

    /// Where it draws.
    pub fn target(&self) -> &Target {
        &self.executor.target
    }

    /// Allocates what a picture of another size needs, and changes nothing.
    pub fn allocate_for(&self, size: [u32; 2]) -> Result<Resized> {
        let mut target = Target::new(self.target().device(), size, self.settings.has_post)?;
        if self.target().has_depths() {
            target.add_depths()?;
        }
        self.executor.allocate_for(target, &self.programs)
    }

    /// Changes the picture's size, with what [`Self::allocate_for`] returned. No frame may be running.
    pub fn resize(&mut self, resized: Resized) {
        self.executor.resize(resized);
        self.forget_commands();
    }

    /// Makes room for each pixel's depth, if there is none yet.
    pub fn keep_depths(&mut self) -> Result<()> {
        if self.target().has_depths() { Ok(()) } else { self.executor.target.add_depths() }
    }

    /// Sets whether later frames also write the depths that [`Self::keep_depths`] has made room for.
    pub fn want_depths(&mut self, is_wanted: bool) {
        self.wants_depths = is_wanted;
    }

    /// Takes on the view of a renderer whose place it takes. No frame may be running.
    pub fn take_view(&mut self, old: &mut Self) {
        std::mem::swap(&mut self.executor.fit, &mut old.executor.fit);
        self.orbit = old.orbit;
        self.fit_history = old.fit_history;
    }

    /// The rasteriser that drew the last frame.
    pub fn raster(&self) -> Raster {
        if self.programs.is_hardware { Raster::Hardware } else { Raster::Compute }
    }

    /// The memory of its images and large buffers.
    pub fn bytes(&self) -> u64 {
        self.executor.bytes() + self.pyramids.bytes()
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

    /// The next frame's camera. `turns` says that it will go all round.
    pub fn view(&mut self, world: &World, turns: bool) -> Viewpoint {
        let mut viewpoint = self.orbit.viewpoint(world, self.executor.target.size());
        viewpoint.view.turns = turns.into();
        viewpoint
    }

    /// Describes a frame to the GPU, and returns its commands.
    pub fn commands(&mut self, frame: &Frame, input: &FrameInput) -> Result<Commands> {
        let FrameInput { world, buffers, view, submitted, is_live, number, expects_gaps } = *input;
        let earlier_work = self.refusals.end_frame(frame.slot());
        let mut work = 0;
        if submitted.prepare || submitted.draw {
            let addresses = Addresses { buffers, placeholder: self.executor.fit.address() };
            self.description.rebuild(world, &view.space, addresses, self.target().size()[1])?;
            self.description.mark_expected_gaps(expects_gaps);
            let mut fit_history = self.fit_history;
            let fit = fit_history.advance(
                world,
                &view.view,
                view.space,
                self.tracking(world, is_live && submitted.draw),
            );
            work = self.plan_frame(world, &view.view, fit.tracking)?;
            self.upload(frame, input, fit)?;
            self.fit_history = fit_history;
        }
        let commands = self.record(frame, submitted)?;
        self.batch_work.begin_frame(frame.opens_batch(), submitted.draw.then_some(work), earlier_work);
        if submitted.draw {
            self.refusals.begin_frame(frame.slot(), frame.number(), number, &self.description.names);
            self.findings.begin_frame(DrawnFrame {
                launched: frame.number(),
                slot: frame.slot(),
                number,
                names: self.refusals.names(),
                legend_values: self.description.legend_values.clone(),
                checks: self.findings.checks,
            });
        }
        Ok(commands)
    }

    /// How a frame with this description would like to follow its geometry's bounds.
    fn tracking(&self, world: &World, is_live: bool) -> Tracking {
        if world.camera.is_some() && !self.description.has_height_colours {
            Tracking::Nothing
        } else if is_live && !self.refusals.has_any() {
            // A frame that is refused may gather nothing, and its view may be why it was refused.
            Tracking::Live
        } else {
            Tracking::BySurvey
        }
    }

    /// Lists the passes for the description, and makes their memory. Returns the work that is known so far.
    fn plan_frame(&mut self, world: &World, view: &View, tracking: Tracking) -> Result<u64> {
        let size = self.target().size();
        // `Raster::Auto` leaves the graphics pipeline for good once the world has outgrown it.
        let adapter = self.target().device().adapter();
        let is_hardware = self.programs.is_hardware
            && self.settings.raster.choose(adapter, self.description.shapes, size)?.is_some();
        let programs = Programs {
            variants: self.programs.variants.union(self.description.variants),
            has_flat_colours: self.programs.has_flat_colours || self.description.has_flat_colours,
            has_automatic_ranges: self.programs.has_automatic_ranges || self.description.has_automatic_ranges,
            has_offsets: self.programs.has_offsets || self.description.has_offsets,
            tracks_bounds: self.programs.tracks_bounds || tracking != Tracking::Nothing,
            up: world.up,
            sky: world.lighting.sky,
            has_haze: world.lighting.haze.is_some(),
            has_background: world.lighting.background.is_some(),
            has_light_background: world.lighting.has_light_background(),
            is_wireframe: world.is_wireframe,
            is_orthographic: view.is_orthographic != 0,
            is_hardware,
            ..self.programs
        };
        if programs != self.programs {
            self.executor.provide_scratch(&programs)?;
            if self.settings.compiles_ahead && programs.variants.kinds() != 0 {
                self.executor.compile_all(&programs)?;
            }
            self.programs = programs;
        }
        depth_bias::assign(&mut self.description, view);
        self.pyramids.plan(self.executor.target.device(), &mut self.description, view, world.up)?;
        let work = self.limit.plan(&mut self.description, size, is_hardware);
        self.schedule.rebuild(ScheduleInput {
            description: &self.description,
            programs: &self.programs,
            size,
            tracking,
            wants_distances: self.wants_depths && self.executor.target.has_depths(),
        });
        Ok(work)
    }

    fn upload(&mut self, frame: &Frame, input: &FrameInput, fit: FitStep) -> Result<()> {
        let slot = &mut self.slots[frame.slot()];
        slot.reserve(self.description.draws.len())?;
        slot.pyramids = self.pyramids.memory();
        let table = table_of(&self.description, &self.schedule);
        let [_, _, batches] = slot.write_table(table, &mut self.shared_table)?;
        let lighting = &input.world.lighting;
        let described = shaders::Frame {
            batches: shaders::address(batches),
            work_report: shaders::address(self.refusals.address(frame.slot())),
            haze: lighting
                .haze
                .unwrap_or_default()
                .map(|distance| (f64::from(distance) / input.view.space.unit()) as f32),
            background: lighting.background.unwrap_or_default(),
            shape_count: self.description.solid_shapes as u32,
            work_limit: self.limit.in_units(),
            is_drawn: input.submitted.draw.into(),
            opens_batch: frame.opens_batch().into(),
            tracking: fit.tracking as u32,
            fits_afresh: fit.is_afresh.into(),
            space_scale: fit.space_scale,
            space_shift: fit.space_shift,
            ..self.findings.describe(frame.number(), frame.slot(), self.description.draws.len())?
        };
        slot.write_header(&input.view.view, &described);
        Ok(())
    }

    fn record(&mut self, frame: &Frame, submitted: Submitted) -> Result<Commands> {
        let slot = &mut self.slots[frame.slot()];
        let addresses = shaders::Push {
            draw_count: self.description.draws.len() as u32,
            ..slot.addresses(self.executor.addresses(self.description.variants))
        };
        let list = |passes| PassList { passes, addresses, draw_commands: slot.draw_commands.as_ref() };
        // SAFETY: holding `frame` means that the slot's last submission has finished. The preparing passes
        // end with a barrier, and the drawing passes have one before their shading.
        unsafe {
            if submitted.prepare {
                // It serves the next frame's preparing too, and makes this frame wait for the last one's
                // shading.
                let wait = |_: &Target, device: &_, commands| record_wait(device, commands, Wait::Passes);
                self.executor.record(&mut slot.prepare, list(&self.schedule.prepare), wait)?;
            }
            if submitted.draw {
                let send = |target: &Target, device: &_, commands| {
                    target.send(device, commands, frame);
                    record_host_read(device, commands);
                };
                self.executor.record(&mut slot.draw, list(&self.schedule.draw), send)?;
            }
            if self.settings.has_post {
                let receive = |target: &Target, device: &_, commands| target.receive(device, commands, frame);
                self.executor.record(&mut slot.receive, list(&[]), receive)?;
            }
        }
        Ok(Commands { prepare: slot.prepare.raw(), draw: slot.draw.raw(), receive: slot.receive.raw() })
    }
}

fn table_of<'a>(description: &'a Description, schedule: &'a Schedule) -> Table<'a> {
    Table([
        bytemuck::cast_slice(&description.draws),
        bytemuck::cast_slice(&description.map_entries),
        bytemuck::cast_slice(schedule.batches()),
    ])
}

/// The most threads that the preparing pass can have, as a power of two. 32 bytes of shared memory for each
/// leaves room for the tally.
fn prepare_threads(Adapter { limits, .. }: &Adapter) -> u32 {
    let max_threads = limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
    1 << max_threads.min(limits.max_compute_shared_memory_size / 32).min(1024).ilog2()
}
