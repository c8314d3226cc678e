//! Records a slot's commands.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::{Frame, vulkan::CommandBuffer};
use cugraft_shaders::{self as shaders, View};

use super::{Rasteriser, Shared, Slot, compute, hardware};
use crate::draws::Draws;

impl Shared {
    pub(super) fn record(
        &self,
        slot: &mut Slot,
        frame: &Frame,
        blueprint: &Draws,
        work_report: u64,
        index_buffer: &dyn Fn(cugraft_world::BufferHandle) -> Option<vk::Buffer>,
    ) -> Result<()> {
        let push = shaders::Push {
            view: shaders::address(slot.description.address()),
            draws: shaders::address(slot.description.address() + size_of::<View>() as u64),
            bounds: shaders::address(slot.bounds.address()),
            kept_bounds: shaders::address(self.kept_bounds.address()),
            commands: shaders::address(slot.indirect.address()),
            workload: shaders::address(self.workload.address()),
            work_report: shaders::address(work_report),
            ..Default::default()
        };
        let (push, reading) = match &self.rasteriser {
            Rasteriser::Hardware(_) => (push, hardware::READING),
            Rasteriser::Compute(compute) => (compute.push(push, &self.target), compute::READING),
        };
        let preparing = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        let written = (preparing.0, Access::SHADER_WRITE);
        let read = (reading.0 | preparing.0, reading.1 | preparing.1);
        // SAFETY: holding `frame` means that the slot's last submission has finished.
        unsafe {
            slot.prepare.record(|device, commands| {
                self.layout.bind(commands, vk::PipelineBindPoint::COMPUTE, &self.prepare, &push);
                device.cmd_dispatch(commands, 1, 1, 1);
                // It is for the next frame's preparing too, and makes this one wait for the last one's shading.
                CommandBuffer::barrier(device, commands, written, read);
            })?;
            slot.draw.record(|device, commands| {
                let (into, target) = ((&self.layout, commands), &self.target);
                let depths = self.depths.as_ref().filter(|_| self.wants_depths);
                let find_depths =
                    |resolved| depths.iter().for_each(|it| it.record(into, push, target, resolved));
                let measures = self.workload.record(&self.layout, commands, blueprint, push, &slot.plans);
                match &self.rasteriser {
                    Rasteriser::Hardware(it) => {
                        if measures {
                            CommandBuffer::barrier(device, commands, written, read);
                        }
                        find_depths(it.record(
                            into,
                            (blueprint, index_buffer),
                            (push, &slot.indirect),
                            target,
                        ));
                    }
                    Rasteriser::Compute(it) => {
                        it.record(into, blueprint, (push, &slot.plans), target, || find_depths(None))
                    }
                }
                target.send(device, commands, frame);
            })?;
            slot.receive.record(|device, commands| self.target.receive(device, commands, frame))?;
        }
        (slot.is_recorded, slot.finds_depths) = (true, self.wants_depths);
        Ok(())
    }
}
