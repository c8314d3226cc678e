//! Draws a scene: every solid shape into a visibility buffer, by either rasteriser, then additive points,
//! then one pass that shades it all.
//! The shaders, in `shaders/glsl/raster`, say how.

use std::collections::{HashMap, hash_map::Entry};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Place};
use cugraft_shaders::{self as shaders, Look, MOST_GROUPS, Push, RASTER_THREADS, TILE};

use super::{
    choice::GraphicsPermit,
    describe::{kind, shapes},
    hardware::{Attachments, Hardware, ShapeKind, SolidDraw},
    pipelines::{Layout, Pipeline, look},
    target::Target,
    workload::DrawPlan,
};
use crate::draws::{Draw, Draws, Primitive};

/// How it uses what the preparing pass wrote, and how each of its own passes uses the last one's.
pub(super) const READING: (Stage, Access) = (
    Stage::from_raw(Stage::DRAW_INDIRECT.as_raw() | Stage::COMPUTE_SHADER.as_raw()),
    Access::from_raw(
        Access::INDIRECT_COMMAND_READ.as_raw() | Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw(),
    ),
);
const WRITING: (Stage, Access) = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);

/// Shapes and jobs are counted in 32 bits.
pub(super) const MOST_SHAPES: u64 = 4_000_000_000;

/// A draw with more points than this for each pixel is drawn in stretches, each twice as long as all before it.
const POINTS_IN_A_PIXEL: u64 = 2;

/// What takes a draw's primitives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    Triangles { primitive: u32, lanes: u32 },
    SolidPoints,
    Spheres,
    AdditivePoints,
    Hardware(ShapeKind),
}

pub(super) struct Compute {
    /// By draw.
    passes: Vec<Pass>,
    pipelines: HashMap<Pass, Pipeline>,
    /// For a scene with triangles or lines.
    queue: Option<(Pipeline, Buffer)>,
    /// For a scene with solid points.
    farthest: Option<Pipeline>,
    /// With one, solid draws go through the graphics pipeline.
    permit: Option<GraphicsPermit>,
    /// For a scene with such draws.
    hardware: Option<Hardware>,
    shade: Pipeline,
    pub(super) buffers: Buffers,
}

/// Those that depend on the picture's size. The shading pass leaves the first two as zeros.
pub(super) struct Buffers {
    visibility: Option<Buffer>,
    sums: Option<Buffer>,
    farthest: Option<Buffer>,
    attachments: Option<Attachments>,
}

impl Pass {
    fn hardware_kind(&self) -> Option<ShapeKind> {
        let Self::Hardware(kind) = self else { return None };
        Some(*kind)
    }

    fn of(draw: &Draw, target: &Target, is_hardware: bool) -> Self {
        match draw.primitive {
            Primitive::Points if draw.is_additive => Self::AdditivePoints,
            Primitive::Points if is_hardware && draw.radius.is_some() => Self::Hardware(ShapeKind::Spheres),
            Primitive::Points if is_hardware => Self::Hardware(ShapeKind::Points),
            _ if is_hardware => Self::Hardware(ShapeKind::Triangles { primitive: kind(draw) }),
            Primitive::Points if draw.radius.is_some() => Self::Spheres,
            Primitive::Points => Self::SolidPoints,
            // With few triangles each covers several pixels, and filling them costs more than finding them.
            _ => Self::Triangles {
                primitive: kind(draw),
                lanes: if 2 * shapes(draw) < target.bytes() / 4 { 4 } else { 1 },
            },
        }
    }
}

