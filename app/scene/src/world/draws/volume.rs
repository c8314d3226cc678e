//! A draw that shows a 3D field.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{BufferView, Geometry, Object, OffsetScale, OpacityCurve, Volume, VolumeMode};

use super::context::DrawContext;
use crate::{
    bounded::MAX_VALUE,
    expression::{Number, ResultType, Value},
    file::{CurveSpec, DrawSpec, is_linear},
    scope::Scope,
    world::bindings::ObjectProperty,
};

/// Its corners are in the world's coordinates, until [`keep_detail`].
pub(super) fn volume(draw: &DrawSpec, context: &mut DrawContext) -> Result<Volume> {
    let keys = &draw.volume;
    let size = size(draw, context.scope)?;
    let samples = samples(draw, context)?;
    check_colouring(draw)?;
    let [low, high] = match &keys.bounds {
        Some(bounds) => corners(bounds, context.scope)?,
        None => Volume::default_corners(size),
    };
    let mut slices = [None; 3];
    for (axis, share) in keys.slices.iter().enumerate().filter(|(_, share)| share.is_some()) {
        slices[axis] = Some(context.bind(ObjectProperty::Slice(axis), share.as_ref(), 0.5, 0.0..=1.0)?);
    }
    let density =
        context.bind_double(ObjectProperty::Density, keys.density.as_ref(), 0.0, 0.0..=MAX_VALUE)?;
    Ok(Volume {
        samples,
        size,
        is_x_fastest: true,
        low,
        high,
        is_filtered: is_linear(draw.filter.as_ref())?,
        mode: mode(draw)?,
        density: keys.density.is_some().then_some(density),
        given_curve: keys.curve.as_ref().map(|written| curve(written, context)).transpose()?,
        edited_curve: None,
        slices,
    })
}

/// Takes an offset and a scale out of a volume's corners. Where it has poses, those take them up as the scene runs.
pub(super) fn keep_detail(object: &mut Object) {
    if let (Geometry::Volume(volume), None) = (&mut object.geometry, object.instances) {
        object.coordinates = OffsetScale::for_bounds(volume.low, volume.high);
        volume.low = object.coordinates.to_stored(volume.low);
        volume.high = object.coordinates.to_stored(volume.high);
    }
}

fn size(draw: &DrawSpec, scope: &Scope) -> Result<[u32; 3]> {
    let Some([x, y, z]) = draw.size.as_deref() else {
        let location = draw.key("size").map_or(&draw.primitive.location, |key| &key.location);
        return Err(Error::scene("a volume needs `size = [x, y, z]`").at(location));
    };
    let side = |number| scope.count(number, 2, "a volume's side");
    let size = [side(x)?, side(y)?, side(z)?];
    Volume::check_size(size).map_err(|problem| Error::scene(problem).at(&x.location))?;
    Ok(size)
}

fn samples(draw: &DrawSpec, context: &DrawContext) -> Result<BufferView> {
    let buffer = match (&draw.scalars, &draw.colours) {
        (Some(scalars), _) => context.buffer(&scalars.values.buffer, "scalars", &["float"])?,
        (None, Some(colours)) => context.buffer(&colours.buffer, "only samples", &["float3", "float4"])?,
        (None, None) => {
            return Err(Error::scene("a volume needs `scalars` or `colours`").at(&draw.primitive.location));
        }
    };
    Ok(buffer.view())
}

/// Other colours take the place of the colour map.
fn check_colouring(draw: &DrawSpec) -> Result<()> {
    let rival = draw.key("colours").or(draw.key("colour"));
    let has_legend = draw.scalars.as_ref().is_some_and(|scalars| scalars.legend.is_some());
    match (rival, draw.key("map").or(draw.key("legend").filter(|_| has_legend))) {
        (Some(rival), Some(key)) => {
            let message = format!("a volume has `{}` or `{}`, not both", rival.value, key.value);
            Err(Error::scene(message).at(&key.location))
        }
        _ => Ok(()),
    }
}

fn corners(bounds: &[Vec<Number>; 2], scope: &Scope) -> Result<[[f64; 3]; 2]> {
    let double = |number| scope.constant(number, ResultType::Real).map(Value::real);
    let mut low = [0.0; 3];
    let mut high = [0.0; 3];
    for axis in 0..3 {
        low[axis] = double(&bounds[0][axis])?;
        high[axis] = double(&bounds[1][axis])?;
        let problem = if low[axis] >= high[axis] {
            "`bounds` must have the lowest corner first, and then the highest"
        } else if !(MAX_VALUE.recip()..MAX_VALUE).contains(&(high[axis] - low[axis])) {
            "a side of `bounds` must be from 1e-300 to 1e300 long"
        } else {
            continue;
        };
        return Err(Error::scene(problem).at(&bounds[1][axis].location));
    }
    Ok([low, high])
}

/// With a `mode`, a volume may keep the keys of the others, so that one edit switches between them.
fn mode(draw: &DrawSpec) -> Result<VolumeMode> {
    if let Some(mode) = &draw.volume.mode {
        return mode.one_of("mode", &VolumeMode::NAMED);
    }
    if draw.volume.slices.iter().all(Option::is_none) {
        return Ok(VolumeMode::Emission);
    }
    match draw.key("density").or(draw.key("lit").filter(|_| draw.is_lit == Some(true))) {
        Some(key) => Err(Error::scene(format!("`{}` does not go with slices", key.value))
            .at(&key.location)
            .with_help("give a `mode` to choose between them, or draw two volumes to see both")),
        None => Ok(VolumeMode::Slices),
    }
}

fn curve(written: &CurveSpec, context: &mut DrawContext) -> Result<OpacityCurve> {
    let numbers = written.numbers();
    let mut values = Vec::new();
    for number in numbers {
        values.push(context.scope.bounded(number, 0.0..=1.0)?);
    }
    let location = &numbers[0].location;
    let curve = context.bindings.bind_curve(context.index, values, matches!(written, CurveSpec::Even(_)));
    curve.map_err(|problem| Error::scene(format!("`opacity_curve` {problem}")).at(location))
}
