//! The hardware rasteriser: fills the visibility buffer through the graphics pipeline, with no 64-bit
//! atomics.
//!
//! It writes only depths and shapes' numbers, into multisampled attachments, and a compute pass exports them.
//! Shading is left to the passes that follow either rasteriser.
//!
//! Nothing that a user wrote reaches fixed-function hardware. No buffer is bound as vertices or indices, the
//! indirect commands are made here from clamped counts, and the vertex shaders in `shaders/glsl/hardware`
//! check and clip each shape whole before they emit it.

mod attachments;
mod pipelines;

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Device};
use cugraft_shaders::{self as shaders, DrawCommand, Push, RASTER_THREADS, SpecializationConstants, TILE};

use crate::{
    choice::GraphicsPermit,
    passes::SolidDraw,
    pipelines::{Layout, Pipeline},
    target::Target,
    vulkan::Owned,
};
pub(crate) use attachments::Attachments;
use pipelines::ShapePipelines;

/// The most workgroups that look for a draw's clipped triangles. Each thread takes several beyond that.
const MAX_CLIPPING_WORKGROUPS: u64 = 8192;

const COMPUTING: (Stage, Access) =
    (Stage::COMPUTE_SHADER, Access::from_raw(Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw()));
const DRAWING: (Stage, Access) = (
    Stage::from_raw(
        Stage::DRAW_INDIRECT.as_raw() | Stage::VERTEX_SHADER.as_raw() | Stage::FRAGMENT_SHADER.as_raw(),
    ),
    Access::from_raw(Access::INDIRECT_COMMAND_READ.as_raw() | Access::SHADER_READ.as_raw()),
);
const CLEARING: (Stage, Access) = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);

pub(crate) struct Hardware {
    permit: GraphicsPermit,
    /// All the draws of one kind share these.
    by_kind: HashMap<SpecializationConstants, ShapePipelines>,
    write_commands: Pipeline,
    /// From four samples, and from one.
    export: [Pipeline; 2],
    layout: Layout,
    set_layout: Owned<vk::DescriptorSetLayout>,
}

impl Hardware {
    pub(crate) fn new(permit: GraphicsPermit, device: &Arc<Device>) -> Result<Self> {
        let set_layout = attachments::set_layout(device)?;
        let layout = Layout::with_sets(device, &[*set_layout])?;
        let any_draw =
            SpecializationConstants { kinds: shaders::ALL_KINDS, has_instances: 1, ..Default::default() };
        let export = |has_one_sample| {
            layout.compute(shaders::EXPORT_COMPUTE, SpecializationConstants { has_one_sample, ..any_draw })
        };
        Ok(Self {
            permit,
            by_kind: HashMap::new(),
            write_commands: layout.compute(shaders::COMMANDS_COMPUTE, any_draw)?,
            export: [export(0)?, export(1)?],
            layout,
            set_layout,
        })
    }

    /// Makes the pipelines for draws with these [`SolidDraw::constants`], if it lacks them.
    pub(crate) fn compile(&mut self, constants: SpecializationConstants) -> Result<()> {
        if let Entry::Vacant(entry) = self.by_kind.entry(constants) {
            entry.insert(ShapePipelines::new(self.permit, &self.layout, constants)?);
        }
        Ok(())
    }

    /// Allocates what it needs to draw at the target's size.
    pub(crate) fn attachments_for(&self, target: &Target) -> Result<Attachments> {
        Attachments::new(&self.set_layout, target)
    }

