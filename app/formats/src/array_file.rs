//! Reads an array from a `.npy` file, a raw one or a picture.

use std::io::BufReader;

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    input::{Input, io_error},
    layout::{Items, Layout},
    npy,
    number::{Number, NumberExt},
    picture_file::read_rgba,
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
    /// Its numbers as doubles, if they were asked for and floats lose something of them.
    pub doubles: Option<Spool>,
    /// What to say of a number among those that is too large for a float. The float is then infinite.
    pub misfit: Option<String>,
}

/// Reads the file as values of type `element`. Without one, the items stay as the file has them.
/// `keeps_doubles` asks for [`ArrayFile::doubles`], where the element is made of floats.
pub fn read_array(
    input: &Input,
    options: RawOptions,
    element: Option<VectorType>,
    keeps_doubles: bool,
) -> Result<ArrayFile> {
    let takes_pixels =
        element.is_some_and(|element| element.name == "uchar4") && options == RawOptions::default();
    if takes_pixels && ["png", "jpg", "jpeg"].contains(&&*input.extension()) {
        let ([columns, rows], pixels) = read_rgba(BufReader::new(&input.file))?;
        let mut spool = Spool::new(pixels.len() as u64)?;
        spool.write(0, &pixels)?;
        let shape = Some(vec![rows.into(), columns.into()]);
        return Ok(ArrayFile { spool, items: Items::Bytes, shape, doubles: None, misfit: None });
    }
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
        return Ok(ArrayFile {
            spool: layout.copy(&input.file, None)?,
            items: layout.items,
            shape,
            doubles: None,
            misfit: None,
        });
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
    let converted = |to: Stored| layout.copy(&input.file, (stored != to).then_some([stored, to]));
    let file = |spool, doubles, misfit| ArrayFile {
        spool,
        items: Items::Bytes,
        shape: Some(shape),
        doubles,
        misfit,
    };
    if !(keeps_doubles
        && own == Stored::FLOAT
        && stored.is_wide()
        && layout.loses_as_floats(&input.file, stored)?)
    {
        return Ok(file(converted(own)?, None, None));
    }
    let doubles = converted(Stored::DOUBLE)?;
    let (floats, misfit) = rounded(&doubles)?;
    Ok(file(floats, Some(doubles), misfit))
}

/// The doubles as floats, and what to say of the first that is too large for one.
fn rounded(doubles: &Spool) -> Result<(Spool, Option<String>)> {
    let mut floats = Spool::new(doubles.bytes() as u64 / 2)?;
    let mut misfit = None;
    doubles.for_each_chunk(size_of::<f64>(), |offset, chunk| {
        let values = chunk.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes));
        let mut indexed = values.clone().zip(offset / size_of::<f64>()..);
        if misfit.is_none()
            && let Some((value, index)) = indexed.find(|&(value, _)| !Number::F32.holds(value))
        {
            misfit = Some(format!("its number {index} is {value:?}, which does not fit in float32"));
        }
        floats.write(offset / 2, bytemuck::cast_slice(&Vec::from_iter(values.map(|value| value as f32))))
    })?;
    Ok((floats, misfit))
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
