//! Finds the arrays of a new object that kernels can draw where they lie, so that nothing is copied.

use super::{
    change::{Change, Write},
    form::Form,
    layout::{BufferRole, ByRole},
};
use crate::store::Borrowed;

/// The extraction of an isosurface reads this many bytes at a time.
const FIELD_ALIGNMENT: u64 = 16;

const MIN_TRANSPOSED_ROW: usize = 32;

/// `device` is where the kernels run.
pub(super) fn borrowed(change: &Change, device: Option<usize>) -> ByRole<Borrowed> {
    let mut all = ByRole::default();
    // Narrowing works on the object's own buffers.
    if BufferRole::WITH_ORIGINALS.into_iter().any(|role| change.layout.is_wide(role)) {
        return all;
    }
    for write in &change.writes {
        // A second write fills spare rows.
        if change.writes.iter().filter(|other| other.role == write.role).count() == 1 {
            all[write.role] = borrow(change, write, device);
        }
    }
    all
}

fn borrow(change: &Change, write: &Write, device: Option<usize>) -> Option<Borrowed> {
    use BufferRole::*;
    let layout = &change.layout;
    // Float colours go through the kernel that judges their scale.
    let column =
        layout.columns[write.role].filter(|it| !it.holds_colours() && it.rows == layout.capacity(it))?;
    let words = column.words();
    let number = write.role.number();
    let bytes = 4 * write.source.count();
    let packed = [4 * words as u32, 4];
    if layout.form == Form::Field && write.role == Main {
        let in_order = |source: &crate::Source| {
            source
                .as_rows(device, number, 1)
                .filter(|&(at, strides)| strides == packed && at % FIELD_ALIGNMENT == 0)
        };
        let own = in_order(&write.source);
        // Rows are rounded up to whole runs, so short ones would multiply the work.
        if own.is_none() && write.source.shape().first().is_none_or(|&length| length < MIN_TRANSPOSED_ROW) {
            return None;
        }
        let (address, strides) = own.or_else(|| in_order(&write.source.transposed().ok()?))?;
        return Some(Borrowed { address, bytes, strides, is_transposed: own.is_none() });
    }
    let (address, strides) = write.source.as_rows(device, number, words)?;
    let is_allowed = match write.role {
        Main | Scalars if layout.form.has_field() => strides == packed,
        // The kernels that make smooth normals read packed arrays.
        Main | Faces => strides == packed || change.appearance.is_smooth != Some(true),
        Normals | Radii | Scalars | Quaternions | Scales | Opacities | Harmonics => true,
        Poses => strides == packed && layout.form.has_vertices(),
        Ids | Vectors | Uv => strides == packed,
        _ => false,
    };
    is_allowed.then_some(Borrowed { address, bytes, strides, is_transposed: false })
}
