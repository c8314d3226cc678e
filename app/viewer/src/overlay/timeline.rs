//! The last few frames as lanes on one clock. Stretches with no launch, kernel or drawing are cut short.

use std::{
    collections::VecDeque,
    ops::Range,
    time::{Duration, Instant},
};

use cugraft_interop::{Lane, Span};
use cugraft_session::LANES;
use egui::{Align2, Color32, FontId, Painter, Rect, Ui, pos2, vec2};

use super::theme::{self, in_words};

const FRAMES: u64 = 3;
/// It holds still for this long, so that it can be read.
const UPDATE_INTERVAL: Duration = Duration::from_millis(500);
const LANE_HEIGHT: f32 = 15.0;
const LANE_PITCH: f32 = LANE_HEIGHT + 2.0;
const CUT_WIDTH: f32 = 7.0;
const FONT: FontId = FontId::proportional(10.5);

#[derive(Default)]
pub(super) struct Timeline {
    spans: Vec<Span>,
    /// The stretches that are drawn to scale, in order.
    busy: Vec<Range<Instant>>,
    updated: Option<Instant>,
}

fn is_work(span: &Span) -> bool {
    span.lane != Lane::Host || ["launch", "copy", "submit"].contains(&span.name)
}

impl Timeline {
    /// Whether it has held still for long enough.
    pub(super) fn is_due(&self) -> bool {
        self.updated.is_none_or(|updated| updated.elapsed() >= UPDATE_INTERVAL)
    }

    /// Takes the latest frames that have finished.
    pub(super) fn update(&mut self, spans: &VecDeque<Span>) {
        let Some(finished) = spans.iter().rfind(|span| span.lane != Lane::Host) else { return };
        // A window that is behind runs frames without drawing them.
        let presented = spans.iter().rfind(|span| span.name == "present" && span.frame <= finished.frame);
        let last = presented.unwrap_or(finished).frame;
        let is_shown = |span: &&Span| is_work(span) && span.frame <= last && last < span.frame + FRAMES;
        self.busy = stretches(spans.iter().filter(is_shown).map(|span| span.during.clone()).collect());
        self.spans = spans.iter().cloned().collect();
        self.updated = Some(Instant::now());
    }

    pub(super) fn show(&self, ui: &mut Ui, [compute_lane, drawing_lane]: [&str; 2]) {
        let size = vec2(ui.available_width(), 3.0 * LANE_PITCH + 14.0);
        let (area, response) = ui.allocate_exact_size(size, egui::Sense::hover());
        let painter = ui.painter_at(area);
        let axis = Axis::new(&self.busy, area.left() + 46.0, area.right());
        let titles = [("host", theme::HOST), (compute_lane, theme::COMPUTE), (drawing_lane, theme::VULKAN)];
        let mut hovered = None;
        for (row, (lane, (title, colour))) in LANES.iter().zip(titles).enumerate() {
            let top = area.top() + row as f32 * LANE_PITCH;
            let in_lane = |from: f32, to: f32| Rect::from_x_y_ranges(from..=to, top..=top + LANE_HEIGHT);
            painter.text(
                pos2(area.left(), top + LANE_HEIGHT / 2.0),
                Align2::LEFT_CENTER,
                title,
                FONT,
                colour,
            );
            painter.rect_filled(in_lane(axis.left, area.right()), 2.0, theme::PLOT_BACKGROUND);
            for span in self.spans.iter().filter(|span| span.lane == *lane) {
                let from = axis.x(span.during.start);
                let to = axis.x(span.during.end);
                if to > from {
                    let bar = in_lane(from, to.max(from + 1.0));
                    paint_span(&painter, span, bar, colour);
                    if response.hover_pos().is_some_and(|at| bar.expand(1.0).contains(at)) {
                        hovered.get_or_insert(span);
                    }
                }
            }
        }
        axis.paint_cuts_and_caption(&painter, area);
        if let Some(Span { name, during, .. }) = hovered {
            response.on_hover_text_at_pointer(format!("{name}: {}", in_words(during.end - during.start)));
        }
    }
}

