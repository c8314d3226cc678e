//! The pipelines for each kind of shape.

use ash::vk::{self, ShaderStageFlags};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Doing;
use cugraft_shaders::{self as shaders, Look};

use super::attachments::{DEPTH_FORMAT, SAMPLES, SHAPE_FORMAT};
use crate::{
    choice::GraphicsPermit,
    pipelines::{Layout, Pipeline, constants, stage},
};

/// What decides a draw's pipelines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ShapeKind {
    /// The triangles of a [`shaders::Draw::primitive`]: a mesh, a grid or lines.
    Triangles {
        primitive: u32,
    },
    Points,
    Spheres,
}

pub(super) struct ShapePipelines {
    pub(super) graphics: Pipeline,
    /// For triangles: the compute pass that finds how many pieces clipping makes of them.
    pub(super) count_pieces: Option<Pipeline>,
}

impl ShapePipelines {
    pub(super) fn new(permit: GraphicsPermit, layout: &Layout, kind: ShapeKind, look: Look) -> Result<Self> {
        let adapter = layout.0.device().adapter();
        if kind == ShapeKind::Spheres && !adapter.has_sample_shading {
            let message = format!(
                "{} has no sample-rate shading, which the hardware rasteriser needs for spheres",
                adapter.name
            );
            return Err(Error::device(message));
        }
        let (vertex, fragment) = match kind {
            ShapeKind::Triangles { .. } => (shaders::TRIANGLES_VERTEX, shaders::TRIANGLES_FRAGMENT),
            ShapeKind::Points => (shaders::POINTS_VERTEX, shaders::POINTS_FRAGMENT),
            ShapeKind::Spheres => (shaders::SPHERES_VERTEX, shaders::SPHERES_FRAGMENT),
        };
        let ShapeKind::Triangles { primitive } = kind else {
            let graphics = graphics_pipeline(permit, layout, vertex, fragment, look)?;
            return Ok(Self { graphics, count_pieces: None });
        };
        let look = Look { primitive, ..look };
        Ok(Self {
            graphics: graphics_pipeline(permit, layout, vertex, fragment, look)?,
            count_pieces: Some(layout.compute(shaders::COUNT_PIECES_COMPUTE, look)?),
        })
    }
}

fn graphics_pipeline(
    _: GraphicsPermit,
    layout: &Layout,
    vertex: &[u32],
    fragment: &[u32],
    look: Look,
) -> Result<Pipeline> {
    let vertex = layout.module(vertex)?;
    let fragment = layout.module(fragment)?;
    let constants = constants(&look);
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
        Ok(device.own(created.map_err(|(_, status)| status).doing("create a pipeline")?[0]))
    }
}
