//! A draw's colours from buffers: given directly, or as scalars through a colour map.

use std::{collections::HashMap, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{
    ColourEncoding, ColourMap, Colours, Geometry, Instances, Lines, Object, OffsetScale, Per, Range, Scalars,
    Tubes,
};

use super::context::DrawContext;
use crate::{
    bounded::MAX_VALUE,
    file::{ScalarsSpec, ValueBuffer, parse_css},
    location::Name,
    world::bindings::ObjectProperty,
};

/// The maps so far, by how they were written. Draws that name one map share it.
pub(super) type ColourMaps = HashMap<Vec<String>, Arc<ColourMap>>;

pub(super) fn colours(values: &ValueBuffer, context: &DrawContext) -> Result<Colours> {
    let view = context.buffer(&values.buffer, "colours", &["float3", "float4", "uchar4"])?.view();
    let encoding = if view.words == 1 { ColourEncoding::SrgbBytes } else { ColourEncoding::LinearFloats };
    Ok(Colours { view, encoding, per: values.per })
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
    if object.material.uses_alpha && colours.all(|colours| colours.view.words == 3) {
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
