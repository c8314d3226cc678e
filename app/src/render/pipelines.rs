//! Builds the pipelines. They share one layout: push constants, and no descriptors.

use std::sync::Arc;

use ash::vk::{self, PrimitiveTopology as Topology, ShaderStageFlags};
use cugraft_interop::vulkan::{Device, Doing, Owned};
use cugraft_shaders as shaders;

use super::target::{Canvas, DEPTH};
use crate::{
    Result,
    blueprint::{
        Blueprint,
        draws::{Draw, Primitive},
    },
};

pub(super) const PUSH_STAGES: ShaderStageFlags =
    ShaderStageFlags::from_raw(ShaderStageFlags::VERTEX.as_raw() | ShaderStageFlags::COMPUTE.as_raw());

pub(super) type Pipeline = Owned<vk::Pipeline>;

pub(super) struct Layout(pub(super) Owned<vk::PipelineLayout>);

impl Layout {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let range = [vk::PushConstantRange::default()
            .stage_flags(PUSH_STAGES)
            .size(size_of::<shaders::Push>() as u32)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&range);
        // SAFETY: the range is within every device's limit, and the new handle is ours.
        unsafe {
            Ok(Self(
                device
                    .own(device.raw().create_pipeline_layout(&info, None).doing("create a pipeline layout")?),
            ))
        }
    }

    pub(super) fn prepare(&self) -> Result<Pipeline> {
        let (device, module) = (self.0.device(), self.module(shaders::PREPARE_COMPUTE)?);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(ShaderStageFlags::COMPUTE, &module))
            .layout(*self.0);
        // SAFETY: the shader suits the layout, and the new handle is ours.
        unsafe {
            let created = device.raw().create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok(device.own(created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
        }
    }

    pub(super) fn sky(&self, blueprint: &Blueprint) -> Result<Pipeline> {
        self.graphics(blueprint, (shaders::SKY_VERTEX, shaders::SKY_FRAGMENT, Topology::TRIANGLE_LIST), false)
    }

    pub(super) fn for_draw(&self, blueprint: &Blueprint, draw: &Draw) -> Result<Pipeline> {
        let is_additive = draw.material.is_additive;
        let kind = match draw.primitive {
            Primitive::Points if is_additive => {
                (shaders::ADDITIVE_VERTEX, shaders::ADDITIVE_FRAGMENT, Topology::POINT_LIST)
            }
            Primitive::Points => (shaders::POINTS_VERTEX, shaders::POINTS_FRAGMENT, Topology::POINT_LIST),
            Primitive::Lines => (shaders::LINES_VERTEX, shaders::LINES_FRAGMENT, Topology::TRIANGLE_LIST),
            Primitive::Triangles => {
                (shaders::TRIANGLES_VERTEX, shaders::SURFACE_FRAGMENT, Topology::TRIANGLE_LIST)
            }
            Primitive::Grid { .. } => {
                (shaders::GRID_VERTEX, shaders::SURFACE_FRAGMENT, Topology::TRIANGLE_STRIP)
            }
        };
        self.graphics(blueprint, kind, is_additive)
    }

    fn graphics(
        &self,
        blueprint: &Blueprint,
        (vertex, fragment, topology): (&[u32], &[u32], Topology),
        is_additive: bool,
    ) -> Result<Pipeline> {
        let (device, vertex, fragment) = (self.0.device(), self.module(vertex)?, self.module(fragment)?);
        let (canvas, [haze_near, haze_far]) = (Canvas::of(blueprint), blueprint.sky.haze.unwrap_or_default());
        let look = shaders::Look {
            sky: blueprint.sky.kind,
            is_linear: blueprint.has_post().into(),
            haze_near,
            haze_far,
        };
        let entry = |id| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..size_of_val(&look) as u32 / 4).map(entry).collect();
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&look));
        let stages = [
            stage(ShaderStageFlags::VERTEX, &vertex),
            stage(ShaderStageFlags::FRAGMENT, &fragment).specialization_info(&constants),
        ];
        let no_attributes = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(canvas.samples);
        // Nearer is greater. "Or equal" lets the sky, at depth 0, fill what nothing else has.
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(!is_additive)
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(is_additive)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::ONE)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let colour = [canvas.format];
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&colour)
            .depth_attachment_format(DEPTH);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&no_attributes)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterisation)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(*self.0)
            .push_next(&mut formats);
        // SAFETY: the shaders suit the layout and each other, and the new handle is ours.
        unsafe {
            let created = device.raw().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
            Ok(device.own(created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
        }
    }

    fn module(&self, code: &[u32]) -> Result<Owned<vk::ShaderModule>> {
        let (device, info) = (self.0.device(), vk::ShaderModuleCreateInfo::default().code(code));
        // SAFETY: the code is SPIR-V from the build, and the new handle is ours.
        unsafe { Ok(device.own(device.raw().create_shader_module(&info, None).doing("load a shader")?)) }
    }
}

fn stage<'a>(kind: ShaderStageFlags, module: &vk::ShaderModule) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(kind).module(*module).name(c"main")
}
