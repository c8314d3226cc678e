//! The room that annotations take round the geometry.

use cugraft_world::World;

use super::{
    legend_layout::Layout,
    legends::Legends,
    metrics::{LINE_HEIGHT, MAX_TITLE_LINES, TITLE_PADDING, TITLE_SIZE, text_size},
};

/// In ems, for axes round a box and round flat geometry: at the left, the top, the right and the bottom.
const ROUND_A_BOX: [f32; 4] = [5.0, 0.6, 3.0, 3.4];
const ROUND_A_PLANE: [f32; 4] = [6.0, 1.0, 2.0, 3.8];
/// The most of the picture's width or height that axes or a title take at one side.
const MAX_SHARE: f32 = 0.22;
/// Likewise for all that is at one side.
const MAX_TOTAL_SHARE: f32 = 0.45;

/// In pixels. They follow nothing that only the device knows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Margins {
    pub(crate) left: f32,
    pub(crate) top: f32,
    pub(crate) right: f32,
    pub(crate) bottom: f32,
}

impl Margins {
    /// For a picture of this size.
    pub(crate) fn of(world: &World, size: [u32; 2]) -> Self {
        let mut ems = match &world.axes {
            None => [0.0; 4],
            Some(_) if world.is_flat() => ROUND_A_PLANE,
            Some(_) => ROUND_A_BOX,
        };
        let lines = world.title.lines().take(MAX_TITLE_LINES).count();
        if lines > 0 {
            ems[1] += lines as f32 * TITLE_SIZE * LINE_HEIGHT + 1.5 * TITLE_PADDING;
        }
        let side = |index: usize| size[index % 2] as f32;
        let mut pixels =
            [0, 1, 2, 3].map(|index| (ems[index] * text_size(size)).min(MAX_SHARE * side(index)));
        let demand = Legends::of(world).demand;
        if demand.legends > 0 {
            pixels[2] = (pixels[2] + Layout::new(demand, size).margin()).min(MAX_TOTAL_SHARE * side(2));
        }
        let [left, top, right, bottom] = pixels;
        Self { left, top, right, bottom }
    }
}
