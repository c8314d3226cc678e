//! Paints an editor's chart: the histogram, the curve over it, and below them the colours and the range's ends.

use cugraft_render::histograms::Histogram;
use cugraft_world::{Object, OpacityCurve, Range, colour::to_srgb};
use egui::{Align2, Color32, FontId, Mesh, Pos2, Rect, Shape, Stroke, Ui, pos2, vec2};

use crate::overlay::theme::{self, figures_for, in_figures};

const PLOT_HEIGHT: f32 = 84.0;
const STRIP_HEIGHT: f32 = 8.0;
const LABEL_HEIGHT: f32 = 14.0;
/// The room round the plot, for the points at its edges.
const INSET: f32 = 6.0;
/// The colours in the strip, and the columns under the curve.
const COLUMNS: usize = 128;
/// A curve with more points shows only the one at the pointer.
const MAX_HANDLES: usize = 48;
/// An edited point's numbers are whole multiples of one over this, which is finer than the chart.
const STEPS: f32 = 1000.0;
/// A value that is a smaller share of the range's length is written as 0.
const NEGLIGIBLE: f64 = 1e-5;
const BARS: Color32 = Color32::from_rgb(62, 72, 92);

/// Where a chart's parts are.
pub(super) struct Chart {
    /// The range runs across it, and opacities up it.
    plot: Rect,
}

impl Chart {
    pub(super) const HEIGHT: f32 = PLOT_HEIGHT + 2.0 * INSET + STRIP_HEIGHT + LABEL_HEIGHT;

    pub(super) fn new(area: Rect) -> Self {
        let size = vec2(area.width() - theme::SCROLL_BAR_ROOM - 2.0 * INSET, PLOT_HEIGHT);
        Self { plot: Rect::from_min_size(area.min + vec2(INSET, INSET), size.max(vec2(1.0, 1.0))) }
    }

    pub(super) fn position_of(&self, [share, opacity]: [f32; 2]) -> Pos2 {
        self.plot.lerp_inside(vec2(share, 1.0 - opacity))
    }

    /// The nearest point that a curve can have, with numbers that are short to write.
    pub(super) fn point_at(&self, position: Pos2) -> [f32; 2] {
        let across = (self.plot.clamp(position) - self.plot.min) / self.plot.size();
        [across.x, 1.0 - across.y].map(|it| (it * STEPS).round() / STEPS)
    }

    /// The `active` point stands out, and has its value written below.
    pub(super) fn paint(
        &self,
        ui: &Ui,
        object: &Object,
        histogram: Option<&Histogram>,
        curve: &OpacityCurve,
        active: Option<usize>,
    ) {
        let painter = ui.painter();
        let background = self.plot.expand(INSET);
        let strip = Rect::from_x_y_ranges(
            self.plot.x_range(),
            background.bottom()..=background.bottom() + STRIP_HEIGHT,
        );
        painter.rect_filled(
            background.with_max_y(strip.bottom() + LABEL_HEIGHT),
            3.0,
            theme::PLOT_BACKGROUND,
        );
        let points = curve.points();
        let mut mesh = Mesh::default();
        if let Some(histogram) = histogram {
            self.add_bars(&mut mesh, &histogram.counts);
        }
        for column in 0..COLUMNS {
            let [left, middle, right] = [0.0, 0.5, 1.0].map(|part| (column as f32 + part) / COLUMNS as f32);
            let colour = colour_at(object, middle);
            let under = self.column(left, right, opacity_at(points, middle));
            mesh.add_colored_rect(under, colour.gamma_multiply(0.3));
            mesh.add_colored_rect(Rect::from_x_y_ranges(under.x_range(), strip.y_range()), colour);
        }
        painter.add(mesh);

        let ends = [[0.0, points[0][1]], [1.0, points[points.len() - 1][1]]];
        let line =
            Vec::from_iter(ends[..1].iter().chain(points).chain(&ends[1..]).map(|&it| self.position_of(it)));
        // A path's joints would make spikes at narrow peaks.
        let segments = line.array_windows().filter(|[from, to]| from != to);
        painter.extend(segments.map(|&ends| Shape::line_segment(ends, Stroke::new(1.5, theme::TEXT))));
        for (index, &point) in points.iter().enumerate() {
            let centre = self.position_of(point);
            if active == Some(index) {
                painter.circle_filled(centre, 5.0, theme::HOST);
            } else if points.len() <= MAX_HANDLES {
                painter.circle(centre, 3.5, colour_at(object, point[0]), Stroke::new(1.5, theme::TEXT));
            }
        }

        let range = match object.scalars.as_ref().map(|scalars| scalars.range) {
            Some(Range::Given(ends)) => Some(ends),
            Some(Range::Automatic) => histogram.and_then(|histogram| histogram.range),
            None => Some([0.0, 1.0]),
        };
        if let Some(range) = range {
            let labels = strip.translate(vec2(0.0, STRIP_HEIGHT + 1.0));
            paint_values(ui, labels, range, active.and_then(|index| points.get(index)));
        }
    }

    /// From the foot of the plot, between two shares of the range.
    fn column(&self, left: f32, right: f32, height: f32) -> Rect {
        Rect::from_min_max(
            self.position_of([left, height]),
            pos2(self.position_of([right, 0.0]).x, self.plot.bottom()),
        )
    }

    /// Their heights are logarithms, since most of a volume is often empty.
    fn add_bars(&self, mesh: &mut Mesh, counts: &[u32]) {
        let height = |count: u32| (count as f32).ln_1p();
        let tallest = height(counts.iter().copied().max().unwrap_or(0));
        for (bin, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let [left, right] = [bin, bin + 1].map(|edge| edge as f32 / counts.len() as f32);
            mesh.add_colored_rect(self.column(left, right, height(count) / tallest), BARS);
        }
    }
}

/// Writes the range's ends at the top corners of `area`, and between them the value at a point.
fn paint_values(ui: &Ui, area: Rect, [first, last]: [f64; 2], point: Option<&[f32; 2]>) {
    let figures = figures_for([first.min(last), first.max(last)]) + 1;
    let write = |corner: Align2, value: f64, colour| {
        let is_negligible = value.abs() < NEGLIGIBLE * (last - first).abs();
        let text = in_figures(if is_negligible { 0.0 } else { value }, figures);
        ui.painter().text(corner.pos_in_rect(&area), corner, text, FontId::monospace(10.0), colour);
    };
    write(Align2::LEFT_TOP, first, theme::FAINT);
    write(Align2::RIGHT_TOP, last, theme::FAINT);
    if let Some(&[share, _]) = point {
        let share = f64::from(share);
        write(Align2::CENTER_TOP, (1.0 - share) * first + share * last, theme::HOST);
    }
}

/// At a share of the range. A volume whose samples have their own colours has a ramp of greys.
fn colour_at(object: &Object, share: f32) -> Color32 {
    let [red, green, blue] = match (&object.scalars, object.colours, object.material.colour) {
        (Some(scalars), None, None) => scalars.map.srgb_at(share),
        (_, None, Some(colour)) => colour.map(to_srgb),
        _ => return BARS.lerp_to_gamma(theme::TEXT, share),
    };
    Color32::from_rgb(red, green, blue)
}

fn opacity_at(points: &[[f32; 2]], share: f32) -> f32 {
    let next = points.partition_point(|point| point[0] <= share);
    let [left, low] = points[next.saturating_sub(1)];
    let [right, high] = points[next.min(points.len() - 1)];
    if right > left { egui::lerp(low..=high, (share - left) / (right - left)) } else { low }
}
