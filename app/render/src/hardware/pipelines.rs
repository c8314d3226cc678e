//! The pipelines for each kind of shape.

use ash::vk::{self, ShaderStageFlags};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_shaders::{self as shaders, SpecializationConstants};

use super::attachments::{DEPTH_FORMAT, SAMPLES, SHAPE_FORMAT};
use crate::{
    choice::GraphicsPermit,
    pipelines::{Layout, Pipeline, specialization_info, stage},
    vulkan::{Doing, Owned},
};

pub(super) struct ShapePipelines {
    pub(super) graphics: Pipeline,
    /// For triangles: the compute pass that finds how many pieces clipping makes of them.
    pub(super) count_pieces: Option<Pipeline>,
}

impl ShapePipelines {
    /// `constants` are for one kind of draw.
    pub(super) fn new(
        permit: GraphicsPermit,
        layout: &Layout,
        constants: SpecializationConstants,
    ) -> Result<Self> {
        let adapter = layout.0.device().adapter();
        if constants.kinds == shaders::SPHERES && !adapter.has_sample_shading {
            let message = format!(
                "{} has no sample-rate shading, which the hardware rasteriser needs for spheres",
                adapter.name
            );
            return Err(Error::device(message));
        }
        let (vertex, fragment) = match constants.kinds {
            shaders::POINTS => (shaders::POINTS_VERTEX, shaders::POINTS_FRAGMENT),
            shaders::SPHERES => (shaders::SPHERES_VERTEX, shaders::SPHERES_FRAGMENT),
            _ => (shaders::TRIANGLES_VERTEX, shaders::TRIANGLES_FRAGMENT),
        };
        let has_triangles = !matches!(constants.kinds, shaders::POINTS | shaders::SPHERES);
        let count_pieces = || layout.compute(shaders::COUNT_PIECES_COMPUTE, constants);
        Ok(Self {
            graphics: graphics_pipeline(permit, layout, vertex, fragment, constants)?,
            count_pieces: has_triangles.then(count_pieces).transpose()?,
        })
    }
}

fn graphics_pipeline(
    _: GraphicsPermit,
    layout: &Layout,
    vertex: &[u32],
    fragment: &[u32],
    constants: SpecializationConstants,
) -> Result<Pipeline> {
    let vertex = layout.module(vertex)?;
    let fragment = layout.module(fragment)?;
    let constants = specialization_info(&constants);
    let stages = [
        stage(ShaderStageFlags::VERTEX, &vertex).specialization_info(&constants),
        stage(ShaderStageFlags::FRAGMENT, &fragment).specialization_info(&constants),
    ];
    let no_attributes = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(SAMPLES);
    // Nearer is greater, and of two shapes at one depth the later is kept.
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
    let attachments =
        [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let mut formats = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&[SHAPE_FORMAT])
        .depth_attachment_format(DEPTH_FORMAT);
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
        .layout(*layout.0)
        .push_next(&mut formats);
    let device = layout.0.device();
    // SAFETY: the shaders suit the layout and each other, and the new handle is ours.
    unsafe {
        let created = device.raw().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        Ok(Owned::new(device, created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
    }
}
