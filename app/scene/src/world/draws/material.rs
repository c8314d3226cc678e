//! How a draw's surfaces take the light.

use cugraft_error::Result;
use cugraft_world::Material;

use super::context::DrawContext;
use crate::{expression::Number, file::DrawSpec, world::bindings::ObjectProperty};

pub(super) fn material(draw: &DrawSpec, context: &mut DrawContext) -> Result<Material> {
    let default = Material::default();
    Ok(Material {
        colour: colour(draw.colour.as_deref(), ObjectProperty::Colour, context)?,
        back_colour: colour(draw.back_colour.as_deref(), ObjectProperty::BackColour, context)?,
        roughness: context.bind(
            ObjectProperty::Roughness,
            draw.roughness.as_ref(),
            default.roughness,
            0.0..=1.0,
        )?,
        metallic: context.bind(
            ObjectProperty::Metallic,
            draw.metallic.as_ref(),
            default.metallic,
            0.0..=1.0,
        )?,
        sheen: context.bind(ObjectProperty::Sheen, draw.sheen.as_ref(), default.sheen, 0.0..=1.0)?,
        glow: context.bind(ObjectProperty::Glow, draw.glow.as_ref(), default.glow, 0.0..=1.0)?,
        clearcoat: context.bind(
            ObjectProperty::Clearcoat,
            draw.clearcoat.as_ref(),
            default.clearcoat,
            0.0..=1.0,
        )?,
        culls_backs: draw.culls_backs.unwrap_or(default.culls_backs),
        is_lit: draw.is_lit.unwrap_or(draw.primitive.value != "volume"),
        opacity: context.bind(ObjectProperty::Opacity, draw.opacity.as_ref(), default.opacity, 0.0..=1.0)?,
        uses_alpha: draw.uses_alpha,
    })
}

fn colour(
    channels: Option<&[Number]>,
    property: fn(usize) -> ObjectProperty,
    context: &mut DrawContext,
) -> Result<Option<[f32; 3]>> {
    let Some(channels) = channels else { return Ok(None) };
    let mut channel = |index| context.bind(property(index), channels.get(index), 1.0, -1e18..=1e18);
    Ok(Some([channel(0)?, channel(1)?, channel(2)?]))
}