impl Compute {
    pub(super) fn new(
        layout: &Layout,
        blueprint: &Draws,
        target: &Target,
        permit: Option<GraphicsPermit>,
    ) -> Result<Self> {
        let device = layout.0.device();
        let passes: Vec<_> =
            blueprint.draws.iter().map(|draw| Pass::of(draw, target, permit.is_some())).collect();
        let (plain, mut pipelines) = (look(blueprint), HashMap::new());
        for &pass in &passes {
            let Entry::Vacant(entry) = pipelines.entry(pass) else { continue };
            entry.insert(match pass {
                Pass::Triangles { primitive, lanes } => {
                    layout.compute(shaders::SMALL_TRIANGLES_COMPUTE, Look { primitive, lanes, ..plain })?
                }
                Pass::SolidPoints => layout.compute(shaders::SOLID_POINTS_COMPUTE, plain)?,
                Pass::Spheres => layout.compute(shaders::SPHERES_COMPUTE, plain)?,
                Pass::AdditivePoints if device.adapter().has_long_atomics => {
                    layout.compute(shaders::ADDITIVE_POINTS_COMPUTE, plain)?
                }
                Pass::AdditivePoints => layout.compute(shaders::ADDITIVE_POINTS_32_COMPUTE, plain)?,
                Pass::Hardware(_) => continue,
            });
        }
        let queue = || -> Result<_> {
            let bytes = size_of::<shaders::QueueHead>() as u64
                + u64::from(4 * shaders::WHOLE_JOBS + 8 * shaders::SHARED_JOBS);
            Ok((
                layout.compute(shaders::LARGE_TRIANGLES_COMPUTE, plain)?,
                Buffer::new(layout.0.device(), bytes, Place::Device)?,
            ))
        };
        let solid = blueprint.draws.iter().filter(|draw| !draw.is_additive);
        let primitive = solid.fold(0, |bits, draw| bits | 1 << kind(draw));
        let kinds: Vec<_> = passes.iter().filter_map(Pass::hardware_kind).collect();
        let hardware = permit
            .filter(|_| !kinds.is_empty())
            .map(|permit| Hardware::new(permit, device, plain, kinds, passes.len() as u32))
            .transpose()?;
        Ok(Self {
            queue: passes
                .iter()
                .any(|pass| matches!(pass, Pass::Triangles { .. }))
                .then(queue)
                .transpose()?,
            farthest: passes
                .contains(&Pass::SolidPoints)
                .then(|| layout.compute(shaders::FARTHEST_COMPUTE, plain))
                .transpose()?,
            shade: layout.compute(shaders::SHADE_COMPUTE, Look { primitive, ..plain })?,
            buffers: Buffers::new(layout, &passes, hardware.as_ref(), target)?,
            permit,
            hardware,
            pipelines,
            passes,
        })
    }

    pub(super) fn buffers_for(&self, layout: &Layout, target: &Target) -> Result<Buffers> {
        Buffers::new(layout, &self.passes, self.hardware.as_ref(), target)
    }

    pub(super) fn uses_hardware(&self) -> bool {
        self.permit.is_some()
    }

    /// Starts anew if the draws' room now calls for other passes.
    pub(super) fn follow_room(&mut self, layout: &Layout, blueprint: &Draws, target: &Target) -> Result<()> {
        if blueprint
            .draws
            .iter()
            .map(|draw| Pass::of(draw, target, self.uses_hardware()))
            .ne(self.passes.iter().copied())
        {
            *self = Self::new(layout, blueprint, target, self.permit)?;
        }
        Ok(())
    }

    pub(super) fn bytes(&self) -> u64 {
        let Buffers { visibility, sums, farthest, attachments } = &self.buffers;
        [visibility, sums, farthest]
            .into_iter()
            .flatten()
            .chain(self.queue.iter().map(|it| &it.1))
            .map(Buffer::bytes)
            .chain(attachments.iter().map(Attachments::bytes))
            .sum()
    }

    /// `push` with the addresses of its buffers.
    pub(super) fn push(&self, push: Push, target: &Target) -> Push {
        let address = |buffer: Option<&Buffer>| shaders::address(buffer.map_or(0, Buffer::address));
        Push {
            visibility: address(self.buffers.visibility.as_ref()),
            sums: address(self.buffers.sums.as_ref()),
            farthest: address(self.buffers.farthest.as_ref()),
            queue: address(self.queue.as_ref().map(|it| &it.1)),
            pixels: shaders::address(target.pixels()),
            ..push
        }
    }

