//! Counts the memory and driver objects that the crate holds, so that a test can find a leak of one.

use std::sync::{
    Arc, Mutex, Weak,
    atomic::{AtomicUsize, Ordering},
};

use crate::lock;

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// The open Vulkan devices.
static DEVICES: Mutex<Vec<Weak<dyn Send + Sync>>> = Mutex::new(Vec::new());

/// Counts each holder of the device from now on. Every Vulkan object is one, in whichever crate it is made.
pub(crate) fn count_holders(device: &Arc<impl Send + Sync + 'static>) {
    let mut devices = lock(&DEVICES);
    devices.retain(|device| device.strong_count() > 0);
    devices.push(Arc::downgrade(device) as _);
}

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

/// For finding leaks: a count of the allocations and driver handles that the process holds through this
/// crate, and of the holders of each [Vulkan device](crate::vulkan::Device). Compare two readings.
#[doc(hidden)]
pub fn live_objects() -> usize {
    COUNT.load(Ordering::Relaxed) + lock(&DEVICES).iter().map(Weak::strong_count).sum::<usize>()
}
