//! The memory that passes work in. Each part is made when a frame first needs it, or more of it. A frame holds a
//! clone, so none that is in flight loses a part.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_interop::vulkan::Place;
use cugraft_shaders::{self as shaders, Push};

use crate::{
    annotations::MarkCounts,
    bloom,
    device::Memory,
    effects::{Effects, MAX_LAYER_PIXELS},
    hardware::{Attachments, Hardware},
    kinds::{Kind, VariantSet},
    media::Workspace,
    mipmaps,
    passes::Programs,
    target::Target,
};

const QUEUE_BYTES: u64 =
    size_of::<shaders::QueueHead>() as u64 + 4 * shaders::WHOLE_JOBS as u64 + 8 * shaders::SHARED_JOBS as u64;

/// A pixel's transparent layers, and its tail.
const LAYER_BYTES: u64 = 32 * (shaders::LAYERS as u64 + 1);

type Part = Option<Arc<Memory>>;

/// [`Push`] and [`shaders::Frame`] say what each buffer holds. The shading pass leaves the first two as zeros.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    visibility: Part,
    sums: Part,
    farthest: Part,
    pub(crate) queue: Part,
    pub(crate) light: Part,
    pub(crate) bloom: Part,
    distances: Part,
    occlusions: Part,
    light_views: Part,
    shadow_maps: Part,
    layers: Part,
    blends: Part,
    layer_stops: Part,
    splat_shares: Part,
    pub(crate) media: Workspace,
    mipmaps: Part,
    marks: Part,
    mark_tiles: Part,
    pub(crate) attachments: Option<Arc<Attachments>>,
}

/// What decides how much of it a frame needs.
#[derive(Clone, Copy)]
pub(crate) struct Demand<'a> {
    pub(crate) programs: &'a Programs,
    pub(crate) views_in_piece: u32,
    pub(crate) has_bloom: bool,
    pub(crate) effects: Effects,
    pub(crate) marks: Option<MarkCounts>,
    /// Those of all the mipmaps.
    pub(crate) texels: u64,
    /// Whether compute passes rasterise any solid draw.
    pub(crate) has_compute_raster: bool,
    /// With `None`, nothing goes through the graphics pipeline.
    pub(crate) hardware: Option<&'a Hardware>,
}

pub(crate) fn address_of(part: &Part) -> [u32; 2] {
    shaders::address(part.as_deref().map_or(0, Memory::address))
}

fn if_used(part: &Part, is_used: bool) -> [u32; 2] {
    if is_used { address_of(part) } else { [0; 2] }
}

/// A ground under a volume has occlusion, with nothing solid.
fn needs_visibility(variants: VariantSet, is_joined: bool, effects: &Effects) -> bool {
    variants.has_solid() || is_joined || effects.finds_occlusion
}

