//! Records a slot's commands.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_interop::{Frame, vulkan::CommandBuffer};
use cugraft_shaders::{self as shaders, View};

use super::{
    COMMAND_BYTES, Shared, Slot,
    pipelines::{PUSH_STAGES, Pipeline},
};
use crate::{
    Result,
    blueprint::{
        Blueprint,
        draws::{Draw, Primitive},
    },
};

impl Shared {
    pub(super) fn record(&self, slot: &mut Slot, frame: &Frame, blueprint: &Blueprint) -> Result<()> {
        let push = shaders::Push {
            view: shaders::address(slot.description.address()),
            draws: shaders::address(slot.description.address() + size_of::<View>() as u64),
            bounds: shaders::address(self.bounds.address()),
            commands: shaders::address(self.indirect.address()),
            draw: 0,
        };
        let (layout, graphics) = (*self.layout.0, vk::PipelineBindPoint::GRAPHICS);
        let preparing = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        let drawing = (
            Stage::DRAW_INDIRECT | Stage::VERTEX_SHADER,
            Access::INDIRECT_COMMAND_READ | Access::SHADER_READ,
        );
        // SAFETY: holding `frame` means that the slot's last submission has finished. The shaders
        // check every vertex number, and the counts are clamped to the buffers.
        unsafe {
            slot.prepare.record(|device, commands| {
                // The frame before may still be using the bounds and the indirect commands.
                CommandBuffer::barrier(
                    device,
                    commands,
                    (drawing.0 | preparing.0, Access::SHADER_WRITE),
                    preparing,
                );
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *self.prepare);
                device.cmd_push_constants(commands, layout, PUSH_STAGES, 0, bytemuck::bytes_of(&push));
                device.cmd_dispatch(commands, 1, 1, 1);
                for (index, growing) in (0..).zip(&blueprint.growing) {
                    let copying = (Stage::COPY, Access::TRANSFER_WRITE);
                    let Some(count) = frame.buffer(growing.count) else { continue };
                    let first = vk::BufferCopy { src_offset: 0, dst_offset: 4 * index, size: 4 };
                    CommandBuffer::barrier(device, commands, copying, copying);
                    device.cmd_copy_buffer(commands, count.raw(), slot.counts.raw(), &[first]);
                    CommandBuffer::barrier(device, commands, copying, (Stage::HOST, Access::HOST_READ));
                }
            })?;
            slot.draw.record(|device, commands| {
                CommandBuffer::barrier(device, commands, preparing, drawing);
                self.target.begin_scene(device, commands);
                let all = (0..).zip(blueprint.draws.iter().zip(&self.pipelines));
                let (additive, solid): (Vec<_>, Vec<_>) =
                    all.partition(|(_, (draw, _))| draw.material.is_additive);
                let draw = |(index, (draw, pipeline)): (u32, (&Draw, &Pipeline))| {
                    device.cmd_bind_pipeline(commands, graphics, **pipeline);
                    device.cmd_push_constants(
                        commands,
                        layout,
                        PUSH_STAGES,
                        0,
                        bytemuck::bytes_of(&shaders::Push { draw: index, ..push }),
                    );
                    let (indirect, offset) = (self.indirect.raw(), COMMAND_BYTES * u64::from(index));
                    // A line's shader needs both of its ends, so it reads the indices itself.
                    match draw
                        .indices
                        .filter(|_| draw.primitive != Primitive::Lines)
                        .and_then(|id| frame.buffer(id))
                    {
                        Some(indices) => {
                            device.cmd_bind_index_buffer(commands, indices.raw(), 0, vk::IndexType::UINT32);
                            device.cmd_draw_indexed_indirect(commands, indirect, offset, 1, 0);
                        }
                        None => device.cmd_draw_indirect(commands, indirect, offset, 1, 0),
                    }
                };
                solid.into_iter().for_each(draw);
                // After those, so that it is shaded only where it shows.
                device.cmd_bind_pipeline(commands, graphics, *self.sky);
                device.cmd_push_constants(commands, layout, PUSH_STAGES, 0, bytemuck::bytes_of(&push));
                device.cmd_draw(commands, 3, 1, 0, 0);
                additive.into_iter().for_each(draw);
                self.target.end_scene(device, commands, frame);
            })?;
            slot.receive.record(|device, commands| self.target.receive(device, commands, frame))?;
        }
        slot.is_recorded = true;
        Ok(())
    }
}
