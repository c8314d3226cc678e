//! Gives each card its own part of the window, so that none covers another, and centres the scene in what is left.

use cugraft_render::camera::Framing;
use egui::{Rect, pos2, vec2};

use super::theme::{MARGIN, PADDING};

const PANEL_WIDTH: f32 = 300.0;
pub(super) const GRAPH_WIDTH: f32 = 280.0;
pub(super) const PLOTS_WIDTH: f32 = 240.0;
const KEYS_WIDTH: f32 = 320.0;
/// The graph and the plots get cards only while the scene keeps this much.
const MIN_SCENE_WIDTH: f32 = 300.0;
/// Messages that have less beside the cards go below them.
const MIN_MESSAGE_WIDTH: f32 = 440.0;
/// A card stays above the legends if that leaves it this many points, and otherwise moves to their left.
const MIN_HEIGHT_ABOVE_LEGENDS: f32 = 360.0;
/// In an upright window that is narrower than this, the panel is above the scene.
const MIN_WIDTH_FOR_COLUMNS: f32 = 600.0;
/// A camera's view shrinks so that a part of it of this width over height stays in sight.
const SCENE_ASPECT: f32 = 1.25;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cards<T> {
    pub(super) panel: T,
    pub(super) graph: T,
    pub(super) plots: T,
    pub(super) keys: T,
}

pub(super) fn is_upright(window: Rect) -> bool {
    window.width() < MIN_WIDTH_FOR_COLUMNS && window.height() > 1.3 * window.width()
}

/// The most that each card may take, with its padding. The graph and the plots have none where there is no room.
pub(super) struct Layout {
    pub(super) cards: Cards<Option<Rect>>,
    /// What the scene has.
    free: Rect,
    /// What it would have with no cards.
    whole: Rect,
    window: Rect,
}

impl Layout {
    /// `legends` is the area that those take at the right edge.
    pub(super) fn new(window: Rect, legends: Option<Rect>, wanted: Cards<bool>) -> Self {
        let whole = legends.map_or(window, |legends| window.with_max_x(legends.left()));
        let mut own = Self { cards: Cards::default(), free: whole, whole, window };
        let inner = window.shrink(MARGIN);
        let column =
            |left: f32, width: f32| inner.with_min_x(left).with_max_x((left + width).min(inner.right()));
        if wanted.panel && is_upright(window) {
            let above_legends = legends.map_or(window.bottom(), |legends| legends.top() - MARGIN);
            let sheet = inner.with_max_y(window.center().y.min(above_legends.max(0.3 * window.height())));
            own.cards.panel = Some(sheet);
            own.free.min.y = sheet.bottom();
        } else if wanted.panel {
            let panel = column(MARGIN, PANEL_WIDTH + 2.0 * PADDING);
            own.cards.panel = Some(panel);
            own.free.min.x = panel.right().min(whole.right());
        }
        if wanted.keys {
            let width = KEYS_WIDTH + 2.0 * PADDING;
            if own.free.width() < width + 2.0 * MARGIN || own.free.top() > window.top() {
                own.cards.panel = None;
                own.free = whole;
            }
            own.cards.keys = Some(column((own.free.center().x - 0.5 * width).max(MARGIN), width));
            return own;
        }
        let mut above = legends.map(|it| it.top()).filter(|&top| top >= MIN_HEIGHT_ABOVE_LEGENDS);
        let mut take = |is_wanted: bool, width: f32| {
            let right = above.map_or(own.free.right(), |_| window.right()) - MARGIN;
            let card = column(right - width - 2.0 * PADDING, width + 2.0 * PADDING);
            (is_wanted && card.left() - own.free.left() >= MIN_SCENE_WIDTH && !is_upright(window)).then(
                || {
                    own.free.max.x = own.free.right().min(card.left());
                    card.with_max_y(above.take().map_or(inner.bottom(), |top| top - MARGIN))
                },
            )
        };
        own.cards.graph = take(wanted.graph, GRAPH_WIDTH);
        own.cards.plots = take(wanted.plots, PLOTS_WIDTH);
        own
    }

