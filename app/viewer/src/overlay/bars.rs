//! The launch modes side by side.

use std::time::Duration;

use cugraft_interop::{GraphCost, LaunchMode};
use egui::{Align2, Color32, FontId, Rect, Ui, pos2, vec2};

use super::theme::{self, counted, faint, in_words};

const FRAME_COLOUR: Color32 = Color32::from_rgb(176, 188, 208);

/// One mode's mean times.
pub(crate) struct Bar {
    pub(crate) mode: LaunchMode,
    pub(crate) frame: Duration,
    pub(crate) host: Duration,
}

pub(crate) struct Bars {
    /// So far, in the order of [`LaunchMode::ALL`].
    pub(crate) all: Vec<Bar>,
    graph_cost: Option<GraphCost>,
}

impl Bars {
    pub(crate) fn new(graph_cost: Option<GraphCost>) -> Self {
        Self { all: Vec::new(), graph_cost }
    }

    /// Lines of text that say what the bars show.
    pub(crate) fn summary(&self) -> Vec<String> {
        let line = |bar: &Bar| {
            let frame = bar.frame.as_secs_f64() * 1e6;
            let host = bar.host.as_secs_f64() * 1e6;
            format!("{:<10}{frame:>10.0} µs a frame,{host:>10.0} µs of the host's", bar.mode)
        };
        self.all.iter().map(line).chain(self.verdict()).collect()
    }

    /// `None` until both `graph` and `stream` have run.
    fn verdict(&self) -> Option<String> {
        let [graph, stream, ..] = &self.all[..] else { return None };
        let Some(cost) = self.graph_cost else {
            return Some("The CPU back end builds no graph, so there is nothing to pay back.".into());
        };
        let making = in_words(cost.build + cost.instantiate);
        Some(match cost.break_even(stream.frame, graph.frame) {
            Some(frames) => format!(
                "The graphs took {making} to make. Against stream, they break even after {}.",
                counted(frames, "frame")
            ),
            None => format!("The graphs took {making} to make. Here they save no frame time against stream."),
        })
    }

    pub(super) fn show(&self, ui: &mut Ui) {
        let longest = self.all.iter().map(|bar| bar.frame).max().unwrap_or_default();
        text_row(ui, ["flat out", "frame", "host"], theme::FAINT);
        for (index, mode) in LaunchMode::ALL.iter().enumerate() {
            let Some(bar) = self.all.get(index) else {
                text_row(ui, [mode.name(), "…", "…"], theme::TEXT);
                continue;
            };
            let room = text_row(ui, [mode.name(), &in_words(bar.frame), &in_words(bar.host)], theme::TEXT);
            let width = |time: Duration| (room.width() * time.div_duration_f32(longest)).max(1.0);
            let frame = Rect::from_min_size(room.min, vec2(width(bar.frame), 8.0));
            let host = Rect::from_min_size(room.min + vec2(0.0, 9.0), vec2(width(bar.host), 4.0));
            ui.painter().rect_filled(frame, 1.0, FRAME_COLOUR);
            ui.painter().rect_filled(host, 1.0, theme::HOST);
        }
        if let Some(verdict) = self.verdict() {
            ui.label(faint(verdict).color(theme::TEXT));
        }
    }
}

/// Writes a row's three columns, and returns the room between the first two.
fn text_row(ui: &mut Ui, [name, frame, host]: [&str; 3], colour: Color32) -> Rect {
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 13.0), egui::Sense::hover());
    let write = |x: f32, align, text: &str, colour| {
        ui.painter().text(pos2(x, area.center().y), align, text, FontId::proportional(11.5), colour);
    };
    write(area.left(), Align2::LEFT_CENTER, name, colour);
    write(area.right() - 52.0, Align2::RIGHT_CENTER, frame, colour);
    write(area.right(), Align2::RIGHT_CENTER, host, theme::HOST);
    Rect::from_x_y_ranges(area.left() + 58.0..=area.right() - 104.0, area.y_range())
}
