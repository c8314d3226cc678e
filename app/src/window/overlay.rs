//! What the overlay shows, and the controls on it.

use std::{collections::VecDeque, time::Duration};

use cugraft_interop::LaunchMode;
use egui::{Color32, RichText, Ui};
use egui_plot::{Line, Plot, PlotPoints};

use super::panels;
use crate::{Backend, FrameStats, Session};

const FRAMES_PLOTTED: usize = 240;
/// The figures are medians of this many frames, so that they hold still enough to read.
const FRAMES_IN_A_FIGURE: usize = 31;
const WIDTH: f32 = 300.0;

/// One drawn frame.
pub(super) struct Sample {
    /// Since the drawn frame before it.
    pub(super) interval: Duration,
    pub(super) stats: FrameStats,
}

struct Series {
    name: &'static str,
    colour: Color32,
    time: fn(&Sample) -> Option<Duration>,
}

/// What the user has chosen. The viewer acts on a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Controls {
    pub(super) mode: LaunchMode,
    pub(super) flat_out: bool,
}

pub(super) struct Overlay {
    title: String,
    history: VecDeque<Sample>,
    /// Why the scene's files cannot be run as they now are.
    pub(super) problem: Option<String>,
}

impl Overlay {
    pub(super) fn new(context: &egui::Context, title: &str) -> Self {
        let mut visuals = egui::Visuals::dark();
        visuals.window_fill = Color32::from_rgba_unmultiplied(14, 17, 24, 246);
        visuals.extreme_bg_color = Color32::from_rgb(8, 10, 14);
        visuals.override_text_color = Some(Color32::from_gray(215));
        visuals.window_shadow = egui::Shadow::NONE;
        context.set_theme(egui::Theme::Dark);
        context.set_visuals(visuals);
        Self { title: title.into(), history: VecDeque::new(), problem: None }
    }

    pub(super) fn record(&mut self, sample: Sample) {
        if self.history.len() == FRAMES_PLOTTED {
            self.history.pop_front();
        }
        self.history.push_back(sample);
    }

    /// What a frame's kernels and its drawing have been taking.
    pub(super) fn usual_times(&self) -> (Option<Duration>, Option<Duration>) {
        (self.median(|sample| sample.stats.compute), self.median(|sample| sample.stats.vulkan))
    }

    fn median(&self, time: fn(&Sample) -> Option<Duration>) -> Option<Duration> {
        let mut recent: Vec<_> =
            self.history.iter().rev().take(FRAMES_IN_A_FIGURE).filter_map(time).collect();
        recent.sort_unstable();
        recent.get(recent.len() / 2).copied()
    }

    /// `presenting` says how pictures reach the window.
    pub(super) fn show(&self, ui: &mut Ui, session: &mut Session, controls: &mut Controls, presenting: &str) {
        let window = egui::Window::new(&self.title)
            .default_pos([12.0, 12.0])
            .default_width(WIDTH)
            .resizable(false)
            .fade_in(false);
        window.show(ui.ctx(), |ui| {
            ui.set_width(WIDTH);
            ui.label(session.compute.describe());
            ui.label(format!("Vulkan on {}", session.device.adapter().name));
            ui.label(RichText::new(format!("{}; {presenting}", session.path())).color(Color32::from_gray(150)));
            ui.separator();
            ui.horizontal(|ui| {
                for &mode in LaunchMode::ALL {
                    ui.selectable_value(&mut controls.mode, mode, mode.name());
                }
                ui.checkbox(&mut controls.flat_out, "flat out");
            });
            self.times(ui, session.backend());
            self.calls(ui);
            if !session.params.is_empty() {
                ui.separator();
            }
            let room = (ui.ctx().content_rect().bottom() - ui.cursor().top() - 80.0).max(60.0);
            let sliders = egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).auto_shrink([false, true]);
            sliders.show(ui, |ui| panels::params(ui, &session.blueprint.params, &mut session.params));
            ui.separator();
            let moving = if session.blueprint.camera.as_ref().is_some_and(|camera| camera.is_flat) { "pan" } else { "turn" };
            let [left, _, right] = session.blueprint.buttons.map(|is_taken| if is_taken { "Ctrl-" } else { "" });
            let keys = format!(
                "{left}Drag: {moving}.  {right}Right drag: pan.  Wheel: zoom.\n1-4: launch mode.  F: flat out.  R: reset view.\nBackspace: start again.  Esc: quit."
            );
            ui.label(RichText::new(keys).size(11.0).color(Color32::from_gray(150)));
        });
        panels::plots(ui.ctx(), &session.blueprint.plots, &session.plots.rows);
        self.problem.iter().for_each(|message| panels::problem(ui.ctx(), message));
    }

    fn times(&self, ui: &mut Ui, backend: Backend) {
        let kernels = if backend == Backend::Cuda { "CUDA" } else { "kernels" };
        let all = [
            Series { name: "frame", colour: Color32::from_gray(235), time: |sample| Some(sample.interval) },
            Series {
                name: "host",
                colour: Color32::from_rgb(255, 184, 77),
                time: |sample| Some(sample.stats.host),
            },
            Series {
                name: kernels,
                colour: Color32::from_rgb(130, 210, 90),
                time: |sample| sample.stats.compute,
            },
            Series {
                name: "Vulkan",
                colour: Color32::from_rgb(110, 180, 255),
                time: |sample| sample.stats.vulkan,
            },
        ];
        // A logarithmic axis, because a frame can last a thousand times as long as its host time.
        let plot = Plot::new("times")
            .height(110.0)
            .show_axes([false, true])
            .show_grid([false, true])
            .sense(egui::Sense::empty());
        let decades = |input: egui_plot::GridInput| {
            let (lowest, highest) =
                (input.bounds.0.ceil().max(-9.0) as i32, input.bounds.1.floor().min(9.0) as i32);
            (lowest..=highest)
                .map(|power| egui_plot::GridMark { value: power.into(), step_size: 4.0 })
                .collect()
        };
        let plot =
            plot.y_grid_spacer(decades).y_axis_formatter(|mark, _| in_words(10f64.powf(mark.value), 0));
        plot.include_x(0.0).include_x(FRAMES_PLOTTED as f64).include_y(-3.1).include_y(-1.9).show(
            ui,
            |plot| {
                for series in &all {
                    let point = |(index, sample)| {
                        Some([index as f64, (series.time)(sample)?.as_secs_f64().max(1e-7).log10()])
                    };
                    let points: PlotPoints = self.history.iter().enumerate().filter_map(point).collect();
                    plot.line(Line::new(series.name, points).color(series.colour));
                }
            },
        );
        ui.columns(all.len(), |columns| {
            for (ui, series) in columns.iter_mut().zip(&all) {
                ui.label(RichText::new(series.name).color(series.colour));
                ui.monospace(
                    self.median(series.time).map_or("-".into(), |median| in_words(median.as_secs_f64(), 1)),
                );
            }
        });
    }

    fn calls(&self, ui: &mut Ui) {
        let calls = self.history.back().map(|sample| sample.stats.calls).unwrap_or_default();
        ui.label(format!(
            "Launches a frame: {} graph, {} kernel",
            calls.graph_launches, calls.kernel_launches
        ));
        ui.label(format!("Allocations: {}.  Read-backs: {}.", calls.allocations, calls.read_backs));
    }
}

fn in_words(seconds: f64, decimals: usize) -> String {
    match seconds {
        ..0.9995e-3 => format!("{:.0} µs", seconds * 1e6),
        ..0.9995 => format!("{:.decimals$} ms", seconds * 1e3),
        _ => format!("{seconds:.decimals$} s"),
    }
}
