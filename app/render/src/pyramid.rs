//! Plans the pyramids from which much shrunken images are read, and keeps their memory.
//!
//! An image's cells may change in any frame, so its pyramid is made in each frame that needs it. Only the GPU
//! knows poses and a fitted view, so it decides that, and the shape of the blocks. `images/pyramid.glsl` has
//! the layout.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, Draw, PYRAMID_LEVEL_BITS, PyramidHead, View};
use cugraft_world::{Up, UpConversions};
use glam::{Vec2, Vec3};

use crate::{
    description::Description,
    device::{DrawDevice, Memory},
    kinds::Kind,
};

/// A block's mean is three floats.
const BLOCK_BYTES: u64 = 12;
const _: () = assert!(size_of::<PyramidHead>() as u64 <= BLOCK_BYTES);

/// One dispatch makes this many levels.
pub(crate) const LEVELS_IN_PASS: u32 = 2;

/// One buffer serves every frame, since a frame's passes start after the last one's shading.
#[derive(Default)]
pub(crate) struct Pyramids {
    buffer: Option<Arc<Memory>>,
}

impl Pyramids {
    /// Gives levels and memory to each image that may need them. `view` is `None` if only the device has it.
    pub(crate) fn plan(
        &mut self,
        device: &DrawDevice,
        description: &mut Description,
        view: Option<&View>,
        up: Up,
    ) -> Result<()> {
        if !description.variants.has(Kind::Image) {
            return Ok(());
        }
        let mut bytes = 0;
        for draw in description.draws.iter_mut().filter(|draw| draw.kind == shaders::IMAGE) {
            draw.pyramid_levels = if may_be_much_shrunken(draw, view, up) { levels_of(draw) } else { 0 };
            bytes += bytes_of(draw);
        }
        if bytes == 0 {
            return Ok(());
        }
        let buffer = match &mut self.buffer {
            Some(buffer) if buffer.bytes() >= bytes => buffer,
            buffer => buffer.insert(Arc::new(Memory::new(device, bytes + bytes / 4, Place::Device)?)),
        };
        let mut address = buffer.address();
        for draw in description.draws.iter_mut().filter(|draw| draw.pyramid_levels > 0) {
            draw.pyramid = shaders::address(address);
            address += bytes_of(draw);
        }
        Ok(())
    }

    /// What a frame must hold until it has finished, in case a later one outgrows it.
    pub(crate) fn memory(&self) -> Option<Arc<Memory>> {
        self.buffer.clone()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.buffer.as_ref().map_or(0, |buffer| buffer.bytes())
    }
}

/// The most blocks that a level of an image can have, whatever their shape.
pub(crate) fn max_blocks(draw: &Draw, level: u32) -> u64 {
    let [columns, rows] = draw.cells.map(|side| side as u64);
    let [column_bits, row_bits] = [columns, rows].map(|side| side.next_power_of_two().ilog2());
    let total = PYRAMID_LEVEL_BITS * level;
    let least = total.saturating_sub(row_bits);
    let blocks = |across: u32| columns.div_ceil(1 << across) * rows.div_ceil(1 << (total - across));
    (least..=total.min(column_bits)).map(blocks).max().unwrap_or(1)
}

fn max_taps(draw: &Draw) -> u32 {
    let are_many = draw.max_instances > shaders::FEW_IMAGES;
    if are_many { shaders::MAX_TAPS_OF_MANY_IMAGES } else { shaders::MAX_IMAGE_TAPS }
}

/// Enough that one pixel may read the whole of the last.
fn levels_of(draw: &Draw) -> u32 {
    let mut levels = 0;
    while max_blocks(draw, levels) > max_taps(draw).into() {
        levels += LEVELS_IN_PASS;
    }
    levels
}

fn bytes_of(draw: &Draw) -> u64 {
    let blocks: u64 = (1..=draw.pyramid_levels).map(|level| max_blocks(draw, level)).sum();
    BLOCK_BYTES * (blocks + u64::from(blocks > 0))
}

/// False where the host can tell that no pixel sees more cells than it may read, as in an ordinary 2D view.
fn may_be_much_shrunken(draw: &Draw, view: Option<&View>, up: Up) -> bool {
    if draw.scalars_per != shaders::PER_VERTEX && draw.colours_per != shaders::PER_VERTEX {
        return false;
    }
    let Some(view) = view.filter(|it| it.is_orthographic != 0 && it.is_fitted == 0 && draw.pose_words == 0)
    else {
        return true;
    };
    let cells = Vec2::from(draw.cells);
    let sides = (Vec2::from(draw.image_high) - Vec2::from(draw.image_low)).abs() * draw.scale;
    let diagonal = 8f32.sqrt() * Vec3::from(view.up).length() * view.span / view.pixels[1];
    let facing = Vec3::from(view.forward).dot(up.upright(Vec3::Z)).abs();
    let taps = (diagonal / facing * cells / sides + 1.0).min(cells);
    taps.element_product() > max_taps(draw) as f32
}
