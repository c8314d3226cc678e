//! Sorts egui's triangles into the tiles of the picture that they touch.

use std::{ops::RangeInclusive, sync::LazyLock};

use cugraft_shaders::{OVERLAY_TILE_HEIGHT, OVERLAY_TILE_WIDTH, OverlayTile, OverlayTriangle, OverlayVertex};
use cugraft_world::colour::to_linear;
use egui::{ClippedPrimitive, Color32, Pos2, Rect, Vec2, epaint::Primitive};

/// What the overlay's shader reads. The vectors are kept from frame to frame for their memory.
#[derive(Default)]
pub(super) struct Tiles {
    vertices: Vec<OverlayVertex>,
    triangles: Vec<OverlayTriangle>,
    /// Only those that have triangles.
    pub(super) tiles: Vec<OverlayTile>,
    /// The numbers of each tile's triangles, in the order of drawing.
    lists: Vec<u32>,
    /// A tile's number and a triangle's, in the order of drawing.
    pairs: Vec<(u32, u32)>,
    /// By tile: its count of triangles, and then the next place in its list.
    cursors: Vec<u32>,
}

impl Tiles {
    /// `scale` is the pixels in one of egui's points.
    pub(super) fn fill(&mut self, primitives: &[ClippedPrimitive], size: [u32; 2], scale: f32) {
        self.vertices.clear();
        self.triangles.clear();
        self.pairs.clear();
        let picture = Rect::from_min_size(Pos2::ZERO, Vec2::from(size.map(|side| side as f32)));
        let columns = size[0].div_ceil(OVERLAY_TILE_WIDTH);
        for clipped in primitives {
            let Primitive::Mesh(mesh) = &clipped.primitive else { continue };
            let first = self.vertices.len() as u32;
            self.vertices.extend(mesh.vertices.iter().map(|vertex| {
                let [red_green, blue_alpha] = pack_colour(vertex.color);
                let position = (vertex.pos * scale).into();
                OverlayVertex { position, uv: vertex.uv.into(), red_green, blue_alpha }
            }));
            let clip = (clipped.clip_rect * scale).intersect(picture);
            for indices in mesh.indices.as_chunks().0 {
                self.add_triangle(indices.map(|index| first + index), clip, columns);
            }
        }
        self.sort(columns, size[1].div_ceil(OVERLAY_TILE_HEIGHT));
    }

    /// The vertices, the triangles, the tiles and the lists.
    pub(super) fn arrays(&self) -> [&[u8]; 4] {
        [
            bytemuck::cast_slice(&self.vertices),
            bytemuck::cast_slice(&self.triangles),
            bytemuck::cast_slice(&self.tiles),
            bytemuck::cast_slice(&self.lists),
        ]
    }

    fn add_triangle(&mut self, [a, b, c]: [u32; 3], clip: Rect, columns: u32) {
        let corners = [a, b, c].map(|index| Pos2::from(self.vertices[index as usize].position));
        let bounds = Rect::from_points(&corners).intersect(clip);
        let Some(across) = pixels_between(bounds.left(), bounds.right()) else { return };
        let Some(down) = pixels_between(bounds.top(), bounds.bottom()) else { return };
        let number = self.triangles.len() as u32;
        let first_pixel = across.start() | down.start() << 16;
        let last_pixel = across.end() | down.end() << 16;
        self.triangles.push(OverlayTriangle { a, b, c, first_pixel, last_pixel });
        for row in down.start() / OVERLAY_TILE_HEIGHT..=down.end() / OVERLAY_TILE_HEIGHT {
            let mut left = *across.start();
            let mut right = *across.end();
            // A panel is a fan of slivers, whose boxes are far larger than they are.
            if right - left > 2 * OVERLAY_TILE_WIDTH {
                let top = (row * OVERLAY_TILE_HEIGHT) as f32;
                let span = span_in_band(corners, top, top + OVERLAY_TILE_HEIGHT as f32);
                left = left.max(span.min as u32);
                right = right.min(span.max as u32);
            }
            let touched = left / OVERLAY_TILE_WIDTH..=right / OVERLAY_TILE_WIDTH;
            self.pairs.extend(touched.map(|column| (row * columns + column, number)));
        }
    }

    /// A counting sort, which keeps the order of drawing.
    fn sort(&mut self, columns: u32, rows: u32) {
        self.tiles.clear();
        self.lists.resize(self.pairs.len(), 0);
        if self.pairs.is_empty() {
            return;
        }
        self.cursors.clear();
        self.cursors.resize((columns * rows) as usize, 0);
        for &(tile, _) in &self.pairs {
            self.cursors[tile as usize] += 1;
        }
        let mut end = 0;
        for (tile, cursor) in (0..).zip(&mut self.cursors).filter(|(_, count)| **count > 0) {
            let first = end;
            end += std::mem::replace(cursor, first);
            let corner = (tile % columns * OVERLAY_TILE_WIDTH) | (tile / columns * OVERLAY_TILE_HEIGHT) << 16;
            self.tiles.push(OverlayTile { corner, first, end });
        }
        for &(tile, triangle) in &self.pairs {
            let cursor = &mut self.cursors[tile as usize];
            self.lists[*cursor as usize] = triangle;
            *cursor += 1;
        }
    }
}

/// The pixels whose centres lie between two coordinates that are inside the picture, if any do.
fn pixels_between(low: f32, high: f32) -> Option<RangeInclusive<u32>> {
    let first = (low + 0.499) as u32;
    let end = (high + 0.501) as u32;
    (first < end).then(|| first..=end - 1)
}

/// How far left and right a triangle reaches between two heights.
fn span_in_band(corners: [Pos2; 3], top: f32, bottom: f32) -> egui::Rangef {
    let mut span = egui::Rangef::NOTHING;
    for (index, from) in corners.into_iter().enumerate() {
        let way = corners[(index + 1) % 3] - from;
        // A level edge's ends are also those of the other two.
        if way.y == 0.0 || from.y.max(from.y + way.y) < top || from.y.min(from.y + way.y) > bottom {
            continue;
        }
        for y in [top, bottom] {
            let x = from.x + way.x * ((y - from.y) / way.y).clamp(0.0, 1.0);
            span = egui::Rangef::new(span.min.min(x), span.max.max(x));
        }
    }
    span
}

/// Premultiplied linear red, green, blue and alpha, in 16 bits each.
pub(super) fn pack_colour(colour: Color32) -> [u32; 2] {
    static LINEAR: LazyLock<[u32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|byte| (65535.0 * to_linear(byte as f32 / 255.0)).round() as u32)
    });
    let [red, green, blue] = [colour.r(), colour.g(), colour.b()].map(|byte| LINEAR[usize::from(byte)]);
    [red | green << 16, blue | (257 * u32::from(colour.a())) << 16]
}
