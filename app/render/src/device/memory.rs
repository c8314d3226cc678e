//! Memory that the passes reach by address.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_interop::{
    Block, BufferId, Frame, Result,
    vulkan::{Buffer, BufferRange, CommandBuffer, Place},
};

use super::draw_device::DrawDevice;

/// Drop it only after the frames that use it have finished.
pub enum Memory {
    Vulkan(Buffer),
    Kernels(Block),
}

/// A part of some memory that the drawing reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub address: u64,
    pub bytes: u64,
    /// Where Vulkan draws: its buffer, and its offset there.
    pub(super) in_buffer: (vk::Buffer, u64),
}

impl Region {
    /// Where kernels draw.
    pub fn at(address: u64, bytes: u64) -> Self {
        Self { address, bytes, ..Self::default() }
    }

    /// One of the plan's buffers, as the drawing sees it in a frame.
    pub fn of_buffer(frame: &Frame, buffer: BufferId, has_vulkan: bool) -> Option<Self> {
        if has_vulkan {
            return frame.buffer(buffer).map(|buffer| buffer.whole().into());
        }
        let (address, bytes) = frame.memory_of(buffer);
        Some(Self::at(address, bytes))
    }

    /// So many of its bytes, from `offset` on.
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        assert!(offset + bytes <= self.bytes, "a part lies inside its region");
        Self {
            address: self.address + offset,
            bytes,
            in_buffer: (self.in_buffer.0, self.in_buffer.1 + offset),
        }
    }
}

impl From<BufferRange> for Region {
    fn from(BufferRange { buffer, offset, bytes, address, .. }: BufferRange) -> Self {
        Self { address, bytes, in_buffer: (buffer, offset) }
    }
}

impl Memory {
    /// Its contents are not defined. Kernels reach [`Place::Upload`] in host memory.
    pub fn new(device: &DrawDevice, bytes: u64, place: Place) -> Result<Self> {
        match device {
            DrawDevice::Vulkan(device) => Buffer::new(device, bytes, place).map(Self::Vulkan),
            DrawDevice::Kernels(device) if place == Place::Device => {
                device.allocator.unset(bytes).map(Self::Kernels)
            }
            DrawDevice::Kernels(device) => device.allocator.on_host(bytes).map(Self::Kernels),
        }
    }

    /// Zeros on the device. It waits for the device's queue.
    pub(crate) fn zeroed(device: &DrawDevice, bytes: u64) -> Result<Self> {
        let device = match device {
            DrawDevice::Vulkan(device) => device,
            DrawDevice::Kernels(device) => return device.allocator.zeroed(bytes).map(Self::Kernels),
        };
        let buffer = Buffer::new(device, bytes, Place::Device)?;
        let filling = (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE);
        let computing = (Stage::COMPUTE_SHADER, Access::SHADER_READ | Access::SHADER_WRITE);
        // SAFETY: nothing else uses the buffer.
        unsafe {
            CommandBuffer::run(device, |device, commands| {
                device.cmd_fill_buffer(commands, buffer.raw(), 0, vk::WHOLE_SIZE, 0);
                CommandBuffer::barrier(device, commands, filling, computing);
            })?;
        }
        Ok(Self::Vulkan(buffer))
    }

    pub fn address(&self) -> u64 {
        self.whole().address
    }

    pub fn bytes(&self) -> u64 {
        self.whole().bytes
    }

    pub fn whole(&self) -> Region {
        match self {
            Self::Vulkan(buffer) => buffer.whole().into(),
            Self::Kernels(block) => Region::at(block.address(), block.bytes() as u64),
        }
    }

    /// For code that runs only where Vulkan draws.
    pub fn vulkan(&self) -> &Buffer {
        let Self::Vulkan(buffer) = self else { panic!("only Vulkan's memory has a buffer") };
        buffer
    }

    /// The bytes of memory that is not of [`Place::Device`].
    pub fn mapped(&mut self) -> &mut [u8] {
        match self {
            Self::Vulkan(buffer) => buffer.mapped(),
            Self::Kernels(block) => {
                assert!(block.device().is_none(), "the host cannot reach a GPU's memory");
                // SAFETY: it is host memory of that size, and no clone of the block is made.
                unsafe { std::slice::from_raw_parts_mut(block.address() as *mut u8, block.bytes()) }
            }
        }
    }

    /// As [`Self::mapped`], to read.
    ///
    /// # Safety
    ///
    /// No frame is writing it.
    pub unsafe fn contents(&self) -> &[u8] {
        // SAFETY: the caller's promise, and as in `mapped`.
        unsafe {
            match self {
                Self::Vulkan(buffer) => buffer.contents(),
                Self::Kernels(block) if block.device().is_some() => &[],
                Self::Kernels(block) => {
                    std::slice::from_raw_parts(block.address() as *const u8, block.bytes())
                }
            }
        }
    }
}