    /// Fills `push.visibility`, which must be all zeros. It starts with a barrier after earlier compute
    /// passes, and ends with a compute pass still writing.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after the preparing and measuring passes.
    /// `attachments` are this rasteriser's, and have the size of the view in `push`. `draw_commands` is at
    /// `push.commands`, with room for every draw of the frame. The draws have been compiled, and are in
    /// order.
    pub(crate) unsafe fn record(
        &self,
        commands: vk::CommandBuffer,
        push: Push,
        draws: &[SolidDraw],
        draw_commands: &Buffer,
        attachments: &Attachments,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            self.record_commands(commands, push, draws, draw_commands);
            self.record_draws(commands, push, draws, draw_commands, attachments);
            self.record_export(commands, push, draws[0].constants.has_one_sample, attachments);
        }
    }

    /// Writes the indirect commands. Here and below, the safety rules are those of [`Self::record`].
    unsafe fn record_commands(
        &self,
        commands: vk::CommandBuffer,
        push: Push,
        draws: &[SolidDraw],
        draw_commands: &Buffer,
    ) {
        let device = self.layout.0.device().raw();
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the caller's promise. The shaders check every vertex number.
        unsafe {
            // The frame before used the same commands.
            CommandBuffer::barrier(device, commands, (COMPUTING.0 | DRAWING.0, COMPUTING.1), CLEARING);
            device.cmd_fill_buffer(commands, draw_commands.raw(), 0, vk::WHOLE_SIZE, 0);
            let written = (CLEARING.0 | COMPUTING.0, CLEARING.1 | Access::SHADER_WRITE);
            CommandBuffer::barrier(device, commands, written, COMPUTING);
            for draw in draws {
                let Some(count_pieces) = &self.by_kind[&draw.constants].count_pieces else { continue };
                let workgroups = draw.max_shapes.div_ceil(RASTER_THREADS.into()).min(MAX_CLIPPING_WORKGROUPS);
                self.layout.bind(commands, compute, count_pieces, &Push { draw: draw.index, ..push });
                device.cmd_dispatch(commands, workgroups as u32, 1, 1);
            }
            CommandBuffer::barrier(device, commands, COMPUTING, COMPUTING);
            let draw_end = draws.last().map_or(0, |draw| draw.index + 1);
            self.layout.bind(commands, compute, &self.write_commands, &push);
            device.cmd_dispatch(commands, draw_end.div_ceil(RASTER_THREADS), 1, 1);
            CommandBuffer::barrier(device, commands, written, DRAWING);
        }
    }

    /// Draws in the given order, which decides between two shapes at one depth.
    unsafe fn record_draws(
        &self,
        commands: vk::CommandBuffer,
        push: Push,
        draws: &[SolidDraw],
        draw_commands: &Buffer,
        attachments: &Attachments,
    ) {
        let device = self.layout.0.device().raw();
        let graphics = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the caller's promise. The shaders check every vertex number.
        unsafe {
            attachments.begin_rendering(device, commands);
            for draw in draws {
                let pipeline = &self.by_kind[&draw.constants].graphics;
                self.layout.bind(commands, graphics, pipeline, &Push { draw: draw.index, ..push });
                device.cmd_draw_indirect(commands, draw_commands.raw(), command_offset(draw.index), 1, 0);
            }
            attachments.end_rendering(device, commands);
        }
    }

    /// Copies the attachments to the visibility buffer.
    unsafe fn record_export(
        &self,
        commands: vk::CommandBuffer,
        push: Push,
        has_one_sample: u32,
        attachments: &Attachments,
    ) {
        let device = self.layout.0.device().raw();
        let compute = vk::PipelineBindPoint::COMPUTE;
        let vk::Extent2D { width, height } = attachments.extent();
        // SAFETY: the caller's promise. The shader keeps within the picture.
        unsafe {
            self.layout.bind(commands, compute, &self.export[has_one_sample as usize], &push);
            device.cmd_bind_descriptor_sets(commands, compute, *self.layout.0, 0, &[attachments.set()], &[]);
            device.cmd_dispatch(commands, width.div_ceil(TILE), height.div_ceil(TILE), 1);
        }
    }
}

fn command_offset(draw: u32) -> u64 {
    u64::from(draw) * size_of::<DrawCommand>() as u64
}