impl Scratch {
    /// Adds what it lacks for drawing at the target's size.
    pub(crate) fn provide(&mut self, target: &Target, demand: Demand) -> Result<()> {
        let Demand {
            programs,
            views_in_piece,
            has_bloom,
            effects,
            marks,
            texels,
            has_compute_raster,
            hardware,
        } = demand;
        let variants = programs.variants;
        let pixels = target.bytes() / 4 * u64::from(views_in_piece);
        let [width, height] = target.size();
        let strip_rows = effects.strip_rows(target.size());
        let in_strip = strip_rows.map_or(pixels, |rows| u64::from(width) * u64::from(rows));
        let grow = |part: &mut Part, is_needed: bool, bytes: u64, is_zeroed: bool| -> Result<()> {
            if is_needed && part.as_ref().is_none_or(|memory| memory.bytes() < bytes) {
                let device = target.device();
                let made = if is_zeroed {
                    Memory::zeroed(device, bytes)
                } else {
                    Memory::new(device, bytes, Place::Device)
                };
                *part = Some(made.map_err(|cause| target.too_large(cause))?.into());
            }
            Ok(())
        };
        grow(
            &mut self.visibility,
            needs_visibility(variants, programs.is_joined, &effects),
            32 * in_strip,
            true,
        )?;
        grow(&mut self.sums, variants.has(Kind::AdditivePoints), 32 * in_strip, true)?;
        let [across, down] = target.size().map(|side| u64::from(side.div_ceil(shaders::TILE)));
        let depths = pixels + across * down * u64::from(views_in_piece);
        let hides_points = has_compute_raster && variants.has(Kind::Points) && strip_rows.is_none();
        grow(&mut self.farthest, hides_points, 4 * depths, false)?;
        grow(&mut self.queue, has_compute_raster && variants.has_triangles(), QUEUE_BYTES, false)?;
        let views = u64::from(views_in_piece);
        let padded = u64::from(width.next_multiple_of(shaders::PATTERN_SIDE)) * u64::from(height) * views;
        grow(&mut self.distances, effects.finds_occlusion, 4 * padded, false)?;
        grow(&mut self.occlusions, effects.finds_occlusion, 4 * pixels, false)?;
        if let Some(side) = effects.shadow_side {
            let maps = u64::from(shaders::CASCADES) * views;
            let words = if programs.has_transparency { shaders::TRANSPARENT_SHADOW_WORDS } else { 1 };
            grow(&mut self.light_views, true, maps * size_of::<shaders::View>() as u64, false)?;
            grow(&mut self.shadow_maps, true, maps * u64::from(side).pow(2) * u64::from(4 * words), false)?;
        }
        if effects.has_layers {
            let bytes = u64::from(shaders::LAYERS_HEAD_BYTES) + LAYER_BYTES * pixels.min(MAX_LAYER_PIXELS);
            grow(&mut self.layers, true, bytes, true)?;
        }
        let has_media = programs.media != 0;
        grow(
            &mut self.blends,
            effects.has_layers || has_media,
            u64::from(shaders::BLEND_BYTES) * in_strip,
            false,
        )?;
        let stop_bytes = u64::from(shaders::LAYER_STOPS * shaders::LAYER_STOP_BYTES);
        grow(&mut self.layer_stops, effects.has_layers && has_media, stop_bytes * in_strip, false)?;
        let has_shares = programs.media & (shaders::WITH_SPLATS | shaders::WITH_OUTPUTS) != 0;
        grow(&mut self.splat_shares, has_shares, u64::from(shaders::SPLAT_SHARE_BYTES) * in_strip, false)?;
        grow(&mut self.mipmaps, texels > 0, mipmaps::TEXEL_BYTES * texels, false)?;
        if let Some([of_marks, of_tiles]) = marks.as_ref().map(MarkCounts::bytes) {
            grow(&mut self.marks, true, views * of_marks, false)?;
            grow(&mut self.mark_tiles, true, views * of_tiles, false)?;
        }
        if has_bloom {
            let texels = |[width, height]: [u32; 2]| u64::from(width) * u64::from(height);
            let texels: u64 = bloom::levels(target.size()).into_iter().map(texels).sum();
            grow(&mut self.light, true, 8 * pixels, false)?;
            grow(&mut self.bloom, true, bloom::TEXEL_BYTES * texels, false)?;
        }
        let lacks_attachments = variants.has_solid() && strip_rows.is_none() && self.attachments.is_none();
        if let Some(hardware) = hardware.filter(|_| lacks_attachments) {
            self.attachments = Some(hardware.attachments_for(target)?.into());
        }
        Ok(())
    }

    /// The addresses of its buffers, for a frame that has these variants. The passes skip a buffer at 0.
    pub(crate) fn addresses(&self, variants: VariantSet, is_joined: bool, effects: &Effects) -> Push {
        Push {
            visibility: if_used(&self.visibility, needs_visibility(variants, is_joined, effects)),
            sums: if_used(&self.sums, variants.has(Kind::AdditivePoints)),
            farthest: address_of(&self.farthest),
            queue: address_of(&self.queue),
            ..Push::default()
        }
    }

    /// The fields of a frame that are about these effects, textures and marks.
    pub(crate) fn describe(&self, effects: &Effects) -> shaders::Frame {
        let has_shadows = effects.shadow_side.is_some();
        let has_layers = effects.has_layers;
        shaders::Frame {
            distances: if_used(&self.distances, effects.finds_occlusion),
            occlusions: if_used(&self.occlusions, effects.finds_occlusion),
            light_views: if_used(&self.light_views, has_shadows),
            shadow_maps: if_used(&self.shadow_maps, has_shadows),
            layers: if_used(&self.layers, has_layers),
            blends: if_used(&self.blends, has_layers || effects.has_media),
            media_buffers: shaders::MediaBuffers {
                layer_stops: address_of(&self.layer_stops),
                splat_shares: address_of(&self.splat_shares),
                ..self.media.buffers
            },
            layer_pixels: self.layers.as_ref().map_or(0, |layers| {
                ((layers.bytes() - u64::from(shaders::LAYERS_HEAD_BYTES)) / LAYER_BYTES) as u32
            }),
            mipmaps: address_of(&self.mipmaps),
            marks: address_of(&self.marks),
            mark_tiles: address_of(&self.mark_tiles),
            shadow_side: effects.shadow_side.unwrap_or(0),
            mark_width: effects.mark_width,
            ..shaders::Frame::default()
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        let parts = [&self.visibility, &self.sums, &self.farthest, &self.queue, &self.light, &self.bloom];
        let of_effects = [
            &self.distances,
            &self.occlusions,
            &self.light_views,
            &self.shadow_maps,
            &self.layers,
            &self.blends,
            &self.layer_stops,
            &self.splat_shares,
            &self.mipmaps,
            &self.marks,
            &self.mark_tiles,
        ];
        parts
            .into_iter()
            .chain(of_effects)
            .flatten()
            .map(|it| it.bytes())
            .chain(self.attachments.iter().map(|it| it.bytes()))
            .chain([self.media.bytes()])
            .sum()
    }
}
