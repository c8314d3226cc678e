//! A draw that shows a 2D field as a flat picture.

use cugraft_error::{Error, Result};
use cugraft_world::Image;

use super::{compose::is_linear, scope::Scope};
use crate::scene::{draw as file, expression::Wanted, file::Number};

pub(super) fn image(written: &file::Draw, scope: &Scope) -> Result<Image> {
    let error = |message: &str| Err(Error::new(format!("an image {message}")).at(&written.primitive.place));
    let Some([columns, rows]) = written.size.as_deref() else {
        return error("needs `size = [columns, rows]`");
    };
    if written.scalars.is_some() == written.colours.is_some() {
        return error("takes either `scalars` or `colours`");
    }
    let size = [scope.count(columns, 1, "an image's width")?, scope.count(rows, 1, "an image's height")?];
    let corner = |given: &[Number]| -> Result<_> {
        let part = |index: usize| scope.constant(&given[index], Wanted::Real).map(|it| it.real() as f32);
        Ok([part(0)?, part(1)?])
    };
    let aspect = size[0] as f32 / size[1] as f32;
    let (low, high) = match (&written.low, &written.high) {
        (Some(low), Some(high)) => (corner(low)?, corner(high)?),
        (None, None) => ([-aspect, -1.0], [aspect, 1.0]),
        _ => return error("takes both `low` and `high`, or neither"),
    };
    match [0, 1].iter().all(|&axis| (1e-15..1e15).contains(&(high[axis] - low[axis]).abs())) {
        true => Ok(Image { size, low, high, is_filtered: is_linear(written.filter.as_ref())? }),
        false => error("needs a width and a height between `low` and `high`"),
    }
}
