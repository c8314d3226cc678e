//! What all pipelines share. They take push constants, and only the hardware rasteriser has descriptors.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Device, Doing, Owned};
use cugraft_shaders as shaders;

use crate::draws::Draws;

const PUSH_STAGES: ShaderStageFlags = ShaderStageFlags::from_raw(
    ShaderStageFlags::VERTEX.as_raw()
        | ShaderStageFlags::FRAGMENT.as_raw()
        | ShaderStageFlags::COMPUTE.as_raw(),
);

pub(super) type Pipeline = Owned<vk::Pipeline>;

pub(super) struct Layout(pub(super) Owned<vk::PipelineLayout>);

impl Layout {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Self::with_sets(device, &[])
    }

    pub(super) fn with_sets(device: &Arc<Device>, sets: &[vk::DescriptorSetLayout]) -> Result<Self> {
        let range = [vk::PushConstantRange::default()
            .stage_flags(PUSH_STAGES)
            .size(size_of::<shaders::Push>() as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&range);
        // SAFETY: the range is within every device's limit, and the new handle is ours.
        unsafe {
            Ok(Self(
                device
                    .own(device.raw().create_pipeline_layout(&info, None).doing("create a pipeline layout")?),
            ))
        }
    }

    pub(super) fn compute(&self, code: &[u32], look: shaders::Look) -> Result<Pipeline> {
        let (device, module) = (self.0.device(), self.module(code)?);
        let constants = constants(&look);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(ShaderStageFlags::COMPUTE, &module).specialization_info(&constants))
            .layout(*self.0);
        // SAFETY: the shader suits the layout, and the new handle is ours.
        unsafe {
            let created = device.raw().create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok(device.own(created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
        }
    }

    /// Binds a pipeline of this layout, and gives it `push`.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded.
    pub(super) unsafe fn bind(
        &self,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
        pipeline: &Pipeline,
        push: &impl bytemuck::Pod,
    ) {
        let device = self.0.device().raw();
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(commands, point, **pipeline);
            device.cmd_push_constants(commands, *self.0, PUSH_STAGES, 0, bytemuck::bytes_of(push));
        }
    }

    pub(super) fn module(&self, code: &[u32]) -> Result<Owned<vk::ShaderModule>> {
        let (device, info) = (self.0.device(), vk::ShaderModuleCreateInfo::default().code(code));
        // SAFETY: the code is SPIR-V from the build, and the new handle is ours.
        unsafe { Ok(device.own(device.raw().create_shader_module(&info, None).doing("load a shader")?)) }
    }
}

pub(super) fn stage<'a>(
    kind: ShaderStageFlags,
    module: &vk::ShaderModule,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(kind).module(*module).name(c"main")
}

/// The constants that a scene decides.
pub(super) fn look(blueprint: &Draws) -> shaders::Look {
    let [haze_near, haze_far] = blueprint.lighting.haze.unwrap_or_default();
    shaders::Look {
        sky: blueprint.lighting.sky as u32,
        is_linear: blueprint.has_post.into(),
        haze_near,
        haze_far,
        is_orthographic: blueprint.is_orthographic.into(),
        forms: blueprint.draws.iter().fold(0, |all, draw| all | super::describe::form(draw)),
        wires: blueprint.is_wireframe.into(),
        up: blueprint.up as u32,
        has_background: blueprint.lighting.background.is_some().into(),
        background: blueprint.lighting.background.unwrap_or_default(),
        ..Default::default()
    }
}

pub(super) fn constants(look: &shaders::Look) -> vk::SpecializationInfo<'_> {
    const ENTRIES: [vk::SpecializationMapEntry; size_of::<shaders::Look>() / 4] = {
        let mut entries = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }; _];
        let mut id = 0;
        while id < entries.len() {
            (entries[id].constant_id, entries[id].offset) = (id as u32, 4 * id as u32);
            id += 1;
        }
        entries
    };
    vk::SpecializationInfo::default().map_entries(&ENTRIES).data(bytemuck::bytes_of(look))
}
