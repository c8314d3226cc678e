//! The memory that volumes and splats are worked on in.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, Draw, MediaBuffers};

use super::{
    parts::{PART_ALIGNMENT, Parts},
    splats,
    table::Media,
    volumes,
};
use crate::device::{DrawDevice, Memory};

/// The memory that the media's passes work in, apart from what they have for each pixel. One serves every frame, since
/// a frame's passes start after the last one's shading. A frame holds a clone until it has finished.
#[derive(Clone, Default)]
pub(crate) struct Workspace {
    buffer: Option<Arc<Memory>>,
    /// As [`MediaBuffers::heads`]. They must start as zeros.
    heads: Option<Arc<Memory>>,
    /// The latest frame's.
    pub(crate) buffers: MediaBuffers,
}

impl Workspace {
    /// Gives the media their memory, for so many views of this size at a time.
    pub(crate) fn lay_out(
        &mut self,
        device: &DrawDevice,
        media: &mut Media,
        draws: &[Draw],
        size: [u32; 2],
        views: u32,
    ) -> Result<()> {
        let pixels = u64::from(size[0]) * u64::from(size[1]) * u64::from(views);
        let mut share_out = |start| {
            let mut parts = Parts { start, bytes: 0 };
            let buffers = splats::lay_out(&mut parts, media.splat_count, size, views);
            let draws = &draws[media.first_volume() as usize..];
            for ((volume, _), draw) in media.volumes.iter_mut().zip(draws) {
                volumes::lay_out(&mut parts, volume, draw, pixels);
            }
            (buffers, parts.bytes)
        };
        let (_, bytes) = share_out(0);
        let room = bytes + PART_ALIGNMENT;
        let lacks = |memory: &Option<Arc<Memory>>, bytes| memory.as_ref().is_none_or(|it| it.bytes() < bytes);
        let no_room = |cause| Error::from(cause).context("cannot draw the volumes and splats");
        if bytes > 0 && lacks(&self.buffer, room) {
            // Splats that are being trained grow in number.
            let spare = if self.buffer.take().is_some() { room / 8 } else { 0 };
            self.buffer = Some(Memory::new(device, room + spare, Place::Device).map_err(no_room)?.into());
        }
        let start = self.buffer.as_deref().map_or(0, Memory::address);
        let (buffers, _) = share_out(start.next_multiple_of(PART_ALIGNMENT));
        let head_bytes = u64::from(4 * shaders::SPLAT_HEAD_WORDS * views);
        if media.splat_count > 0 && lacks(&self.heads, head_bytes) {
            self.heads = Some(Memory::zeroed(device, head_bytes).map_err(no_room)?.into());
        }
        let heads = shaders::address(self.heads.as_deref().map_or(0, Memory::address));
        self.buffers = MediaBuffers {
            first_splats: media.first_draw,
            first_volume: media.first_volume(),
            heads,
            ..buffers
        };
        media.write_table();
        Ok(())
    }

    pub(crate) fn bytes(&self) -> u64 {
        [&self.buffer, &self.heads].into_iter().flatten().map(|memory| memory.bytes()).sum()
    }
}
