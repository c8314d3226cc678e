//! Draws a scene with the graphics pipeline or with compute shaders.
//!
//! Commands are recorded once for each slot of the ring. All that changes from frame to frame, the
//! camera and the materials, is in a small buffer that the host writes; counts come from the GPU.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

pub mod camera;
mod choice;
mod compute;
mod depths;
mod describe;
mod draws;
mod hardware;
pub mod host_painter;
pub mod legend;
mod pipelines;
mod raster;
mod record;
pub mod refusals;
pub mod target;
mod workload;

use std::sync::Arc;

use ash::vk;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Frame,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};
use cugraft_shaders::{self as shaders, View};
use cugraft_world::{BufferHandle, World};

use camera::{Home, Orbit};
use compute::Compute;
use depths::Depths;
use draws::Draws;
use pipelines::{Layout, Pipeline};
use refusals::Refusals;
use target::Target;
use workload::{DrawPlan, Workload};

pub use choice::RasterChoice;
pub use raster::Raster;

const MAP_BYTES: usize = 12 * shaders::MAP_ENTRIES as usize;

pub struct Renderer {
    pub orbit: Orbit,
    pub refusals: Refusals,
    /// All in a blueprint that it was built for.
    built_for: String,
    has_post: bool,
    slots: Vec<Slot>,
    shared: Shared,
    fit_afresh: bool,
}

/// What every slot's commands use.
struct Shared {
    target: Target,
    rasteriser: Compute,
    prepare: Pipeline,
    workload: Workload,
    /// Once they have been asked for.
    depths: Option<Depths>,
    /// Whether the next frames find them.
    wants_depths: bool,
    layout: Layout,
    kept_bounds: Buffer,
    /// A colour map's room for each draw.
    maps: Buffer,
}

/// All of a renderer's memory that depends on the picture's size.
pub struct Resized {
    target: Target,
    scratch: compute::Buffers,
}

struct Slot {
    /// A `View`, then a `Draw` for each draw.
    description: Buffer,
    /// Each slot has its own, so that a frame can be prepared while the one before is shaded.
    bounds: Buffer,
    /// For each draw, what its commands were recorded for.
    plans: Vec<DrawPlan>,
    /// Whether they were recorded to find depths.
    finds_depths: bool,
    prepare: CommandBuffer,
    draw: CommandBuffer,
    receive: CommandBuffer,
    is_recorded: bool,
}

/// One frame's commands, to submit in this order.
#[derive(Clone, Copy)]
pub struct Commands {
    /// Reads the counts and fits the view. A frame that is not drawn runs it too, so that a
    /// picture does not depend on which frames before it were drawn.
    pub prepare: vk::CommandBuffer,
    pub draw: vk::CommandBuffer,
    /// Puts the post steps' result in the picture.
    pub receive: vk::CommandBuffer,
}

/// Which of a frame's [`Commands`] will be submitted.
#[derive(Clone, Copy)]
pub struct Submitted {
    pub prepare: bool,
    pub draw: bool,
}

/// What a renderer is made for.
#[derive(Clone, Copy)]
pub struct Settings {
    /// The ring's.
    pub slots: usize,
    pub raster: RasterChoice,
    pub size: [u32; 2],
    /// Whether post steps make the picture, from linear light.
    pub has_post: bool,
}

/// Gives the Vulkan address of a world's buffer in one frame.
pub type Buffers<'a> = dyn Fn(BufferHandle) -> u64 + 'a;

/// What one frame draws.
#[derive(Clone, Copy)]
pub struct FrameInput<'a> {
    pub world: &'a World,
    pub buffers: &'a Buffers<'a>,
    pub view: &'a View,
    pub submitted: Submitted,
    /// What messages call the frame.
    pub number: u64,
}

