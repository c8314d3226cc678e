//! A draw that shows a 2D field as a flat picture.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{Image, Per};

use crate::{
    bounded::MAX_VALUE,
    expression::{Number, ResultType, Value},
    file::{DrawSpec, is_linear},
    scope::Scope,
};

pub(super) fn image(draw: &DrawSpec, scope: &Scope) -> Result<Image> {
    let error = |problem: &str| Error::scene(format!("an image {problem}")).at(&draw.primitive.location);
    let Some([columns, rows]) = draw.size.as_deref() else {
        return Err(error("needs `size = [columns, rows]`"));
    };
    if draw.colour_sources().any(|values| values.per != Per::Vertex) {
        return Err(error("has colours only for its cells").with_help("give `scalars` or `colours`"));
    }
    if draw.scalars.is_some() == draw.colours.is_some() {
        return Err(error("takes either `scalars` or `colours`"));
    }
    let size = [scope.count(columns, 1, "an image's width")?, scope.count(rows, 1, "an image's height")?];
    let aspect = f64::from(size[0] as f32 / size[1] as f32);
    let [low, high] = corners(draw, "an image", scope)?.unwrap_or([[-aspect, -1.0], [aspect, 1.0]]);
    Ok(Image { size, low, high, is_filtered: is_linear(draw.filter.as_ref())? })
}

/// The draw's `low` and `high`. Messages call it `noun`.
pub(super) fn corners(draw: &DrawSpec, noun: &str, scope: &Scope) -> Result<Option<[[f64; 2]; 2]>> {
    let error = |problem: &str| Error::scene(format!("{noun} {problem}")).at(&draw.primitive.location);
    let double = |number: &Number| scope.constant(number, ResultType::Real).map(Value::real);
    let corner = |parts: &[Number]| Ok::<_, Error>([double(&parts[0])?, double(&parts[1])?]);
    let [low, high] = match (&draw.low, &draw.high) {
        (Some(low), Some(high)) => [corner(low)?, corner(high)?],
        (None, None) => return Ok(None),
        _ => return Err(error("takes both `low` and `high`, or neither")),
    };
    if !(0..2).all(|axis| (MAX_VALUE.recip()..MAX_VALUE).contains(&(high[axis] - low[axis]).abs())) {
        return Err(error("needs a width and a height between `low` and `high`"));
    }
    Ok(Some([low, high]))
}
