//! The multisampled images that the graphics pipeline draws into, and the descriptor set that exports them.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::vulkan::Device;

use crate::target::{Target, Use, transition};
use crate::vulkan::{Doing, Image, Owned};

/// Holds the four bytes of a shape's number. Every device has it with four samples, unlike `R32_UINT`.
pub(super) const SHAPE_FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub(super) const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
pub(super) const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;

const WRITING_SHAPES: Use =
    (Stage::COLOR_ATTACHMENT_OUTPUT, Access::COLOR_ATTACHMENT_WRITE, ImageLayout::COLOR_ATTACHMENT_OPTIMAL);
const TESTING_DEPTHS: Use = (
    Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw()),
    Access::from_raw(
        Access::DEPTH_STENCIL_ATTACHMENT_READ.as_raw() | Access::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
    ),
    ImageLayout::DEPTH_ATTACHMENT_OPTIMAL,
);
const EXPORTING: Use = (Stage::COMPUTE_SHADER, Access::SHADER_READ, ImageLayout::SHADER_READ_ONLY_OPTIMAL);
/// An earlier frame may be exporting it, and its contents are not wanted.
const EXPORTED: Use = (Stage::COMPUTE_SHADER, Access::NONE, ImageLayout::UNDEFINED);

const DESCRIPTOR_TYPE: vk::DescriptorType = vk::DescriptorType::SAMPLED_IMAGE;

pub(crate) struct Attachments {
    /// Freed with its pool.
    set: vk::DescriptorSet,
    _pool: Owned<vk::DescriptorPool>,
    shapes: Image,
    depths: Image,
    extent: vk::Extent2D,
}

/// The export pass's bindings: the shapes, then the depths.
pub(super) fn set_layout(device: &Arc<Device>) -> Result<Owned<vk::DescriptorSetLayout>> {
    let bindings = [0, 1].map(|binding| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .descriptor_type(DESCRIPTOR_TYPE)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    });
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the bindings are within every device's limits, and the new handle is ours.
    unsafe {
        let created = device.raw().create_descriptor_set_layout(&info, None);
        Ok(Owned::new(device, created.doing("create a descriptor set layout")?))
    }
}

impl Attachments {
    pub(super) fn new(set_layout: &Owned<vk::DescriptorSetLayout>, target: &Target) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let shape_usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED;
        let depth_usage = Usage::DEPTH_STENCIL_ATTACHMENT | Usage::SAMPLED;
        let shapes = target.image(SHAPE_FORMAT, shape_usage, SAMPLES)?;
        let depths = target.image(DEPTH_FORMAT, depth_usage, SAMPLES)?;

        let device = set_layout.device();
        let sizes = [vk::DescriptorPoolSize { ty: DESCRIPTOR_TYPE, descriptor_count: 2 }];
        let pool_info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let layouts = [**set_layout];
        // SAFETY: the pool is ours and has room for the set, which nothing uses yet.
        unsafe {
            let created = device.raw().create_descriptor_pool(&pool_info, None);
            let pool = Owned::new(device, created.doing("create a descriptor pool")?);
            let set_info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
            let set = device.raw().allocate_descriptor_sets(&set_info).doing("allocate a descriptor set")?[0];
            for (binding, image) in [(0, &shapes), (1, &depths)] {
                let views =
                    [vk::DescriptorImageInfo::default().image_view(image.view()).image_layout(EXPORTING.2)];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(DESCRIPTOR_TYPE)
                    .image_info(&views);
                device.raw().update_descriptor_sets(&[write], &[]);
            }
            Ok(Self { set, _pool: pool, shapes, depths, extent: target.extent() })
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.shapes.bytes() + self.depths.bytes()
    }

    pub(super) fn extent(&self) -> vk::Extent2D {
        self.extent
    }

    pub(super) fn set(&self) -> vk::DescriptorSet {
        self.set
    }

    /// Begins a render pass that clears both images to zero, which for depth is infinitely far.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass.
    pub(super) unsafe fn begin_rendering(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let cleared = |image: &Image, layout| {
            vk::RenderingAttachmentInfo::default()
                .image_view(image.view())
                .image_layout(layout)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .store_op(vk::AttachmentStoreOp::STORE)
        };
        let shapes = [cleared(&self.shapes, WRITING_SHAPES.2)];
        let depths = cleared(&self.depths, TESTING_DEPTHS.2);
        let info = vk::RenderingInfo::default()
            .render_area(self.extent.into())
            .layer_count(1)
            .color_attachments(&shapes)
            .depth_attachment(&depths);
        let viewport = vk::Viewport::default()
            .width(self.extent.width as f32)
            .height(self.extent.height as f32)
            .max_depth(1.0);
        // SAFETY: the caller's promise.
        unsafe {
            transition(device, commands, self.shapes.raw(), EXPORTED, WRITING_SHAPES);
            transition(device, commands, self.depths.raw(), EXPORTED, TESTING_DEPTHS);
            device.cmd_begin_rendering(commands, &info);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[self.extent.into()]);
        }
    }

    /// Ends the render pass, and makes both images ready for the export pass.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, in the pass that [`Self::begin_rendering`] began.
    pub(super) unsafe fn end_rendering(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_end_rendering(commands);
            transition(device, commands, self.shapes.raw(), WRITING_SHAPES, EXPORTING);
            transition(device, commands, self.depths.raw(), TESTING_DEPTHS, EXPORTING);
        }
    }
}
