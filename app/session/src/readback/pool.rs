//! Reuses the mapped buffers of pictures that have been dropped.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use cugraft_formats::PixelMemory;
use cugraft_render::device::Memory;

const MAX_FREE_BUFFERS: usize = 64;

#[derive(Default)]
pub(super) struct BufferPool(Arc<Mutex<Vec<Memory>>>);

/// A picture's memory. It goes back to its pool when it is dropped, if the pool is still there.
pub(super) struct PooledBuffer {
    /// `None` only while it is being dropped.
    buffer: Option<Memory>,
    pool: Weak<Mutex<Vec<Memory>>>,
}

impl BufferPool {
    /// A free buffer of that size.
    pub(super) fn take(&self, bytes: u64) -> Option<Memory> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().filter(|buffer| buffer.bytes() == bytes)
    }

    /// # Safety
    ///
    /// No frame may be using `buffer`.
    pub(super) unsafe fn lend(&self, buffer: Memory) -> PooledBuffer {
        PooledBuffer { buffer: Some(buffer), pool: Arc::downgrade(&self.0) }
    }
}

impl PixelMemory for PooledBuffer {
    fn bytes(&self) -> &[u8] {
        // SAFETY: no frame uses a buffer that has been lent.
        self.buffer.as_ref().map_or(&[], |buffer| unsafe { buffer.contents() })
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self.buffer.as_mut().map_or(&mut [], Memory::mapped)
    }
}

impl Drop for PooledBuffer {
    fn drop(&mut self) {
        let Some(pool) = self.pool.upgrade() else { return };
        let mut free = pool.lock().unwrap_or_else(PoisonError::into_inner);
        if free.len() < MAX_FREE_BUFFERS {
            free.extend(self.buffer.take());
        }
    }
}
