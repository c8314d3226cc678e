//! Images. Each is drawn as a grid of its four corners.

use cugraft_shaders::Draw;
use cugraft_world::{Image, OffsetScale};

use super::grid;

pub(super) const REMEDY: &str = "draw fewer images";

pub(super) fn describe(draw: &mut Draw, image: &Image, corners: &OffsetScale<3>) {
    if !image.size.contains(&0) {
        grid::describe_size(draw, 2, 2);
    }
    draw.cells = image.size.map(|side| side as f32);
    let stored = |[x, y]: [f64; 2]| {
        let [x, y, _] = corners.to_stored([x, y, 0.0]);
        [x as f32, y as f32]
    };
    draw.image_low = stored(image.low);
    draw.image_high = stored(image.high);
    draw.is_filtered = image.is_filtered.into();
}
