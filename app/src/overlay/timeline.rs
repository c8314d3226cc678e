//! The last few frames as lanes on one clock. Stretches with no launch, kernel or drawing are cut short.

use std::{
    collections::VecDeque,
    ops::Range,
    time::{Duration, Instant},
};

use cugraft_interop::{Lane, Span};
use cugraft_session::LANES;
use egui::{Align2, Color32, FontId, Rect, Ui, pos2, vec2};

use super::theme::{self, in_words};

const FRAMES: u64 = 3;
/// It holds still for this long, so that it can be read.
const PERIOD: Duration = Duration::from_millis(500);
const LANE_HEIGHT: f32 = 15.0;
const CUT_WIDTH: f32 = 7.0;

#[derive(Default)]
pub(super) struct Timeline {
    spans: Vec<Span>,
    /// The stretches that are drawn to scale, in order.
    busy: Vec<Range<Instant>>,
    taken: Option<Instant>,
}

fn is_work(span: &Span) -> bool {
    span.lane != Lane::Host || ["launch", "copy", "submit"].contains(&span.name)
}

impl Timeline {
    /// `at_once` takes the latest frames even if the last ones were only just taken.
    pub(super) fn update(&mut self, spans: &VecDeque<Span>, at_once: bool) {
        let Some(last) = spans.iter().rfind(|span| span.lane != Lane::Host).map(|span| span.frame) else {
            return;
        };
        if !at_once && self.taken.is_some_and(|taken| taken.elapsed() < PERIOD) {
            return;
        }
        // A window that is behind runs frames without drawing them.
        let last = spans
            .iter()
            .rfind(|span| span.name == "present" && span.frame <= last)
            .map_or(last, |span| span.frame);
        let shown =
            spans.iter().filter(|span| is_work(span) && span.frame <= last && last < span.frame + FRAMES);
        self.busy = stretches(shown.map(|span| span.during.clone()).collect());
        (self.spans, self.taken) = (spans.iter().cloned().collect(), Some(Instant::now()));
    }

    pub(super) fn show(&self, ui: &mut Ui, kernels: &str) {
        let (whole, response) = ui.allocate_exact_size(
            vec2(ui.available_width(), 3.0 * (LANE_HEIGHT + 2.0) + 14.0),
            egui::Sense::hover(),
        );
        let (painter, small) = (ui.painter_at(whole), FontId::proportional(10.5));
        let (left, cuts) = (whole.left() + 46.0, self.busy.len().saturating_sub(1));
        let length: Duration = self.busy.iter().map(|stretch| stretch.end - stretch.start).sum();
        let scale = (whole.right() - left - CUT_WIDTH * cuts as f32) / length.as_secs_f32().max(1e-9);
        let x = |time: Instant| {
            let before =
                self.busy.iter().map(|stretch| (time.min(stretch.end) - stretch.start).as_secs_f32() * scale);
            let cut = self.busy.windows(2).map(|pair| {
                CUT_WIDTH * (time - pair[0].end).div_duration_f32(pair[1].start - pair[0].end).min(1.0)
            });
            left + before.chain(cut).sum::<f32>()
        };
        let mut pointed_at = None;
        for (row, (lane, (name, colour))) in LANES
            .iter()
            .zip([("host", theme::HOST), (kernels, theme::COMPUTE), ("Vulkan", theme::VULKAN)])
            .enumerate()
        {
            let top = whole.top() + row as f32 * (LANE_HEIGHT + 2.0);
            let area = |from: f32, to: f32| Rect::from_x_y_ranges(from..=to, top..=top + LANE_HEIGHT);
            painter.text(
                pos2(whole.left(), top + LANE_HEIGHT / 2.0),
                Align2::LEFT_CENTER,
                name,
                small.clone(),
                colour,
            );
            painter.rect_filled(area(left, whole.right()), 2.0, theme::WELL);
            for span in self
                .spans
                .iter()
                .filter(|span| span.lane == *lane && x(span.during.end) > x(span.during.start))
            {
                let (from, to) = (x(span.during.start), x(span.during.end));
                let bar = area(from, to.max(from + 1.0));
                // Every other frame is darker, so that one can be followed from lane to lane.
                let fill = if is_work(span) {
                    colour.lerp_to_gamma(Color32::BLACK, 0.25 * (span.frame % 2) as f32)
                } else {
                    Color32::from_gray(52)
                };
                painter.rect_filled(
                    if span.name == Span::WAIT { bar.shrink2(vec2(0.0, 6.0)) } else { bar },
                    1.5,
                    fill,
                );
                if bar.width() > 6.0 * span.name.len() as f32 && span.name != Span::WAIT {
                    painter.text(
                        bar.center(),
                        Align2::CENTER_CENTER,
                        span.name,
                        small.clone(),
                        if is_work(span) { Color32::BLACK } else { theme::FAINT },
                    );
                }
                pointed_at = pointed_at
                    .or(response.hover_pos().filter(|&at| bar.expand(1.0).contains(at)).map(|_| span));
            }
        }
        let lanes = whole.top()..=whole.bottom() - 15.0;
        for pair in self.busy.windows(2) {
            let middle = x(pair[0].end) + CUT_WIDTH / 2.0;
            painter.extend(egui::Shape::dashed_line(
                &[pos2(middle, *lanes.start()), pos2(middle, *lanes.end())],
                (1.0, theme::FAINT),
                2.0,
                2.0,
            ));
        }
        let idle = self.busy.windows(2).map(|pair| pair[1].start - pair[0].end).sum::<Duration>();
        let cut =
            if cuts > 0 { format!(", and {} cut at the dashes", in_words(idle)) } else { String::new() };
        painter.text(
            pos2(left, whole.bottom()),
            Align2::LEFT_BOTTOM,
            format!("last frames: {}{cut}", in_words(length)),
            small,
            theme::FAINT,
        );
        if let Some(span) = pointed_at {
            response.on_hover_text_at_pointer(format!(
                "{}: {}",
                span.name,
                in_words(span.during.end - span.during.start)
            ));
        }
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
        let all =
            |spans: &[(u64, u64)]| {
                Vec::from_iter(spans.iter().map(|&(from, to)| {
                    start + Duration::from_micros(from)..start + Duration::from_micros(to)
                }))
            };
        assert_eq!(
            stretches(all(&[(16_000, 16_300), (0, 200), (50, 100), (230, 400)])),
            all(&[(0, 400), (16_000, 16_300)])
        );
    }
}
