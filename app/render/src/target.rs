//! Where a frame is drawn. A window, a capture and the overlay all use the same picture.

use std::{ops::Range, sync::Arc};

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Frame,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

use crate::{
    device::{Copier, DrawDevice, Memory, Region, Submission},
    vulkan::Image,
};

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
    /// What the passes write: linear light for Vulkan's post steps, or else the picture.
    pixels: Arc<Memory>,
    /// Where Vulkan puts what post steps have made.
    picture: Option<Image>,
    size: vk::Extent2D,
    device: DrawDevice,
}

impl Target {
    pub(crate) fn new(device: &DrawDevice, [width, height]: [u32; 2], has_post: bool) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        device.check_size([width, height])?;
        let size = vk::Extent2D { width, height };
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::COLOR_ATTACHMENT;
        let image = |device| new_image(device, size, COLOUR, usage, vk::SampleCountFlags::TYPE_1);
        let picture = device.vulkan().filter(|_| has_post).map(image).transpose()?;
        let bytes = u64::from(width) * u64::from(height) * if picture.is_some() { 8 } else { 4 };
        let pixels = Memory::new(device, bytes, Place::Device).map_err(|cause| too_large(size, cause))?;
        Ok(Self { pixels: pixels.into(), picture, size, device: device.clone() })
    }

    pub(crate) fn device(&self) -> &DrawDevice {
        &self.device
    }

    /// For code that runs only where Vulkan draws.
    pub(crate) fn vulkan(&self) -> &Arc<Device> {
        self.device.vulkan().expect("Vulkan draws")
    }

    /// The error for memory that a picture of its size needs.
    pub(crate) fn too_large(&self, cause: cugraft_interop::Error) -> Error {
        too_large(self.size, cause)
    }

    /// Another image of its size. Every device must have the format with that many samples.
    pub(crate) fn image(
        &self,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
    ) -> Result<Image> {
        new_image(self.vulkan(), self.size, format, usage, samples)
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
        self.pixels.bytes() + self.picture.as_ref().map_or(0, Image::bytes)
    }

    pub(crate) fn pixels(&self) -> &Arc<Memory> {
        &self.pixels
    }

    /// Sends the scene that has been drawn to the post steps, if there are any.
    ///
    /// # Safety
    ///
    /// Here and below: `commands` is being recorded, outside a pass.
    pub(crate) unsafe fn send(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        if self.picture.is_some() {
            // SAFETY: the caller's promise. The plan was made for this size.
            unsafe {
                await_shading(device, commands);
                frame.send_pixels(commands, self.pixels.vulkan().raw());
            }
        }
    }

    /// Takes what the post steps made, and leaves the picture as drawing a scene would.
    pub(crate) unsafe fn receive(&self, device: &ash::Device, commands: vk::CommandBuffer, frame: &Frame) {
        let Some(picture) = &self.picture else { return };
        // SAFETY: as above.
        unsafe {
            transition(device, commands, picture.raw(), DISCARDED, COPYING_TO);
            frame.receive_picture(commands, picture.raw());
            transition(device, commands, picture.raw(), COPYING_TO, DRAWING);
        }
    }

    /// Copies that picture over the light, which has been sent, so that passes can work on it.
    pub(crate) unsafe fn picture_to_pixels(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let copying = (Stage::COPY, Access::TRANSFER_WRITE);
        let painting = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        // SAFETY: as above.
        unsafe {
            self.record_copy(device, commands, self.pixels.vulkan(), None);
            CommandBuffer::barrier(device, commands, copying, painting);
        }
    }

    /// Takes it back after those passes.
    pub(crate) unsafe fn pixels_to_picture(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let Some(picture) = &self.picture else { return };
        let pixels = self.pixels.vulkan().raw();
        // SAFETY: as above.
        unsafe {
            await_shading(device, commands);
            transition(device, commands, picture.raw(), COPYING_FROM, COPYING_TO);
            device.cmd_copy_buffer_to_image(
                commands,
                pixels,
                picture.raw(),
                COPYING_TO.2,
                &[self.whole_copy()],
            );
            transition(device, commands, picture.raw(), COPYING_TO, DRAWING);
        }
    }

    fn whole_copy(&self) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default().image_subresource(WHOLE_IMAGE).image_extent(self.size.into())
    }

    /// Adds a copy of a frame's picture to its submission, for the host or for later kernels.
    ///
    /// # Safety
    ///
    /// As for [`Copier::copy`]. `to` has [`Self::bytes`].
    pub unsafe fn copy_picture(
        &self,
        frame: &Frame,
        submission: &mut Submission,
        copier: &mut Copier,
        to: &Memory,
    ) -> Result<()> {
        if self.device.vulkan().is_none() {
            let from = frame.picture_addresses().map_or(self.pixels.address(), |[_, processed]| processed);
            // SAFETY: the caller's promise.
            return unsafe { copier.copy(submission, &[[Region::at(from, self.bytes()), to.whole()]]) };
        }
        // The host also reads whether the shaders refused the frame.
        let writing = (Stage::COPY | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE | Access::SHADER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            copier.record(submission, |device, commands| {
                self.record_copy(device, commands, to.vulkan(), None);
                CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
            })
        }
    }

    /// Records a copy of the picture to the start of `to`, with no barrier after it. With no post steps, `runs` can
    /// say which pixels.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, outside a pass, to run after a frame's own. `to` has [`Self::bytes`].
    pub unsafe fn record_copy(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        to: &Buffer,
        runs: Option<&[Range<u64>]>,
    ) {
        // The shading pass may still be running, and an earlier frame may have used `to`.
        let earlier = (Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let copying = (Stage::COPY, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            CommandBuffer::barrier(device, commands, earlier, copying);
            let Some(picture) = &self.picture else {
                let whole = 0..self.bytes() / 4;
                let copy = |run: &Range<u64>| vk::BufferCopy {
                    src_offset: 4 * run.start,
                    dst_offset: 4 * run.start,
                    size: 4 * (run.end - run.start),
                };
                let copies = Vec::from_iter(runs.unwrap_or(std::slice::from_ref(&whole)).iter().map(copy));
                return device.cmd_copy_buffer(commands, self.pixels.vulkan().raw(), to.raw(), &copies);
            };
            transition(device, commands, picture.raw(), DRAWING, COPYING_FROM);
            device.cmd_copy_image_to_buffer(
                commands,
                picture.raw(),
                COPYING_FROM.2,
                to.raw(),
                &[self.whole_copy()],
            );
        }
    }
}

/// Makes the shaded pixels ready to be copied.
unsafe fn await_shading(device: &ash::Device, commands: vk::CommandBuffer) {
    let shading = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
    // SAFETY: the caller is recording `commands`, outside a pass.
    unsafe { CommandBuffer::barrier(device, commands, shading, (Stage::COPY, Access::TRANSFER_READ)) };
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
