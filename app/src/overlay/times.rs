//! The last frames' times: a plot, and their medians and 99th percentiles.

use std::{collections::VecDeque, time::Duration};

use cugraft_session::percentile;
use egui::{Color32, RichText, Ui};
use egui_plot::{HLine, Line, LineStyle, Plot, PlotPoints};

use super::theme::{self, faint, in_words};
use crate::{Calls, FrameStats};

const FRAMES_KEPT: usize = 240;
/// What is usual just now goes by this many.
const RECENT_FRAMES: usize = 31;

/// One drawn frame.
pub(crate) struct Sample {
    /// Since the drawn frame before it.
    pub(crate) interval: Duration,
    pub(crate) stats: FrameStats,
}

type Time = fn(&Sample) -> Option<Duration>;

#[derive(Default)]
pub(crate) struct Times(VecDeque<Sample>);

impl Times {
    pub(crate) fn record(&mut self, sample: Sample) {
        if self.0.len() == FRAMES_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(sample);
    }

    /// What a frame's kernels and its drawing have been taking.
    pub(crate) fn usual(&self) -> (Option<Duration>, Option<Duration>) {
        let median =
            |time: Time| percentile(self.0.iter().rev().take(RECENT_FRAMES).filter_map(time).collect(), 50);
        (median(|sample| sample.stats.compute), median(|sample| sample.stats.vulkan))
    }

    /// Those of a usual frame.
    pub(super) fn calls(&self) -> Calls {
        let mut recent: Vec<_> =
            self.0.iter().rev().take(RECENT_FRAMES).map(|sample| sample.stats.calls).collect();
        recent.sort_by_key(|calls| calls.graph_launches + calls.kernel_launches);
        recent.get(recent.len().saturating_sub(1) / 2).copied().unwrap_or_default()
    }

    /// `kernels` is the name of their side.
    pub(super) fn show(&self, ui: &mut Ui, kernels: &str) {
        let all: [(&str, Color32, Time); 4] = [
            ("frame", Color32::from_gray(235), |sample| Some(sample.interval)),
            ("host", theme::HOST, |sample| Some(sample.stats.host)),
            (kernels, theme::COMPUTE, |sample| sample.stats.compute),
            ("Vulkan", theme::VULKAN, |sample| sample.stats.vulkan),
        ];
        let rank = |time: Time, percent| percentile(self.0.iter().filter_map(time).collect(), percent);
        let rows = [("median", 50), ("99%", 99)]
            .map(|(name, percent)| (name, all.map(|(.., time)| rank(time, percent))));
        // A logarithmic axis, because a frame can last a thousand times as long as its host time.
        let height = |time: Duration| time.as_secs_f64().max(1e-7).log10();
        let decades = |input: egui_plot::GridInput| {
            let (lowest, highest) =
                (input.bounds.0.ceil().max(-9.0) as i32, input.bounds.1.floor().min(9.0) as i32);
            (lowest..=highest)
                .map(|power| egui_plot::GridMark { value: power.into(), step_size: 8.0 })
                .collect()
        };
        let plot = Plot::new("times")
            .height(84.0)
            .show_axes([false, true])
            .show_grid([false, true])
            .show_x(false)
            .show_y(false);
        let plot = plot
            .sense(egui::Sense::empty())
            .grid_color(Color32::from_gray(70))
            .y_grid_spacer(decades)
            .y_axis_min_width(44.0);
        let plot = plot.y_axis_formatter(|mark, _| {
            in_words(Duration::from_secs_f64(10f64.powf(mark.value))).replace(".0", "")
        });
        plot.include_x(0.0).include_x(self.0.len().max(30) as f64).include_y(-3.1).include_y(-1.6).show(
            ui,
            |plot| {
                for ((name, times), style) in
                    rows.iter().zip([LineStyle::dashed_dense(), LineStyle::dotted_dense()])
                {
                    times[0].into_iter().for_each(|time| {
                        plot.hline(
                            HLine::new(*name, height(time)).color(theme::FAINT).style(style).width(0.7),
                        )
                    });
                }
                for (name, colour, time) in all {
                    let point = |(index, sample)| Some([index as f64, height(time(sample)?)]);
                    plot.line(
                        Line::new(name, self.0.iter().enumerate().filter_map(point).collect::<PlotPoints>())
                            .color(colour),
                    );
                }
            },
        );
        egui::Grid::new("figures").min_col_width(58.0).min_row_height(12.0).spacing([2.0, 1.0]).show(
            ui,
            |ui| {
                ui.label("");
                all.iter().for_each(|&(name, colour, _)| _ = ui.label(RichText::new(name).color(colour)));
                for (name, times) in rows {
                    ui.end_row();
                    ui.label(faint(name));
                    times.into_iter().for_each(|time| _ = ui.label(time.map_or("-".into(), in_words)));
                }
            },
        );
    }
}
