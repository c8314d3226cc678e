//! Carries a picture from Vulkan to a plan's post steps, and theirs back.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::{Bridge, Link, SharedImage};
use crate::{
    Result, cuda,
    plan::Pictures,
    vulkan::{Buffer, CommandBuffer, Device, Place},
};

const COLOUR: vk::ImageSubresourceLayers = vk::ImageSubresourceLayers {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    mip_level: 0,
    base_array_layer: 0,
    layer_count: 1,
};

pub(crate) struct PictureTransfer {
    pictures: Pictures,
    transport: Transport,
}

/// Each pair is `[rendered, processed]`.
enum Transport {
    /// Shared images, which nodes of the graph copy from and to.
    Images([SharedImage; 2]),
    /// The plan's own buffers, which on the CPU Vulkan has imported.
    OwnBuffers,
    /// Host buffers, which the host copies from and to.
    Staging(Box<[Buffer; 2]>),
}

impl PictureTransfer {
    pub(super) fn new(
        device: &Arc<Device>,
        link: Option<&Link>,
        is_direct: bool,
        pictures: Pictures,
    ) -> Result<Self> {
        let [width, height] = pictures.size;
        let transport = match link {
            Some(link) => {
                let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
                let image = |format| link.image(format, vk::Extent2D { width, height }, usage);
                let images = [image(vk::Format::R16G16B16A16_SFLOAT)?, image(vk::Format::B8G8R8A8_UNORM)?];
                give_to_cuda(device, &images)?;
                Transport::Images(images)
            }
            None if is_direct => Transport::OwnBuffers,
            None => {
                let buffer =
                    |bytes| Buffer::new(device, bytes * u64::from(width) * u64::from(height), Place::Host);
                Transport::Staging(Box::new([buffer(8)?, buffer(4)?]))
            }
        };
        Ok(Self { pictures, transport })
    }

    pub(super) fn images(&self) -> Option<[cuda::Image; 2]> {
        let Transport::Images(images) = &self.transport else { return None };
        Some(images.each_ref().map(|image| image.cuda().clone()))
    }
}

fn give_to_cuda(device: &Arc<Device>, images: &[SharedImage]) -> Result<()> {
    // SAFETY: the images are new.
    unsafe {
        CommandBuffer::run(device, |raw, commands| {
            for image in images {
                barrier(raw, commands, image.initialize());
                barrier(raw, commands, image.release(device.queue_family()));
            }
        })
    }
}

unsafe fn barrier(device: &ash::Device, commands: vk::CommandBuffer, barrier: vk::ImageMemoryBarrier2) {
    // Validation does not follow an image through CUDA, so each barrier is ordered against the last frame's
    // too.
    let barrier = [barrier
        .src_stage_mask(Stage::ALL_COMMANDS)
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_stage_mask(Stage::ALL_COMMANDS)];
    // SAFETY: the caller is recording `commands`.
    unsafe {
        device.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().image_memory_barriers(&barrier))
    };
}

/// Which way a picture goes. Its number is its place in a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    ToKernels,
    ToVulkan,
}

impl Bridge {
    /// Does the host's share of moving a picture, where it has one. Vulkan must have finished every frame.
    pub(crate) fn stage_picture(&mut self, direction: Direction) -> Result<()> {
        let Some(PictureTransfer { pictures, transport: Transport::Staging(buffers) }) =
            &mut self.picture_transfer
        else {
            return Ok(());
        };
        match direction {
            Direction::ToKernels => self.engine.upload(0, pictures.rendered, buffers[0].mapped()),
            Direction::ToVulkan => self.engine.download(0, pictures.processed, buffers[1].mapped()),
        }
    }

    /// Records Vulkan's share: a copy from or to `own`. It does nothing if the plan has no pictures.
    ///
    /// # Safety
    ///
    /// As for [`Frame::send_picture`](crate::Frame::send_picture) and its opposite.
    pub(crate) unsafe fn record_picture(
        &self,
        device: &Device,
        commands: vk::CommandBuffer,
        own: vk::Image,
        direction: Direction,
    ) {
        let Some(PictureTransfer { pictures, transport }) = &self.picture_transfer else { return };
        let (raw, family, [width, height]) = (device.raw(), device.queue_family(), pictures.size);
        let extent = vk::Extent3D { width, height, depth: 1 };
        let source = Layout::TRANSFER_SRC_OPTIMAL;
        let destination = Layout::TRANSFER_DST_OPTIMAL;
        let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise; the other side of each copy has the picture's size.
        unsafe {
            let buffer = match transport {
                Transport::Images(images) => {
                    let image = &images[direction as usize];
                    let all = [vk::ImageCopy::default()
                        .src_subresource(COLOUR)
                        .dst_subresource(COLOUR)
                        .extent(extent)];
                    let (layout, from, to) = match direction {
                        Direction::ToKernels => (destination, own, image.vulkan()),
                        Direction::ToVulkan => (source, image.vulkan(), own),
                    };
                    barrier(raw, commands, image.acquire(family).new_layout(layout));
                    raw.cmd_copy_image(commands, from, source, to, destination, &all);
                    return barrier(raw, commands, image.release(family).old_layout(layout));
                }
                _ => self.picture_buffer(direction),
            };
            let all = [vk::BufferImageCopy::default().image_subresource(COLOUR).image_extent(extent)];
            if direction == Direction::ToVulkan {
                return raw.cmd_copy_buffer_to_image(commands, buffer, own, destination, &all);
            }
            CommandBuffer::barrier(raw, commands, writing, writing);
            raw.cmd_copy_image_to_buffer(commands, own, source, buffer, &all);
            CommandBuffer::barrier(raw, commands, writing, (Stage::HOST, Access::HOST_READ));
        }
    }

    /// As [`Self::record_picture`] towards the kernels, from a buffer.
    pub(crate) unsafe fn record_pixels(&self, device: &Device, commands: vk::CommandBuffer, own: vk::Buffer) {
        let Some(PictureTransfer { pictures: Pictures { size: [width, height], .. }, transport }) =
            &self.picture_transfer
        else {
            return;
        };
        let raw = device.raw();
        let family = device.queue_family();
        let writing = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise; the other side of each copy has the picture's size.
        unsafe {
            if let Transport::Images([image, _]) = transport {
                let layout = Layout::TRANSFER_DST_OPTIMAL;
                let extent = vk::Extent3D { width: *width, height: *height, depth: 1 };
                let all = [vk::BufferImageCopy::default().image_subresource(COLOUR).image_extent(extent)];
                barrier(raw, commands, image.acquire(family).new_layout(layout));
                raw.cmd_copy_buffer_to_image(commands, own, image.vulkan(), layout, &all);
                return barrier(raw, commands, image.release(family).old_layout(layout));
            }
            let all = [vk::BufferCopy::default().size(8 * u64::from(*width) * u64::from(*height))];
            CommandBuffer::barrier(raw, commands, writing, writing);
            raw.cmd_copy_buffer(commands, own, self.picture_buffer(Direction::ToKernels), &all);
            CommandBuffer::barrier(raw, commands, writing, (Stage::HOST, Access::HOST_READ));
        }
    }

    /// The host memory that a picture goes through, on a route with no images.
    fn picture_buffer(&self, direction: Direction) -> vk::Buffer {
        let buffer =
            self.picture_transfer.as_ref().and_then(
                |PictureTransfer { pictures, transport }| match transport {
                    Transport::Staging(buffers) => Some(&buffers[direction as usize]),
                    _ => self.shared([pictures.rendered, pictures.processed][direction as usize], 0),
                },
            );
        buffer.expect("Vulkan has imported the CPU's pictures").raw()
    }
}
