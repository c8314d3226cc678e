//! Records a slot's commands.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::{Frame, vulkan::CommandBuffer};
use cugraft_shaders::{self as shaders, View};

use super::{Shared, Slot, compute};
use crate::draws::Draws;

impl Shared {
    pub(super) fn record(
        &self,
        slot: &mut Slot,
        frame: &Frame,
        blueprint: &Draws,
        work_report: u64,
    ) -> Result<()> {
        let push = shaders::Push {
            view: shaders::address(slot.description.address()),
            draws: shaders::address(slot.description.address() + size_of::<View>() as u64),
            bounds: shaders::address(slot.bounds.address()),
            kept_bounds: shaders::address(self.kept_bounds.address()),
            workload: shaders::address(self.workload.address()),
            work_report: shaders::address(work_report),
            ..Default::default()
        };
        let push = self.rasteriser.push(push, &self.target);
        let written = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
        // SAFETY: holding `frame` means that the slot's last submission has finished.
        unsafe {
            slot.prepare.record(|device, commands| {
                self.layout.bind(commands, vk::PipelineBindPoint::COMPUTE, &self.prepare, &push);
                device.cmd_dispatch(commands, 1, 1, 1);
                // It is for the next frame's preparing too, and makes this one wait for the last one's shading.
                CommandBuffer::barrier(device, commands, written, compute::READING);
            })?;
            slot.draw.record(|device, commands| {
                let (into, target) = ((&self.layout, commands), &self.target);
                let depths = self.depths.as_ref().filter(|_| self.wants_depths);
                let find_depths = || depths.iter().for_each(|it| it.record(into, push, target));
                self.workload.record(&self.layout, commands, blueprint, push, &slot.plans);
                self.rasteriser.record(into, blueprint, (push, &slot.plans), target, find_depths);
                target.send(device, commands, frame);
            })?;
            slot.receive.record(|device, commands| self.target.receive(device, commands, frame))?;
        }
        (slot.is_recorded, slot.finds_depths) = (true, self.wants_depths);
        Ok(())
    }
}
