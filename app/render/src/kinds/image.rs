//! Images. Each is drawn as a grid of its four corners.

use cugraft_shaders::Draw;
use cugraft_world::{Image, Object};

use super::grid;
use crate::space::stored_corner;

pub(super) const REMEDY: &str = "draw fewer images";

pub(super) fn describe(draw: &mut Draw, object: &Object, image: &Image) {
    if !image.size.contains(&0) {
        grid::describe_size(draw, 2, 2);
    }
    draw.cells = image.size.map(|side| side as f32);
    draw.image_low = stored_corner(object, image.low);
    draw.image_high = stored_corner(object, image.high);
    draw.is_filtered = image.is_filtered.into();
}
