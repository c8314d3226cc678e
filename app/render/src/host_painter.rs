//! Draws egui's output over a picture in host memory, so that a headless run needs no graphics pipeline for it.

use egui::{
    Color32, ColorImage, ImageData, Rect, Rgba,
    epaint::{Primitive, Vertex},
    pos2,
};

#[derive(Default)]
pub struct HostPainter {
    context: egui::Context,
    /// The font's atlas, which is the only texture. Plain shapes use a white corner of it.
    atlas: ColorImage,
}

impl HostPainter {
    pub fn context(&self) -> &egui::Context {
        &self.context
    }

    /// `bgra` has the picture's sRGB bytes, row by row, and `scale` is its pixels in one of egui's points.
    pub fn paint(
        &mut self,
        bgra: &mut [u8],
        (size, scale): ([u32; 2], f32),
        paint: impl FnMut(&mut egui::Ui),
    ) {
        let picture = Rect::from_min_max(pos2(0.0, 0.0), pos2(size[0] as f32, size[1] as f32));
        let mut input = egui::RawInput { screen_rect: Some(picture / scale), ..Default::default() };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let mut output = self.context.run_ui(input, paint);
        output.textures_delta.free.clear();
        for delta in std::mem::take(&mut output.textures_delta.set).into_values().flatten() {
            let ImageData::Color(image) = &delta.image;
            let Some([left, top]) = delta.pos else {
                self.atlas = ColorImage::clone(image);
                continue;
            };
            for (index, &texel) in image.pixels.iter().enumerate() {
                self.atlas[(left + index % image.width(), top + index / image.width())] = texel;
            }
        }
        let mut rows: Vec<_> = bgra.as_chunks_mut().0.chunks_exact_mut(size[0] as usize).collect();
        for clipped in self.context.tessellate(output.shapes, scale) {
            let Primitive::Mesh(mesh) = clipped.primitive else { continue };
            for corners in mesh.indices.as_chunks().0 {
                self.fill(
                    &mut rows,
                    (clipped.clip_rect * scale).intersect(picture),
                    corners
                        .map(|index| mesh.vertices[index as usize])
                        .map(|it| Vertex { pos: it.pos * scale, ..it }),
                );
            }
        }
    }

    /// Blends in linear light, as the window's painter does.
    fn fill(&self, rows: &mut [&mut [[u8; 4]]], clip: Rect, corners: [Vertex; 3]) {
        // In whole 256ths of a pixel. A pixel's centre is nudged off any edge, so that only one of two neighbours has it.
        let places =
            corners.map(|corner| [corner.pos.x, corner.pos.y].map(|side| (f64::from(side) * 256.0).round()));
        let edge = |opposite: usize, [x, y]: [f64; 2]| {
            let ([x0, y0], [x1, y1]) = (places[(opposite + 1) % 3], places[(opposite + 2) % 3]);
            (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
        };
        let (area, colours) = (edge(0, places[0]), corners.map(|corner| linear(corner.color)));
        let bounds = Rect::from_points(&corners.map(|corner| corner.pos)).intersect(clip);
        let span = |low: f32, high: f32| (low - 0.51).ceil() as usize..(high - 0.49).ceil() as usize;
        for (y, row) in rows
            .iter_mut()
            .enumerate()
            .take(span(bounds.top(), bounds.bottom()).end)
            .skip(span(bounds.top(), bounds.bottom()).start)
        {
            for x in span(bounds.left(), bounds.right()) {
                let centre = [256.0 * x as f64 + 128.01, 256.0 * y as f64 + 128.000_013];
                let weights = [0, 1, 2].map(|corner| edge(corner, centre) / area);
                let Some(pixel) =
                    row.get_mut(x).filter(|_| area != 0.0 && weights.iter().all(|&weight| weight > 0.0))
                else {
                    continue;
                };
                let (mut colour, mut place) = (Rgba::TRANSPARENT, egui::Vec2::ZERO);
                for ((corner, own), weight) in corners.iter().zip(colours).zip(weights) {
                    (colour, place) =
                        (colour + own * weight as f32, place + corner.uv.to_vec2() * weight as f32);
                }
                let texel = |share: f32, side: usize| ((share * side as f32) as usize).min(side - 1);
                let ink = colour
                    * linear(
                        self.atlas[(texel(place.x, self.atlas.width()), texel(place.y, self.atlas.height()))],
                    );
                for (byte, light) in pixel.iter_mut().zip([ink.b(), ink.g(), ink.r()]) {
                    *byte = egui::ecolor::gamma_u8_from_linear_f32(
                        light + (1.0 - ink.a()) * egui::ecolor::linear_f32_from_gamma_u8(*byte),
                    );
                }
            }
        }
    }
}

fn linear(colour: Color32) -> Rgba {
    let [red, green, blue] = [colour.r(), colour.g(), colour.b()].map(egui::ecolor::linear_f32_from_gamma_u8);
    Rgba::from_rgba_premultiplied(red, green, blue, f32::from(colour.a()) / 255.0)
}
