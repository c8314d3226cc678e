//! The scene's own plots.

use std::collections::VecDeque;

use cugraft_session::PlotRow as Row;
use egui::{Align2, Color32, RichText, Ui};
use egui_plot::{Line, Plot, PlotPoints};

pub(super) const WIDTH: f32 = 240.0;
/// The height of a label.
const LABEL: f32 = 14.0;

pub(super) fn show(ui: &mut Ui, names: &[String], rows: &VecDeque<Row>) {
    const COLOURS: [Color32; 3] =
        [Color32::from_rgb(110, 200, 255), Color32::from_rgb(255, 184, 77), Color32::from_rgb(150, 220, 120)];
    let Some(latest) = rows.back() else { return };
    let height = (0.6 * ui.ctx().content_rect().height() / names.len() as f32 - 24.0).clamp(44.0, 90.0);
    for ((index, name), colour) in names.iter().enumerate().zip(COLOURS.into_iter().cycle()) {
        ui.horizontal(|ui| {
            ui.label(RichText::new(name).color(colour));
            ui.monospace(in_figures(latest.values[index], 7));
        });
        let points = || {
            rows.iter().map(|row| [row.frame as f64, row.values[index]]).filter(|point| point[1].is_finite())
        };
        let (low, high) =
            points().fold((f64::MAX, f64::MIN), |(low, high), [_, value]| (low.min(value), high.max(value)));
        // As shares of their range, which can be far too narrow for a grid of round numbers.
        let points: PlotPoints = points()
            .map(|[frame, value]| [frame, if high > low { (value - low) / (high - low) } else { 0.5 }])
            .collect();
        // For the labels, above and below the line.
        let room = f64::from(LABEL / (height - 2.0 * LABEL));
        let plot = Plot::new(name)
            .set_margin_fraction(egui::vec2(0.02, 0.0))
            .height(height)
            .show_axes(false)
            .show_grid(false)
            .show_x(false)
            .show_y(false)
            .sense(egui::Sense::empty());
        let area = plot
            .include_y(-room)
            .include_y(1.0 + room)
            .show(ui, |plot| plot.line(Line::new(name, points).color(colour)))
            .response
            .rect
            .shrink2(egui::vec2(3.0, 1.0));
        for (at, align, value) in
            [(area.left_top(), Align2::LEFT_TOP, high), (area.left_bottom(), Align2::LEFT_BOTTOM, low)]
                .into_iter()
                .filter(|_| high > low)
        {
            let figures = 2.0 + (high.abs().max(low.abs()) / (high - low)).log10().clamp(1.0, 14.0);
            ui.painter().text(
                at,
                align,
                in_figures(value, figures as usize),
                egui::FontId::monospace(10.0),
                Color32::from_gray(150),
            );
        }
    }
}

fn in_figures(value: f64, figures: usize) -> String {
    let rounded: f64 = format!("{value:.0$e}", figures - 1).parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-3..1e7 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}
