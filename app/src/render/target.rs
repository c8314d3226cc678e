//! The images that a frame is drawn into. A window, a capture and the overlay all use the same picture.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use cugraft_interop::{
    Calls, Frame,
    vulkan::{Adapter, Buffer, CommandBuffer, Device, Image},
};

use crate::{Error, Result, blueprint::Blueprint};

/// Every Vulkan device can draw to this, and X11 and Wayland take its bytes as they are. Being sRGB,
/// it resolves and blends in linear light.
pub(crate) const COLOUR: vk::Format = vk::Format::B8G8R8A8_SRGB;
/// What a scene is drawn in for post steps.
const LINEAR: vk::Format = vk::Format::R16G16B16A16_SFLOAT;
pub(super) const DEPTH: vk::Format = vk::Format::D32_SFLOAT;

/// What a scene is drawn into.
#[derive(Clone, Copy)]
pub(super) struct Canvas {
    pub(super) format: vk::Format,
    pub(super) samples: vk::SampleCountFlags,
}

impl Canvas {
    pub(super) fn of(blueprint: &Blueprint) -> Self {
        // Every Vulkan device has four samples. Additive points smooth their own edges.
        let is_smooth = blueprint.draws.iter().all(|draw| draw.material.is_additive);
        Self {
            format: if blueprint.has_post() { LINEAR } else { COLOUR },
            samples: if is_smooth { vk::SampleCountFlags::TYPE_1 } else { vk::SampleCountFlags::TYPE_4 },
        }
    }
}

/// How an image is used on one side of a barrier.
pub(crate) type Use = (Stage, Access, Layout);

const DRAWING: Use = (
    Stage::COLOR_ATTACHMENT_OUTPUT,
    Access::from_raw(Access::COLOR_ATTACHMENT_READ.as_raw() | Access::COLOR_ATTACHMENT_WRITE.as_raw()),
    Layout::COLOR_ATTACHMENT_OPTIMAL,
);
const COPYING_FROM: Use = (Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL);
/// Whatever an earlier frame did with it, and its contents are not wanted.
pub(crate) const DISCARDED: Use = (Stage::ALL_COMMANDS, Access::MEMORY_WRITE, Layout::UNDEFINED);

pub(crate) struct Target {
    /// `None` where there is one sample.
    samples: Option<Image>,
    depth: Image,
    /// The scene in linear light, where post steps make the picture from that.
    light: Option<Image>,
    picture: Image,
    size: vk::Extent2D,
}

