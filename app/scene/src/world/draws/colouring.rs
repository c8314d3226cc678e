//! A draw's colours from buffers: given directly, or as scalars through a colour map.

use std::{collections::HashMap, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{
    ColourEncoding, ColourMap, Colours, Geometry, Instances, Lines, Object, OffsetScale, Per, Range, Scalars,
    Texture, Tubes,
};

use super::context::DrawContext;
use crate::{
    bounded::MAX_VALUE,
    expression::Expression,
    file::{ScalarsSpec, TextureKeys, ValueBuffer, parse_css},
    location::Name,
    world::bindings::ObjectProperty,
};

/// The maps so far, by how they were written. Draws that name one map share it.
pub(super) type ColourMaps = HashMap<Vec<String>, Arc<ColourMap>>;

pub(super) fn colours(values: &ValueBuffer, context: &DrawContext) -> Result<Colours> {
    let view = context.buffer(&values.buffer, "colours", &["float3", "float4", "uchar4"])?.view();
    let encoding = if view.words == 1 {
        ColourEncoding::SrgbBytes
    } else if context.scope.file.draws[context.index].is_srgb {
        ColourEncoding::SrgbFloats
    } else {
        ColourEncoding::LinearFloats
    };
    Ok(Colours { view, encoding, per: values.per })
}

/// Without `texture_size`, a buffer has the size of its file.
pub(super) fn texture(written: &TextureKeys, geometry: &Geometry, context: &DrawContext) -> Result<Texture> {
    let TextureKeys { texels, uv, .. } = written;
    let error = |message: String| Error::scene(message).at(&texels.location);
    if !matches!(geometry, Geometry::Triangles(_) | Geometry::Grid(_)) {
        return Err(error("only triangles, quads and grids take a `texture`".into()));
    }
    let Colours { view, encoding, .. } =
        colours(&ValueBuffer { buffer: texels.clone(), per: Per::Vertex }, context)?;
    let side = |axis: usize, part: &str| -> Result<u32> {
        if let Some(size) = &written.size {
            return context.scope.count(&size[axis], 1, "a side of a texture");
        }
        let of_file = texels.location.with(Expression::Name(texels.part(part).value));
        let unknown = |_| error("the draw needs `texture_size = [columns, rows]`".into());
        context.scope.count(&of_file, 1, "a side of a texture").map_err(unknown)
    };
    let size = [side(0, "width")?, side(1, "height")?];
    if size[0].max(size[1]) > Texture::MAX_SIDE {
        return Err(error(format!("a texture has at most {} texels along a side", Texture::MAX_SIDE)));
    }
    context.check_length(texels, u64::from(size[0]) * u64::from(size[1]), "texels")?;
    check_length(&ValueBuffer { buffer: uv.clone(), per: Per::Vertex }, geometry, None, context)?;
    let uv = context.buffer(uv, "uv", &["float2", "float3", "float4"])?.view();
    Ok(Texture { uv, texels: view, encoding, size })
}

pub(super) fn scalars(
    written: &ScalarsSpec,
    context: &mut DrawContext,
    maps: &mut ColourMaps,
) -> Result<Scalars> {
    let buffer = context.buffer(&written.values.buffer, "scalars", &["float"])?.handle;
    let key = Vec::from_iter(written.map.iter().map(|word| word.value.clone()));
    let map = match maps.get(&key) {
        Some(map) => map.clone(),
        None => maps.entry(key).or_insert(Arc::new(colour_map(&written.map)?)).clone(),
    };
    let mut end = |end| {
        context.bind_double(ObjectProperty::Range(end), written.range.get(end), 0.0, -MAX_VALUE..=MAX_VALUE)
    };
    let range = if written.range.is_empty() { Range::Automatic } else { Range::Given([end(0)?, end(1)?]) };
    Ok(Scalars {
        buffer,
        values: OffsetScale::IDENTITY,
        per: written.values.per,
        map,
        range,
        legend: written.legend.clone(),
    })
}

/// Fails unless there is a value for each vertex, face or instance that can be drawn.
pub(super) fn check_length(
    values: &ValueBuffer,
    geometry: &Geometry,
    instances: Option<&Instances>,
    context: &DrawContext,
) -> Result<()> {
    let (needed, things) = match (values.per, geometry) {
        (Per::Instance, _) => (instances.map_or(1, |instances| instances.count.max), "instances"),
        (Per::Vertex, Geometry::Image(image)) => (image.size[0] * image.size[1], "cells"),
        (Per::Vertex, Geometry::Volume(volume)) => (volume.size.iter().product(), "samples"),
        (Per::Vertex, Geometry::Grid(grid)) => (grid.columns * grid.rows, "vertices"),
        (Per::Vertex, _) => (geometry.vertices().map_or(0, |vertices| vertices.len.max), "vertices"),
        (Per::Face, Geometry::Triangles(triangles)) => (triangles.vertices.primitives.max, "faces"),
        (Per::Face, Geometry::Lines(Lines { vertices, .. }) | Geometry::Tubes(Tubes { vertices, .. })) => {
            (vertices.primitives.max, "lines")
        }
        (Per::Face, _) => {
            let error = Error::scene("only triangles, quads and lines take a value for each face");
            return Err(error.at(&values.buffer.location).with_help("`colours` and `scalars` go by vertex"));
        }
    };
    context.check_length(&values.buffer, needed.into(), things)
}

/// Fails if the object uses an alpha that none of its colours has.
pub(super) fn check_alpha(object: &Object) -> Result<()> {
    let mut colours =
        object.colours.into_iter().chain(object.instances.and_then(|instances| instances.colours));
    let has_alpha =
        colours.any(|it| it.view.words != 3) || object.texture.is_some_and(|it| it.texels.words != 3);
    if object.material.uses_alpha && !has_alpha {
        return Err(
            Error::scene("`alpha` needs colours of float4 or uchar4").with_help("`opacity` is one for all")
        );
    }
    Ok(())
}

/// `written` is a map's name, or colours, or empty for the default.
fn colour_map(written: &[Name]) -> Result<ColourMap> {
    if let [Name { value: name, location }] = written {
        let unknown = || Error::scene(format!("there is no colour map `{name}`")).at(location);
        return ColourMap::named(name).ok_or_else(|| unknown().suggesting(name, ColourMap::names()));
    }
    let stop = |stop: &Name| parse_css(&stop.value).map_err(|error| error.at(&stop.location));
    let stops = written.iter().map(stop).collect::<Result<Vec<_>>>()?;
    Ok(ColourMap::through(&stops).unwrap_or_default())
}
