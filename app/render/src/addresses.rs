//! Turns a world's handles into the addresses that shaders read.

use cugraft_shaders as shaders;
use cugraft_world::{BufferHandle, Count};

/// Gives the Vulkan address of a world's buffer in one frame.
pub type Buffers<'a> = dyn Fn(BufferHandle) -> u64 + 'a;

#[derive(Clone, Copy)]
pub(crate) struct Addresses<'a> {
    pub(crate) buffers: &'a Buffers<'a>,
    /// Readable memory, for a buffer that a draw lacks. [`shaders::Draw`] says why.
    pub(crate) placeholder: u64,
}

impl Addresses<'_> {
    pub(crate) fn of(self, buffer: BufferHandle) -> [u32; 2] {
        shaders::address((self.buffers)(buffer))
    }

    pub(crate) fn or_null(self, buffer: Option<BufferHandle>) -> [u32; 2] {
        shaders::address(buffer.map_or(0, self.buffers))
    }

    pub(crate) fn or_placeholder(self, buffer: Option<BufferHandle>) -> [u32; 2] {
        shaders::address(buffer.map_or(self.placeholder, self.buffers))
    }
}

/// `flag` if the count is on the device, for [`shaders::Draw::counts_on_device`].
pub(crate) fn count_flag(count: Count, flag: u32) -> u32 {
    if count.on_device.is_some() { flag } else { 0 }
}
