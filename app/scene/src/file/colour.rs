//! Colours as a scene file writes them.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour;

use crate::{
    expression::{Expression, Number, Value},
    location::Location,
};

/// The sRGB of an opaque colour as CSS writes it, such as `#ff8800`, `#f80` or `orange`, from 0 to 255.
pub(crate) fn parse_css(text: &str) -> Result<[f32; 3]> {
    colour::parse_css(text).ok_or_else(|| Error::scene(format!("`{text}` is not a colour such as #ff8800")))
}

/// A colour such as `#ff8800`, in linear light.
pub(super) fn css_colour(text: &str, location: &Location) -> Result<Vec<Number>> {
    let srgb = parse_css(text).map_err(|error| error.at(location))?;
    let linear =
        |byte: f32| location.with(Expression::Constant(Value::Real(colour::to_linear(byte / 255.0).into())));
    Ok(srgb.map(linear).into())
}
