//! The doubles that a file has for a buffer of floats.

use std::sync::Arc;

use cugraft_error::Result;
use cugraft_formats::{RowLayout, Spool};
use cugraft_world::RowSample;

/// A double for each four bytes of the buffer, so a float's double is at twice its offset. Clones share them.
#[derive(Clone, Debug, PartialEq)]
pub struct FileDoubles(Arc<Spool>);

impl FileDoubles {
    pub(crate) fn new(spool: Spool) -> Self {
        Self(spool.into())
    }

    /// Gives `take` all of their bytes a chunk at a time, with each one's offset.
    pub fn copy(&self, take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        self.0.for_each_chunk(size_of::<f64>(), take)
    }

    /// Samples the rows that `layout` finds among the doubles.
    pub fn sample(&self, layout: &RowLayout) -> Result<RowSample> {
        let stride = layout.stride as usize;
        let mut sample = RowSample::new(layout.lanes.len(), self.0.bytes() / stride);
        let mut numbers = Vec::new();
        self.0.for_each_chunk(stride, |_, chunk| {
            numbers.clear();
            numbers.extend(layout.read(chunk));
            numbers.chunks_exact(layout.lanes.len()).for_each(|row| sample.add(row));
            Ok(())
        })?;
        Ok(sample)
    }
}
