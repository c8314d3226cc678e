//! Memory that is used again once nobody holds it. Allocating takes long, and freeing waits for the whole
//! GPU.

use std::sync::{Mutex, PoisonError};

use cugraft_error::Result;
use cugraft_interop::Block;

/// How many blocks that nobody holds are kept.
const MAX_SPARE: usize = 8;
/// Beyond the latest of them, they take at most this much.
const MAX_SPARE_BYTES: usize = 512 << 20;

#[derive(Default)]
pub struct Pool(Mutex<Vec<Block>>);

impl Pool {
    /// How many blocks it has, held or not.
    pub(super) fn len(&self) -> usize {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// Its contents are whatever they were.
    pub fn take(
        &self,
        bytes: usize,
        allocate: impl FnOnce() -> cugraft_interop::Result<Block>,
    ) -> Result<Block> {
        let mut blocks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = blocks.iter().rposition(|block| block.is_sole() && block.bytes() == bytes);
        let block = spare.map_or_else(allocate, |index| Ok(blocks.remove(index)))?;
        let spare = || blocks.iter().rev().filter(|block| block.is_sole());
        let mut total = 0;
        let fitting = spare().take(MAX_SPARE).take_while(|block| {
            total += block.bytes();
            total <= MAX_SPARE_BYTES
        });
        let surplus = spare().count().saturating_sub(fitting.count().max(1));
        blocks.extract_if(.., |block| block.is_sole()).take(surplus).for_each(drop);
        blocks.push(block.clone());
        Ok(block)
    }
}
