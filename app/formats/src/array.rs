//! A buffer's contents.

use std::path::Path;

use cugraft_error::Result;

use crate::{aligned::AlignedBytes, file::write_whole, input_files::InputFiles, npy, number::Number};

/// A buffer's contents in host memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Array {
    number: Number,
    shape: Vec<usize>,
    bytes: Bytes,
    inputs: InputFiles,
}

#[derive(Clone)]
enum Bytes {
    Plain(Vec<u8>),
    Aligned(AlignedBytes),
}

impl Bytes {
    fn as_slice(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Aligned(bytes) => bytes,
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl Eq for Bytes {}

/// What only cugraft's own crates do with an [`Array`].
pub trait ArrayExt {
    /// `bytes` has the numbers of `shape`. Saving it spares `inputs`.
    fn new(number: Number, shape: Vec<usize>, bytes: Vec<u8>, inputs: InputFiles) -> Self;
}

#[doc(hidden)]
impl ArrayExt for Array {
    fn new(number: Number, shape: Vec<usize>, bytes: Vec<u8>, inputs: InputFiles) -> Self {
        Self { number, shape, bytes: Bytes::Plain(bytes), inputs }
    }
}

impl Array {
    /// An array whose bytes can be viewed as its numbers.
    pub(crate) fn aligned(
        number: Number,
        shape: Vec<usize>,
        bytes: AlignedBytes,
        inputs: InputFiles,
    ) -> Self {
        Self { number, shape, bytes: Bytes::Aligned(bytes), inputs }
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
        self.bytes.as_slice()
    }

    /// Saves it as a `.npy` file. A file already there is replaced only once the new one is whole.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        write_whole(path.as_ref(), &self.inputs, |file| {
            npy::write(self.number, &self.shape, self.as_bytes(), file)
        })
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {:?})", self.number.name(), self.shape)
    }
}
