//! Draws a scene with the graphics pipeline.

mod pipelines;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::{Buffer, Image};
use cugraft_shaders::Push;

use super::{
    COMMAND_BYTES,
    choice::GraphicsPermit,
    pipelines::{Layout, Pipeline},
    target::{COLOUR, COPYING_FROM, DISCARDED, DRAWING, LINEAR, Target, Use, transition},
};
use crate::draws::{Draw, Draws, Primitive};

const DEPTH: vk::Format = vk::Format::D32_SFLOAT;

/// A resolve counts as a colour attachment's write, even of depths. Some drivers make it one of the tests'.
const RESOLVING_DEPTH: Use = (
    Stage::from_raw(
        DRAWING.0.as_raw() | Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw(),
    ),
    Access::from_raw(DRAWING.1.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw()),
    ImageLayout::DEPTH_ATTACHMENT_OPTIMAL,
);

/// How it uses what the preparing pass wrote.
pub(super) const READING: (Stage, Access) = (
    Stage::from_raw(
        Stage::DRAW_INDIRECT.as_raw() | Stage::VERTEX_SHADER.as_raw() | Stage::FRAGMENT_SHADER.as_raw(),
    ),
    Access::from_raw(Access::INDIRECT_COMMAND_READ.as_raw() | Access::SHADER_READ.as_raw()),
);

/// What a scene is drawn into.
#[derive(Clone, Copy)]
struct Canvas {
    format: vk::Format,
    samples: vk::SampleCountFlags,
}

impl Canvas {
    fn of(blueprint: &Draws) -> Self {
        // Every Vulkan device has four samples. Additive points smooth their own edges.
        let is_smooth = blueprint.draws.iter().all(|draw| draw.is_additive);
        Self {
            format: if blueprint.has_post { LINEAR } else { COLOUR },
            samples: if is_smooth { vk::SampleCountFlags::TYPE_1 } else { vk::SampleCountFlags::TYPE_4 },
        }
    }
}

pub(super) struct Hardware {
    /// By draw, and then by pass.
    pipelines: Vec<Vec<Pipeline>>,
    sky: Pipeline,
    pub(super) attachments: Attachments,
}

pub(super) struct Attachments {
    /// `None` where there is one sample.
    samples: Option<Image>,
    depth: Image,
    /// The first sample of that, where the target keeps depths and something solid is drawn.
    resolved_depth: Option<Image>,
}

impl Hardware {
    pub(super) fn new(
        permit: GraphicsPermit,
        layout: &Layout,
        blueprint: &Draws,
        target: &Target,
    ) -> Result<Self> {
        Ok(Self {
            pipelines: blueprint
                .draws
                .iter()
                .map(|draw| layout.for_draw(permit, blueprint, draw))
                .collect::<Result<_>>()?,
            sky: layout.sky(permit, blueprint)?,
            attachments: Attachments::new(blueprint, target)?,
        })
    }

    pub(super) fn bytes(&self) -> u64 {
        let Attachments { samples, depth, resolved_depth } = &self.attachments;
        samples.iter().chain([depth]).chain(resolved_depth).map(Image::bytes).sum()
    }

