//! Reads an array from a `.npy` file or a raw one.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    input::{Input, io_error},
    layout::{Items, Layout},
    npy,
    raw::{self, RawOptions},
    sniff,
    spool::Spool,
    stored::Stored,
};

/// A scalar or vector type that a file's numbers are converted to.
#[derive(Clone, Copy)]
pub struct VectorType<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// The type of its components.
    pub stored: Stored,
    /// How many components it has.
    pub lanes: u64,
}

/// A file's array, in C's order.
pub struct ArrayFile {
    /// Its bytes.
    pub spool: Spool,
    /// What they are. [`Items::Bytes`] need no further conversion.
    pub items: Items,
    /// In vectors, rows or records, where that can be known.
    pub shape: Option<Vec<u64>>,
}

/// Reads the file as values of type `element`. Without one, the items stay as the file has them.
pub fn read_array(input: &Input, options: RawOptions, element: Option<VectorType>) -> Result<ArrayFile> {
    let layout = layout(input, options, element.map(|element| element.stored))?;
    if layout.bytes == 0 {
        return Err(Error::file("it has no values"));
    }
    let Some(VectorType { name, stored: own, lanes }) = element else {
        let shape = match (&layout.items, &layout.shape) {
            (Items::Numbers(_), Some(shape)) => {
                shape.split_last().map(|(_, rows)| rows.to_vec()).filter(|rows| !rows.is_empty())
            }
            _ => layout.shape.clone(),
        };
        return Ok(ArrayFile { spool: layout.copy(&input.file, None)?, items: layout.items, shape });
    };
    let Items::Numbers(stored) = layout.items else {
        return Err(Error::file(format!("it holds records, and the buffer holds {name}")));
    };
    let shape = match layout.shape.as_deref().unwrap_or(&[layout.bytes / stored.bytes as u64]) {
        shape if lanes == 1 => shape.to_vec(),
        [all] | [all, 1] if all % lanes == 0 => vec![all / lanes],
        [rows @ .., last] if *last == lanes => rows.to_vec(),
        shape => {
            return Err(Error::file(format!(
                "its shape is {shape:?}, and {name} takes rows of {lanes} numbers"
            )));
        }
    };
    let spool = layout.copy(&input.file, (stored != own).then_some([stored, own]))?;
    Ok(ArrayFile { spool, items: Items::Bytes, shape: Some(shape) })
}

fn layout(input: &Input, options: RawOptions, own: Option<Stored>) -> Result<Layout> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len();
    let start = input.sample(0, sniff::SAMPLE_BYTES)?;
    if !(npy::is_npy(&start) || ["npy", "npz"].contains(&&*input.extension())) {
        return raw::layout(input, file_bytes, options, own);
    }
    if options != RawOptions::default() {
        return Err(Error::file("`stored` and `skip` are for raw files"));
    }
    npy::layout(&start, file_bytes)
}
