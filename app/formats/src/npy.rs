//! NumPy's `.npy` files.

use std::io::{self, Write};

use cugraft_error::{Error, ErrorExt, Result};
use npyz::{DType, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::{
    layout::{Column, Items, Layout},
    number::Number,
    stored::Stored,
};

const MAGIC: &[u8] = b"\x93NUMPY";

pub(crate) fn write(number: Number, shape: &[usize], bytes: &[u8], file: &mut dyn Write) -> io::Result<()> {
    let shape = Vec::from_iter(shape.iter().map(|&side| side as u64));
    let order = if number.bytes() == 1 { '|' } else { '<' };
    let name = format!("{order}{}{}", &number.name()[..1], number.bytes());
    let dtype = DType::Plain(name.parse().expect("NumPy has every type of a buffer's numbers"));
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(&mut *file).write_header_only()?;
    file.write_all(bytes)
}

pub(crate) fn is_npy(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

/// `start` is the start of a file of `file_bytes`.
pub(crate) fn layout(start: &[u8], file_bytes: u64) -> Result<Layout> {
    if !is_npy(start) {
        let hint = if start.starts_with(b"PK") {
            "; it is an .npz archive, so save one array with numpy.save"
        } else {
            ""
        };
        return Err(Error::file(format!("it does not start as a .npy file does{hint}")));
    }
    check_header(start)?;
    let mut rest = start;
    let header = NpyHeader::from_reader(&mut rest).map_err(|cause| {
        let message =
            format!("its header is damaged: {}", cause.to_string().lines().next().unwrap_or_default());
        Error::file(message).with_source(cause)
    })?;
    let dtype = header.dtype();
    let mut shape = header.shape().to_vec();
    let unknown = || {
        Error::file(format!("it holds {}, which is not a type of number that a kernel has", dtype.descr()))
    };
    let item =
        dtype.num_bytes().filter(|&bytes| bytes > 0 && !dtype.uses_pickled_array()).ok_or_else(unknown)?;
    let wanted = shape.iter().try_fold(item as u64, |all, &side| all.checked_mul(side)).unwrap_or(u64::MAX);
    let offset = (start.len() - rest.len()) as u64;
    let bytes = file_bytes.saturating_sub(offset);
    if wanted != bytes {
        return Err(Error::file(format!(
            "its shape {shape:?} takes {wanted} bytes, but {bytes} follow its header"
        )));
    }
    let fortran_shape = (header.order() == Order::Fortran).then(|| shape.clone());
    let items = match &dtype {
        DType::Record(fields) => Items::Records { bytes: item, columns: columns(fields) },
        _ => {
            let (stored, count) = numbers(&dtype).ok_or_else(unknown)?;
            shape.extend((count > 1).then_some(count as u64));
            Items::Numbers(stored)
        }
    };
    Ok(Layout { offset, bytes, items, shape: Some(shape), fortran_shape })
}

/// Whether a file that [`layout`] has taken holds complex numbers, which that gives as a last axis of two.
pub(crate) fn is_complex(start: &[u8]) -> bool {
    let is_it = |dtype| matches!(dtype, DType::Plain(kind) if kind.type_char() == TypeChar::Complex);
    NpyHeader::from_reader(start).is_ok_and(|header| is_it(header.dtype()))
}

/// The type of the numbers that a type is a row of, and how many. A complex number is two.
fn numbers(dtype: &DType) -> Option<(Stored, usize)> {
    match dtype {
        DType::Plain(kind) => {
            let name = kind.to_string();
            let real = name.replace("c8", "f4").replace("c16", "f8");
            Some((Stored::named(&real)?, if real == name { 1 } else { 2 }))
        }
        DType::Array(length, inner) => {
            numbers(inner).and_then(|(stored, count)| Some((stored, count.checked_mul(*length as usize)?)))
        }
        DType::Record(_) => None,
    }
}

/// A record's fields, without the nameless ones that pad it.
fn columns(fields: &[npyz::Field]) -> Vec<Column> {
    let mut offset = 0;
    let mut all = Vec::new();
    for field in fields {
        let mut inner = &field.dtype;
        while let DType::Array(_, element) = inner {
            inner = element;
        }
        let bytes = field.dtype.num_bytes().unwrap_or(0);
        let items = match (inner, numbers(inner)) {
            (DType::Record(fields), _) => {
                Items::Records { bytes: inner.num_bytes().unwrap_or(0), columns: columns(fields) }
            }
            (_, Some((stored, _))) => Items::Numbers(stored),
            (DType::Plain(kind), None) if kind.to_string().contains('S') => Items::Characters,
            (_, None) => Items::Bytes,
        };
        all.extend((!field.name.is_empty()).then(|| Column {
            name: field.name.clone(),
            offset,
            bytes,
            items,
        }));
        offset += bytes;
    }
    all
}

/// The library allocates what a header claims, multiplies its numbers unchecked, and is slow on deep
/// brackets.
fn check_header(file: &[u8]) -> Result<()> {
    let start = if file.get(MAGIC.len()) == Some(&1) { 10 } else { 12 };
    let length =
        file.get(8..start).map(|bytes| bytes.iter().rfold(0, |all, &byte| all << 8 | usize::from(byte)));
    let text = length
        .and_then(|length| file.get(start..start + length))
        .ok_or_else(|| Error::file("it ends inside its header"))?;
    let depths = text.iter().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        Some(*depth)
    });
    let text = String::from_utf8_lossy(text);
    let shape = text.split("shape").last().and_then(|it| it.split(')').next()).unwrap_or_default();
    let volume: f64 = shape
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|it| it.parse::<f64>().ok())
        .map(|it| it.max(1.0))
        .product();
    if depths.max() > Some(8) || volume > 1e18 { Err(Error::file("its header is damaged")) } else { Ok(()) }
}
