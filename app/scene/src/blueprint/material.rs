//! How a draw's surfaces look: its material, and its colour map.

use std::sync::Arc;

use cugraft_error::{Error, Result};
use cugraft_world::{BufferHandle, ColourMap, Material, Per, Range, Scalars};

use super::{bindings::ObjectProperty as Property, scope::Scope, varying::Real};
use crate::{
    colour::parse_css,
    scene::{
        draw as file,
        file::{Name, Number},
    },
};

/// Binds a property of the draw's object, and returns its value for now.
pub(super) type Bind<'a> = dyn FnMut(Property, Real) -> f32 + 'a;

pub(super) fn material(written: &file::Draw, scope: &Scope, bind: &mut Bind) -> Result<Material> {
    let default = Material::default();
    let mut colour = |numbers: &Option<Vec<Number>>, property: fn(usize) -> Property| -> Result<_> {
        let Some(numbers) = numbers else { return Ok(None) };
        let channels = scope.vector(Some(numbers), 1.0)?;
        Ok(Some([0, 1, 2].map(|channel| bind(property(channel), channels[channel].clone()))))
    };
    let front = colour(&written.colour, Property::Colour)?;
    let back = colour(&written.back_colour, Property::BackColour)?;
    let mut fraction = |number: &Option<Number>, default: f32, property| -> Result<_> {
        Ok(bind(property, scope.real_in(number.as_ref(), default.into(), 0.0..=1.0)?))
    };
    Ok(Material {
        colour: front,
        back_colour: back,
        roughness: fraction(&written.roughness, default.roughness, Property::Roughness)?,
        metallic: fraction(&written.metallic, default.metallic, Property::Metallic)?,
        sheen: fraction(&written.sheen, default.sheen, Property::Sheen)?,
        glow: fraction(&written.glow, default.glow, Property::Glow)?,
    })
}

pub(super) fn scalars(
    written: &file::Scalars,
    buffer: BufferHandle,
    scope: &Scope,
    bind: &mut Bind,
) -> Result<Scalars> {
    let map = Arc::new(colour_map(&written.map)?);
    let mut end = |index: usize| -> Result<_> {
        Ok(bind(Property::Range(index), scope.real_in(written.range.get(index), 0.0, -1e37..=1e37)?))
    };
    let range = Range::Given([end(0)?, end(1)?]);
    Ok(Scalars { buffer, per: Per::Vertex, map, range, legend: written.legend.clone() })
}

/// `written` is a map's name, or colours.
fn colour_map(written: &[Name]) -> Result<ColourMap> {
    if let [Name { value: name, place }] = written {
        let unknown = || Error::new(format!("there is no colour map `{name}`"));
        return ColourMap::named(name)
            .ok_or_else(|| unknown().at(place).suggesting(name, ColourMap::names()));
    }
    let stop = |stop: &Name| parse_css(&stop.value).map_err(|error| error.at(&stop.place));
    let stops = written.iter().map(stop).collect::<Result<Vec<_>>>()?;
    Ok(ColourMap::through(&stops).unwrap_or_default())
}