impl Target {
    pub(super) fn new(device: &Arc<Device>, canvas: Canvas, [width, height]: [u32; 2]) -> Result<Self> {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
        check_size(device.adapter(), [width, height])?;
        let size = vk::Extent2D { width, height };
        let image = |format, usage, samples| {
            // SAFETY: every device has these formats and sample counts, and the size is within its limits.
            unsafe { Image::new(device, format, size, usage, samples) }.map_err(|cause| {
                Error::new(format!("cannot draw {width}×{height} pixels: {cause}"))
                    .with_help("choose a smaller resolution")
            })
        };
        let one = vk::SampleCountFlags::TYPE_1;
        let colour =
            |format, usage, samples| image((format, Aspect::COLOR), Usage::COLOR_ATTACHMENT | usage, samples);
        Ok(Self {
            samples: (canvas.samples != one)
                .then(|| colour(canvas.format, Usage::empty(), canvas.samples))
                .transpose()?,
            depth: image((DEPTH, Aspect::DEPTH), Usage::DEPTH_STENCIL_ATTACHMENT, canvas.samples)?,
            light: (canvas.format == LINEAR).then(|| colour(LINEAR, Usage::TRANSFER_SRC, one)).transpose()?,
            picture: colour(COLOUR, Usage::TRANSFER_SRC | Usage::TRANSFER_DST, one)?,
            size,
        })
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.size.width, self.size.height]
    }

    /// The bytes of the picture, at four to a pixel.
    pub(crate) fn bytes(&self) -> u64 {
        4 * u64::from(self.size.width) * u64::from(self.size.height)
    }

    /// Begins the pass that draws the scene and resolves it into the picture, or into the light.
    ///
    /// # Safety
    ///
    /// Here and below: `commands` is being recorded, outside a pass.
    pub(super) unsafe fn begin_scene(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let testing = (
            Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
            Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
            Layout::DEPTH_ATTACHMENT_OPTIMAL,
        );
        // Cleared to zero, which for depth is infinitely far.
        let scratch = |image: &Image, (_, _, layout): Use| {
            let attachment =
                vk::RenderingAttachmentInfo::default().image_view(image.view()).image_layout(layout);
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).store_op(vk::AttachmentStoreOp::DONT_CARE)
        };
        let resolved = self.light.as_ref().unwrap_or(&self.picture);
        let colour = [match &self.samples {
            Some(samples) => scratch(samples, DRAWING)
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(resolved.view())
                .resolve_image_layout(DRAWING.2),
            None => scratch(resolved, DRAWING).store_op(vk::AttachmentStoreOp::STORE),
        }];
        let depth = scratch(&self.depth, testing);
        let (width, height) = (self.size.width as f32, self.size.height as f32);
        // SAFETY: the caller's promise.
        unsafe {
            for image in self.samples.iter().chain([resolved]) {
                transition(device, commands, image.raw(), DISCARDED, DRAWING);
            }
            transition(device, commands, self.depth.raw(), DISCARDED, testing);
            device.cmd_begin_rendering(commands, &self.pass(&colour).depth_attachment(&depth));
            device.cmd_set_viewport(
                commands,
                0,
                &[vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth: 0.0, max_depth: 1.0 }],
            );
            device.cmd_set_scissor(commands, 0, &[self.size.into()]);
        }
    }

    /// Ends that pass, and sends its light to the post steps if there are any.
    pub(super) unsafe fn end_scene(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        // SAFETY: the caller's promise. The plan was made for this size.
        unsafe {
            device.cmd_end_rendering(commands);
            if let Some(light) = &self.light {
                transition(device, commands, light.raw(), DRAWING, COPYING_FROM);
                frame.send_picture(commands, light.raw());
            }
        }
    }

    /// Takes what the post steps made, and leaves the picture as drawing a scene would.
    pub(super) unsafe fn receive(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        let copying = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
        // SAFETY: as above.
        unsafe {
            transition(device, commands, self.picture.raw(), DISCARDED, copying);
            frame.receive_picture(commands, self.picture.raw());
            transition(device, commands, self.picture.raw(), copying, DRAWING);
        }
    }

    /// Begins a pass that draws over the finished scene.
    pub(crate) unsafe fn begin_overlay(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let colour =
            [vk::RenderingAttachmentInfo::default().image_view(self.picture.view()).image_layout(DRAWING.2)];
        // SAFETY: the caller's promise. An attachment's default is to be loaded and stored.
        unsafe {
            transition(device, commands, self.picture.raw(), DRAWING, DRAWING);
            device.cmd_begin_rendering(commands, &self.pass(&colour));
        }
    }

    /// Ends drawing, and returns the picture ready to be copied from.
    pub(crate) unsafe fn finish(&self, device: &ash::Device, commands: vk::CommandBuffer) -> vk::Image {
        // SAFETY: the caller's promise.
        unsafe { transition(device, commands, self.picture.raw(), DRAWING, COPYING_FROM) };
        self.picture.raw()
    }

    /// Ends drawing, and copies the picture to `to`, which has [`Self::bytes`], for the host to read.
    pub(crate) unsafe fn read_back(&self, device: &ash::Device, commands: vk::CommandBuffer, to: &Buffer) {
        Calls::count_read_back();
        let all =
            vk::BufferImageCopy::default().image_subresource(WHOLE_IMAGE).image_extent(self.size.into());
        // SAFETY: the caller's promise.
        unsafe {
            let picture = self.finish(device, commands);
            device.cmd_copy_image_to_buffer(
                commands,
                picture,
                Layout::TRANSFER_SRC_OPTIMAL,
                to.raw(),
                &[all],
            );
            CommandBuffer::barrier(
                device,
                commands,
                (Stage::COPY, Access::TRANSFER_WRITE),
                (Stage::HOST, Access::HOST_READ),
            );
        }
    }

    fn pass<'a>(&self, colour: &'a [vk::RenderingAttachmentInfo]) -> vk::RenderingInfo<'a> {
        vk::RenderingInfo::default().render_area(self.size.into()).layer_count(1).color_attachments(colour)
    }
}

pub(crate) fn check_size(Adapter { name, limits, .. }: &Adapter, [width, height]: [u32; 2]) -> Result<()> {
    let longest = limits.max_framebuffer_width.min(limits.max_framebuffer_height);
    match width.min(height) > 0 && width.max(height) <= longest {
        true => Ok(()),
        false => Err(Error::new(format!(
            "cannot draw {width}×{height} pixels: on {name} a side has 1 to {longest}"
        ))),
    }
}

pub(crate) const WHOLE_IMAGE: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

/// Records a barrier on a whole image.
///
/// # Safety
///
/// `commands` is being recorded, outside a pass, and the image will be in the state `from`.
pub(crate) unsafe fn transition(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    from: Use,
    to: Use,
) {
    let aspect = if to.2 == Layout::DEPTH_ATTACHMENT_OPTIMAL {
        vk::ImageAspectFlags::DEPTH
    } else {
        vk::ImageAspectFlags::COLOR
    };
    let barrier = vk::ImageMemoryBarrier2::default()
        .image(image)
        .subresource_range(
            vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1),
        )
        .src_stage_mask(from.0)
        .src_access_mask(from.1)
        .old_layout(from.2)
        .dst_stage_mask(to.0)
        .dst_access_mask(to.1)
        .new_layout(to.2);
    // SAFETY: the caller's promise.
    unsafe {
        device
            .cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().image_memory_barriers(&[barrier]))
    };
}
