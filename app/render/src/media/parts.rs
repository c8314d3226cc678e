//! Hands out the parts of the workspace's one buffer.

use cugraft_shaders as shaders;

/// Two cache lines, and one brick.
pub(super) const PART_ALIGNMENT: u64 = 256;

pub(super) struct Parts {
    pub(super) start: u64,
    /// Those that have been taken.
    pub(super) bytes: u64,
}

impl Parts {
    pub(super) fn take(&mut self, bytes: u64) -> [u32; 2] {
        let address = self.start + self.bytes;
        self.bytes += bytes.next_multiple_of(PART_ALIGNMENT);
        shaders::address(address)
    }
}
