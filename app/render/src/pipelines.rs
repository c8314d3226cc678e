//! What all pipelines share. They take push constants, and only the hardware rasteriser has descriptors.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags};
use cugraft_error::Result;
use cugraft_interop::vulkan::Device;
use cugraft_shaders::{self as shaders, SpecializationConstants};

use crate::vulkan::{Doing, Owned};

const PUSH_STAGES: ShaderStageFlags = ShaderStageFlags::from_raw(
    ShaderStageFlags::VERTEX.as_raw()
        | ShaderStageFlags::FRAGMENT.as_raw()
        | ShaderStageFlags::COMPUTE.as_raw(),
);

pub(crate) type Pipeline = Owned<vk::Pipeline>;

pub(crate) struct Layout(pub(crate) Owned<vk::PipelineLayout>);

impl Layout {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Self::with_sets(device, &[])
    }

    pub(crate) fn with_sets(device: &Arc<Device>, sets: &[vk::DescriptorSetLayout]) -> Result<Self> {
        let range = [vk::PushConstantRange::default()
            .stage_flags(PUSH_STAGES)
            .size(size_of::<shaders::Push>() as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&range);
        // SAFETY: the range is within every device's limit, and the new handle is ours.
        unsafe {
            Ok(Self(Owned::new(
                device,
                device.raw().create_pipeline_layout(&info, None).doing("create a pipeline layout")?,
            )))
        }
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        self.0.device()
    }

    pub(crate) fn compute(&self, code: &[u32], constants: SpecializationConstants) -> Result<Pipeline> {
        let device = self.device();
        let module = self.module(&shaders::pruned(code, bytemuck::cast_slice(&[constants])))?;
        let constants = specialization_info(&constants);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(ShaderStageFlags::COMPUTE, &module).specialization_info(&constants))
            .layout(*self.0);
        // SAFETY: the shader suits the layout, and the new handle is ours.
        unsafe {
            let created = device.raw().create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok(Owned::new(device, created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
        }
    }

    /// Binds a pipeline of this layout, and gives it `push`.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded.
    pub(crate) unsafe fn bind(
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

    pub(crate) fn module(&self, code: &[u32]) -> Result<Owned<vk::ShaderModule>> {
        let device = self.device();
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: the code is SPIR-V from the build, and the new handle is ours.
        unsafe {
            Ok(Owned::new(device, device.raw().create_shader_module(&info, None).doing("load a shader")?))
        }
    }
}

pub(crate) fn stage<'a>(
    kind: ShaderStageFlags,
    module: &vk::ShaderModule,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(kind).module(*module).name(c"main")
}

pub(crate) fn specialization_info(constants: &SpecializationConstants) -> vk::SpecializationInfo<'_> {
    const ENTRIES: [vk::SpecializationMapEntry; size_of::<SpecializationConstants>() / 4] = {
        let mut entries = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }; _];
        let mut id = 0;
        while id < entries.len() {
            entries[id].constant_id = id as u32;
            entries[id].offset = 4 * id as u32;
            id += 1;
        }
        entries
    };
    vk::SpecializationInfo::default().map_entries(&ENTRIES).data(bytemuck::bytes_of(constants))
}
