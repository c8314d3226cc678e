//! Reads NumPy's `.npy` files and raw ones.

use npyz::{DType, NpyHeader, Order};

use super::number::Stored;

const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) struct Array {
    /// In C's order.
    pub(super) bytes: Vec<u8>,
    /// `None` for records, and for raw bytes of no stated type.
    pub(super) stored: Option<Stored>,
    /// `None` for a raw file. A complex number is a last axis of two.
    pub(super) shape: Option<Vec<u64>>,
}

pub(super) fn is_npy(file: &[u8]) -> bool {
    file.starts_with(MAGIC)
}

pub(super) fn npy(file: &[u8]) -> Result<Array, String> {
    if !is_npy(file) {
        let hint = if file.starts_with(b"PK") {
            "; it is an .npz archive, so save one array with numpy.save"
        } else {
            ""
        };
        return Err(format!("it does not start as a .npy file does{hint}"));
    }
    check_header(file)?;
    let mut data = file;
    let header = NpyHeader::from_reader(&mut data).map_err(|cause| {
        format!("its header is damaged: {}", cause.to_string().lines().next().unwrap_or_default())
    })?;
    let (dtype, mut shape) = (header.dtype(), header.shape().to_vec());
    let unknown = || format!("it holds {}, which is not a type of number that a kernel has", dtype.descr());
    let item =
        dtype.num_bytes().filter(|&bytes| bytes > 0 && !dtype.uses_pickled_array()).ok_or_else(unknown)?;
    let wanted = shape.iter().try_fold(item as u64, |all, &side| all.checked_mul(side)).unwrap_or(u64::MAX);
    if wanted != data.len() as u64 {
        return Err(format!(
            "its shape {shape:?} takes {wanted} bytes, but {} follow its header",
            data.len()
        ));
    }
    let bytes = if header.order() == Order::Fortran { in_c_order(data, &shape, item) } else { data.to_vec() };
    let stored = match &dtype {
        DType::Plain(kind) => {
            let name = kind.to_string();
            let real = name.replace("c8", "f4").replace("c16", "f8");
            shape.extend((real != name).then_some(2));
            Some(Stored::named(&real).ok_or_else(unknown)?)
        }
        _ if dtype.descr().contains("'>") => return Err("its records have big-endian fields".into()),
        _ => None,
    };
    Ok(Array { bytes, stored, shape: Some(shape) })
}

/// The library allocates what a header claims, multiplies its numbers unchecked, and is slow on deep brackets.
fn check_header(file: &[u8]) -> Result<(), String> {
    let start = if file.get(MAGIC.len()) == Some(&1) { 10 } else { 12 };
    let length =
        file.get(8..start).map(|bytes| bytes.iter().rfold(0, |all, &byte| all << 8 | usize::from(byte)));
    let text =
        length.and_then(|length| file.get(start..start + length)).ok_or("it ends inside its header")?;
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
    match depths.max() > Some(8) || volume > 1e18 {
        true => Err("its header is damaged".into()),
        false => Ok(()),
    }
}

/// In Fortran's order the first axis runs fastest.
fn in_c_order(data: &[u8], shape: &[u64], item: usize) -> Vec<u8> {
    let from = |mut index: u64| {
        shape.iter().rev().fold(0, |from, &side| {
            let at = index % side;
            index /= side;
            from * side + at
        })
    };
    (0..(data.len() / item) as u64)
        .flat_map(|index| &data[from(index) as usize * item..][..item])
        .copied()
        .collect()
}
