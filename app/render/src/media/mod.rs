//! Volumes and splats, which are the *media*: they have no surface, and are blended along each pixel's ray.
//!
//! Either may change in any frame, so all that is made from them is made again in each. `shaders/glsl/media` says how.

mod splats;
mod transfer;
mod volumes;

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, Draw, MediaBuffers, SplatDraw, VolumeDraw};
use cugraft_world::{Geometry, Object, Splats, Volume};

use crate::{
    device::{DrawDevice, Memory},
    surroundings::Surroundings,
};
pub(crate) use splats::REMEDY as SPLATS_REMEDY;
use transfer::Transfer;
pub(crate) use volumes::{REMEDY as VOLUME_REMEDY, block_count};

/// The records of the table are aligned to this, as a volume's bins must be.
pub(crate) const RECORD_ALIGNMENT: usize = 16;
/// The parts of the workspace are aligned to this, which is two cache lines and one brick.
const PART_ALIGNMENT: u64 = 256;

/// A frame's volumes and splats, in the order of their draws.
#[derive(Default)]
pub(crate) struct Media {
    /// The first of those draws.
    pub(crate) first_draw: u32,
    splats: Vec<SplatDraw>,
    pub(crate) volumes: Vec<(VolumeDraw, Transfer)>,
    /// The room for all the splats, with each instance counted.
    pub(crate) splat_count: u64,
    /// Likewise for the volumes.
    volume_copies: u64,
    /// As [`shaders::SpecializationConstants::media`].
    pub(crate) features: u32,
    /// As [`shaders::Frame::media`]. Only [`Workspace::lay_out`] brings it up to date.
    pub(crate) table: Vec<u8>,
}

const SPLAT_RECORD_BYTES: usize = size_of::<SplatDraw>().next_multiple_of(RECORD_ALIGNMENT);
const VOLUME_RECORD_BYTES: usize = shaders::TRANSFER_OFFSET as usize + Transfer::BYTES;
const _: () = assert!(size_of::<VolumeDraw>() <= shaders::TRANSFER_OFFSET as usize);

impl Media {
    pub(crate) fn clear(&mut self, first_draw: usize) {
        self.first_draw = first_draw as u32;
        self.splats.clear();
        self.volumes.clear();
        self.splat_count = 0;
        self.volume_copies = 0;
        self.features = 0;
    }

    /// Takes in an object, and finishes its draw. All the splats come before any volume.
    pub(crate) fn add(&mut self, draw: &mut Draw, object: &Object, surroundings: Surroundings) -> Result<()> {
        draw.medium =
            (self.splats.len() * SPLAT_RECORD_BYTES + self.volumes.len() * VOLUME_RECORD_BYTES) as u32;
        let copies = u64::from(draw.max_instances);
        match &object.geometry {
            Geometry::Splats(splats) => {
                self.splats.push(splats::describe(splats, self.splat_count as u32, surroundings.addresses));
                self.splat_count += copies * u64::from(draw.max_primitives);
                self.features |= shaders::WITH_SPLATS;
            }
            Geometry::Volume(volume) => {
                let described = volumes::describe(draw, volume, object, surroundings);
                self.volumes.push((described, Transfer::of(object, volume)));
                self.volume_copies += copies;
                self.features |= volumes::features(draw, &described);
                self.features |= if self.volume_copies > 1 { shaders::WITH_SEVERAL } else { 0 };
            }
            _ => unreachable!("it is a medium"),
        }
        let counts = [
            ("splats", self.splat_count, Splats::MAX_COUNT),
            ("volumes", self.volume_copies, Volume::MAX_COPIES),
        ];
        let Some((noun, count, limit)) = counts.into_iter().find(|(_, count, limit)| count > limit) else {
            return Ok(());
        };
        Err(Error::too_much_work(format!(
            "the picture has {count} {noun}, with each instance counted, and the maximum is {limit}"
        )))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.features == 0
    }

    pub(crate) fn has(&self, features: u32) -> bool {
        self.features & features != 0
    }

    pub(crate) fn first_volume(&self) -> u32 {
        self.first_draw + self.splats.len() as u32
    }

    /// The chunks that the splats are sorted in.
    pub(crate) fn chunks(&self) -> u32 {
        self.splat_count.div_ceil(shaders::SPLATS_IN_CHUNK.into()) as u32
    }

    /// The work of marching through its volumes, in the units of [`crate::workload`].
    pub(crate) fn assign_work(&self, draws: &mut [Draw], size: [u32; 2]) -> f64 {
        let draws = draws[self.first_volume() as usize..].iter_mut();
        draws.zip(&self.volumes).map(|(draw, (volume, _))| volumes::assign_work(draw, volume, size)).sum()
    }

    /// The most views that its memory allows at a time.
    pub(crate) fn max_views(&self, size: [u32; 2]) -> u64 {
        if self.has(shaders::WITH_LIGHT) {
            // The main light may follow the camera.
            return 1;
        }
        if self.splat_count == 0 { u64::MAX } else { splats::max_views(self.chunks(), size) }
    }

    fn write_table(&mut self) {
        let table = &mut self.table;
        table.clear();
        for splats in &self.splats {
            table.extend(bytemuck::bytes_of(splats));
            table.resize(table.len().next_multiple_of(RECORD_ALIGNMENT), 0);
        }
        for (volume, transfer) in &self.volumes {
            let start = table.len();
            let bins = transfer.bins();
            let smooth_change = transfer::smooth_change(&bins);
            table.extend(bytemuck::bytes_of(&VolumeDraw { smooth_change, ..*volume }));
            table.resize(start + shaders::TRANSFER_OFFSET as usize, 0);
            table.extend(bytemuck::cast_slice::<_, u8>(&bins));
        }
    }
}

/// Hands out the parts of one buffer.
struct Parts {
    start: u64,
    bytes: u64,
}

impl Parts {
    fn take(&mut self, bytes: u64) -> [u32; 2] {
        let address = self.start + self.bytes;
        self.bytes += bytes.next_multiple_of(PART_ALIGNMENT);
        shaders::address(address)
    }
}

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
            let buffers = splats::lay_out(&mut parts, media, size, views);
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
        self.buffers = MediaBuffers { heads, ..buffers };
        media.write_table();
        Ok(())
    }

    pub(crate) fn bytes(&self) -> u64 {
        [&self.buffer, &self.heads].into_iter().flatten().map(|memory| memory.bytes()).sum()
    }
}