impl Renderer {
    pub fn new(device: &Arc<Device>, world: &World, settings: Settings) -> Result<Self> {
        let Settings { slots, raster, size, has_post } = settings;
        let blueprint = &Draws::of(world, has_post);
        let permit = raster.choose(device.adapter(), blueprint, size)?;
        let is_computed = permit.is_none();
        let (layout, draws) = (Layout::new(device)?, &blueprint.draws);
        let mut maps = Buffer::new(device, (MAP_BYTES * draws.len().max(1)) as u64, Place::Upload)?;
        for (place, draw) in maps.mapped().chunks_exact_mut(MAP_BYTES).zip(draws) {
            draw.scalars.iter().for_each(|it| place.copy_from_slice(bytemuck::cast_slice(it.map.entries())));
        }
        let (target, limits) = (Target::new(device, size, blueprint.has_post)?, device.adapter().limits);
        let most_threads =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        // Each thread has two vectors in shared memory, and all share one more word.
        let lanes = 1 << most_threads.min((limits.max_compute_shared_memory_size - 4) / 32).min(1024).ilog2();
        let bounds = || Buffer::new(device, size_of::<shaders::Bounds>() as u64, Place::Device);
        let shared = Shared {
            rasteriser: Compute::new(&layout, blueprint, &target, permit)?,
            target,
            prepare: layout.compute(
                shaders::PREPARE_COMPUTE,
                shaders::Look { lanes, up: blueprint.up as u32, ..Default::default() },
            )?,
            workload: Workload::new(
                device,
                blueprint,
                if is_computed { Raster::Compute } else { Raster::Hardware },
                slots,
            )?,
            depths: None,
            wants_depths: false,
            layout,
            kept_bounds: bounds()?,
            maps,
        };
        let slot = |_| {
            let bytes = size_of::<View>() + size_of::<shaders::Draw>() * draws.len();
            Ok(Slot {
                description: Buffer::new(device, bytes as u64, Place::Upload)?,
                bounds: bounds()?,
                plans: vec![DrawPlan::default(); draws.len()],
                finds_depths: false,
                prepare: CommandBuffer::new(device)?,
                draw: CommandBuffer::new(device)?,
                receive: CommandBuffer::new(device)?,
                is_recorded: false,
            })
        };
        Ok(Self {
            orbit: Orbit::default(),
            refusals: Refusals::new(device, slots, shared.workload.limit())?,
            built_for: essentials(blueprint),
            has_post,
            slots: (0..slots).map(slot).collect::<Result<_>>()?,
            shared,
            fit_afresh: true,
        })
    }

    pub fn target(&self) -> &Target {
        &self.shared.target
    }

    /// Allocates what a picture of another size needs, and changes nothing.
    pub fn allocate_for(&self, world: &World, size: [u32; 2]) -> Result<Resized> {
        let blueprint = &Draws::of(world, self.has_post);
        let Shared { layout, rasteriser, depths, .. } = &self.shared;
        let mut target = Target::new(layout.0.device(), size, blueprint.has_post)?;
        if depths.is_some() {
            target.add_depths()?;
        }
        let scratch = rasteriser.buffers_for(layout, &target)?;
        Ok(Resized { target, scratch })
    }

    /// Changes the picture's size, with what [`Self::allocate_for`] returned. No frame may be running.
    pub fn resize(&mut self, Resized { target, scratch }: Resized) {
        self.shared.rasteriser.buffers = scratch;
        self.shared.target = target;
        self.forget_commands();
    }

    /// Makes room for each pixel's depth. No frame may be running.
    pub fn keep_depths(&mut self, world: &World) -> Result<()> {
        let blueprint = &Draws::of(world, self.has_post);
        self.shared.depths = Some(Depths::new(&self.shared.layout, blueprint)?);
        let resized = self.allocate_for(world, self.shared.target.size())?;
        self.resize(resized);
        Ok(())
    }

    /// Says whether the next frames fill that room.
    pub fn want_depths(&mut self, is_wanted: bool) {
        self.shared.wants_depths = is_wanted;
    }

    /// Suits the rasteriser to the sizes of the draws and the picture. No frame may be running or recorded.
    pub fn follow_growth(&mut self, world: &World) -> Result<()> {
        let blueprint = &Draws::of(world, self.has_post);
        let Shared { rasteriser, layout, target, .. } = &mut self.shared;
        rasteriser.follow_room(layout, blueprint, target)
    }

    /// Whether it can draw another version of its scene, with the pipelines that it has.
    pub fn suits(&self, world: &World, has_post: bool) -> bool {
        let blueprint = &Draws::of(world, has_post);
        self.built_for == essentials(blueprint)
    }

    /// Takes on the view of a renderer whose place it takes. No frame may be running.
    pub fn take_view(&mut self, old: &mut Self) {
        std::mem::swap(&mut self.shared.kept_bounds, &mut old.shared.kept_bounds);
        (self.orbit, self.fit_afresh) = (old.orbit, old.fit_afresh);
    }

    pub fn raster(&self) -> Raster {
        if self.shared.rasteriser.uses_hardware() { Raster::Hardware } else { Raster::Compute }
    }

    /// The memory of its images and large buffers.
    pub fn bytes(&self) -> u64 {
        self.shared.target.memory() + self.shared.rasteriser.bytes()
    }

