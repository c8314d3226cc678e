//! The launch modes side by side.

use std::time::Duration;

use cugraft_interop::{GraphCost, LaunchMode};
use egui::{Align2, Color32, FontId, Rect, Ui, pos2, vec2};

use super::theme::{self, counted, faint, in_words};

pub(crate) struct Bar {
    pub(crate) mode: LaunchMode,
    pub(crate) frame: Duration,
    pub(crate) host: Duration,
}

pub(crate) struct Bars {
    /// So far, in the order of [`LaunchMode::ALL`].
    pub(crate) all: Vec<Bar>,
    pub(crate) cost: Option<GraphCost>,
}

impl Bars {
    /// `None` until both `graph` and `stream` have run.
    pub(crate) fn verdict(&self) -> Option<String> {
        let [graph, stream, ..] = &self.all[..] else { return None };
        let Some(cost) = self.cost else {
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
        let row = |ui: &mut Ui, texts: [(String, Color32); 3]| {
            let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 13.0), egui::Sense::hover());
            let places = [
                (area.left(), Align2::LEFT_CENTER),
                (area.right() - 52.0, Align2::RIGHT_CENTER),
                (area.right(), Align2::RIGHT_CENTER),
            ];
            for ((text, colour), (x, align)) in texts.into_iter().zip(places) {
                ui.painter().text(pos2(x, area.center().y), align, text, FontId::proportional(11.5), colour);
            }
            Rect::from_x_y_ranges(area.left() + 58.0..=area.right() - 104.0, area.y_range())
        };
        row(
            ui,
            [("flat out".into(), theme::FAINT), ("frame".into(), theme::FAINT), ("host".into(), theme::HOST)],
        );
        for (index, mode) in LaunchMode::ALL.iter().enumerate() {
            let bar = self.all.get(index);
            let words = |time: fn(&Bar) -> Duration| bar.map_or("…".into(), |bar| in_words(time(bar)));
            let room = row(
                ui,
                [
                    (mode.name().into(), theme::TEXT),
                    (words(|bar| bar.frame), theme::TEXT),
                    (words(|bar| bar.host), theme::HOST),
                ],
            );
            for (time, top, colour) in bar.iter().flat_map(|bar| {
                [(bar.frame, 0.0, Color32::from_rgb(176, 188, 208)), (bar.host, 9.0, theme::HOST)]
            }) {
                let size = vec2(
                    (room.width() * time.div_duration_f32(longest)).max(1.0),
                    if top == 0.0 { 8.0 } else { 4.0 },
                );
                ui.painter().rect_filled(Rect::from_min_size(room.min + vec2(0.0, top), size), 1.0, colour);
            }
        }
        self.verdict().into_iter().for_each(|verdict| _ = ui.label(faint(verdict).color(theme::TEXT)));
    }
}
