//! Which of a frame's optional passes run, and at what size: shadows, occlusion, transparent layers and strips.

use cugraft_shaders::{self as shaders, BANDS_IN_STRIP, TILE};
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
/// A picture with more bands than this, and so larger than 3840×2160, is drawn a strip at a time.
const MAX_BANDS_AT_ONCE: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effects {
    /// The texels along a side of a shadow map, if there are shadows.
    pub(crate) shadow_side: Option<u32>,
    /// Whether the passes that find occlusion run, for the ambient light or for shadows.
    pub(crate) finds_occlusion: bool,
    /// Whether any draw is transparent.
    pub(crate) has_layers: bool,
    /// Whether there are volumes or splats.
    pub(crate) has_media: bool,
    /// Whether a very large picture can be drawn a strip at a time.
    pub(crate) allows_strips: bool,
    pub(crate) has_clip_planes: bool,
    /// As [`shaders::Frame::mark_width`].
    pub(crate) mark_width: f32,
}

impl Effects {
    /// For a picture of this size. What could change no pixel is left out.
    pub(crate) fn of(
        world: &World,
        description: &Description,
        size: [u32; 2],
        is_joined: bool,
        allows_strips: bool,
    ) -> Self {
        let lighting = &world.lighting;
        let solid = || {
            description.draws[..description.media.first_draw as usize]
                .iter()
                .filter(|draw| draw.kind != shaders::ADDITIVE_POINTS)
        };
        let has_lit_volume = description.media.has(shaders::WITH_LIGHT);
        let is_darkened = |draw: &shaders::Draw| draw.is_lit != 0 && draw.kind != shaders::IMAGE;
        let has_receiver = lighting.has_ground || solid().any(is_darkened);
        let has_occluder = is_joined || solid().any(|it| it.is_transparent == 0 && it.kind != shaders::LINES);
        let has_shadows = lighting.has_shadows()
            && (has_receiver || has_lit_volume)
            && (solid().next().is_some() || has_lit_volume && lighting.has_ground);
        let side =
            size[0].max(size[1]).next_multiple_of(64).clamp(*SHADOW_SIDES.start(), *SHADOW_SIDES.end());
        Self {
            shadow_side: has_shadows.then_some(side),
            finds_occlusion: has_shadows || lighting.has_occlusion && has_receiver && has_occluder,
            has_layers: description.has_transparency,
            has_media: !description.media.is_empty(),
            allows_strips: allows_strips && !is_joined,
            has_clip_planes: !world.clip_planes.is_empty(),
            mark_width: solid().map(|draw| draw.width).fold(0.0, f32::max),
        }
    }

    /// The rows of a strip, if a picture of this size has strips.
    pub(crate) fn strip_rows(&self, size: [u32; 2]) -> Option<u32> {
        (self.allows_strips && bands(size) > MAX_BANDS_AT_ONCE).then(|| BANDS_IN_STRIP * band_rows(size))
    }

    /// Whether the graphics pipeline can draw this kind in a picture of this size. It has no rods and no strips, and
    /// cannot cut or blend.
    pub(crate) fn suits_hardware(&self, kind: Kind, is_transparent: bool, size: [u32; 2]) -> bool {
        kind.is_solid()
            && !(kind.is_rod() || is_transparent || self.has_clip_planes || self.strip_rows(size).is_some())
    }

    /// The most times that the rasterisers take a solid draw. A strip in which a shape is only found counts for less.
    pub(crate) fn passes_over(&self, is_transparent: bool, size: [u32; 2]) -> u32 {
        let in_view = match self.strip_rows(size) {
            _ if is_transparent => 2 * bands(size),
            Some(rows) => (1 + u32::from(self.finds_occlusion)) * (1 + size[1].div_ceil(rows) / 4),
            None => 1,
        };
        in_view + self.shadow_side.map_or(0, |_| shaders::CASCADES)
    }
}

/// The rows in a band of a picture of this size.
pub(crate) fn band_rows([width, height]: [u32; 2]) -> u32 {
    ((MAX_LAYER_PIXELS / u64::from(width)) as u32 / TILE * TILE).min(height.next_multiple_of(TILE))
}

pub(crate) fn bands(size: [u32; 2]) -> u32 {
    size[1].div_ceil(band_rows(size))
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
