//! Paints one legend.

use std::sync::Arc;

use cugraft_world::ColourMap;
use egui::{Align2, Color32, Rect, Rgba, pos2, vec2};

use super::{
    layout::{LABEL_GAP, Slot},
    pen::Pen,
    ticks::{Ticks, exact},
};

/// The most steps between the ticks of a continuous map.
const MAX_TICK_GAPS: f32 = 8.0;
/// A map with no more bins than this has classes, and each may have a tick.
const MAX_CLASSES: usize = 24;
/// The least distance between ticks that is aimed for, in ems.
const TICK_SPACING: f32 = 1.9;

/// The values along a bar, as the user has them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scale {
    /// Those at its first end and its last.
    Between([f64; 2]),
    /// An automatic range found only this value.
    Alike(f64),
    /// An automatic range found no finite value.
    Empty,
    /// An automatic range that has not reached the host yet.
    Pending,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Legend {
    pub(super) title: String,
    pub(super) map: Arc<ColourMap>,
    /// The object's colour, which multiplies the map's in linear light.
    pub(super) tint: [f32; 3],
    pub(super) scale: Scale,
    pub(super) is_automatic: bool,
}

pub(super) fn paint(pen: &Pen, legend: &Legend, Slot { area, mut bar }: Slot) {
    let map = &legend.map;
    let title = pen.lay_out(&[(&legend.title, false)], bar.height() + 2.0 * pen.em, false);
    pen.write_upwards(&title, bar.left_center() - vec2(0.45 * pen.em, 0.0), Align2::RIGHT_CENTER);
    let remark = |text: &str| {
        let text = pen.lay_out(&[(text, false)], bar.height() + 2.0 * pen.em, true);
        pen.write_upwards(&text, bar.right_center() + vec2(LABEL_GAP * pen.em, 0.0), Align2::LEFT_CENTER);
    };
    match legend.scale {
        Scale::Pending => fill(pen, bar, |fraction| colour_at(legend, fraction)),
        Scale::Empty => {
            fill(pen, bar, |_| pen.palette.halo);
            remark("no finite values");
        }
        Scale::Alike(value) => {
            fill(pen, bar, |_| colour_at(legend, 0.5));
            remark(&format!("all {}", exact(value)));
        }
        Scale::Between([first, last]) if first == last => {
            fill(pen, bar, |fraction| colour_at(legend, if fraction > 0.5 { 2.0 } else { -1.0 }));
            remark(&format!("split at {}", exact(first)));
        }
        Scale::Between(range) => {
            let top = bar.top();
            if !legend.is_automatic {
                bar = paint_extremes(pen, legend, bar);
            }
            fill(pen, bar, |fraction| colour_at(legend, fraction));
            let wanted_gaps = if map.bins() <= MAX_CLASSES { map.bins() as f32 } else { 0.0 };
            let max_gaps = (bar.height() / (TICK_SPACING * pen.em)).min(wanted_gaps.max(MAX_TICK_GAPS));
            let ticks = Ticks::between(range, max_gaps);
            paint_ticks(pen, &ticks, bar);
            paint_factors(pen, &ticks, area.with_max_y(top - 0.6 * pen.em), bar.left());
        }
    }
}

fn colour_at(legend: &Legend, fraction: f32) -> Color32 {
    let [red, green, blue] = legend.map.srgb_at(fraction);
    let mapped = Rgba::from(Color32::from_rgb(red, green, blue));
    let [red, green, blue] = legend.tint;
    (mapped * Rgba::from_rgb(red, green, blue)).into()
}

/// Frames the bar, and gives each row of its pixels the colour for its fraction of the way up.
fn fill(pen: &Pen, bar: Rect, colour_at: impl Fn(f32) -> Color32) {
    let frame = bar.expand(pen.line_width());
    let sides = [
        frame.with_max_x(bar.left()),
        frame.with_min_x(bar.right()),
        frame.with_max_y(bar.top()),
        frame.with_min_y(bar.bottom()),
    ];
    pen.fill(sides.map(|side| (side, pen.palette.ink)));
    let mut bands: Vec<(Rect, Color32)> = Vec::new();
    for row in 0..bar.height() as u32 {
        let bottom = bar.bottom() - row as f32;
        let colour = colour_at((row as f32 + 0.5) / bar.height());
        match bands.last_mut() {
            Some((band, last)) if *last == colour => band.min.y -= 1.0,
            _ => bands.push((bar.with_min_y(bottom - 1.0).with_max_y(bottom), colour)),
        }
    }
    pen.fill(bands);
}

/// Gives an end a point if the values beyond it have a colour of their own. Returns the rest of the bar.
fn paint_extremes(pen: &Pen, legend: &Legend, mut bar: Rect) -> Rect {
    let length = bar.width().min(0.2 * bar.height()).floor();
    let sides = bar.x_range().expand(0.5 * pen.line_width());
    let middle = bar.center().x;
    for (end, beyond, y, inwards) in [(0.0, -1.0, &mut bar.max.y, -1.0), (1.0, 2.0, &mut bar.min.y, 1.0)] {
        if colour_at(legend, beyond) != colour_at(legend, end) {
            let tip = pos2(middle, *y);
            *y += inwards * length;
            let base = *y - 0.5 * inwards * pen.line_width();
            pen.triangle([tip, pos2(sides.min, base), pos2(sides.max, base)], colour_at(legend, beyond));
        }
    }
    bar
}

fn paint_ticks(pen: &Pen, ticks: &Ticks, bar: Rect) {
    let count = ticks.labels.len();
    let spacing = (ticks.labels[1].0 - ticks.labels[0].0).abs() * bar.height();
    let stride = if spacing < pen.em { count - 1 } else { 1 };
    let width = pen.line_width();
    for (fraction, label) in ticks.labels.iter().step_by(stride) {
        // The end ticks continue the frame.
        let top = (bar.bottom() - fraction * (bar.height() + width)).round();
        let tick = Rect::from_min_size(pos2(bar.right(), top), vec2(width + (0.22 * pen.em).round(), width));
        pen.fill([(tick, pen.palette.ink)]);
        let text = pen.lay_out(&[(label, false)], f32::INFINITY, false);
        pen.write(&text, pos2(bar.right() + LABEL_GAP * pen.em, tick.center().y), Align2::LEFT_CENTER);
    }
}

/// Writes the labels' exponent and offset at the bottom of `room`, from `left` if they fit.
fn paint_factors(pen: &Pen, ticks: &Ticks, room: Rect, left: f32) {
    let exponent = ticks.exponent.to_string().replace('-', "−");
    let mut pieces = Vec::new();
    if ticks.exponent != 0 {
        pieces.extend([("×10", false), (exponent.as_str(), true), (" ", false)]);
    }
    pieces.extend(ticks.offset.as_deref().map(|offset| (offset, false)));
    let room = room.shrink2(vec2(0.2 * pen.em, 0.0));
    let text = pen.lay_out(&pieces, room.width(), true);
    let at = pos2(left.min(room.right() - text.size.x), room.bottom().max(text.size.y));
    pen.write(&text, at, Align2::LEFT_BOTTOM);
}
