//! Draws a legend's text and rectangles on whole pixels, in ink that suits what is behind them.

use std::{f32::consts::FRAC_PI_2, sync::Arc};

use cugraft_world::{Lighting, colour::to_srgb};
use egui::{
    Align, Align2, Color32, FontId, Galley, Mesh, Painter, Pos2, Rect, Shape, TextFormat, Vec2,
    epaint::TextShape,
    text::{LayoutJob, TextWrapping},
    vec2,
};

const LIGHT_INK: Color32 = Color32::from_gray(245);
/// Near the studio's backdrop, where it is then hardly seen.
const SKY_HALO: Color32 = Color32::from_rgb(26, 31, 48);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Palette {
    pub(super) ink: Color32,
    /// Outlines the ink, so that it shows over a sky or the geometry.
    pub(super) halo: Color32,
}

impl Palette {
    pub(super) fn against(lighting: &Lighting) -> Self {
        let background = lighting.background.map(|linear| linear.map(to_srgb));
        Self {
            ink: if lighting.has_light_background() { Color32::BLACK } else { LIGHT_INK },
            halo: background.map_or(SKY_HALO, |[red, green, blue]| Color32::from_rgb(red, green, blue)),
        }
    }
}

/// It takes pixels, where egui takes points.
pub(super) struct Pen {
    painter: Painter,
    pixels_per_point: f32,
    pub(super) palette: Palette,
    /// The text's size.
    pub(super) em: f32,
}

/// Text that has been laid out.
pub(super) struct Text {
    galley: Arc<Galley>,
    pub(super) size: Vec2,
}

impl Pen {
    pub(super) fn new(context: &egui::Context, palette: Palette, em: f32) -> Self {
        let painter = context.layer_painter(egui::LayerId::background());
        Self { painter, pixels_per_point: context.pixels_per_point(), palette, em }
    }

    /// The width of lines and halos.
    pub(super) fn line_width(&self) -> f32 {
        (self.em / 16.0).round().max(1.0)
    }

    pub(super) fn fill(&self, rectangles: impl IntoIterator<Item = (Rect, Color32)>) {
        let mut mesh = Mesh::default();
        for (area, colour) in rectangles {
            mesh.add_colored_rect(area / self.pixels_per_point, colour);
        }
        self.painter.add(mesh);
    }

    pub(super) fn triangle(&self, corners: [Pos2; 3], colour: Color32) {
        let corners = corners.map(|corner| corner / self.pixels_per_point).to_vec();
        let stroke = (self.line_width() / self.pixels_per_point, self.palette.ink);
        self.painter.add(Shape::convex_polygon(corners, colour, stroke));
    }

    /// Lays out one line from pieces, each of which may be a superscript. To fit `max_width` it shrinks a little,
    /// and is then cut short, or if `wraps` goes on in further lines.
    pub(super) fn lay_out(&self, pieces: &[(&str, bool)], max_width: f32, wraps: bool) -> Text {
        let at_size = |em: f32, max_width: f32| {
            let mut job = LayoutJob::default();
            for &(piece, is_raised) in pieces {
                let size = if is_raised { 0.72 * em } else { em }.round().max(1.0);
                let font_id = FontId::proportional(size / self.pixels_per_point);
                let valign = if is_raised { Align::TOP } else { Align::BOTTOM };
                job.append(
                    piece,
                    0.0,
                    TextFormat { font_id, valign, color: self.palette.ink, ..TextFormat::default() },
                );
            }
            job.wrap = TextWrapping::truncate_at_width(max_width / self.pixels_per_point);
            job.wrap.max_rows = if wraps { usize::MAX } else { 1 };
            let galley = self.painter.layout_job(job);
            Text { size: galley.size() * self.pixels_per_point, galley }
        };
        let whole = at_size(self.em, f32::INFINITY);
        if whole.size.x <= max_width {
            return whole;
        }
        at_size((self.em * (max_width / whole.size.x).max(0.75)).floor(), max_width)
    }

    pub(super) fn write(&self, text: &Text, at: Pos2, anchor: Align2) {
        self.outlined(text, anchor.anchor_size(at, text.size).min, 0.0);
    }

    /// `anchor` is on the box that the text has once it runs upwards.
    pub(super) fn write_upwards(&self, text: &Text, at: Pos2, anchor: Align2) {
        self.outlined(text, anchor.anchor_size(at, text.size.yx()).left_bottom(), -FRAC_PI_2);
    }

    fn outlined(&self, text: &Text, origin: Pos2, angle: f32) {
        let stamp = |offset: Vec2, colour| {
            let at = (origin.round() + offset) / self.pixels_per_point;
            let shape = TextShape::new(at, text.galley.clone(), colour);
            self.painter.add(shape.with_angle(angle).with_override_text_color(colour));
        };
        for [x, y] in [[-1i8, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]] {
            stamp(vec2(x.into(), y.into()) * self.line_width(), self.palette.halo);
        }
        stamp(Vec2::ZERO, self.palette.ink);
    }
}