    /// Where messages go, from the bottom up.
    pub(super) fn messages(&self) -> Rect {
        let is_beside_cards = self.free.width() >= MIN_MESSAGE_WIDTH && self.cards.keys.is_none();
        let area = if is_beside_cards { self.free } else { self.whole.with_min_y(self.window.center().y) };
        area.shrink(MARGIN)
    }

    /// Ends each card above the messages that would reach it.
    pub(super) fn make_room_for(&mut self, messages: Rect) {
        let Cards { panel, graph, plots, keys } = &mut self.cards;
        for card in [panel, graph, plots, keys].into_iter().flatten().filter(|card| card.intersects(messages))
        {
            card.max.y = messages.top() - 0.5 * MARGIN;
        }
    }

    /// A scene that has almost no room stays as it is. All of a view that `is_fitted` to the geometry stays in sight.
    pub(super) fn framing(&self, is_fitted: bool) -> Framing {
        let Self { free, whole, window, .. } = *self;
        if free == whole || free.width() < 0.5 * MIN_SCENE_WIDTH {
            return Framing::default();
        }
        // Legends must not come to lie on the geometry that was fitted beside them.
        let width =
            if whole == window { whole.width().min(SCENE_ASPECT * whole.height()) } else { whole.width() };
        let needed = vec2(width, whole.height().min(SCENE_ASPECT * whole.width()));
        let needed = if is_fitted { whole.size() } else { needed };
        let scale = (free.size() / needed).min_elem().min(1.0);
        let from_middle = |area: Rect| (area.center() - window.center()) / (0.5 * window.size());
        let shift = from_middle(free) - scale * from_middle(whole);
        Framing { shift: glam::Vec2::new(shift.x, shift.y), scale }
    }
}

/// Where the button that shows a hidden overlay goes.
pub(super) fn corner() -> Rect {
    Rect::from_min_size(pos2(MARGIN, MARGIN), vec2(32.0, 32.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_overlaps_and_the_scene_is_centred_at_any_size() {
        let sizes =
            (280..2000).step_by(43).flat_map(|width| (240..1200).step_by(97).map(move |it| (width, it)));
        for ((width, height), switches) in sizes.flat_map(|size| (0..32).map(move |bits| (size, bits))) {
            let window = Rect::from_min_size(pos2(0.0, 0.0), vec2(width as f32, height as f32));
            let [panel, graph, plots, keys, has_legends] =
                [0, 1, 2, 3, 4].map(|bit| switches >> bit & 1 != 0);
            let legends = has_legends.then(|| Rect::from_min_max(window.max - vec2(90.0, 200.0), window.max));
            let mut layout = Layout::new(window, legends, Cards { panel, graph, plots, keys });
            let messages = layout.messages().with_min_y(window.bottom() - 60.0);
            layout.make_room_for(messages);
            let Cards { panel, graph, plots, keys } = layout.cards;
            let all = Vec::from_iter([panel, graph, plots, keys, Some(messages)].into_iter().flatten());
            for (index, card) in all.iter().enumerate() {
                assert!(
                    window.contains_rect(*card) && card.height() > 20.0,
                    "{card} in {window}, {switches}"
                );
                assert!(!all[..index].iter().any(|other| other.intersects(*card)), "{all:?} in {window}");
            }
            for is_fitted in [false, true] {
                let Framing { shift, scale } = layout.framing(is_fitted);
                let moved = scale * (layout.whole.center() - window.center())
                    + vec2(shift.x, shift.y) * window.size() / 2.0;
                let is_centred = (window.center() + moved - layout.free.center()).length() < 0.01;
                let fits = !is_fitted || (scale * layout.whole.size() - layout.free.size()).max_elem() < 0.01;
                assert!(is_centred && fits || layout.free.width() < 150.0, "{window}, {switches}");
            }
        }
    }
}
