//! The table that describes a frame's volumes and splats to the shaders.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_shaders::{self as shaders, Draw, SplatDraw, VolumeDraw};
use cugraft_world::{Geometry, Object, Splats, Volume};

use super::{splats, transfer::Transfer, volumes};
use crate::surroundings::Surroundings;

/// The records of the table are aligned to this, as a volume's bins must be.
pub(crate) const RECORD_ALIGNMENT: usize = 16;

/// A frame's volumes and splats, in the order of their draws.
#[derive(Default)]
pub(crate) struct Media {
    /// The first of those draws.
    pub(crate) first_draw: u32,
    splats: Vec<SplatDraw>,
    pub(crate) volumes: Vec<(VolumeDraw, Arc<Transfer>)>,
    /// The last frame's transfer tables, which this frame reuses where it can.
    recent_transfers: Vec<Arc<Transfer>>,
    /// The room for all the splats, with each instance counted.
    pub(crate) splat_count: u64,
    /// Likewise for the volumes.
    volume_copies: u64,
    /// As [`shaders::SpecializationConstants::media`].
    pub(crate) features: u32,
    /// As [`shaders::Frame::media`]. Only laying out the workspace brings it up to date.
    pub(crate) table: Vec<u8>,
}

const SPLAT_RECORD_BYTES: usize = size_of::<SplatDraw>().next_multiple_of(RECORD_ALIGNMENT);
const _: () = assert!(size_of::<VolumeDraw>() <= shaders::TRANSFER_OFFSET as usize);

impl Media {
    pub(crate) fn clear(&mut self, first_draw: usize) {
        self.first_draw = first_draw as u32;
        self.splats.clear();
        self.recent_transfers = self.volumes.drain(..).map(|(_, transfer)| transfer).collect();
        self.splat_count = 0;
        self.volume_copies = 0;
        self.features = 0;
    }

    /// Takes in an object, and finishes its draw. All the splats come before any volume.
    pub(crate) fn add(&mut self, draw: &mut Draw, object: &Object, surroundings: Surroundings) -> Result<()> {
        let record_bytes = |it: &Transfer| shaders::TRANSFER_OFFSET as usize + size_of_val(&it.table[..]);
        let volume_bytes: usize = self.volumes.iter().map(|(_, transfer)| record_bytes(transfer)).sum();
        draw.medium = (self.splats.len() * SPLAT_RECORD_BYTES + volume_bytes) as u32;
        let copies = u64::from(draw.max_instances);
        match &object.geometry {
            Geometry::Splats(splats) => {
                self.splats.push(splats::describe(splats, self.splat_count as u32, surroundings.addresses));
                self.splat_count += copies * u64::from(draw.max_primitives);
                self.features |= shaders::WITH_SPLATS;
            }
            Geometry::Volume(volume) => {
                let transfer = Transfer::of(object, volume, &self.recent_transfers);
                let described = VolumeDraw {
                    smooth_change: transfer.smooth_change,
                    steepness: transfer.steepness,
                    ..volumes::describe(draw, volume, object, surroundings)
                };
                self.features |= if transfer.has_cut_bins() { shaders::WITH_CUT_BINS } else { 0 };
                self.volumes.push((described, transfer));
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
        splats::chunks_for(self.splat_count)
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

    pub(super) fn write_table(&mut self) {
        let table = &mut self.table;
        table.clear();
        for splats in &self.splats {
            table.extend(bytemuck::bytes_of(splats));
            table.resize(table.len().next_multiple_of(RECORD_ALIGNMENT), 0);
        }
        for (volume, transfer) in &self.volumes {
            let start = table.len();
            table.extend(bytemuck::bytes_of(volume));
            table.resize(start + shaders::TRANSFER_OFFSET as usize, 0);
            table.extend(bytemuck::cast_slice::<_, u8>(&transfer.table));
        }
    }
}
