//! Finds how far away each pixel's surface is, for a session that asks.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::CommandBuffer;
use cugraft_shaders::{self as shaders, Push, TILE};

use super::{
    pipelines::{Layout, Pipeline, look},
    target::Target,
};
use crate::draws::Draws;

pub(super) struct Depths(Pipeline);

impl Depths {
    pub(super) fn new(layout: &Layout, blueprint: &Draws) -> Result<Self> {
        layout.compute(shaders::DISTANCES_COMPUTE, look(blueprint)).map(Self)
    }

    /// Fills the target's depths from the visibility buffer in `push`.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, after every shape has been drawn.
    pub(super) unsafe fn record(
        &self,
        (layout, commands): (&Layout, vk::CommandBuffer),
        push: Push,
        target: &Target,
    ) {
        let Some(depths) = target.depths() else { return };
        let (device, [width, height]) = (layout.0.device().raw(), target.size());
        let writing = (Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let using = (writing.0, writing.1 | Access::SHADER_READ | Access::TRANSFER_READ);
        // SAFETY: the caller's promise, and the buffer has four bytes for each pixel.
        unsafe {
            let barrier = || CommandBuffer::barrier(device, commands, writing, using);
            barrier();
            let push = Push { distances: shaders::address(depths.address()), ..push };
            layout.bind(commands, vk::PipelineBindPoint::COMPUTE, &self.0, &push);
            device.cmd_dispatch(commands, width.div_ceil(TILE), height.div_ceil(TILE), 1);
            barrier();
        }
    }
}
