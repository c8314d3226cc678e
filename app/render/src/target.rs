//! Where a frame is drawn. A window, a capture and the overlay all use the same picture.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Calls, Frame,
    vulkan::{Adapter, Buffer, CommandBuffer, Device, Place},
};

use crate::vulkan::Image;

/// Every Vulkan device can draw to this, and X11 and Wayland take its bytes as they are. Being sRGB,
/// it resolves and blends in linear light.
pub const COLOUR: vk::Format = vk::Format::B8G8R8A8_SRGB;

/// How an image is used on one side of a barrier.
pub type Use = (Stage, Access, Layout);

pub(crate) const DRAWING: Use = (
    Stage::COLOR_ATTACHMENT_OUTPUT,
    Access::from_raw(Access::COLOR_ATTACHMENT_READ.as_raw() | Access::COLOR_ATTACHMENT_WRITE.as_raw()),
    Layout::COLOR_ATTACHMENT_OPTIMAL,
);
pub(crate) const COPYING_FROM: Use =
    (Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL);
const COPYING_TO: Use = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
/// Whatever an earlier frame did with it, and its contents are not wanted.
pub const DISCARDED: Use = (Stage::ALL_COMMANDS, Access::MEMORY_WRITE, Layout::UNDEFINED);

pub struct Target {
    /// What the shading pass writes, as linear light for post steps, or in the picture's format.
    pixels: Buffer,
    /// A float for each pixel, once they have been asked for.
    depths: Option<Buffer>,
    has_post: bool,
    picture: Image,
    size: vk::Extent2D,
    device: Arc<Device>,
}

impl Target {
    pub(crate) fn new(device: &Arc<Device>, [width, height]: [u32; 2], has_post: bool) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        check_size(device.adapter(), [width, height])?;
        let size = vk::Extent2D { width, height };
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::COLOR_ATTACHMENT;
        let picture = new_image(device, size, COLOUR, usage, vk::SampleCountFlags::TYPE_1)?;
        let pixels = new_buffer(device, size, if has_post { 8 } else { 4 })?;
        Ok(Self { pixels, depths: None, has_post, picture, size, device: device.clone() })
    }

    pub(crate) fn device(&self) -> &Arc<Device> {
        &self.device
    }

    pub(crate) fn add_depths(&mut self) -> Result<()> {
        self.buffer(4).map(|depths| self.depths = Some(depths))
    }

    pub(crate) fn depths(&self) -> Option<&Buffer> {
        self.depths.as_ref()
    }

    pub fn has_depths(&self) -> bool {
        self.depths.is_some()
    }

    /// Another image of its size. Every device must have the format with that many samples.
    pub(crate) fn image(
        &self,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
    ) -> Result<Image> {
        new_image(&self.device, self.size, format, usage, samples)
    }

    /// A buffer with this many bytes for each of its pixels.
    pub(crate) fn buffer(&self, bytes: u64) -> Result<Buffer> {
        new_buffer(&self.device, self.size, bytes)
    }

    pub fn size(&self) -> [u32; 2] {
        [self.size.width, self.size.height]
    }

    pub(crate) fn extent(&self) -> vk::Extent2D {
        self.size
    }

    /// The bytes of the picture, at four to a pixel.
    pub fn bytes(&self) -> u64 {
        4 * u64::from(self.size.width) * u64::from(self.size.height)
    }

    /// All the memory that it takes.
    pub(crate) fn memory(&self) -> u64 {
        self.picture.bytes() + self.pixels.bytes() + self.depths.as_ref().map_or(0, Buffer::bytes)
    }

    /// The address that the shading pass writes the scene at.
    pub(crate) fn pixels(&self) -> u64 {
        self.pixels.address()
    }

    /// The buffer that has the finished scene, if the picture's image does not.
    fn pixels_to_show(&self) -> Option<&Buffer> {
        (!self.has_post).then_some(&self.pixels)
    }

    /// Sends the scene that has been drawn to the post steps, if there are any.
    ///
    /// # Safety
    ///
    /// Here and below: `commands` is being recorded, outside a pass.
    pub(crate) unsafe fn send(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        // SAFETY: the caller's promise. The plan was made for this size.
        unsafe {
            if self.has_post {
                await_shading(device, commands);
                frame.send_pixels(commands, self.pixels.raw());
            }
        }
    }

    /// Takes what the post steps made, and leaves the picture as drawing a scene would.
    pub(crate) unsafe fn receive(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        // SAFETY: as above.
        unsafe {
            transition(device, commands, self.picture.raw(), DISCARDED, COPYING_TO);
            frame.receive_picture(commands, self.picture.raw());
            transition(device, commands, self.picture.raw(), COPYING_TO, DRAWING);
        }
    }

    /// Ends drawing, and copies the picture to `to`, which has [`Self::bytes`], for the host to read.
    ///
    /// # Safety
    ///
    /// As for [`Self::copy_picture`].
    pub unsafe fn read_back(&self, device: &ash::Device, commands: vk::CommandBuffer, to: &Buffer) {
        Calls::count_read_back();
        // SAFETY: the caller's promise.
        unsafe { self.copy_picture(device, commands, to) }
    }

    /// Copies the depths to `to`, after the picture that [`Self::copy_picture`] has put there.
    ///
    /// # Safety
    ///
    /// As for [`Self::copy_picture`], and `to` has twice those bytes.
    pub unsafe fn copy_depths(&self, device: &ash::Device, commands: vk::CommandBuffer, to: &Buffer) {
        let Some(depths) = &self.depths else { return };
        let all = vk::BufferCopy::default().dst_offset(self.bytes()).size(self.bytes());
        // SAFETY: the caller's promise. Copying the picture has waited for every pass.
        unsafe {
            device.cmd_copy_buffer(commands, depths.raw(), to.raw(), &[all]);
            CommandBuffer::barrier(
                device,
                commands,
                (Stage::COPY, Access::TRANSFER_WRITE),
                (Stage::HOST, Access::HOST_READ),
            );
        }
    }

    /// As [`Self::read_back`], to memory that may be the device's.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after a frame's own. `to` has [`Self::bytes`].
    pub unsafe fn copy_picture(&self, device: &ash::Device, commands: vk::CommandBuffer, to: &Buffer) {
        // The host also reads whether the shaders refused the frame.
        let writing = (Stage::COPY | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE | Access::SHADER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            self.copy_picture_on_device(device, commands, to);
            CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
        }
    }

    /// As [`Self::copy_picture`], with no barrier after the copy.
    ///
    /// # Safety
    ///
    /// As for [`Self::copy_picture`].
    pub unsafe fn copy_picture_on_device(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        to: &Buffer,
    ) {
        // The shading pass may still be running, and an earlier frame may have used `to`.
        let earlier = (Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let copying = (Stage::COPY, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            CommandBuffer::barrier(device, commands, earlier, copying);
            if let Some(pixels) = self.pixels_to_show() {
                let all = vk::BufferCopy::default().size(self.bytes());
                device.cmd_copy_buffer(commands, pixels.raw(), to.raw(), &[all]);
            } else {
                let picture = self.picture.raw();
                transition(device, commands, picture, DRAWING, COPYING_FROM);
                device.cmd_copy_image_to_buffer(commands, picture, COPYING_FROM.2, to.raw(), &self.all());
            }
        }
    }

    fn all(&self) -> [vk::BufferImageCopy; 1] {
        [vk::BufferImageCopy::default().image_subresource(WHOLE_IMAGE).image_extent(self.size.into())]
    }
}

