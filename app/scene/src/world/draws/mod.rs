//! Turns a scene's draws into objects, and checks them against their buffers.

mod colouring;
mod context;
mod geometry;
mod image;
mod instances;
mod material;
mod primitive;
mod splats;
mod volume;

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{Geometry, Object, OffsetScale, Points};

use super::bindings::Bindings;
use crate::{buffers::Buffers, file::DrawSpec, scope::Scope};
use colouring::ColourMaps;
use context::DrawContext;

/// An object for each draw. `earlier` has those of the same scene before a size grew, or is empty.
pub(super) fn objects(
    scope: &Scope,
    buffers: &Buffers,
    bindings: &mut Bindings,
    earlier: &[Object],
) -> Result<Vec<Object>> {
    let mut maps = ColourMaps::default();
    let mut objects = Vec::new();
    for (index, draw) in scope.file.draws.iter().enumerate() {
        let mut object = object(draw, &mut DrawContext { scope, buffers, bindings, index }, &mut maps)?;
        // A point's default width goes by its buffer's size, and must not jump when that grows.
        if let Geometry::Points(points) = &mut object.geometry
            && let Some(Object { geometry: Geometry::Points(before), .. }) = earlier.get(index)
            && draw.width.is_none()
        {
            points.width = before.width;
        }
        objects.push(object);
    }
    Ok(objects)
}

fn object(draw: &DrawSpec, context: &mut DrawContext, maps: &mut ColourMaps) -> Result<Object> {
    let mut geometry = geometry::geometry(draw, context)?;
    let mut instances = draw.instances.as_ref().map(|it| instances::instances(it, context)).transpose()?;
    if let (Geometry::Points(points), Some(instances), None) = (&mut geometry, instances, &draw.width) {
        let all = u64::from(points.vertices.primitives.max) * u64::from(instances.count.max);
        points.width = Points::default_width(all);
    }
    for values in draw.colour_sources() {
        colouring::check_length(values, &geometry, instances.as_ref(), context)?;
    }
    let colours = |values| colouring::colours(values, context);
    if let (Some(instances), Some(written)) = (&mut instances, &draw.instances) {
        instances.colours = written.colours.as_ref().map(colours).transpose()?;
    }
    let texture = draw.texture.as_ref().map(|it| colouring::texture(it, &geometry, context)).transpose()?;
    let labels = labels(draw, &geometry)?;
    let mut object = Object {
        name: draw.name.clone(),
        is_visible: draw.is_visible,
        geometry,
        instances,
        coordinates: OffsetScale::IDENTITY,
        colours: draw.colours.as_ref().map(colours).transpose()?,
        scalars: draw.scalars.as_ref().map(|it| colouring::scalars(it, context, maps)).transpose()?,
        texture,
        labels,
        material: material::material(draw, context)?,
    };
    colouring::check_alpha(&object).map_err(|error| error.at(&draw.primitive.location))?;
    volume::keep_detail(&mut object);
    Ok(object)
}

fn labels(draw: &DrawSpec, geometry: &Geometry) -> Result<Option<Arc<[String]>>> {
    let Some(first) = draw.labels.first() else { return Ok(None) };
    let has_points = matches!(geometry, Geometry::Points(_) | Geometry::Spheres(_) | Geometry::Arrows(_));
    let Some(vertices) = geometry.vertices().filter(|_| has_points) else {
        return Err(Error::scene("only `points`, `spheres` and `arrows` take `labels`").at(&first.location));
    };
    let (texts, room) = (draw.labels.len(), vertices.primitives.max as usize);
    if let Some(spare) = draw.labels.get(room) {
        let message =
            format!("there are {texts} labels, and the draw has at most {room} {}", geometry.kind_name());
        return Err(Error::scene(message).at(&spare.location));
    }
    Ok(Some(draw.labels.iter().map(|label| label.value.clone()).collect()))
}
