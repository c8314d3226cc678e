//! The parts of the overlay that come from the scene: its parameters, its plots, and what is wrong with its files.

use std::collections::VecDeque;

use egui::{Align2, Color32, RichText, Slider, SliderClamping, Ui};
use egui_plot::{Line, Plot, PlotPoints};

use crate::{blueprint::Param, render::Row, scene::param::Kind};

pub(super) fn params(ui: &mut Ui, params: &[Param], values: &mut [f64]) {
    let mut all = params.iter().zip(values);
    while let Some((param, value)) = all.next() {
        match param.kind {
            _ if !param.choices.is_empty() => {
                ui.horizontal_wrapped(|ui| {
                    (0u32..)
                        .zip(&param.choices)
                        .for_each(|(index, name)| _ = ui.selectable_value(value, index.into(), name));
                    ui.label(&param.name);
                });
            }
            Kind::Flag => {
                let mut is_set = *value != 0.0;
                ui.checkbox(&mut is_set, &param.name);
                *value = is_set.into();
            }
            Kind::Colour => {
                let parts: Vec<_> = [value].into_iter().chain(all.by_ref().take(2).map(|it| it.1)).collect();
                let mut light = [0, 1, 2].map(|index| *parts[index] as f32);
                ui.horizontal(|ui| {
                    if ui.color_edit_button_rgb(&mut light).changed() {
                        parts.into_iter().zip(light).for_each(|(part, light)| *part = light.into());
                    }
                    ui.label(param.name.trim_end_matches(".x"));
                });
            }
            Kind::Real | Kind::Whole => {
                // A slider that clamped would also round the value, and so change the scene untouched.
                let slider = Slider::new(value, param.range.clone())
                    .clamping(SliderClamping::Edits)
                    .logarithmic(param.is_logarithmic);
                ui.add(if param.kind == Kind::Whole { slider.integer() } else { slider }.text(&param.name));
            }
        }
    }
}

/// In a window of their own, at the top right.
pub(super) fn plots(context: &egui::Context, names: &[String], rows: &VecDeque<Row>) {
    const COLOURS: [Color32; 3] =
        [Color32::from_rgb(110, 200, 255), Color32::from_rgb(255, 184, 77), Color32::from_rgb(150, 220, 120)];
    let Some(latest) = rows.back() else { return };
    let window = egui::Window::new("plots")
        .anchor(Align2::RIGHT_TOP, [-12.0, 12.0])
        .default_width(260.0)
        .resizable(false)
        .fade_in(false);
    window.show(context, |ui| {
        ui.set_width(260.0);
        let height = (0.6 * context.content_rect().height() / names.len() as f32 - 24.0).clamp(30.0, 80.0);
        for ((index, name), colour) in names.iter().enumerate().zip(COLOURS.into_iter().cycle()) {
            ui.horizontal(|ui| {
                ui.label(RichText::new(name).color(colour));
                ui.monospace(in_figures(latest.values[index], 7));
            });
            let points = || {
                rows.iter()
                    .map(|row| [row.frame as f64, row.values[index]])
                    .filter(|point| point[1].is_finite())
            };
            let (low, high) = points()
                .fold((f64::MAX, f64::MIN), |(low, high), [_, value]| (low.min(value), high.max(value)));
            // As shares of their range, which can be far too narrow for a grid of round numbers.
            let points: PlotPoints = points()
                .map(|[frame, value]| [frame, if high > low { (value - low) / (high - low) } else { 0.5 }])
                .collect();
            let plot = Plot::new(name)
                .height(height)
                .show_axes(false)
                .show_grid(false)
                .show_x(false)
                .show_y(false)
                .sense(egui::Sense::empty());
            let area = plot
                .include_y(0.0)
                .include_y(1.0)
                .show(ui, |plot| plot.line(Line::new(name, points).color(colour)))
                .response
                .rect
                .shrink(3.0);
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
    });
}

fn in_figures(value: f64, figures: usize) -> String {
    let rounded: f64 = format!("{value:.0$e}", figures - 1).parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-3..1e7 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

/// Along the bottom, over the last good scene.
pub(super) fn problem(context: &egui::Context, message: &str) {
    const MOST_LINES: usize = 12;
    let frame = egui::Frame::new().fill(Color32::from_rgb(96, 16, 24)).inner_margin(10.0).corner_radius(6.0);
    let area = egui::Area::new("problem".into())
        .anchor(Align2::CENTER_BOTTOM, [0.0, -12.0])
        .order(egui::Order::Foreground)
        .fade_in(false);
    area.show(context, |ui| {
        frame.show(ui, |ui| {
            ui.set_width((context.content_rect().width() - 44.0).max(100.0));
            ui.label(
                RichText::new("The last good version is still running.")
                    .color(Color32::from_rgb(255, 190, 190)),
            );
            ui.label(
                RichText::new(Vec::from_iter(message.lines().take(MOST_LINES)).join("\n"))
                    .monospace()
                    .color(Color32::WHITE),
            );
        })
    });
}
