//! Sets lines of text as glyphs on whole pixels, and keeps each glyph's texels.

use std::collections::HashMap;

use cugraft_shaders::{GLYPH_MARK, Mark};
use egui::{
    Color32, FontDefinitions, FontFamily, FontId, Vec2,
    epaint::{
        FontColorTransferFunction, Fonts,
        text::{Glyph, TextOptions},
    },
    text::{LayoutJob, TextWrapping},
};

use super::metrics::LINE_HEIGHT;

/// A line may shrink to this share of its size, before it is cut short.
const MIN_SHRINKING: f32 = 0.75;
/// No picture has room for more characters in a line, so the rest are not looked at.
const MAX_LINE_CHARS: usize = 2000;

/// Glyphs, from the top left of their box.
#[derive(Default)]
pub(super) struct SetText {
    pub(super) glyphs: Vec<Mark>,
    pub(super) size: Vec2,
}

impl SetText {
    /// Adds another text, whose top left is then at `corner`.
    pub(super) fn add(&mut self, other: Self, corner: Vec2) {
        let moved = |point: [f32; 2]| (Vec2::from(point) + corner.round()).into();
        self.glyphs.extend(other.glyphs.iter().map(|it| Mark {
            from: moved(it.from),
            to: moved(it.to),
            ..*it
        }));
        self.size = self.size.max(corner + other.size);
    }
}

/// It serves pictures with one size of text.
pub(super) struct Typesetter {
    em: f32,
    fonts: Fonts,
    /// How much the ink and the halo cover. Their number is even.
    texels: Vec<[u8; 2]>,
    /// A glyph's first texel, by its corner in the fonts' atlas.
    first_texels: HashMap<[u16; 2], u32>,
}

impl Typesetter {
    pub(super) fn new(em: f32) -> Self {
        let options = TextOptions {
            // There is room for some thousands of glyphs.
            max_texture_side: (64 * em as usize).next_power_of_two().clamp(1024, 16384),
            color_transfer_function: FontColorTransferFunction::Gamma(0.8),
            subpixel_binning: false,
            ..TextOptions::default()
        };
        let mut faces = FontDefinitions::default();
        // The monospace font has signs that the proportional one lacks, such as ⁻ and ∇.
        let signs = faces.families[&FontFamily::Monospace][0].clone();
        faces.families.entry(FontFamily::Proportional).or_default().insert(1, signs);
        let fonts = Fonts::new(options, faces);
        Self { em, fonts, texels: Vec::new(), first_texels: HashMap::new() }
    }

    /// Whether it can go on with text of this size. The fonts would soon replace an atlas that is half full.
    pub(super) fn suits(&self, em: f32) -> bool {
        self.em == em && self.fonts.font_atlas_fill_ratio() < 0.5
    }

    /// Frees the layouts of earlier pictures' texts.
    pub(super) fn begin_picture(&mut self) {
        self.fonts.begin_pass(*self.fonts.options());
    }

    pub(super) fn texels(&self) -> &[[u8; 2]] {
        &self.texels
    }

    /// The width of lines and halos, in pixels.
    pub(super) fn line_width(&self) -> f32 {
        (self.em / 16.0).round().max(1.0)
    }

    /// One line with an em of so many pixels. To fit `max_width` it shrinks a little, and is then cut short.
    pub(super) fn line(&mut self, text: &str, em: f32, max_width: f32) -> SetText {
        let text = String::from_iter(text.chars().take(MAX_LINE_CHARS));
        let mut lay_out = |em: f32, max_width: f32| {
            let font = FontId::proportional(em.round().max(1.0));
            let mut job = LayoutJob::simple_singleline(text.clone(), font, Color32::WHITE);
            job.wrap = TextWrapping::truncate_at_width(max_width);
            self.fonts.with_pixels_per_point(1.0).layout_job(job)
        };
        let mut galley = lay_out(em, f32::INFINITY);
        if galley.size().x > max_width {
            galley = lay_out((em * (max_width / galley.size().x).max(MIN_SHRINKING)).floor(), max_width);
        }
        let halo = Vec2::splat(self.line_width());
        let mut glyphs = Vec::new();
        for glyph in galley.rows.iter().flat_map(|row| &row.glyphs).filter(|it| !it.uv_rect.is_nothing()) {
            let from = (glyph.pos + glyph.uv_rect.offset).round().to_vec2() - halo;
            let to = from + glyph.uv_rect.size + 2.0 * halo;
            let first = self.first_texel(glyph);
            glyphs.push(Mark {
                kind: GLYPH_MARK,
                from: from.into(),
                to: to.into(),
                first,
                ..Mark::default()
            });
        }
        SetText { glyphs, size: galley.size() }
    }

    /// Each of the lines as [`Self::line`] sets it, centred under the one before.
    pub(super) fn lines<'a>(
        &mut self,
        lines: impl Iterator<Item = &'a str>,
        em: f32,
        max_width: f32,
    ) -> SetText {
        let lines = Vec::from_iter(lines.map(|line| self.line(line, em, max_width)));
        let width = lines.iter().map(|line| line.size.x).fold(0.0, f32::max);
        let mut all = SetText::default();
        for (row, line) in lines.into_iter().enumerate() {
            let corner = Vec2::new(0.5 * (width - line.size.x), row as f32 * LINE_HEIGHT * em);
            all.add(line, corner);
        }
        all
    }

    /// A glyph's texels have a border for its halo, which is its ink spread by a disc.
    fn first_texel(&mut self, glyph: &Glyph) -> u32 {
        let [min, max] = [glyph.uv_rect.min, glyph.uv_rect.max];
        if let Some(&known) = self.first_texels.get(&min) {
            return known;
        }
        let first = self.texels.len();
        let atlas = self.fonts.texture_atlas().image();
        let radius = self.line_width() as usize;
        let [columns, rows] = [0, 1].map(|axis| usize::from(max[axis] - min[axis]));
        let stride = columns + 2 * radius;
        self.texels.resize((first + stride * (rows + 2 * radius)).next_multiple_of(2), [0; 2]);
        let texels = &mut self.texels[first..];
        for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
            let ink = atlas[(usize::from(min[0]) + x, usize::from(min[1]) + y)].a();
            texels[(y + radius) * stride + x + radius][0] = ink;
            for row in (0..=2 * radius).filter(|_| ink > 0) {
                let reach = (radius * (radius + 1) - row.abs_diff(radius).pow(2)).isqrt();
                let run = &mut texels[(y + row) * stride + x + radius - reach..][..=2 * reach];
                run.iter_mut().for_each(|[_, halo]| *halo = ink.saturating_mul(2).max(*halo));
            }
        }
        self.first_texels.insert(min, first as u32);
        first as u32
    }
}
