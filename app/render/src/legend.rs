//! The legends of colour maps. They scale with the picture, so a window and a capture have the same ones.

use cugraft_world::{Range, Scalars, World};
use egui::{
    Align2, Color32, FontId, Mesh, Pos2, Rect, pos2,
    text::{LayoutJob, TextWrapping},
    vec2,
};

pub struct Legend {
    title: String,
    colours: Vec<Color32>,
    range: [f32; 2],
}

impl Legend {
    pub fn all(world: &World) -> Vec<Self> {
        let legend = |scalars: &Scalars| {
            let Range::Given(range) = scalars.range else { return None };
            let title = scalars.legend.clone()?;
            let colours = scalars.map.srgb().map(|[red, green, blue]| Color32::from_rgb(red, green, blue));
            Some(Self { title, colours: colours.collect(), range: range.map(|end| end as f32) })
        };
        world.visible().filter_map(|object| legend(object.scalars.as_ref()?)).collect()
    }

    /// Stacks them up from the bottom right corner.
    pub fn paint_all(legends: &[Self], context: &egui::Context) {
        let (painter, picture) = (context.layer_painter(egui::LayerId::background()), context.content_rect());
        let unit = (picture.height() / 720.0).clamp(0.7, 6.0);
        for (row, legend) in legends.iter().enumerate() {
            let corner = picture.max - unit * vec2(216.0, 84.0 + 70.0 * row as f32);
            legend.paint(&painter, corner.round(), unit);
        }
    }

    fn paint(&self, painter: &egui::Painter, corner: Pos2, unit: f32) {
        let area =
            |x, y, width, height| Rect::from_min_size(corner + unit * vec2(x, y), unit * vec2(width, height));
        let (panel, bar) = (area(0.0, 0.0, 196.0, 64.0), area(12.0, 28.0, 172.0, 10.0));
        painter.rect_filled(panel, 6.0 * unit, Color32::BLACK);
        let text = |at: Pos2, align: Align2, text: &str, size: f32| {
            let ink = Color32::from_gray(210);
            let mut job = LayoutJob::simple_singleline(text.into(), FontId::proportional(size * unit), ink);
            job.wrap = TextWrapping::truncate_at_width(bar.width());
            let line = painter.layout_job(job);
            painter.galley(align.anchor_size(at, line.size()).min, line, ink);
        };
        text(bar.left_top() - vec2(0.0, 5.0 * unit), Align2::LEFT_BOTTOM, &self.title, 13.0);
        let mut mesh = Mesh::default();
        for (index, &colour) in (0..).zip(&self.colours) {
            let x = bar.left() + bar.width() * index as f32 / (self.colours.len() - 1) as f32;
            [bar.top(), bar.bottom()].into_iter().for_each(|y| mesh.colored_vertex(pos2(x, y), colour));
            if index > 0 {
                (2 * index - 2..2 * index).for_each(|first| mesh.add_triangle(first, first + 1, first + 2));
            }
        }
        painter.add(mesh);
        let [low, high] = self.range;
        for (at, align, value) in [
            (bar.left_bottom(), Align2::LEFT_TOP, low),
            (bar.center_bottom(), Align2::CENTER_TOP, low.midpoint(high)),
            (bar.right_bottom(), Align2::RIGHT_TOP, high),
        ] {
            text(at + vec2(0.0, 4.0 * unit), align, &label(value, high - low), 11.0);
        }
    }
}

/// With the digits that tell it from values a hundredth of `span` away.
fn label(value: f32, span: f32) -> String {
    let magnitude = |number: f32| number.abs().max(1e-37).log10().floor() as i32;
    let digits = (magnitude(value) - magnitude(span) + 2).clamp(0, 6) as usize;
    let rounded: f32 = format!("{value:.digits$e}").parse().unwrap_or(value);
    match rounded.abs() {
        0.0 | 1e-3..1e6 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn labels_are_short_and_tell_the_ends_apart() {
        let labels =
            [(0.0, 1.0), (0.300_4, 0.6), (273.15, 0.5), (-1234.56, 5000.0), (2.5e-9, 5e-9), (7.0, 0.0)];
        assert_eq!(
            labels.map(|(value, span)| super::label(value, span)),
            ["0", "0.3", "273.15", "-1230", "2.5e-9", "7"]
        );
    }
}
