//! Splats: their arrays, and the memory in which they are sorted.

use cugraft_shaders::{self as shaders, MediaBuffers, SPLAT_BINS, SPLATS_IN_CHUNK, SplatDraw};
use cugraft_world::Splats;

use super::parts::Parts;
use crate::{addresses::Addresses, space::narrowed};

pub(crate) const REMEDY: &str = "make their `scale` smaller, draw fewer";

/// The lists have room for so many entries for each splat. An ordinary scan needs under two.
const ENTRIES_FOR_SPLAT: u64 = 3;
/// And for one more for each pixel, up to this many, so that a few large splats have lists too.
const MAX_SPARE_ENTRIES: u64 = 1 << 21;
/// The splats of all the views that are drawn at a time, unless one view has more.
const SPLATS_IN_PIECE: u64 = 1 << 23;
/// A box has a byte for each of its sides.
const MAX_CELLS_ACROSS: u32 = 256;

pub(super) fn chunks_for(splat_count: u64) -> u32 {
    splat_count.div_ceil(SPLATS_IN_CHUNK.into()) as u32
}

pub(super) fn describe(splats: &Splats, first_splat: u32, addresses: Addresses) -> SplatDraw {
    let harmonics = splats.harmonics.map(|view| view.buffer);
    let harmonic_words = splats.harmonics.map_or(0, |view| view.words);
    SplatDraw {
        scales: addresses.of(splats.scales.buffer),
        scale_strides: addresses.strides(Some(splats.scales.buffer), splats.scales.words),
        scale: narrowed(splats.scale),
        quaternions: addresses.of(splats.quaternions),
        quaternion_strides: addresses.strides(Some(splats.quaternions), 4),
        opacities: addresses.of(splats.opacities),
        opacity_stride: addresses.strides(Some(splats.opacities), 1)[0],
        harmonics: addresses.or_placeholder(harmonics),
        harmonic_strides: addresses.strides(harmonics, harmonic_words),
        coefficients: harmonic_words / 3,
        first_splat,
    }
}

pub(super) fn max_views(chunks: u32, size: [u32; 2]) -> u64 {
    let splats = u64::from(chunks * SPLATS_IN_CHUNK);
    SPLATS_IN_PIECE / (splats + spare_entries(size) / 8)
}

fn spare_entries([width, height]: [u32; 2]) -> u64 {
    (u64::from(width) * u64::from(height)).min(MAX_SPARE_ENTRIES)
}

/// All but the heads and the pixels' buffers.
pub(super) fn lay_out(parts: &mut Parts, splat_count: u64, size: [u32; 2], views: u32) -> MediaBuffers {
    if splat_count == 0 {
        return MediaBuffers::default();
    }
    let across = |shift: u32| size.map(|side| side.div_ceil(1 << shift));
    let least_shift = |from: u32, fits: &dyn Fn([u32; 2]) -> bool| {
        (from..).find(|&shift| fits(across(shift))).expect("one square holds any picture")
    };
    let cell_shift = least_shift(shaders::MEDIA_TILE.ilog2(), &|[x, y]| x.max(y) <= MAX_CELLS_ACROSS);
    let bin_shift = least_shift(cell_shift, &|[x, y]| x * y <= SPLAT_BINS);
    let chunks = chunks_for(splat_count);
    let room = u64::from(chunks * SPLATS_IN_CHUNK);
    let list_room = ENTRIES_FOR_SPLAT * room + spare_entries(size);
    let mut take = |bytes: u64| parts.take(bytes * u64::from(views));
    MediaBuffers {
        splat_count: splat_count as u32,
        chunks,
        ellipses: take(u64::from(shaders::ELLIPSE_BYTES) * room),
        boxes: take(4 * room),
        odd_pairs: take(8 * room),
        even_pairs: take(8 * room),
        counts: take(4 * u64::from(SPLAT_BINS * chunks)),
        lists: take(8 * list_room),
        list_room: list_room as u32,
        cell_shift,
        bin_shift,
        bin_columns: across(bin_shift)[0],
        ..MediaBuffers::default()
    }
}
