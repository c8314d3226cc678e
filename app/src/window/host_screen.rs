//! Presents through host memory, for a display that the GPU cannot reach: a remote or virtual one.

use std::{num::NonZeroU32, sync::Arc};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_interop::vulkan::{Buffer, CommandBuffer, Device, Place};
use winit::window::Window;

use crate::{Error, Result};

pub(super) struct HostScreen {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    /// Where Vulkan copies the picture. Each frame is waited for, so one is enough.
    pixels: Buffer,
    device: Arc<Device>,
}

impl HostScreen {
    pub(super) fn new(device: &Arc<Device>, window: &Arc<Window>) -> Result<Self> {
        let context = softbuffer::Context::new(window.clone()).map_err(failure)?;
        let surface = softbuffer::Surface::new(&context, window.clone()).map_err(failure)?;
        Ok(Self { surface, pixels: Buffer::new(device, 4, Place::Host)?, device: device.clone() })
    }

    /// Takes the window's size. No frame may be running.
    pub(super) fn configure(&mut self, [width, height]: [u32; 2]) -> Result<()> {
        let Some((columns, rows)) = NonZeroU32::new(width).zip(NonZeroU32::new(height)) else {
            return Ok(());
        };
        self.pixels = Buffer::new(&self.device, 4 * u64::from(width) * u64::from(height), Place::Host)?;
        self.surface.resize(columns, rows).map_err(failure)
    }

    /// Records the copy of a picture's pixels to the host.
    ///
    /// # Safety
    ///
    /// `commands` is being recorded, to run after the picture is drawn. The picture has the window's size.
    pub(super) unsafe fn record(&self, device: &ash::Device, commands: vk::CommandBuffer, picture: &Buffer) {
        let all = vk::BufferCopy::default().size(self.pixels.bytes());
        let writing = (Stage::COPY, Access::TRANSFER_WRITE);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_copy_buffer(commands, picture.raw(), self.pixels.raw(), &[all]);
            CommandBuffer::barrier(device, commands, writing, (Stage::HOST, Access::HOST_READ));
        }
    }

    /// Shows `pixels`, once the frame that wrote them has finished.
    pub(super) fn present(&mut self) -> Result<()> {
        let mut shown = self.surface.buffer_mut().map_err(failure)?;
        for (to, &bgra) in shown.iter_mut().zip(self.pixels.mapped().as_chunks().0) {
            *to = u32::from_le_bytes(bgra) & 0x00ff_ffff;
        }
        shown.present().map_err(failure)
    }
}

fn failure(cause: softbuffer::SoftBufferError) -> Error {
    Error::new(format!("cannot show a frame through host memory: {cause}"))
}
