//! Draws a scene with the graphics pipeline.
//!
//! Commands are recorded once for each slot of the ring. All that changes from frame to frame, the
//! camera and the materials, is in a small buffer that the host writes; counts come from the GPU.

pub(crate) mod camera;
mod describe;
pub(crate) mod legend;
pub(crate) mod painter;
mod pipelines;
mod record;
pub(crate) mod target;

use std::sync::Arc;

use ash::vk;
use cugraft_interop::{
    Frame,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};
use cugraft_shaders::{self as shaders, View};

use crate::{
    Result,
    blueprint::{Blueprint, varying::Real},
    scene::expression::Inputs,
};
use camera::{Home, Orbit};
use pipelines::{Layout, Pipeline};
use target::{Canvas, Target};

const COMMAND_BYTES: u64 = 4 * shaders::COMMAND_WORDS as u64;
const MAP_BYTES: usize = 12 * shaders::MAP_ENTRIES as usize;

pub(crate) struct Renderer {
    pub(crate) orbit: Orbit,
    /// The largest count seen for each of the blueprint's growing sizes. It is a ring of frames late.
    pub(crate) needed: Vec<u32>,
    slots: Vec<Slot>,
    shared: Shared,
    fit_afresh: bool,
}

/// What every slot's commands use.
struct Shared {
    target: Target,
    /// By draw.
    pipelines: Vec<Pipeline>,
    prepare: Pipeline,
    sky: Pipeline,
    layout: Layout,
    bounds: Buffer,
    indirect: Buffer,
    /// A colour map's room for each draw.
    maps: Buffer,
}

struct Slot {
    /// A `View`, then a `Draw` for each draw.
    description: Buffer,
    /// The counts that the growing sizes go by, as this slot's last frame left them.
    counts: Buffer,
    prepare: CommandBuffer,
    draw: CommandBuffer,
    receive: CommandBuffer,
    is_recorded: bool,
}

/// One frame's commands, to submit in this order.
#[derive(Clone, Copy)]
pub(crate) struct Commands {
    /// Reads the counts and fits the view. A frame that is not drawn runs it too, so that a
    /// picture does not depend on which frames before it were drawn.
    pub(crate) prepare: vk::CommandBuffer,
    pub(crate) draw: vk::CommandBuffer,
    /// Puts the post steps' result in the picture.
    pub(crate) receive: vk::CommandBuffer,
}

impl Renderer {
    pub(crate) fn new(
        device: &Arc<Device>,
        blueprint: &Blueprint,
        slots: usize,
        size: [u32; 2],
    ) -> Result<Self> {
        let (layout, draws) = (Layout::new(device)?, &blueprint.draws);
        let mut maps = Buffer::new(device, (MAP_BYTES * draws.len()) as u64, Place::Upload)?;
        for (place, draw) in maps.mapped().chunks_exact_mut(MAP_BYTES).zip(draws) {
            draw.scalars
                .iter()
                .for_each(|(_, map)| place.copy_from_slice(bytemuck::cast_slice(&map.entries)));
        }
        let shared = Shared {
            target: Target::new(device, Canvas::of(blueprint), size)?,
            pipelines: draws.iter().map(|draw| layout.for_draw(blueprint, draw)).collect::<Result<_>>()?,
            prepare: layout.prepare()?,
            sky: layout.sky(blueprint)?,
            layout,
            bounds: Buffer::new(device, size_of::<shaders::Bounds>() as u64, Place::Device)?,
            indirect: Buffer::new(device, COMMAND_BYTES * draws.len() as u64, Place::Device)?,
            maps,
        };
        let slot = |_| {
            let bytes = size_of::<View>() + size_of::<shaders::Draw>() * draws.len();
            let mut counts = Buffer::new(device, 4 * blueprint.growing.len().max(1) as u64, Place::Host)?;
            counts.mapped().fill(0);
            Ok(Slot {
                description: Buffer::new(device, bytes as u64, Place::Upload)?,
                counts,
                prepare: CommandBuffer::new(device)?,
                draw: CommandBuffer::new(device)?,
                receive: CommandBuffer::new(device)?,
                is_recorded: false,
            })
        };
        Ok(Self {
            orbit: Orbit::default(),
            needed: vec![0; blueprint.growing.len()],
            slots: (0..slots).map(slot).collect::<Result<_>>()?,
            shared,
            fit_afresh: true,
        })
    }

