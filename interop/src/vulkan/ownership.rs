//! The barriers that pass shared memory between CUDA and a Vulkan queue family.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

#[derive(Clone, Copy)]
pub(crate) enum HandOver {
    /// From CUDA to this queue family.
    Acquire(u32),
    /// From this queue family to CUDA.
    Release(u32),
}

/// The two kinds of barrier have these setters in common, and no trait.
macro_rules! handed {
    ($barrier:expr, $hand_over:expr) => {
        match $hand_over {
            HandOver::Acquire(family) => $barrier
                .src_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
                .dst_queue_family_index(family)
                .dst_stage_mask(Stage::ALL_COMMANDS)
                .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE),
            HandOver::Release(family) => $barrier
                .src_queue_family_index(family)
                .dst_queue_family_index(vk::QUEUE_FAMILY_EXTERNAL)
                .src_stage_mask(Stage::ALL_COMMANDS)
                .src_access_mask(Access::MEMORY_WRITE),
        }
    };
}

impl HandOver {
    pub(crate) fn buffer(self, buffer: vk::Buffer) -> vk::BufferMemoryBarrier2<'static> {
        handed!(vk::BufferMemoryBarrier2::default().buffer(buffer).size(vk::WHOLE_SIZE), self)
    }

    /// The image has the layout `GENERAL` on both sides.
    pub(crate) fn image(self, image: vk::Image) -> vk::ImageMemoryBarrier2<'static> {
        let all = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        let general = vk::ImageLayout::GENERAL;
        let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(all);
        handed!(barrier.old_layout(general).new_layout(general), self)
    }
}
