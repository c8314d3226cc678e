//! Draws egui's output over a picture in host memory, for runs with no window.

use egui::{
    Color32, ColorImage, ImageData, Rect, Rgba,
    ecolor::{gamma_u8_from_linear_f32, linear_f32_from_gamma_u8},
    epaint::{ImageDelta, Primitive, Vertex},
    pos2,
};

#[derive(Default)]
pub(crate) struct HostPainter {
    context: egui::Context,
    /// The font's atlas, which is the only texture. Plain shapes use a white corner of it.
    atlas: ColorImage,
}

impl HostPainter {
    pub(crate) fn context(&self) -> &egui::Context {
        &self.context
    }

    /// Lays out `contents`, and draws them over `bgra`: the picture's sRGB bytes, row by row. `scale` is its
    /// pixels in one of egui's points. With no bytes, it only lays out.
    pub(crate) fn paint(
        &mut self,
        bgra: &mut [u8],
        size: [u32; 2],
        scale: f32,
        contents: impl FnMut(&mut egui::Ui),
    ) {
        let picture = Rect::from_min_max(pos2(0.0, 0.0), pos2(size[0] as f32, size[1] as f32));
        let mut input = egui::RawInput { screen_rect: Some(picture / scale), ..Default::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let mut output = self.context.run_ui(input, contents);
        output.textures_delta.free.clear();
        for change in std::mem::take(&mut output.textures_delta.set).into_values().flatten() {
            self.change_atlas(&change);
        }
        let mut rows: Vec<_> = bgra.as_chunks_mut().0.chunks_exact_mut(size[0] as usize).collect();
        for clipped in self.context.tessellate(output.shapes, scale) {
            let Primitive::Mesh(mesh) = clipped.primitive else { continue };
            let clip = (clipped.clip_rect * scale).intersect(picture);
            for indices in mesh.indices.as_chunks().0 {
                let corners = indices.map(|index| mesh.vertices[index as usize]);
                self.fill_triangle(&mut rows, clip, corners.map(|it| Vertex { pos: it.pos * scale, ..it }));
            }
        }
    }

    fn change_atlas(&mut self, change: &ImageDelta) {
        let ImageData::Color(image) = &change.image;
        let Some([left, top]) = change.pos else {
            self.atlas = ColorImage::clone(image);
            return;
        };
        for (index, &texel) in image.pixels.iter().enumerate() {
            self.atlas[(left + index % image.width(), top + index / image.width())] = texel;
        }
    }

    /// The nearest texel.
    fn sample_atlas(&self, uv: egui::Vec2) -> Rgba {
        let texel = |fraction: f32, side: usize| ((fraction * side as f32) as usize).min(side - 1);
        linear(self.atlas[(texel(uv.x, self.atlas.width()), texel(uv.y, self.atlas.height()))])
    }

    /// Blends in linear light, as a window's overlay does.
    fn fill_triangle(&self, rows: &mut [&mut [[u8; 4]]], clip: Rect, corners: [Vertex; 3]) {
        // In whole 256ths of a pixel.
        let snapped = corners.map(|it| [it.pos.x, it.pos.y].map(|axis| (f64::from(axis) * 256.0).round()));
        let edge_function = |opposite: usize, [x, y]: [f64; 2]| {
            let [x0, y0] = snapped[(opposite + 1) % 3];
            let [x1, y1] = snapped[(opposite + 2) % 3];
            (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        };
        let area = edge_function(0, snapped[0]);
        if area == 0.0 {
            return;
        }
        let colours = corners.map(|corner| linear(corner.color));
        let bounds = Rect::from_points(&corners.map(|corner| corner.pos)).intersect(clip);
        let span = |low: f32, high: f32| (low - 0.51).ceil() as usize..(high - 0.49).ceil() as usize;
        for y in span(bounds.top(), bounds.bottom()) {
            let Some(row) = rows.get_mut(y) else { return };
            for x in span(bounds.left(), bounds.right()) {
                // The centre is nudged off any edge, so that only one of two neighbouring triangles has it.
                let centre = [256.0 * x as f64 + 128.01, 256.0 * y as f64 + 128.000_013];
                let weights = [0, 1, 2].map(|corner| edge_function(corner, centre) / area);
                let is_inside = weights.iter().all(|&weight| weight > 0.0);
                let Some(pixel) = row.get_mut(x).filter(|_| is_inside) else { continue };
                let mut colour = Rgba::TRANSPARENT;
                let mut uv = egui::Vec2::ZERO;
                for ((corner, own), weight) in corners.iter().zip(colours).zip(weights) {
                    colour = colour + own * weight as f32;
                    uv += corner.uv.to_vec2() * weight as f32;
                }
                let ink = colour * self.sample_atlas(uv);
                if ink != Rgba::TRANSPARENT {
                    blend(pixel, ink);
                }
            }
        }
    }
}

/// `ink` is premultiplied, and the pixel is not.
fn blend(bgra: &mut [u8; 4], ink: Rgba) {
    let below = (1.0 - ink.a()) * f32::from(bgra[3]) / 255.0;
    let alpha = ink.a() + below;
    for (byte, light) in bgra.iter_mut().zip([ink.b(), ink.g(), ink.r()]) {
        *byte = gamma_u8_from_linear_f32((light + below * linear_f32_from_gamma_u8(*byte)) / alpha);
    }
    bgra[3] = (255.0 * alpha).round() as u8;
}

fn linear(colour: Color32) -> Rgba {
    let [red, green, blue] = [colour.r(), colour.g(), colour.b()].map(linear_f32_from_gamma_u8);
    Rgba::from_rgba_premultiplied(red, green, blue, f32::from(colour.a()) / 255.0)
}