    pub(crate) fn target(&self) -> &Target {
        &self.shared.target
    }

    /// Changes the picture's size. No frame may be running.
    pub(crate) fn resize(&mut self, blueprint: &Blueprint, size: [u32; 2]) -> Result<()> {
        self.shared.target = Target::new(self.shared.layout.0.device(), Canvas::of(blueprint), size)?;
        self.forget_commands();
        Ok(())
    }

    /// Makes each slot record again, because the ring's buffers have changed.
    pub(crate) fn forget_commands(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.is_recorded = false);
    }

    /// Goes back to the scene's own view, or fits the geometry as it is now.
    pub(crate) fn reset_view(&mut self) {
        (self.orbit, self.fit_afresh) = (Orbit::default(), true);
    }

    /// Brings `needed` up to date. No frame may be running.
    pub(crate) fn read_counts(&mut self) {
        self.slots.iter_mut().for_each(|slot| slot.read_counts(&mut self.needed));
    }

    /// The frame's camera. `turns` says that it will go all round.
    pub(crate) fn view(&mut self, blueprint: &Blueprint, inputs: &Inputs, turns: bool) -> Result<View> {
        let (draws, size) = (&blueprint.draws, self.shared.target.size());
        let (home, fit) = match &blueprint.camera {
            Some(camera) => {
                let (position, target) = (
                    Real::get_all(&camera.position, inputs)?.into(),
                    Real::get_all(&camera.target, inputs)?.into(),
                );
                (Home { position, target, fov: camera.fov.get(inputs)?.to_radians() }, shaders::FIT_NEVER)
            }
            None => {
                let flat = draws.iter().all(|draw| draw.positions.words == 2);
                (Home::fitted(flat), if self.fit_afresh { shaders::FIT_AFRESH } else { shaders::FIT_GROW })
            }
        };
        let sides = if fit == shaders::FIT_NEVER { [0.0; 16] } else { home.sides(size) };
        Ok(View {
            fit,
            sides,
            turns: turns.into(),
            draw_count: draws.len() as u32,
            ..self.orbit.view(home, size)
        })
    }

    /// Writes the frame's camera and materials, and returns its commands.
    pub(crate) fn commands(
        &mut self,
        frame: &Frame,
        blueprint: &Blueprint,
        inputs: &Inputs,
        view: &View,
    ) -> Result<Commands> {
        let widest_point = self.shared.layout.0.device().adapter().limits.point_size_range[1];
        let (slot, height) = (&mut self.slots[frame.slot()], self.shared.target.size()[1]);
        slot.read_counts(&mut self.needed);
        let (head, rest) = slot.description.mapped().split_at_mut(size_of::<View>());
        head.copy_from_slice(bytemuck::bytes_of(view));
        let maps = (self.shared.maps.address()..).step_by(MAP_BYTES);
        for ((place, draw), map) in
            rest.chunks_exact_mut(size_of::<shaders::Draw>()).zip(&blueprint.draws).zip(maps)
        {
            let described = describe::describe(draw, frame, inputs, height, widest_point, map)?;
            place.copy_from_slice(bytemuck::bytes_of(&described));
        }
        if !slot.is_recorded {
            self.shared.record(slot, frame, blueprint)?;
        }
        self.fit_afresh = false;
        Ok(Commands { prepare: slot.prepare.raw(), draw: slot.draw.raw(), receive: slot.receive.raw() })
    }
}

impl Slot {
    fn read_counts(&mut self, needed: &mut [u32]) {
        for (needed, count) in needed.iter_mut().zip(self.counts.mapped().as_chunks().0) {
            *needed = u32::from_ne_bytes(*count).max(*needed);
        }
    }
}
