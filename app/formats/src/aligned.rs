//! Bytes that can be viewed as numbers of any type.

use std::ops::{Deref, DerefMut};

use cugraft_error::Result;

use crate::memory;

/// Bytes that start at a multiple of 8, which a `Vec<u8>` does not promise.
#[derive(Clone, Default)]
pub(crate) struct AlignedBytes {
    words: Vec<u64>,
    length: usize,
}

impl AlignedBytes {
    /// Empty, with room for so many bytes.
    pub(crate) fn with_capacity(bytes: usize) -> Result<Self> {
        let mut words = Vec::new();
        memory::reserve(&mut words, bytes.div_ceil(size_of::<u64>()))?;
        Ok(Self { words, length: 0 })
    }

    /// Adds so many zeros, and returns them to be filled.
    pub(crate) fn append(&mut self, bytes: usize) -> &mut [u8] {
        let start = self.length;
        self.length += bytes;
        self.words.resize(self.length.div_ceil(size_of::<u64>()), 0);
        &mut self[start..]
    }
}

impl Deref for AlignedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

impl DerefMut for AlignedBytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.length]
    }
}
