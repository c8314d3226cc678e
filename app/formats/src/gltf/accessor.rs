//! Reads a glTF accessor's rows: of any type of number, interleaved, normalised or sparse.

use cugraft_error::{Error, ErrorExt, Result};
use gltf::json::{
    self, Index,
    accessor::{ComponentType, sparse::Sparse},
    buffer::View,
    validation::USize64,
};

use super::{document::valid, resources::Resources};
use crate::memory;

/// Its ranges have been checked, so any of its rows can be read.
pub(super) struct Accessor<'a> {
    pub(super) count: usize,
    /// The numbers in a row.
    pub(super) lanes: usize,
    component: ComponentType,
    is_normalised: bool,
    /// With `None`, the rows are zeros.
    dense: Option<Rows<'a>>,
    /// The rising numbers of the rows that are replaced, and their values.
    sparse: Option<(Vec<u32>, Rows<'a>)>,
}

struct Rows<'a> {
    bytes: &'a [u8],
    stride: usize,
}

impl<'a> Accessor<'a> {
    /// `role` is what it is for, which takes rows with any of these numbers of `lanes`.
    pub(super) fn new(
        resources: &'a Resources,
        index: Index<json::Accessor>,
        role: &str,
        lanes: &[usize],
    ) -> Result<Self> {
        let written = resources.document.get("accessor", index)?;
        Self::check(resources, written, lanes)
            .map_err(|error| error.context(format!("accessor {} for {role}", index.value())))
    }

    fn check(resources: &'a Resources, written: &json::Accessor, wanted: &[usize]) -> Result<Self> {
        let component = valid("componentType", written.component_type)?.0;
        let lanes = valid("type", written.type_)?.multiplicity();
        if !wanted.contains(&lanes) {
            return Err(Error::file(format!("it has rows of {lanes} numbers, not {}", wanted[0])));
        }
        let count = row_count(written.count)?;
        let row_bytes = lanes * component.size();
        let offset = written.byte_offset.unwrap_or_default();
        let dense = written.buffer_view.map(|view| Rows::new(resources, view, offset, count, row_bytes));
        let sparse = written.sparse.as_ref().map(|sparse| replacements(resources, sparse, count, row_bytes));
        Ok(Self {
            count,
            lanes,
            component,
            is_normalised: written.normalized,
            dense: dense.transpose()?,
            sparse: sparse.transpose()?,
        })
    }

    /// Takes integers as fractions of their type's range, even if the file forgets to say so.
    pub(super) fn normalised(self) -> Self {
        Self { is_normalised: true, ..self }
    }

    /// Whether all of it is zeros that the file does not store.
    pub(super) fn is_blank(&self) -> bool {
        self.dense.is_none() && self.sparse.is_none()
    }

    /// Whether its rows can be indices.
    pub(super) fn is_unsigned(&self) -> bool {
        use ComponentType::{U8, U16, U32};
        !self.is_normalised && matches!(self.component, U8 | U16 | U32)
    }

    /// Numbers past its lanes are 1, as a colour's missing alpha is.
    #[inline]
    pub(super) fn row<const N: usize>(&self, row: usize) -> [f64; N] {
        let replaced = self
            .sparse
            .as_ref()
            .and_then(|(rows, values)| rows.binary_search(&(row as u32)).ok().map(|place| values.get(place)));
        let bytes = replaced.or_else(|| self.dense.as_ref().map(|rows| rows.get(row)));
        std::array::from_fn(|lane| match bytes {
            _ if lane >= self.lanes => 1.0,
            Some(bytes) => number(&bytes[lane * self.component.size()..], self.component, self.is_normalised),
            None => 0.0,
        })
    }
}

impl<'a> Rows<'a> {
    fn new(
        resources: &'a Resources,
        view: Index<View>,
        offset: USize64,
        count: usize,
        row_bytes: usize,
    ) -> Result<Self> {
        let (bytes, stride) = resources.view(view)?;
        let stride = stride.unwrap_or(row_bytes);
        if stride < row_bytes {
            return Err(Error::file(format!("its rows have {row_bytes} bytes, and are {stride} apart")));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(row_bytes));
        let bytes = bytes.get(offset.0 as usize..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            Error::file(format!("its {count} rows reach past the end of buffer view {}", view.value()))
        })?;
        Ok(Self { bytes, stride })
    }

    /// The bytes from a row's start on.
    #[inline]
    fn get(&self, row: usize) -> &'a [u8] {
        &self.bytes[row * self.stride..]
    }
}

fn row_count(count: USize64) -> Result<usize> {
    let too_many = |_| Error::file(format!("it has {} rows, which is too many", count.0));
    Ok(u32::try_from(count.0).map_err(too_many)? as usize)
}

/// `all` is the accessor's count.
fn replacements<'a>(
    resources: &'a Resources,
    sparse: &Sparse,
    all: usize,
    row_bytes: usize,
) -> Result<(Vec<u32>, Rows<'a>)> {
    let Sparse { indices, values, .. } = sparse;
    let count = row_count(sparse.count)?;
    let component = valid("componentType", indices.component_type)?.0;
    let stored = Rows::new(resources, indices.buffer_view, indices.byte_offset, count, component.size())?;
    let rows = memory::collect(count, (0..count).map(|it| number(stored.get(it), component, false) as u32))?;
    if !rows.is_sorted_by(|a, b| a < b) || rows.last().is_some_and(|&last| last as usize >= all) {
        return Err(Error::file("its sparse indices do not rise, or pass its last row"));
    }
    Ok((rows, Rows::new(resources, values.buffer_view, values.byte_offset, count, row_bytes)?))
}

/// The number that `bytes` start with.
#[inline]
fn number(bytes: &[u8], component: ComponentType, is_normalised: bool) -> f64 {
    fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
        *bytes.first_chunk().expect("the rows lie inside their view")
    }
    let (value, max): (f64, f64) = match component {
        ComponentType::F32 => return f32::from_le_bytes(first(bytes)).into(),
        ComponentType::I8 => (i8::from_le_bytes(first(bytes)).into(), i8::MAX.into()),
        ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
        ComponentType::I16 => (i16::from_le_bytes(first(bytes)).into(), i16::MAX.into()),
        ComponentType::U16 => (u16::from_le_bytes(first(bytes)).into(), u16::MAX.into()),
        ComponentType::U32 => (u32::from_le_bytes(first(bytes)).into(), u32::MAX.into()),
    };
    if is_normalised { (value / max).max(-1.0) } else { value }
}
