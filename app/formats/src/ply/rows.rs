//! Reading an element's rows, whatever they hold.

use cugraft_error::{ErrorExt, Result};

use super::{
    body::Body,
    header::{Element, Property},
};
use crate::stored::Stored;

/// Calls `read` for one row, and says in any error which that is.
#[inline]
pub(super) fn read_row<'a, B: Body<'a>>(
    body: &mut B,
    element: &Element,
    row: usize,
    read: impl FnOnce(&mut B) -> Result<()>,
) -> Result<()> {
    let in_row = |cause: &str| format!("in {} {} of {}, {cause}", element.name, row + 1, element.count);
    read(body).and_then(|()| body.end_row(element, row)).map_err(|error| error.reworded(in_row))
}

pub(super) fn for_each_row<'a, B: Body<'a>>(
    body: &mut B,
    element: &Element,
    mut read: impl FnMut(&mut B) -> Result<()>,
) -> Result<()> {
    (0..element.count).try_for_each(|row| read_row(body, element, row, &mut read))
}

/// How many values the property has in this row.
pub(super) fn length<'a>(body: &mut impl Body<'a>, property: &Property) -> Result<usize> {
    let Some(stored) = property.length else { return Ok(1) };
    let length = body.required(stored)?;
    let whole = length as usize;
    if whole as f64 == length {
        Ok(whole)
    } else {
        Err(body.error(format!("a list has the length {length}")))
    }
}

pub(super) fn skip<'a>(body: &mut impl Body<'a>, properties: &[Property]) -> Result<()> {
    for property in properties {
        (0..length(body, property)?).try_for_each(|_| body.skip(property.stored))?;
    }
    Ok(())
}

pub(super) fn skip_rows<'a>(body: &mut impl Body<'a>, element: &Element) -> Result<()> {
    for_each_row(body, element, |body| skip(body, &element.properties))
}

/// A colour's red, green or blue. Tools that declare it as `char` still fill it from 0 to 255.
#[inline]
pub(super) fn channel<'a>(body: &mut impl Body<'a>, property: &Property) -> Result<f64> {
    let stored = if property.stored.bytes == 1 { Stored::BYTE } else { property.stored };
    Ok(body.optional(stored)?.unwrap_or(f64::NAN))
}
