//! Turns a world's handles into the addresses that shaders read.

use cugraft_shaders as shaders;
use cugraft_world::{BufferHandle, Count};

/// Where the passes find one of a world's buffers in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Located {
    pub address: u64,
    /// For another library's array that has gaps: the bytes between its rows, and between its columns.
    pub strides: Option<[u32; 2]>,
}

pub type Buffers<'a> = dyn Fn(BufferHandle) -> Located + 'a;

#[derive(Clone, Copy)]
pub(crate) struct Addresses<'a> {
    pub(crate) buffers: &'a Buffers<'a>,
    /// Readable memory, for a buffer that a draw lacks. [`shaders::Draw`] says why.
    pub(crate) placeholder: u64,
}

impl Addresses<'_> {
    pub(crate) fn of(self, buffer: BufferHandle) -> [u32; 2] {
        shaders::address((self.buffers)(buffer).address)
    }

    pub(crate) fn or_null(self, buffer: Option<BufferHandle>) -> [u32; 2] {
        buffer.map_or([0; 2], |buffer| self.of(buffer))
    }

    pub(crate) fn or_placeholder(self, buffer: Option<BufferHandle>) -> [u32; 2] {
        buffer.map_or(shaders::address(self.placeholder), |buffer| self.of(buffer))
    }

    /// As [`Located::strides`], for a buffer with so many words in a row.
    pub(crate) fn strides(self, buffer: Option<BufferHandle>, words: u32) -> [u32; 2] {
        buffer.and_then(|buffer| (self.buffers)(buffer).strides).unwrap_or([4 * words, 4])
    }
}

/// `flag` if the count is on the device, for [`shaders::Draw::counts_on_device`].
pub(crate) fn count_flag(count: Count, flag: u32) -> u32 {
    if count.on_device.is_some() { flag } else { 0 }
}
