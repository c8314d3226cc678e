//! A buffer's contents.

use std::path::Path;

use cugraft_error::Result;

use crate::{file::write_whole, input_files::InputFiles, npy, number::Number};

/// A buffer's contents in host memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    number: Number,
    shape: Vec<usize>,
    bytes: Vec<u8>,
    inputs: InputFiles,
}

/// What only cugraft's own crates do with an [`Array`].
pub trait ArrayExt {
    /// `bytes` has the numbers of `shape`. Saving it spares `inputs`.
    fn new(number: Number, shape: Vec<usize>, bytes: Vec<u8>, inputs: InputFiles) -> Self;
}

#[doc(hidden)]
impl ArrayExt for Array {
    fn new(number: Number, shape: Vec<usize>, bytes: Vec<u8>, inputs: InputFiles) -> Self {
        Self { number, shape, bytes, inputs }
    }
}

impl Array {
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
        write_whole(path.as_ref(), &self.inputs, |file| {
            npy::write(self.number, &self.shape, &self.bytes, file)
        })
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {:?})", self.number.name(), self.shape)
    }
}