    /// Makes each slot record again, because the ring's buffers have changed.
    pub fn forget_commands(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.is_recorded = false);
    }

    /// Goes back to the scene's own view, or fits the geometry as it is now.
    pub fn reset_view(&mut self) {
        (self.orbit, self.fit_afresh) = (Orbit::default(), true);
    }

    /// Fits the geometry as it is next, and keeps the user's moves.
    pub fn fit_afresh(&mut self) {
        self.fit_afresh = true;
    }

    /// Whether the frames that wait for their batch are so much work that they should be submitted now.
    pub fn is_batch_full(&self) -> bool {
        self.shared.workload.is_batch_full()
    }

    /// The frame's camera. `turns` says that it will go all round.
    pub fn view(&mut self, world: &World, turns: bool) -> View {
        let (size, home) = (self.shared.target.size(), Home::of(world));
        let fit = match world.camera {
            Some(_) => shaders::FIT_NEVER,
            None if self.fit_afresh => shaders::FIT_AFRESH,
            None => shaders::FIT_GROW,
        };
        let sides = if fit == shaders::FIT_NEVER { [0.0; 16] } else { home.sides(size) };
        View {
            fit,
            sides,
            turns: turns.into(),
            draw_count: world.visible().count() as u32,
            ..self.orbit.view(home, size)
        }
    }

    /// Writes the frame's camera and materials, and returns its commands.
    pub fn commands(&mut self, frame: &Frame, input: &FrameInput) -> Result<Commands> {
        let FrameInput { world, buffers, view, submitted, number } = *input;
        let blueprint = &Draws::of(world, self.has_post);
        let slot = &mut self.slots[frame.slot()];
        let size = self.shared.target.size();
        let earlier_work = self.refusals.end_frame(frame.slot());
        let addresses =
            (slot.description.address() + size_of::<View>() as u64..).step_by(size_of::<shaders::Draw>());
        let (head, rest) = slot.description.mapped().split_at_mut(size_of::<View>());
        head.copy_from_slice(bytemuck::bytes_of(&View {
            work_limit: self.shared.workload.limit_in_units(),
            is_drawn: submitted.draw.into(),
            opens_batch: frame.opens_batch().into(),
            ..*view
        }));
        let maps = (self.shared.maps.address()..).step_by(MAP_BYTES).zip(addresses);
        let (places, mut shapes) = (rest.chunks_exact_mut(size_of::<shaders::Draw>()), 0);
        let mut work = 0.0;
        for ((place, recorded), (draw, map)) in
            places.zip(&mut slot.plans).zip(blueprint.draws.iter().zip(maps))
        {
            let described = describe::describe(draw, buffers, size[1], map);
            let (plan, primitive_work) =
                self.shared.workload.plan(draw, described.width, size, blueprint.draws.len());
            place.copy_from_slice(bytemuck::bytes_of(&shaders::Draw {
                first_shape: shapes as u32,
                primitive_work,
                ..described
            }));
            shapes += describe::shapes(draw);
            work += f64::from(primitive_work) * f64::from(draw.capacity);
            slot.is_recorded &= std::mem::replace(recorded, plan) == plan;
        }
        if shapes > compute::MOST_SHAPES {
            return Err(Error::too_much_work(format!(
                "the draws have {shapes} points and triangles, and the maximum is {}",
                compute::MOST_SHAPES
            )));
        }
        if !slot.is_recorded || slot.finds_depths != self.shared.wants_depths {
            self.shared.workload.make_pipelines(&self.shared.layout, blueprint, &slot.plans)?;
            self.shared.record(slot, frame, blueprint, self.refusals.address(frame.slot()))?;
            self.refusals.name_draws(blueprint);
        }
        self.shared.workload.begin_frame(
            frame.opens_batch(),
            submitted.draw.then_some(work as u64),
            earlier_work,
        );
        if submitted.draw {
            self.refusals.begin_frame(frame.slot(), frame.number(), number);
        }
        self.fit_afresh = false;
        Ok(Commands { prepare: slot.prepare.raw(), draw: slot.draw.raw(), receive: slot.receive.raw() })
    }
}

fn essentials(blueprint: &Draws) -> String {
    let draws = blueprint.draws.iter().map(|draw| {
        let map = draw.scalars.as_ref().map(|it| it.map.entries());
        (describe::kind(draw), describe::form(draw), draw.is_additive, map)
    });
    format!("{:?}", (pipelines::look(blueprint), Vec::from_iter(draws)))
}