/// Makes the shaded pixels ready to be copied.
unsafe fn await_shading(device: &ash::Device, commands: vk::CommandBuffer) {
    let shading = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
    // SAFETY: the caller is recording `commands`, outside a pass.
    unsafe { CommandBuffer::barrier(device, commands, shading, (Stage::COPY, Access::TRANSFER_READ)) };
}

fn new_buffer(device: &Arc<Device>, size: vk::Extent2D, pixel_bytes: u64) -> Result<Buffer> {
    let bytes = u64::from(size.width) * u64::from(size.height) * pixel_bytes;
    Buffer::new(device, bytes, Place::Device).map_err(|cause| too_large(size, cause))
}

fn new_image(
    device: &Arc<Device>,
    size: vk::Extent2D,
    format: vk::Format,
    usage: vk::ImageUsageFlags,
    samples: vk::SampleCountFlags,
) -> Result<Image> {
    // SAFETY: every device has the renderer's formats and sample counts, and the size is within its limits.
    unsafe { Image::new(device, format, size, usage, samples) }.map_err(|cause| too_large(size, cause))
}

fn too_large(vk::Extent2D { width, height }: vk::Extent2D, cause: cugraft_interop::Error) -> Error {
    Error::from(cause)
        .context(format!("cannot draw {width}×{height} pixels"))
        .with_help("choose a smaller resolution")
}

pub fn check_size(Adapter { name, limits, .. }: &Adapter, [width, height]: [u32; 2]) -> Result<()> {
    let longest = limits
        .max_framebuffer_width
        .min(limits.max_framebuffer_height)
        .min(cugraft_formats::limits::PICTURE_SIDE);
    if width.min(height) == 0 || width.max(height) > longest {
        let message = format!("cannot draw {width}×{height} pixels: on {name} a side has 1 to {longest}");
        return Err(Error::input(message));
    }
    Ok(())
}

pub const WHOLE_IMAGE: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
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
pub unsafe fn transition(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    from: Use,
    to: Use,
) {
    let aspect = if [from.2, to.2].contains(&Layout::DEPTH_ATTACHMENT_OPTIMAL) {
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
