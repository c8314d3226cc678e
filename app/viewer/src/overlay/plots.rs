//! A scene's plots, and those of a program's loop.

use cugraft_session::FrameLoop;
use egui::{Align2, Color32, FontId, RichText, Ui};
use egui_plot::{Line, PlotPoints};

use super::theme::{figures_for, in_figures, one_line, still_plot};
use crate::widgets::Widgets;

const LABEL_HEIGHT: f32 = 14.0;
const COLOURS: [Color32; 3] =
    [Color32::from_rgb(110, 200, 255), Color32::from_rgb(255, 184, 77), Color32::from_rgb(150, 220, 120)];

/// Each plot's name, and its values after their frames' numbers. The scene's come first.
pub(super) fn gather(frames: &FrameLoop, widgets: &Widgets) -> Vec<(String, Vec<[f64; 2]>)> {
    let mut plots = Vec::new();
    if let Some(simulation) = frames.simulation.as_ref().filter(|it| !it.plots.rows.is_empty()) {
        for (index, name) in simulation.blueprint.plots.iter().enumerate() {
            let points = simulation.plots.rows.iter().map(|row| [row.frame as f64, row.values[index]]);
            plots.push((name.clone(), points.collect()));
        }
    }
    plots.extend(widgets.lock().plots.iter().map(|(name, points)| (name.clone(), points.clone().into())));
    plots
}

pub(super) fn show(ui: &mut Ui, plots: &[(String, Vec<[f64; 2]>)]) {
    let height = (0.6 * ui.ctx().content_rect().height() / plots.len() as f32 - 24.0).clamp(44.0, 90.0);
    for (index, ((name, points), colour)) in plots.iter().zip(COLOURS.into_iter().cycle()).enumerate() {
        let Some(&[_, latest]) = points.last() else { continue };
        let points = Vec::from_iter(points.iter().copied().filter(|[_, value]| value.is_finite()));
        let ends = ends(&points);
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(one_line(name)).color(colour));
            ui.monospace(in_figures(latest, figures_for(ends).max(7)));
        });
        ui.push_id(index, |ui| show_line(ui, name, &points, ends, colour, height));
    }
}

/// The lowest value and the highest.
fn ends(points: &[[f64; 2]]) -> [f64; 2] {
    points.iter().fold([f64::MAX, f64::MIN], |[low, high], &[_, value]| [low.min(value), high.max(value)])
}

/// Plots frames against values, and labels the highest and the lowest.
fn show_line(
    ui: &mut Ui,
    name: &str,
    points: &[[f64; 2]],
    [low, high]: [f64; 2],
    colour: Color32,
    height: f32,
) {
    // As fractions of their range, which can be far too narrow for a grid of round numbers.
    let fraction = |value| if high > low { (value - low) / (high - low) } else { 0.5 };
    let points: PlotPoints = points.iter().map(|&[frame, value]| [frame, fraction(value)]).collect();
    let label_room = f64::from(LABEL_HEIGHT / (height - 2.0 * LABEL_HEIGHT));
    let shown = still_plot(name)
        .set_margin_fraction(egui::vec2(0.02, 0.0))
        .height(height)
        .show_axes(false)
        .show_grid(false)
        .include_y(-label_room)
        .include_y(1.0 + label_room)
        .show(ui, |plot| plot.line(Line::new(name, points).color(colour)));
    if high > low {
        let area = shown.response.rect.shrink2(egui::vec2(3.0, 1.0));
        for (corner, value) in [(Align2::LEFT_TOP, high), (Align2::LEFT_BOTTOM, low)] {
            let text = in_figures(value, figures_for([low, high]));
            let font = FontId::monospace(10.0);
            ui.painter().text(corner.pos_in_rect(&area), corner, text, font, Color32::from_gray(150));
        }
    }
}
