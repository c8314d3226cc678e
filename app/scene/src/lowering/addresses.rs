//! The addresses that a scene writes: a buffer, with any offset and cast.

use cugraft_error::{Error, ErrorExt, Result};

use super::{declared::DeclaredBuffer, state::Lowering, task::PointerView};
use crate::{expression::Number, file::ArgumentExpr};

/// The buffer and how it is seen, if `given` is an address in one.
pub(super) fn address(
    lowering: &mut Lowering,
    given: &ArgumentExpr,
) -> Result<Option<(DeclaredBuffer, PointerView)>> {
    match given {
        ArgumentExpr::Plain(number) => Ok(buffer_and_offset(lowering, number)?
            .map(|(buffer, offset)| (buffer, PointerView { offset, ..PointerView::default() }))),
        ArgumentExpr::Cast { to, address, is_outermost } => {
            let location = &address.location;
            let (buffer, offset) = buffer_and_offset(lowering, address)?.ok_or_else(|| {
                let name = location.with(address.value.as_offset().map_or("", |it| it.0).to_owned());
                lowering
                    .buffer(&name)
                    .err()
                    .filter(|_| !name.value.is_empty())
                    .unwrap_or(Error::scene("only a buffer can be cast").at(location))
            })?;
            let cast = Some(lowering.type_named(to));
            Ok(Some((buffer, PointerView { offset, counts_in_cast: !is_outermost, cast })))
        }
        _ => Ok(None),
    }
}

pub(super) fn is_null(lowering: &Lowering, given: &ArgumentExpr) -> bool {
    given.name().is_some_and(|name| ["null", "nullptr", "NULL"].contains(&name) && !lowering.scope.has(name))
}

/// The buffer and the offset, if it is a buffer's name or that plus a number.
fn buffer_and_offset(lowering: &Lowering, number: &Number) -> Result<Option<(DeclaredBuffer, u64)>> {
    let Some((name, offset)) = number.value.as_offset() else { return Ok(None) };
    let Some(buffer) = lowering.find_buffer(&number.location.with(name.to_owned())) else { return Ok(None) };
    Ok(Some((buffer, lowering.scope.count(&number.location.with(offset), 0, "an offset")?)))
}

/// The value of `index`, which must be that of one of the buffer's elements.
pub(super) fn element_index(lowering: &Lowering, buffer: &DeclaredBuffer, index: &Number) -> Result<u64> {
    let DeclaredBuffer { name, count, .. } = buffer;
    let index = lowering.scope.count(index, 0, "an index")?;
    if index >= *count {
        let message = format!("buffer `{}` holds {count}, so it has no element {index}", name.value);
        return Err(Error::scene(message).at(&name.location));
    }
    Ok(index)
}