    /// It ends with the shading still running.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after the pass that empties the queue, and
    /// after the measuring passes.
    pub(super) unsafe fn record(
        &self,
        (layout, commands): (&Layout, vk::CommandBuffer),
        blueprint: &Draws,
        (push, plans): (Push, &[DrawPlan]),
        target: &Target,
        before_shading: impl FnOnce(),
    ) {
        let (device, point) = (layout.0.device().raw(), vk::PipelineBindPoint::COMPUTE);
        // Even threads with nothing to do take time, so many rows or many draws get fewer, which take more
        // shapes each. The most is a multiple of an additive point's three threads.
        let groups = |threads: u64, rows: u32| {
            let most = MOST_GROUPS / rows / (self.passes.len() as u32).div_ceil(16);
            threads.div_ceil(RASTER_THREADS.into()).min((most / 3 * 3).max(3).into()) as u32
        };
        let tiles = target.size().map(|side| side.div_ceil(TILE));
        let draws = || (0..).zip(blueprint.draws.iter().zip(&self.passes));
        // SAFETY: the caller's promise. The shaders check every vertex number, and keep within the picture.
        unsafe {
            let barrier = || CommandBuffer::barrier(device, commands, WRITING, READING);
            let dispatch = |pipeline: &Pipeline, push: Push, [x, y]: [u32; 2]| {
                layout.bind(commands, point, pipeline, &push);
                device.cmd_dispatch(commands, x, y, 1);
            };
            let points = |draw: u32, pass: &Pass, first: u64, end: u64| {
                let push = Push { draw, first: first as u32, end: end as u32, ..push };
                let lanes = match pass {
                    Pass::AdditivePoints => 3,
                    Pass::Spheres => shaders::SPHERE_THREADS.into(),
                    _ => 1,
                };
                let rows = plans[draw as usize].rows;
                dispatch(&self.pipelines[pass], push, [groups((end - first) * lanes, rows), rows]);
            };
            if let Some((hardware, attachments)) =
                self.hardware.as_ref().zip(self.buffers.attachments.as_ref())
            {
                let solid = |(index, (draw, pass))| {
                    Pass::hardware_kind(pass).map(|kind| SolidDraw { index, kind, max_shapes: shapes(draw) })
                };
                hardware.record(commands, push, &Vec::from_iter(draws().filter_map(solid)), attachments);
            }
            for (index, (draw, pass)) in draws() {
                let Pass::Triangles { primitive, lanes } = *pass else { continue };
                let items = shapes(draw) / if primitive == shaders::GRID { 2 } else { 1 };
                dispatch(
                    &self.pipelines[pass],
                    Push { draw: index, ..push },
                    [groups(items * u64::from(lanes), 1), 1],
                );
            }
            // From here on the frame's work is known, and with it whether the frame is refused.
            if self.queue.is_some() || plans.iter().any(|plan| plan.is_measured) {
                barrier();
            }
            for (index, (draw, pass)) in draws().filter(|(_, (_, pass))| **pass == Pass::Spheres) {
                points(index, pass, 0, draw.capacity.into());
            }
            if let Some((pipeline, queue)) = &self.queue {
                layout.bind(
                    commands,
                    point,
                    pipeline,
                    &Push { end: blueprint.draws.iter().map(shapes).sum::<u64>() as u32, ..push },
                );
                device.cmd_dispatch_indirect(commands, queue.raw(), 0);
            }
            for (index, (draw, pass)) in draws().filter(|(_, (_, pass))| **pass == Pass::SolidPoints) {
                let (all, mut done) = (u64::from(draw.capacity), 0);
                while done < all {
                    if let Some(farthest) = self.farthest.as_ref().filter(|_| done > 0) {
                        barrier();
                        dispatch(farthest, push, tiles);
                        barrier();
                    }
                    let end = (3 * done).max(POINTS_IN_A_PIXEL * target.bytes() / 4).min(all);
                    points(index, pass, std::mem::replace(&mut done, end), end);
                }
            }
            if self.buffers.visibility.is_some() && self.buffers.sums.is_some() {
                barrier();
            }
            for (index, (draw, pass)) in draws().filter(|(_, (_, pass))| **pass == Pass::AdditivePoints) {
                points(index, pass, 0, draw.capacity.into());
            }
            before_shading();
            // An earlier frame's pixels may still be being copied.
            CommandBuffer::barrier(device, commands, (WRITING.0 | Stage::COPY, WRITING.1), READING);
            dispatch(&self.shade, push, tiles);
        }
    }
}

/// How many threads share the rows of a point that is this many pixels wide. It is a power of two, so
/// that a width which keeps changing seldom needs new commands.
pub(super) fn rows_of_point(draw: &Draw, width: f32, size: [u32; 2], is_cpu: bool) -> u32 {
    // One shape may fill the picture, and no team may take longer over it than this many pixels take.
    // Lavapipe ends a thread's loops after 65,535 turns, whether or not they are done.
    let most_pixels = if is_cpu { 1 << 18 } else { 1 << 25 };
    let pixels = u64::from(size[0]) * u64::from(size[1]);
    match draw.radius {
        // Only the GPU knows how large spheres look, but a few are likely to be large.
        Some(_) => (16384 / draw.capacity.max(1)).clamp(1, 256).max(pixels.div_ceil(most_pixels) as u32),
        None if width <= 8.0 => 1,
        None => (width as u32 / 2).min(size[1]).next_power_of_two(),
    }
}

impl Buffers {
    fn new(layout: &Layout, passes: &[Pass], hardware: Option<&Hardware>, target: &Target) -> Result<Self> {
        let buffer = |is_needed: bool, bytes| is_needed.then(|| target.buffer(bytes)).transpose();
        let buffers = Self {
            visibility: buffer(passes.iter().any(|pass| *pass != Pass::AdditivePoints), 32)?,
            sums: buffer(passes.contains(&Pass::AdditivePoints), 32)?,
            farthest: buffer(passes.contains(&Pass::SolidPoints), 4)?,
            attachments: hardware.map(|hardware| hardware.attachments_for(target)).transpose()?,
        };
        // SAFETY: the buffers are new.
        unsafe {
            CommandBuffer::run(layout.0.device(), |device, commands| {
                for buffer in buffers.visibility.iter().chain(&buffers.sums) {
                    device.cmd_fill_buffer(commands, buffer.raw(), 0, vk::WHOLE_SIZE, 0);
                }
                CommandBuffer::barrier(
                    device,
                    commands,
                    (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE),
                    READING,
                );
            })?;
        }
        Ok(buffers)
    }
}
