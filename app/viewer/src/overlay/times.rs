//! The last frames' times: a plot, and their medians and 99th percentiles.

use std::{collections::VecDeque, time::Duration};

use cugraft_interop::Calls;
use cugraft_session::{FrameStats, percentile};
use egui::{Color32, RichText, Ui};
use egui_plot::{GridInput, GridMark, HLine, Line, LineStyle, PlotPoints};

use super::theme::{self, faint, in_words};

const FRAMES_KEPT: usize = 240;
/// What is usual just now goes by this many frames.
const RECENT_FRAMES: usize = 31;

/// One drawn frame.
pub(crate) struct Sample {
    /// Since the drawn frame before it.
    pub(crate) interval: Duration,
    pub(crate) stats: FrameStats,
}

type TimeOf = fn(&Sample) -> Option<Duration>;

/// One line of the plot, and one column of the table.
struct Series<'a> {
    name: &'a str,
    colour: Color32,
    time_of: TimeOf,
}

/// One row of the table.
struct Percentile {
    name: &'static str,
    /// How the plot marks it for whole frames.
    style: LineStyle,
    /// By series.
    times: [Option<Duration>; 4],
}

#[derive(Default)]
pub(crate) struct Times(VecDeque<Sample>);

impl Times {
    pub(super) fn record(&mut self, sample: Sample) {
        if self.0.len() == FRAMES_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(sample);
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    fn recent(&self) -> impl Iterator<Item = &Sample> {
        self.0.iter().rev().take(RECENT_FRAMES)
    }

    /// What a frame's kernels and its drawing have been taking.
    pub(crate) fn usual(&self) -> (Option<Duration>, Option<Duration>) {
        let median = |time_of: TimeOf| percentile(self.recent().filter_map(time_of).collect(), 50);
        (median(|sample| sample.stats.compute), median(|sample| sample.stats.vulkan))
    }

    /// The calls that a usual frame makes.
    pub(super) fn calls(&self) -> Calls {
        let mut recent: Vec<_> = self.recent().map(|sample| sample.stats.calls).collect();
        recent.sort_by_key(|calls| calls.graph_launches + calls.kernel_launches);
        recent.get(recent.len().saturating_sub(1) / 2).copied().unwrap_or_default()
    }

    pub(super) fn show(&self, ui: &mut Ui, [compute_lane, drawing_lane]: [&str; 2]) {
        let series = [
            Series { name: "frame", colour: Color32::from_gray(235), time_of: |it| Some(it.interval) },
            Series { name: "host", colour: theme::HOST, time_of: |it| Some(it.stats.host) },
            Series { name: compute_lane, colour: theme::COMPUTE, time_of: |it| it.stats.compute },
            Series { name: drawing_lane, colour: theme::VULKAN, time_of: |it| it.stats.vulkan },
        ];
        let times_at = |percent| {
            series.each_ref().map(|it| percentile(self.0.iter().filter_map(it.time_of).collect(), percent))
        };
        let percentiles = [
            Percentile { name: "median", style: LineStyle::dashed_dense(), times: times_at(50) },
            Percentile { name: "99%", style: LineStyle::dotted_dense(), times: times_at(99) },
        ];
        self.show_plot(ui, &series, &percentiles);
        show_table(ui, &series, &percentiles);
    }

    /// Its axis is logarithmic, because a frame can last a thousand times as long as its host time.
    fn show_plot(&self, ui: &mut Ui, series: &[Series], percentiles: &[Percentile]) {
        let height = |time: Duration| time.as_secs_f64().max(1e-7).log10();
        let label = |height: f64| in_words(Duration::from_secs_f64(10f64.powf(height))).replace(".0", "");
        let plot = theme::still_plot("times")
            .height(84.0)
            .show_axes([false, true])
            .show_grid([false, true])
            .grid_color(Color32::from_gray(70))
            .y_grid_spacer(decades)
            .y_axis_min_width(44.0)
            .y_axis_formatter(|mark, _| label(mark.value))
            .include_x(0.0)
            .include_x(self.0.len().max(30) as f64)
            .include_y(-3.1)
            .include_y(-1.6);
        plot.show(ui, |plot| {
            for Percentile { name, style, times: [frame, ..] } in percentiles {
                if let Some(time) = *frame {
                    plot.hline(HLine::new(*name, height(time)).color(theme::FAINT).style(*style).width(0.7));
                }
            }
            for &Series { name, colour, time_of } in series {
                let point = |(index, sample)| Some([index as f64, height(time_of(sample)?)]);
                let points: PlotPoints = self.0.iter().enumerate().filter_map(point).collect();
                plot.line(Line::new(name, points).color(colour));
            }
        });
    }
}

/// A grid line at each power of ten.
fn decades(input: GridInput) -> Vec<GridMark> {
    let lowest = input.bounds.0.ceil().max(-9.0) as i32;
    let highest = input.bounds.1.floor().min(9.0) as i32;
    (lowest..=highest).map(|power| GridMark { value: power.into(), step_size: 8.0 }).collect()
}

fn show_table(ui: &mut Ui, series: &[Series], percentiles: &[Percentile]) {
    let table = egui::Grid::new("figures").min_col_width(58.0).min_row_height(12.0).spacing([2.0, 1.0]);
    table.show(ui, |ui| {
        ui.label("");
        for column in series {
            ui.label(RichText::new(column.name).color(column.colour));
        }
        for row in percentiles {
            ui.end_row();
            ui.label(faint(row.name));
            for time in row.times {
                ui.label(time.map_or("-".into(), in_words));
            }
        }
    });
}
