//! Where legends go: in columns at the picture's right edge. From left to right, a column has a title that
//! runs upwards, a bar, and its labels. Lengths are in pixels, or in ems of the text.

use cugraft_shaders::MAX_TICK_CHARS;
use egui::{Rect, Vec2, pos2, vec2};

use super::metrics::text_size;

/// In ems.
const BAR_WIDTH: f32 = 1.0;
/// From the bar to its labels, as in `annotations/legends.comp`.
const LABEL_GAP: f32 = 0.5;
const TITLE_WIDTH: f32 = 1.7;
const LEFT_PADDING: f32 = 0.4;
const LABELS_WIDTH: f32 = 0.58 * MAX_TICK_CHARS as f32 + 0.4;
/// Above a bar, for its exponent and offset.
const HEADROOM: f32 = 2.2;
const FOOTROOM: f32 = 1.2;
const MIN_SLOT_HEIGHT: f32 = 10.0;
const MAX_SLOT_HEIGHT: f32 = 28.0;
const COMPACT_SLOT_HEIGHT: f32 = 13.0;

/// Text shrinks to this many pixels before a legend is left out.
const MIN_EM: f32 = 8.0;
/// The most of the picture's width that legends take.
const MAX_SHARE: f32 = 0.4;

/// What the layout goes by. None of it follows an automatic range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Demand {
    pub(super) legends: usize,
    /// How many more there are.
    pub(super) surplus: usize,
    pub(super) has_titles: bool,
    /// Whether the camera is the user's own, so that the geometry may lie under them.
    pub(super) is_compact: bool,
}

pub(super) struct Layout {
    /// The text's size.
    pub(super) em: f32,
    picture: Vec2,
    /// In ems, from a column's left edge to its bar.
    bar_inset: f32,
    columns: usize,
    max_rows: usize,
    /// Whether the legends are short, and keep to the bottom.
    is_compact: bool,
}

/// One legend's place.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) area: Rect,
    pub(super) bar: Rect,
}

impl Layout {
    pub(super) fn new(demand: Demand, size: [u32; 2]) -> Self {
        let picture = Vec2::from(size.map(|side| side as f32));
        let bar_inset = LEFT_PADDING + if demand.has_titles { TITLE_WIDTH } else { 0.0 };
        let mut layout =
            Self { em: 0.0, picture, bar_inset, columns: 0, max_rows: 0, is_compact: demand.is_compact };
        let widest = MAX_SHARE * picture.x / layout.column_ems();
        layout.em = text_size(size).min(widest).min(picture.y / (HEADROOM + FOOTROOM + 3.0));
        loop {
            layout.max_rows = ((picture.y / (MIN_SLOT_HEIGHT * layout.em)) as usize).max(1);
            layout.columns =
                demand.legends.div_ceil(layout.max_rows).min(((widest / layout.em) as usize).max(1));
            if layout.capacity() >= demand.legends || layout.em <= MIN_EM {
                return layout;
            }
            layout.em = (0.9 * layout.em).max(MIN_EM);
        }
    }

    fn column_ems(&self) -> f32 {
        self.bar_inset + BAR_WIDTH + LABEL_GAP + LABELS_WIDTH
    }

    /// The legends that there is room for.
    pub(super) fn capacity(&self) -> usize {
        self.columns * self.max_rows
    }

    pub(super) fn margin(&self) -> f32 {
        (self.columns as f32 * self.column_ems() * self.em).ceil()
    }

    /// The places of `count` legends, in columns from the top left.
    pub(super) fn slots(&self, count: usize) -> impl Iterator<Item = Slot> {
        let Self { em, is_compact, .. } = *self;
        let columns = count.div_ceil(self.max_rows).max(1);
        let rows = count.div_ceil(columns).max(1);
        let max_height = em * if is_compact { COMPACT_SLOT_HEIGHT } else { MAX_SLOT_HEIGHT };
        let size = vec2(self.column_ems() * em, max_height.min(self.picture.y / rows as f32));
        let spare = self.picture - size * vec2(columns as f32, rows as f32);
        // The bars are centred, and not their slots.
        let centred = (0.5 * (spare.y - (HEADROOM - FOOTROOM) * em)).max(0.0);
        let corner = pos2(spare.x, if is_compact { spare.y } else { centred });
        (0..count).map(move |index| {
            let area =
                Rect::from_min_size(corner + size * vec2((index / rows) as f32, (index % rows) as f32), size);
            let top_left = (area.min + em * vec2(self.bar_inset, HEADROOM)).round();
            let bar_size = vec2(BAR_WIDTH * em, size.y - (HEADROOM + FOOTROOM) * em);
            Slot { area, bar: Rect::from_min_size(top_left, bar_size.round().max(Vec2::splat(1.0))) }
        })
    }
}
