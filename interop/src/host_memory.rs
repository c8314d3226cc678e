//! Private buffers for kernels on the CPU.

use std::ptr;

use crate::{Error, Result, calls};

/// Zeroed memory between two stretches that cannot be touched, so that a kernel which runs off either end faults
/// before it can damage the program. No page is taken until a kernel uses it.
pub(crate) struct HostMemory {
    mapping: usize,
    length: usize,
}

impl HostMemory {
    const GUARD: usize = 16 << 20;

    pub(crate) fn new(bytes: u64) -> Result<Self> {
        calls::count(|calls| &mut calls.allocations);
        let none = || Error::new("the host is out of memory");
        let length = (bytes as usize).checked_add(2 * Self::GUARD).ok_or_else(none)?;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: it is a new mapping, at an address of the system's choosing.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0) };
        let memory = (mapping != libc::MAP_FAILED)
            .then(|| Self { mapping: mapping as usize, length })
            .ok_or_else(none)?;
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
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and the engine that used it has stopped.
        unsafe { libc::munmap(self.mapping as _, self.length) };
    }
}