fn paint_span(painter: &Painter, span: &Span, bar: Rect, lane_colour: Color32) {
    // Every other frame is darker, so that one can be followed from lane to lane.
    let darkening = 0.25 * (span.frame % 2) as f32;
    let fill = if is_work(span) {
        lane_colour.lerp_to_gamma(Color32::BLACK, darkening)
    } else {
        Color32::from_gray(52)
    };
    if span.name == Span::WAIT {
        painter.rect_filled(bar.shrink2(vec2(0.0, 6.0)), 1.5, fill);
        return;
    }
    painter.rect_filled(bar, 1.5, fill);
    if bar.width() > 6.0 * span.name.len() as f32 {
        let ink = if is_work(span) { Color32::BLACK } else { theme::FAINT };
        painter.text(bar.center(), Align2::CENTER_CENTER, span.name, FONT, ink);
    }
}

/// Maps times to columns. Busy stretches are to scale, and each gap between them has one small width.
struct Axis<'a> {
    busy: &'a [Range<Instant>],
    busy_time: Duration,
    left: f32,
    points_per_second: f32,
}

impl<'a> Axis<'a> {
    fn new(busy: &'a [Range<Instant>], left: f32, right: f32) -> Self {
        let busy_time: Duration = busy.iter().map(|stretch| stretch.end - stretch.start).sum();
        let width = right - left - CUT_WIDTH * busy.len().saturating_sub(1) as f32;
        Self { busy, busy_time, left, points_per_second: width / busy_time.as_secs_f32().max(1e-9) }
    }

    fn gaps(&self) -> impl Iterator<Item = Range<Instant>> {
        self.busy.windows(2).map(|pair| pair[0].end..pair[1].start)
    }

    fn x(&self, time: Instant) -> f32 {
        let busy: Duration = self.busy.iter().map(|stretch| time.min(stretch.end) - stretch.start).sum();
        let cuts = self.gaps().map(|gap| (time - gap.start).div_duration_f32(gap.end - gap.start).min(1.0));
        self.left + busy.as_secs_f32() * self.points_per_second + CUT_WIDTH * cuts.sum::<f32>()
    }

    fn paint_cuts_and_caption(&self, painter: &Painter, area: Rect) {
        for gap in self.gaps() {
            let middle = self.x(gap.start) + CUT_WIDTH / 2.0;
            let ends = [pos2(middle, area.top()), pos2(middle, area.bottom() - 15.0)];
            painter.extend(egui::Shape::dashed_line(&ends, (1.0, theme::FAINT), 2.0, 2.0));
        }
        let mut caption = format!("last frames: {}", in_words(self.busy_time));
        if let Some(idle) = self.gaps().map(|gap| gap.end - gap.start).reduce(|a, b| a + b) {
            caption = format!("{caption}, and {} cut at the dashes", in_words(idle));
        }
        painter.text(pos2(self.left, area.bottom()), Align2::LEFT_BOTTOM, caption, FONT, theme::FAINT);
    }
}

/// Joins what is under way at once, or nearly: a gap stays only if it would take much of the room.
fn stretches(mut spans: Vec<Range<Instant>>) -> Vec<Range<Instant>> {
    spans.sort_by_key(|span| span.start);
    let longest_gap = spans.iter().map(|span| span.end - span.start).sum::<Duration>() / 5;
    let mut joined: Vec<Range<Instant>> = Vec::new();
    for span in spans {
        match joined.last_mut().filter(|last| span.start <= last.end + longest_gap) {
            Some(last) => last.end = last.end.max(span.end),
            None => joined.push(span),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_gaps_are_cut() {
        let start = Instant::now();
        let at = |micros| start + Duration::from_micros(micros);
        let all = |spans: &[(u64, u64)]| Vec::from_iter(spans.iter().map(|&(from, to)| at(from)..at(to)));
        assert_eq!(
            stretches(all(&[(16_000, 16_300), (0, 200), (50, 100), (230, 400)])),
            all(&[(0, 400), (16_000, 16_300)])
        );
    }
}