    /// It returns the image that has the depths, ready to be copied from, if there is one.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after the pass that fills `indirect`.
    pub(super) unsafe fn record(
        &self,
        (layout, commands): (&Layout, vk::CommandBuffer),
        (blueprint, index_buffer): (&Draws, &dyn Fn(cugraft_world::BufferHandle) -> Option<vk::Buffer>),
        (push, indirect): (Push, &Buffer),
        target: &Target,
    ) -> Option<&Image> {
        let (device, graphics) = (layout.0.device().raw(), vk::PipelineBindPoint::GRAPHICS);
        let all = (0..).zip(blueprint.draws.iter().zip(&self.pipelines));
        let all =
            all.flat_map(|(index, (draw, passes))| passes.iter().map(move |pass| (index, (draw, pass))));
        let (additive, solid): (Vec<_>, Vec<_>) = all.partition(|(_, (draw, _))| draw.is_additive);
        // SAFETY: the caller's promise. The shaders check every vertex number, and the counts are clamped to the buffers.
        unsafe {
            self.attachments.begin(device, commands, target);
            let draw = |(index, (draw, pipeline)): (u32, (&Draw, &Pipeline))| {
                layout.bind(commands, graphics, pipeline, &Push { draw: index, ..push });
                let (indirect, offset) = (indirect.raw(), COMMAND_BYTES * u64::from(index));
                // Lines and spheres are six vertices each, so their shaders read the indices themselves.
                match draw
                    .indices
                    .filter(|_| draw.primitive != Primitive::Lines && draw.radius.is_none())
                    .and_then(index_buffer)
                {
                    Some(indices) => {
                        device.cmd_bind_index_buffer(commands, indices, 0, vk::IndexType::UINT32);
                        device.cmd_draw_indexed_indirect(commands, indirect, offset, 1, 0);
                    }
                    None => device.cmd_draw_indirect(commands, indirect, offset, 1, 0),
                }
            };
            solid.into_iter().for_each(draw);
            // After those, so that it is shaded only where it shows.
            layout.bind(commands, graphics, &self.sky, &push);
            device.cmd_draw(commands, 3, 1, 0, 0);
            additive.into_iter().for_each(draw);
            device.cmd_end_rendering(commands);
            let resolved = self.attachments.resolved_depth.as_ref();
            resolved.inspect(|image| transition(device, commands, image.raw(), RESOLVING_DEPTH, COPYING_FROM))
        }
    }
}

impl Attachments {
    pub(super) fn new(blueprint: &Draws, target: &Target) -> Result<Self> {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
        let Canvas { format, samples } = Canvas::of(blueprint);
        let colour = || target.image((format, Aspect::COLOR), Usage::COLOR_ATTACHMENT, samples);
        let (one, copied) =
            (vk::SampleCountFlags::TYPE_1, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::TRANSFER_SRC);
        let resolved_depth = || target.image((DEPTH, Aspect::DEPTH), copied, one);
        Ok(Self {
            resolved_depth: (samples != one && target.has_depths()).then(resolved_depth).transpose()?,
            samples: (samples != one).then(colour).transpose()?,
            depth: target.image((DEPTH, Aspect::DEPTH), Usage::DEPTH_STENCIL_ATTACHMENT, samples)?,
        })
    }

    /// Begins the pass that draws the scene and resolves it into the target.
    unsafe fn begin(&self, device: &ash::Device, commands: vk::CommandBuffer, target: &Target) {
        let testing = (
            Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
            Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
            ImageLayout::DEPTH_ATTACHMENT_OPTIMAL,
        );
        // Cleared to zero, which for depth is infinitely far.
        let scratch = |image: &Image, (_, _, layout): Use| {
            let attachment =
                vk::RenderingAttachmentInfo::default().image_view(image.view()).image_layout(layout);
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::DONT_CARE)
        };
        let resolved = target.scene();
        let colour = [match &self.samples {
            Some(samples) => scratch(samples, DRAWING)
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(resolved.view())
                .resolve_image_layout(DRAWING.2),
            None => scratch(resolved, DRAWING).store_op(vk::AttachmentStoreOp::STORE),
        }];
        let depth = self.resolved_depth.iter().fold(scratch(&self.depth, testing), |depth, resolved| {
            depth
                .resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO)
                .resolve_image_view(resolved.view())
                .resolve_image_layout(testing.2)
        });
        let [width, height] = target.size().map(|side| side as f32);
        // SAFETY: the caller's promise.
        unsafe {
            for image in self.samples.iter().chain([resolved]) {
                transition(device, commands, image.raw(), DISCARDED, DRAWING);
            }
            match &self.resolved_depth {
                Some(resolved) => {
                    let both = (RESOLVING_DEPTH.0, RESOLVING_DEPTH.1 | testing.1, testing.2);
                    [&self.depth, resolved]
                        .iter()
                        .for_each(|image| transition(device, commands, image.raw(), DISCARDED, both));
                }
                None => transition(device, commands, self.depth.raw(), DISCARDED, testing),
            }
            device.cmd_begin_rendering(commands, &target.pass(&colour).depth_attachment(&depth));
            device.cmd_set_viewport(
                commands,
                0,
                &[vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth: 0.0, max_depth: 1.0 }],
            );
            device.cmd_set_scissor(commands, 0, &[target.extent().into()]);
        }
    }
}
