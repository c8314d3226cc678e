//! The overlay as egui's triangles, which the page draws over the picture, so that text stays sharp.
//!
//! Each shape is a mesh of its own, and a page is sent only those that it does not have.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    sync::Arc,
};

use egui::{
    ImageData, Mesh, Rect,
    epaint::{self, ImageDelta},
};
use flate2::{Compression, write::ZlibEncoder};
use serde::Serialize;

/// Positions are whole numbers of steps, with so many in a pixel.
const SUBPIXELS: f32 = 16.0;
/// In place of a mesh's number in the last overlay.
const NEW_MESH: i32 = -1;

/// The font's texture, which is the only one and has no hue.
#[derive(Clone, Default)]
struct Atlas {
    size: [usize; 2],
    coverage: Vec<u8>,
}

/// All else that a page shows of the overlay.
#[derive(Clone, Default, PartialEq, Serialize)]
pub(crate) struct PageState {
    pub(crate) title: String,
    /// As CSS names it.
    pub(crate) cursor: &'static str,
    /// Whether a text field has the keyboard.
    pub(crate) takes_text: bool,
    /// The messages' text, for screen readers.
    pub(crate) messages: Vec<String>,
}

pub(crate) struct Overlay {
    pub(super) state: PageState,
    /// In pixels.
    size: [u32; 2],
    /// Each one's hash, and its words.
    meshes: Vec<(u64, Vec<i32>)>,
    atlas: Arc<Atlas>,
}

impl Overlay {
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.state, self.size) == (&other.state, other.size)
            && Arc::ptr_eq(&self.atlas, &other.atlas)
            && self.meshes.iter().map(|it| it.0).eq(other.meshes.iter().map(|it| it.0))
    }

    /// What makes it from the overlay that a page has, as little-endian 32-bit integers in zlib's format.
    pub(super) fn encode(&self, known: Option<&Self>) -> Vec<u8> {
        let [width, height] = self.atlas.size;
        let row = |atlas: &'_ Atlas, row: usize| atlas.coverage[row * width..][..width].to_vec();
        let old = known.map(|it| &it.atlas).filter(|it| it.size == self.atlas.size);
        let mut changed = (0..height).filter(|&index| {
            old.is_none_or(|old| !Arc::ptr_eq(old, &self.atlas) && row(old, index) != row(&self.atlas, index))
        });
        let rows = changed.next().map_or(0..0, |first| first..changed.next_back().unwrap_or(first) + 1);

        let sizes = [width, height, rows.start, rows.end, self.meshes.len()].map(|it| it as i32);
        let mut words = Vec::from_iter(self.size.map(|side| side as i32).into_iter().chain(sizes));
        let numbers: HashMap<_, _> = known.iter().flat_map(|it| &it.meshes).map(|it| it.0).zip(0..).collect();
        for (hash, mesh) in &self.meshes {
            match numbers.get(hash) {
                Some(&number) => words.push(number),
                None => words.extend([NEW_MESH].iter().chain(mesh)),
            }
        }
        let mut zlib = ZlibEncoder::new(Vec::new(), Compression::new(2));
        let texels = &self.atlas.coverage[rows.start * width..rows.end * width];
        let written = zlib.write_all(bytemuck::cast_slice(&words)).and_then(|()| zlib.write_all(texels));
        written.and_then(|()| zlib.finish()).expect("memory takes any write")
    }
}

#[derive(Default)]
pub(crate) struct Tessellator {
    atlas: Arc<Atlas>,
}

impl Tessellator {
    /// For a picture of `size` pixels.
    pub(crate) fn run(
        &mut self,
        context: &egui::Context,
        mut output: egui::FullOutput,
        size: [u32; 2],
        state: PageState,
    ) -> Overlay {
        output.textures_delta.free.clear();
        for change in std::mem::take(&mut output.textures_delta.set).into_values().flatten() {
            Arc::make_mut(&mut self.atlas).change(&change);
        }
        let scale = output.pixels_per_point;
        let options = context.tessellation_options(|options| *options);
        let mut tessellator = epaint::Tessellator::new(scale, options, self.atlas.size, Vec::new());
        let mut meshes = Vec::new();
        let mut mesh = Mesh::default();
        for shape in output.shapes.into_iter().filter(|it| it.clip_rect.is_positive()) {
            mesh.clear();
            tessellator.set_clip_rect(shape.clip_rect);
            tessellator.tessellate_shape(shape.shape, &mut mesh);
            if !mesh.is_empty() {
                let picture = Rect::from_min_max(egui::Pos2::ZERO, size.map(|side| side as f32).into());
                let words = self.words_of(&mesh, (shape.clip_rect * scale).intersect(picture), scale);
                let mut hasher = DefaultHasher::new();
                words.hash(&mut hasher);
                meshes.push((hasher.finish(), words));
            }
        }
        Overlay { state, size, meshes, atlas: self.atlas.clone() }
    }

    /// The clip's corners, the counts, and then each of x, y, u, v, the colours and the indices as a run of
    /// differences, which compress well.
    fn words_of(&self, mesh: &Mesh, clip: Rect, scale: f32) -> Vec<i32> {
        let corners = [clip.left(), clip.top(), clip.right(), clip.bottom()].map(|it| it.round() as i32);
        let mut words = Vec::with_capacity(6 + 5 * mesh.vertices.len() + mesh.indices.len());
        words.extend(corners.into_iter().chain([mesh.vertices.len() as i32, mesh.indices.len() as i32]));
        let [width, height] = self.atlas.size.map(|side| side as f32);
        let vertices = mesh.vertices.iter();
        let rounded = |value: f32| value.round() as i32;
        add_differences(&mut words, vertices.clone().map(|it| rounded(it.pos.x * scale * SUBPIXELS)));
        add_differences(&mut words, vertices.clone().map(|it| rounded(it.pos.y * scale * SUBPIXELS)));
        add_differences(&mut words, vertices.clone().map(|it| rounded(it.uv.x * width)));
        add_differences(&mut words, vertices.clone().map(|it| rounded(it.uv.y * height)));
        add_differences(&mut words, vertices.map(|it| i32::from_le_bytes(it.color.to_array())));
        add_differences(&mut words, mesh.indices.iter().map(|&index| index as i32));
        words
    }
}

fn add_differences(words: &mut Vec<i32>, values: impl Iterator<Item = i32>) {
    let mut last = 0;
    words.extend(values.map(|value| value.wrapping_sub(std::mem::replace(&mut last, value))));
}

impl Atlas {
    fn change(&mut self, change: &ImageDelta) {
        let ImageData::Color(image) = &change.image;
        if change.pos.is_none() {
            *self = Self { size: image.size, coverage: vec![0; image.pixels.len()] };
        }
        let [left, top] = change.pos.unwrap_or_default();
        let rows = self.coverage.chunks_exact_mut(self.size[0]).skip(top);
        for (row, changed) in rows.zip(image.pixels.chunks_exact(image.width().max(1))) {
            row[left..].iter_mut().zip(changed).for_each(|(texel, colour)| *texel = colour.a());
        }
    }
}
