//! Which of a frame's optional passes run, and at what size: shadows, occlusion and transparent layers.

use cugraft_shaders::{self as shaders, TILE};
use cugraft_world::{ClipPlane, UpConversions, World};
use glam::{DVec3, Mat4, Vec3, Vec4};

use crate::{
    description::Description,
    kinds::Kind,
    space::{LocalSpace, narrowed},
};

/// A shadow map is as wide as the picture, within these.
const SHADOW_SIDES: std::ops::RangeInclusive<u32> = 256..=4096;
/// The most pixels whose transparent layers are kept at a time. A larger picture is blended in bands of rows.
pub(crate) const MAX_LAYER_PIXELS: u64 = 1 << 21;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    /// The texels along a side of a shadow map, if there are shadows.
    pub(crate) shadow_side: Option<u32>,
    /// Whether the passes that find occlusion run, for the ambient light or for shadows.
    pub(crate) finds_occlusion: bool,
    /// The rows in a band, if any draw is transparent.
    pub(crate) band_rows: Option<u32>,
    pub(crate) has_clip_planes: bool,
    /// As [`shaders::Frame::mark_width`].
    pub(crate) mark_width: f32,
}

impl Effects {
    /// For a picture of this size. What could change no pixel is left out.
    pub(crate) fn of(world: &World, description: &Description, size: [u32; 2], is_joined: bool) -> Self {
        let lighting = &world.lighting;
        let solid = || description.draws.iter().filter(|draw| draw.kind != shaders::ADDITIVE_POINTS);
        let is_darkened = |draw: &shaders::Draw| draw.is_lit != 0 && draw.kind != shaders::IMAGE;
        let has_receiver = lighting.has_ground || solid().any(is_darkened);
        let has_occluder = is_joined || solid().any(|it| it.is_transparent == 0 && it.kind != shaders::LINES);
        let has_shadows = lighting.has_shadows() && has_receiver && solid().next().is_some();
        let side =
            size[0].max(size[1]).next_multiple_of(64).clamp(*SHADOW_SIDES.start(), *SHADOW_SIDES.end());
        let rows = (MAX_LAYER_PIXELS / u64::from(size[0])) as u32 / TILE * TILE;
        Self {
            shadow_side: has_shadows.then_some(side),
            finds_occlusion: has_shadows || lighting.has_occlusion && has_receiver && has_occluder,
            band_rows: description.has_transparency.then(|| rows.min(size[1].next_multiple_of(TILE))),
            has_clip_planes: !world.clip_planes.is_empty(),
            mark_width: solid().map(|draw| draw.width).fold(0.0, f32::max),
        }
    }

    /// The bands of a picture so many rows high.
    pub(crate) fn bands(&self, height: u32) -> u32 {
        self.band_rows.map_or(0, |rows| height.div_ceil(rows))
    }

    /// Whether the graphics pipeline can draw this kind. It has no rods, and cannot cut or blend.
    pub(crate) fn suits_hardware(&self, kind: Kind, is_transparent: bool) -> bool {
        kind.is_solid() && !(kind.is_rod() || is_transparent || self.has_clip_planes)
    }

    /// The most times that the rasterisers take a solid draw.
    pub(crate) fn passes_over(&self, is_transparent: bool, height: u32) -> u32 {
        let in_view = if is_transparent { 2 * self.bands(height) } else { 1 };
        in_view + self.shadow_side.map_or(0, |_| shaders::CASCADES)
    }
}

/// As [`shaders::Frame::clip_planes`], and the four after them.
pub(crate) fn clip_planes(world: &World, space: &LocalSpace) -> [[f32; 16]; 2] {
    let mut columns = [Vec4::W; ClipPlane::MAX_COUNT];
    for (column, plane) in columns.iter_mut().zip(&world.clip_planes) {
        let normal = DVec3::from(plane.normal);
        // A scene's expressions may pass through a normal of zeros, which cuts nothing.
        let normal = (normal / normal.abs().max_element()).normalize_or_zero();
        let kept: Vec3 = world.up.upright(-normal.as_vec3());
        *column = kept.extend(narrowed(normal.dot(space.local_from_world(plane.point))));
    }
    let matrix = |[a, b, c, d]: [Vec4; 4]| Mat4::from_cols(a, b, c, d).to_cols_array();
    [0, 1].map(|half| matrix(columns.as_chunks().0[half]))
}
