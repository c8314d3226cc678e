//! Counts the memory and driver objects that the crate holds, so that a test can find a leak of one.

use std::sync::atomic::{AtomicUsize, Ordering};

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// A field of each owner of an allocation or a driver's handle. It counts that owner until it is dropped.
pub(crate) struct LiveObject(());

impl LiveObject {
    pub(crate) fn new() -> Self {
        COUNT.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for LiveObject {
    fn drop(&mut self) {
        COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// How many allocations and handles of CUDA's, Vulkan's and the CPU back end's the process holds through this
/// crate.
pub fn live_objects() -> usize {
    COUNT.load(Ordering::Relaxed)
}
