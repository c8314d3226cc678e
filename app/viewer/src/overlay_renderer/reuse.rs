//! Spares a CPU that is behind from painting all of the overlay in every frame. Its cards are opaque, so their
//! pixels stay on the canvas, and each frame paints one band of them afresh.

use std::ops::Range;

use cugraft_shaders::{OVERLAY_TILE_HEIGHT, OVERLAY_TILE_WIDTH};
use egui::{Shape, epaint::ClippedShape};

const BANDS: u32 = 5;
/// Smaller rectangles, such as buttons, lie on cards.
const MIN_CARD_AREA: f32 = 10_000.0;

/// Columns and rows of pixels, in whole tiles.
type Area = [Range<u32>; 2];

#[derive(Default)]
pub(super) struct Reuse {
    /// The insides of the last frame's cards.
    cards: Vec<Area>,
    /// What this frame leaves as it is.
    kept: Vec<Area>,
    band: u32,
}

impl Reuse {
    /// For a frame with these shapes. Unless `may_keep`, it paints them all.
    pub(super) fn advance(&mut self, shapes: &[ClippedShape], size: [u32; 2], scale: f32, may_keep: bool) {
        let cards = Vec::from_iter(shapes.iter().filter_map(|shape| inside_of_card(shape, size, scale)));
        self.band = (self.band + 1) % BANDS;
        let height = size[1].div_ceil(BANDS).next_multiple_of(OVERLAY_TILE_HEIGHT);
        let (top, bottom) = (self.band * height, (self.band + 1) * height);
        self.kept.clear();
        for [columns, rows] in cards.iter().filter(|_| may_keep && cards == self.cards) {
            self.kept.extend(
                [rows.start..rows.end.min(top), rows.start.max(bottom)..rows.end]
                    .map(|rows| [columns.clone(), rows]),
            );
        }
        self.kept.retain(|[_, rows]| !rows.is_empty());
        self.kept.sort_by_key(|[columns, _]| columns.start);
        self.cards = cards;
    }

    pub(super) fn keeps_any(&self) -> bool {
        !self.kept.is_empty()
    }

    pub(super) fn keeps(&self, x: u32, y: u32) -> bool {
        self.kept.iter().any(|[columns, rows]| columns.contains(&x) && rows.contains(&y))
    }

    /// The runs of pixels that are not kept, numbered row by row.
    pub(super) fn gaps(&self, [width, height]: [u32; 2]) -> Vec<Range<u64>> {
        let index = |x: u32, y: u32| u64::from(y) * u64::from(width) + u64::from(x);
        let mut gaps = Vec::new();
        let mut start = 0;
        for y in 0..height {
            for [columns, _] in self.kept.iter().filter(|[_, rows]| rows.contains(&y)) {
                gaps.push(start..index(columns.start, y));
                start = start.max(index(columns.end, y));
            }
        }
        gaps.push(start..index(0, height));
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }
}

fn inside_of_card(clipped: &ClippedShape, size: [u32; 2], scale: f32) -> Option<Area> {
    let Shape::Rect(card) = &clipped.shape else { return None };
    let inside =
        card.rect.shrink(0.3 * card.corner_radius.average() + 1.0).intersect(clipped.clip_rect) * scale;
    let whole_tiles = |span: egui::Rangef, tile: u32, end: u32| {
        (span.min.ceil() as u32).next_multiple_of(tile)..(span.max as u32).min(end) / tile * tile
    };
    let area = [
        whole_tiles(inside.x_range(), OVERLAY_TILE_WIDTH, size[0]),
        whole_tiles(inside.y_range(), OVERLAY_TILE_HEIGHT, size[1]),
    ];
    let is_card =
        card.fill.is_opaque() && inside.area() >= MIN_CARD_AREA && !area.iter().any(Range::is_empty);
    is_card.then_some(area)
}

#[cfg(test)]
mod tests {
    use egui::{Color32, Rect, pos2};

    use super::*;

    #[test]
    fn each_pixel_is_copied_or_kept_and_none_is_kept_for_long() {
        let card = |left, right| ClippedShape {
            clip_rect: Rect::EVERYTHING,
            shape: Shape::rect_filled(
                Rect::from_min_max(pos2(left, 5.0), pos2(right, 500.0)),
                8,
                Color32::BLACK,
            ),
        };
        let (shapes, size) = ([card(90.0, 400.0), card(12.0, 150.0)], [300, 203]);
        let mut reuse = Reuse::default();
        let mut ages = vec![0; 300 * 203];
        for frame in 0..3 * BANDS {
            reuse.advance(&shapes, size, 1.0, true);
            assert_eq!(reuse.keeps_any(), frame > 0);
            ages.iter_mut().for_each(|age| *age += 1);
            reuse.gaps(size).into_iter().flatten().for_each(|pixel| ages[pixel as usize] = 0);
            assert!(
                (0..)
                    .zip(&ages)
                    .all(|(pixel, &age)| age < BANDS && (age > 0) == reuse.keeps(pixel % 300, pixel / 300))
            );
        }
    }
}
