//! Volumes: how their samples are read, and the memory that they are marched from.

use cugraft_shaders::{self as shaders, BLOCK_SIDE, Draw, REGION_SIDE, ScalarGrid, VolumeDraw};
use cugraft_world::{Object, Volume, VolumeMode};

use super::parts::Parts;
use crate::{
    space::{corner_weight, narrowed},
    surroundings::Surroundings,
};

pub(crate) const REMEDY: &str = "take fewer of its samples, draw fewer volumes";

/// A larger volume is read where it lies. That is slower from some sides, but needs no second copy.
const MAX_BRICKED_SAMPLES: u64 = 1 << 28;
/// The steps through bricks that save as much time as the copy of one sample takes.
const STEPS_FOR_COPY: f32 = 1.5;
/// A small volume's cells are large in the picture, so its rays take at least this many steps along its longest side.
const MIN_STEPS: u32 = 160;
/// A lit volume's grid has a point for every second sample, within these, or for each if it has fewer.
const LIGHT_SIDES: std::ops::RangeInclusive<u32> = 48..=128;
/// The points of all its instances' grids.
const MAX_LIGHT_POINTS: u64 = 1 << 22;
/// The steps of a ray that take as long as a rasteriser's pixel.
const STEPS_IN_PIXEL: f64 = 8.0;
/// A ray is taken to cross no more of a volume's instances than this.
const MAX_CROSSED: u32 = 4;

pub(crate) fn block_count(volume: &VolumeDraw) -> u64 {
    product(volume.blocks)
}

fn product(sides: [u32; 3]) -> u64 {
    sides.into_iter().map(u64::from).product()
}

/// At most, in one instance.
fn steps_of_ray(volume: &VolumeDraw) -> u32 {
    let longest = volume.size.into_iter().max().unwrap_or(0);
    if volume.mode == shaders::SLICES { 8 } else { longest * volume.substeps }
}

/// All but its memory and what its transfer table gives. It also finishes the draw.
pub(super) fn describe(
    draw: &mut Draw,
    volume: &Volume,
    object: &Object,
    surroundings: Surroundings,
) -> VolumeDraw {
    let Surroundings { world, space, addresses, .. } = surroundings;
    let samples = (addresses.buffers)(volume.samples.buffer);
    let is_reversed = !volume.is_x_fastest;
    let has_no_slice = volume.slices == [None; 3] && world.clip_planes.is_empty();
    let slices = if has_no_slice { [Some(0.5); 3] } else { volume.slices };
    fn in_memory<T>([x, y, z]: [T; 3], is_reversed: bool) -> [T; 3] {
        if is_reversed { [z, y, x] } else { [x, y, z] }
    }
    let size = in_memory(volume.size, is_reversed);
    let words = volume.samples.words;
    if object.scalars.is_none() {
        draw.range = [0.0, 1.0];
    }
    draw.is_lit &= u32::from(volume.mode == VolumeMode::Emission);
    let density = |given: f64| (given * space.unit()).min(1e30) as f32;
    VolumeDraw {
        low: volume.low.map(narrowed),
        high: volume.high.map(narrowed),
        corner_weight: corner_weight(volume),
        is_reversed: is_reversed.into(),
        size,
        blocks: size.map(|side| side.div_ceil(BLOCK_SIDE)),
        samples: shaders::address(samples.address),
        sample_words: words,
        mode: volume.mode as u32,
        is_nearest: (!volume.is_filtered).into(),
        substeps: MIN_STEPS.div_ceil(size[0].max(size[1]).max(size[2])),
        density: volume.density.map_or(-Volume::DEFAULT_DEPTH, density),
        uses_map: (object.scalars.is_some() && object.material.colour.is_none()).into(),
        slices: in_memory(slices, is_reversed).map(|share| share.unwrap_or(-1.0)),
        ..VolumeDraw::default()
    }
}

/// As [`shaders::SpecializationConstants::media`].
pub(super) fn features(draw: &Draw, volume: &VolumeDraw) -> u32 {
    let if_so = |is_so: bool, feature: u32| if is_so { feature } else { 0 };
    let of_mode =
        if volume.mode == shaders::EMISSION { shaders::WITH_EMISSION } else { shaders::WITH_SHEETS };
    of_mode
        | if_so(draw.is_lit != 0, shaders::WITH_LIGHT)
        | if_so(draw.colours_per != 0, shaders::WITH_COLOURS)
        | if_so(volume.is_nearest != 0, shaders::WITH_NEAREST)
}

/// Returns its work in a picture of this size, and shares that among its corners.
pub(super) fn assign_work(draw: &mut Draw, volume: &VolumeDraw, [width, height]: [u32; 2]) -> f64 {
    let rays = f64::from(width) * f64::from(height) * f64::from(draw.max_instances.min(MAX_CROSSED));
    let work = rays * f64::from(steps_of_ray(volume)) / STEPS_IN_PIXEL;
    draw.primitive_work = (work / f64::from(draw.max_primitives * draw.max_instances)) as f32;
    work
}

/// `pixels` are those of all the views that are drawn at a time.
pub(super) fn lay_out(parts: &mut Parts, volume: &mut VolumeDraw, draw: &Draw, pixels: u64) {
    let blocks = block_count(volume);
    volume.grid = parts.take(size_of::<ScalarGrid>() as u64);
    volume.block_ranges = parts.take(8 * blocks);
    volume.occupancy = parts.take(4 * blocks);
    volume.regions = parts.take(4 * product(volume.blocks.map(|side| side.div_ceil(REGION_SIDE))));
    volume.light = volume.occupancy;
    volume.light_size = [2; 3];
    let mut rays = pixels;
    if draw.is_lit != 0 {
        let copies = u64::from(draw.max_instances);
        let most = ((MAX_LIGHT_POINTS / copies) as f64).cbrt() as u32;
        let points = |side: u32| side.div_ceil(2).clamp(*LIGHT_SIDES.start(), *LIGHT_SIDES.end()).min(most);
        volume.light_size = volume.size.map(|side| points(side).min(side * volume.substeps));
        volume.light = parts.take(4 * copies * product(volume.light_size));
        rays += copies * product(volume.light_size);
    }
    if let Some(share) = min_occupied(volume, rays) {
        volume.bricks = parts.take(4 * u64::from(BLOCK_SIDE.pow(3)) * blocks);
        volume.min_occupied = share;
    }
}

/// As [`VolumeDraw::min_occupied`], or `None` if bricks cannot pay for themselves. Colours always need them.
fn min_occupied(volume: &VolumeDraw, rays: u64) -> Option<f32> {
    if volume.sample_words > 1 {
        return Some(0.0);
    }
    let samples = product(volume.size);
    let share = STEPS_FOR_COPY * samples as f32 / (rays as f32 * steps_of_ray(volume) as f32);
    let may_pay = volume.mode != shaders::SLICES && samples <= MAX_BRICKED_SAMPLES && share < 1.0;
    may_pay.then_some(if volume.mode == shaders::EMISSION { share } else { 0.0 })
}
