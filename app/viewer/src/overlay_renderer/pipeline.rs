//! The compute pipeline that blends the overlay's triangles over a picture.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags};
use cugraft_error::Result;
use cugraft_interop::vulkan::Device;
use cugraft_render::vulkan::{Doing, Owned};
use cugraft_shaders::{
    OVERLAY_COMPUTE, OVERLAY_TILE_HEIGHT, OVERLAY_TILE_WIDTH, OverlayPush, WIDTH_CONSTANT,
};

/// What every device allows along one axis of a dispatch.
const MAX_WORKGROUPS: u32 = 65_535;
/// On a CPU reading a triangle costs most, so few threads share a tile there.
const CPU_THREADS: u32 = 8;

/// The threads that share a tile.
pub(super) fn threads(is_cpu: bool) -> u32 {
    if is_cpu { CPU_THREADS } else { OVERLAY_TILE_WIDTH * OVERLAY_TILE_HEIGHT }
}

/// One for each tile, of which there is at least one.
pub(super) fn workgroups(push: &OverlayPush) -> [u32; 3] {
    let rows = push.tile_count.div_ceil(MAX_WORKGROUPS);
    [push.tile_count.div_ceil(rows), rows, 1]
}

pub(super) struct Pipeline {
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
}

impl Pipeline {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let threads = threads(device.adapter().kind == vk::PhysicalDeviceType::CPU);
        let entries = [vk::SpecializationMapEntry {
            constant_id: WIDTH_CONSTANT as u32,
            offset: 0,
            size: size_of::<u32>(),
        }];
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&threads));
        let push_range = [vk::PushConstantRange::default()
            .stage_flags(ShaderStageFlags::COMPUTE)
            .size(size_of::<OverlayPush>() as u32)];
        let layout_info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&push_range);
        let module_info = vk::ShaderModuleCreateInfo::default().code(OVERLAY_COMPUTE.spirv);
        let raw = device.raw();
        // SAFETY: the code is SPIR-V from the build, the layout is its own, and the new handles are ours.
        unsafe {
            let layout = raw.create_pipeline_layout(&layout_info, None).doing("create a pipeline layout")?;
            let layout = Owned::new(device, layout);
            let module =
                Owned::new(device, raw.create_shader_module(&module_info, None).doing("load a shader")?);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(ShaderStageFlags::COMPUTE)
                .module(*module)
                .name(c"main")
                .specialization_info(&constants);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(*layout);
            let created = raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let created = created.map_err(|(_, status)| status).doing("create a pipeline")?;
            Ok(Self { raw: Owned::new(device, created[0]), layout })
        }
    }

    /// Records a workgroup for each tile. There is at least one.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, and the addresses in `push` are valid while it runs.
    pub(super) unsafe fn dispatch(&self, commands: vk::CommandBuffer, push: &OverlayPush) {
        let device = self.layout.device().raw();
        let [columns, rows, _] = workgroups(push);
        let constants = bytemuck::bytes_of(push);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *self.raw);
            device.cmd_push_constants(commands, *self.layout, ShaderStageFlags::COMPUTE, 0, constants);
            device.cmd_dispatch(commands, columns, rows, 1);
        }
    }
}
