//! A buffer's contents, and NumPy's file format.

use std::path::Path;

use cugraft_error::Result;
use cugraft_kernels::Type;
use npyz::{DType, WriteOptions, WriterBuilder};

use super::{InputFiles, file::write_whole};
use crate::Number;

/// A buffer's contents in host memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    number: Number,
    shape: Vec<usize>,
    bytes: Vec<u8>,
    inputs: InputFiles,
}

impl Array {
    pub fn new(element: &Type, bytes: Vec<u8>, inputs: InputFiles) -> Self {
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
        let shape = Vec::from_iter(self.shape.iter().map(|&side| side as u64));
        let order = if self.number.bytes() == 1 { '|' } else { '<' };
        let name = format!("{order}{}{}", &self.number.name()[..1], self.number.bytes());
        let dtype = DType::Plain(name.parse().expect("NumPy has every type of a buffer's numbers"));
        write_whole(path.as_ref(), &self.inputs, |file| {
            WriteOptions::new_header_only()
                .dtype(dtype)
                .shape(&shape)
                .writer(&mut *file)
                .write_header_only()?;
            file.write_all(&self.bytes)
        })
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {:?})", self.number.name(), self.shape)
    }
}
