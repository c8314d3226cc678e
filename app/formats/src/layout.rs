//! How an array lies in a file, and copying it out a chunk at a time.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    input::io_error,
    memory,
    spool::{CHUNK_BYTES, Spool},
    stored::Stored,
};

/// What a file's bytes are.
#[derive(Clone, Debug, PartialEq)]
pub enum Items {
    /// Of no stated type. In a record, of a type that is no number.
    Bytes,
    /// In a record, a string of bytes.
    Characters,
    /// Numbers of one type.
    Numbers(Stored),
    /// NumPy's structured type.
    Records {
        /// The size of one.
        bytes: usize,
        /// Its fields.
        columns: Vec<Column>,
    },
}

/// A field of a file's records: one item, or an array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Where it starts in a record.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// What it holds.
    pub items: Items,
}

/// Where a file's values are, and what they are.
pub(crate) struct Layout {
    pub(crate) offset: u64,
    pub(crate) bytes: u64,
    pub(crate) items: Items,
    /// `None` for a raw file. A complex number is a last axis of two.
    pub(crate) shape: Option<Vec<u64>>,
    /// If the first axis runs fastest: each axis's length, without that of a complex number.
    pub(crate) fortran_shape: Option<Vec<u64>>,
}

impl Layout {
    /// Its values in C's order. `conversion` has their type in the file, and the one to give them.
    pub(crate) fn copy(&self, file: &File, conversion: Option<[Stored; 2]>) -> Result<Spool> {
        let [from, to] = conversion.map_or([1; 2], |both| both.map(|it| it.bytes));
        let bytes = self.bytes as usize / from * to;
        let Some(shape) =
            self.fortran_shape.as_ref().filter(|it| it.iter().filter(|&&side| side > 1).count() > 1)
        else {
            let mut spool = Spool::new(bytes as u64)?;
            self.for_each_chunk(file, from, conversion, |offset, chunk| spool.write(offset, chunk))?;
            return Ok(spool);
        };
        let item = bytes / shape.iter().product::<u64>() as usize;
        let mut all = memory::filled(0u8, bytes)?;
        let mut places = Transposition::new(shape);
        self.for_each_chunk(file, item / to * from, conversion, |_, chunk| {
            chunk.chunks_exact(item).for_each(|it| all[places.next() * item..][..item].copy_from_slice(it));
            Ok(())
        })?;
        Spool::of(all)
    }

    /// Whether a float would change any of its numbers, which are of type `stored`.
    pub(crate) fn loses_as_floats(&self, file: &File, stored: Stored) -> Result<bool> {
        let mut loses = false;
        self.for_each_chunk(file, stored.bytes, None, |_, chunk| {
            loses = loses || chunk.chunks_exact(stored.bytes).any(|bytes| !stored.read(bytes).is_a_float());
            Ok(())
        })?;
        Ok(loses)
    }

    /// Gives `take` each converted chunk, with its offset among them. A chunk comes from whole items of
    /// `item` bytes.
    fn for_each_chunk(
        &self,
        mut file: &File,
        item: usize,
        conversion: Option<[Stored; 2]>,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        file.seek(SeekFrom::Start(self.offset)).map_err(io_error)?;
        let bytes = self.bytes as usize;
        let step = CHUNK_BYTES.next_multiple_of(item);
        let mut chunk = memory::filled(0, step.min(bytes))?;
        let mut converted = Vec::new();
        for offset in (0..bytes).step_by(step) {
            chunk.truncate(bytes - offset);
            file.read_exact(&mut chunk).map_err(io_error)?;
            let Some([from, to]) = conversion else {
                take(offset, &chunk)?;
                continue;
            };
            converted.resize(chunk.len() / from.bytes * to.bytes, 0);
            from.convert(&chunk, to, &mut converted).map_err(|(index, value)| {
                let index = offset / from.bytes + index;
                Error::file(format!("its number {index} is {value}, which does not fit in {to}"))
            })?;
            take(offset / from.bytes * to.bytes, &converted)?;
        }
        Ok(())
    }
}

/// Counts through an array in Fortran's order, and gives each item's place in C's.
struct Transposition {
    axes: Vec<Axis>,
    place: usize,
}

struct Axis {
    length: usize,
    stride: usize,
    index: usize,
}

impl Transposition {
    fn new(shape: &[u64]) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product::<u64>() as usize;
        let axis = |axis: usize| Axis { length: shape[axis] as usize, stride: stride(axis), index: 0 };
        Self { axes: (0..shape.len()).map(axis).collect(), place: 0 }
    }

    fn next(&mut self) -> usize {
        let place = self.place;
        for axis in &mut self.axes {
            axis.index += 1;
            self.place += axis.stride;
            if axis.index < axis.length {
                break;
            }
            axis.index = 0;
            self.place -= axis.length * axis.stride;
        }
        place
    }
}
