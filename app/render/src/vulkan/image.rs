//! An image with its memory and a view.

use std::sync::Arc;

use ash::vk;
use cugraft_interop::{Result, vulkan::Device};

use super::{owned::Owned, status::Doing};

/// A two-dimensional image on the device, with a view of all of it. Fields drop in order.
pub(crate) struct Image {
    view: Owned<vk::ImageView>,
    raw: Owned<vk::Image>,
    /// A renderer has few images, and they are large, so each has a dedicated allocation.
    _memory: Owned<vk::DeviceMemory>,
    bytes: u64,
}

impl Image {
    /// Creates an image with one level and one layer.
    ///
    /// # Safety
    ///
    /// The device supports this format with this size, usage and sample count.
    pub(crate) unsafe fn new(
        device: &Arc<Device>,
        format: vk::Format,
        size: vk::Extent2D,
        usage: vk::ImageUsageFlags,
        samples: vk::SampleCountFlags,
    ) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(size.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(samples)
            .usage(usage);
        let is_depth = usage.contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let aspect = if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        // SAFETY: the caller's promise. The memory meets the image's requirements, and the handles are ours.
        unsafe {
            let raw = Owned::new(device, device.raw().create_image(&info, None).doing("create an image")?);
            let requirements = device.raw().get_image_memory_requirements(*raw);
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(*raw);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(requirements.size)
                .memory_type_index(memory_type(device, &requirements)?)
                .push_next(&mut dedicated);
            let memory = device.raw().allocate_memory(&info, None).doing(ALLOCATE)?;
            let memory = Owned::new(device, memory);
            device.raw().bind_image_memory(*raw, *memory, 0).doing("bind an image's memory")?;
            let all = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1);
            let info = vk::ImageViewCreateInfo::default()
                .image(*raw)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(all);
            let view = device.raw().create_image_view(&info, None).doing("create an image view")?;
            Ok(Self { view: Owned::new(device, view), raw, _memory: memory, bytes: requirements.size })
        }
    }

    /// The handle, for `ash` calls.
    pub(crate) fn raw(&self) -> vk::Image {
        *self.raw
    }

    /// The memory that it takes.
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The view of the whole image.
    pub(crate) fn view(&self) -> vk::ImageView {
        *self.view
    }
}

const ALLOCATE: &str = "allocate an image's memory";

/// The first device-local memory type that meets the requirements, and whose heap is large enough.
fn memory_type(device: &Device, requirements: &vk::MemoryRequirements) -> Result<u32> {
    // SAFETY: the adapter is the instance's.
    let memory =
        unsafe { device.instance().raw().get_physical_device_memory_properties(device.adapter().raw) };
    let suits = |&(index, kind): &(u32, &vk::MemoryType)| {
        requirements.memory_type_bits >> index & 1 == 1
            && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
            && memory.memory_heaps[kind.heap_index as usize].size >= requirements.size
    };
    let found = (0..).zip(memory.memory_types_as_slice()).find(suits);
    found.map(|(index, _)| index).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY).doing(ALLOCATE)
}
