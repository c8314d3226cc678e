//! Buffers for kernels on the CPU, which notice a kernel that runs off either end.

use std::{
    ptr, slice,
    sync::atomic::{AtomicU8, Ordering},
};

use crate::{Error, Result, calls, live::LiveObject};

/// Zeroed memory that starts on a page, between two guard regions that cannot be touched. The rest of its
/// last page is a [`Canary`]. No page is taken until a kernel uses it.
pub(crate) struct HostMemory {
    mapping: usize,
    length: usize,
    canary: Canary,
    _live: LiveObject,
}

/// The bytes between a buffer's end and its guard region. A page cannot be protected in part, so they hold a
/// known pattern.
#[derive(Clone, Copy)]
pub(crate) struct Canary {
    address: usize,
    bytes: usize,
    /// It repeats from the start of the buffer.
    pattern: [u8; 4],
}

pub(crate) fn page_bytes() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl HostMemory {
    const GUARD: usize = 16 << 20;

    pub(crate) fn new(bytes: u64) -> Result<Self> {
        calls::count(|calls| &mut calls.allocations);
        let none = || Error::out_of_memory("the host is out of memory");
        let length = (bytes as usize).checked_add(2 * Self::GUARD).ok_or_else(none)?;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: it is a new mapping, at an address of the system's choosing.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(none());
        }
        let canary = Canary::after(mapping as usize + Self::GUARD + bytes as usize);
        let memory = Self { mapping: mapping as usize, length, canary, _live: LiveObject::new() };
        // SAFETY: that part of the mapping starts on a page.
        match unsafe {
            libc::mprotect(memory.address() as _, bytes as usize, libc::PROT_READ | libc::PROT_WRITE)
        } {
            0 => Ok(memory),
            _ => Err(none()),
        }
    }

    pub(crate) fn address(&self) -> u64 {
        (self.mapping + Self::GUARD) as u64
    }

    /// The size of the pages that can be touched.
    pub(crate) fn paged_bytes(&self) -> u64 {
        (self.canary.address + self.canary.bytes) as u64 - self.address()
    }

    pub(crate) fn canary(&self) -> Canary {
        self.canary
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and the engine that used it has stopped.
        unsafe { libc::munmap(self.mapping as _, self.length) };
    }
}

impl Canary {
    /// As a float or a double the pattern is tiny, so adding anything changes it. It has no 0, 1 or 255, and
    /// it differs from one buffer to the next, so copying one's canary to another's changes it too.
    fn after(end: usize) -> Self {
        static SERIAL: AtomicU8 = AtomicU8::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let pattern = [0xA1 + serial % 61, 0x83 + serial % 53, 0x97 + serial % 47, 0x8B + serial % 3];
        Self { address: end, bytes: end.next_multiple_of(page_bytes()) - end, pattern }
    }

    fn expected(&self) -> impl Iterator<Item = u8> {
        self.pattern.into_iter().cycle().skip(self.address % self.pattern.len())
    }

    /// The canary for a kernel that only reads the buffer. One that reads too far then adds nothing to its
    /// result.
    pub(crate) fn zeroed(self) -> Self {
        Self { pattern: [0; 4], ..self }
    }

    /// Writes the pattern.
    ///
    /// # Safety
    ///
    /// Its memory is alive, and no kernel is running.
    pub(crate) unsafe fn arm(&self) {
        // SAFETY: the caller's promise.
        let tail = unsafe { slice::from_raw_parts_mut(self.address as *mut u8, self.bytes) };
        let mut filled = self.pattern.len().min(tail.len());
        tail[..filled].iter_mut().zip(self.expected()).for_each(|(byte, expected)| *byte = expected);
        while filled < tail.len() {
            let more = filled.min(tail.len() - filled);
            tail.copy_within(..more, filled);
            filled += more;
        }
    }

    /// Whether nothing has changed it since it was armed.
    ///
    /// # Safety
    ///
    /// As for [`Self::arm`].
    pub(crate) unsafe fn is_intact(&self) -> bool {
        // SAFETY: the caller's promise.
        let tail = unsafe { slice::from_raw_parts(self.address as *const u8, self.bytes) };
        let period = self.pattern.len().min(tail.len());
        tail[..period].iter().copied().eq(self.expected().take(period))
            && tail[period..] == tail[..tail.len() - period]
    }
}
