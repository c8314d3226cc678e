//! A buffer's contents, and NumPy's file format.

use std::path::Path;

use cugraft_kernels::Type;

use super::{InputFiles, file::write_whole};
use crate::{Number, Result};

/// A buffer's contents in host memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    number: Number,
    shape: Vec<usize>,
    bytes: Vec<u8>,
    inputs: InputFiles,
}

impl Array {
    pub(crate) fn new(element: &Type, bytes: Vec<u8>, inputs: InputFiles) -> Self {
        let (number, shape) = Number::of(element, bytes.len() / element.bytes as usize);
        Self { number, shape, bytes, inputs }
    }

    /// Its components' type. A struct is bytes.
    pub fn number(&self) -> Number {
        self.number
    }

    /// Its count, and then a vector's components or a struct's bytes.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements in order.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Saves it as a `.npy` file. A file already there is replaced only once the new one is whole.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
        let shape: String = self.shape.iter().map(|side| format!("{side},")).collect();
        let (letter, bytes) = (&self.number.name()[..1], self.number.bytes());
        let header = format!("{{'descr': '<{letter}{bytes}', 'fortran_order': False, 'shape': ({shape})}}");
        // The data starts at a multiple of 64 bytes, after two bytes of length and a line's end.
        let length = (MAGIC.len() + 3 + header.len()).next_multiple_of(64) - MAGIC.len() - 2;
        write_whole(path.as_ref(), &self.inputs, |file| {
            file.write_all(&[MAGIC, &(length as u16).to_le_bytes()].concat())?;
            writeln!(file, "{header:0$}", length - 1)?;
            file.write_all(&self.bytes)
        })
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {:?})", self.number.name(), self.shape)
    }
}
