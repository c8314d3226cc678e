//! Builds the graphics pipelines.

use ash::vk::{self, PrimitiveTopology as Topology, ShaderStageFlags};
use cugraft_error::{Error, Result};
use cugraft_interop::vulkan::Doing;
use cugraft_shaders as shaders;

use super::{Canvas, DEPTH};
use crate::{
    choice::GraphicsPermit,
    draws::{Draw, Draws, Primitive},
    pipelines::{Layout, Pipeline, constants, look, stage},
};

impl Layout {
    pub(super) fn sky(&self, permit: GraphicsPermit, blueprint: &Draws) -> Result<Pipeline> {
        self.graphics(
            permit,
            blueprint,
            (shaders::SKY_VERTEX, shaders::SKY_FRAGMENT, Topology::TRIANGLE_LIST),
            false,
            0,
        )
    }

    /// One for each pass: a surface in a wireframe has two.
    pub(super) fn for_draw(
        &self,
        permit: GraphicsPermit,
        blueprint: &Draws,
        draw: &Draw,
    ) -> Result<Vec<Pipeline>> {
        let is_additive = draw.is_additive;
        let kind = match draw.primitive {
            _ if draw.radius.is_some() => {
                (shaders::SPHERES_VERTEX, shaders::SPHERES_FRAGMENT, Topology::TRIANGLE_LIST)
            }
            _ if draw.image.is_some() => {
                (shaders::GRID_VERTEX, shaders::IMAGE_FRAGMENT, Topology::TRIANGLE_STRIP)
            }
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
        let (is_wired, adapter) =
            (blueprint.is_wireframe && kind.1 == shaders::SURFACE_FRAGMENT, self.0.device().adapter());
        if is_wired && !adapter.has_wireframe {
            return Err(Error::new(format!(
                "the graphics pipeline of {} cannot draw a wireframe",
                adapter.name
            ))
            .with_help("use `--raster compute`"));
        }
        let passes = if is_wired { &[shaders::WIRE_FACES, shaders::WIRE_EDGES][..] } else { &[0] };
        passes.iter().map(|&wires| self.graphics(permit, blueprint, kind, is_additive, wires)).collect()
    }

    fn graphics(
        &self,
        _: GraphicsPermit,
        blueprint: &Draws,
        (vertex, fragment, topology): (&[u32], &[u32], Topology),
        is_additive: bool,
        wires: u32,
    ) -> Result<Pipeline> {
        let (device, vertex, fragment) = (self.0.device(), self.module(vertex)?, self.module(fragment)?);
        let (canvas, look) = (Canvas::of(blueprint), shaders::Look { wires, ..look(blueprint) });
        let constants = constants(&look);
        let stages = [
            stage(ShaderStageFlags::VERTEX, &vertex).specialization_info(&constants),
            stage(ShaderStageFlags::FRAGMENT, &fragment).specialization_info(&constants),
        ];
        let no_attributes = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        // A wireframe's faces are pushed back, so that they hide only the edges behind them.
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .polygon_mode(if wires == shaders::WIRE_EDGES {
                vk::PolygonMode::LINE
            } else {
                vk::PolygonMode::FILL
            })
            .depth_bias_enable(wires == shaders::WIRE_FACES)
            .depth_bias_constant_factor(-4.0)
            .depth_bias_slope_factor(-1.5);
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
}
