//! Presents through host memory, for a display that the GPU cannot reach: a remote or virtual one, or any where
//! Vulkan does not draw.

use std::{num::NonZeroU32, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::vulkan::Place;
use cugraft_render::device::{Copier, DrawDevice, Memory, Submission};
use winit::window::Window;

use crate::present::{Acquired, Presenter, PresenterInfo};

pub(super) struct HostMemoryPresenter {
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    /// Where the picture is copied to. Each frame is presented before the next is drawn, so one is enough.
    readback: Memory,
    device: DrawDevice,
}

impl HostMemoryPresenter {
    pub(super) fn new(device: &DrawDevice, window: &Arc<Window>) -> Result<Self> {
        let context = softbuffer::Context::new(window.clone()).map_err(failure)?;
        let surface = softbuffer::Surface::new(&context, window.clone()).map_err(failure)?;
        Ok(Self { surface, readback: Memory::new(device, 4, Place::Host)?, device: device.clone() })
    }
}

impl Presenter for HostMemoryPresenter {
    fn info(&self) -> PresenterInfo {
        PresenterInfo { description: "presented through host memory", has_vsync: false, reads_on_host: true }
    }

    fn configure(&mut self, [width, height]: [u32; 2], _vsync: bool) -> Result<[u32; 2]> {
        let Some((columns, rows)) = NonZeroU32::new(width).zip(NonZeroU32::new(height)) else {
            return Ok([0, 0]);
        };
        self.readback = Memory::new(&self.device, 4 * u64::from(width) * u64::from(height), Place::Host)?;
        self.surface.resize(columns, rows).map_err(failure)?;
        Ok([width, height])
    }

    fn acquire(&mut self, _slot: usize) -> Result<Option<Acquired>> {
        Ok(Some(Acquired { semaphores: None }))
    }

    unsafe fn copy(&self, submission: &mut Submission, copier: &mut Copier, pixels: &Memory) -> Result<()> {
        // Either may be new, with the handle of one that has gone.
        copier.forget();
        // SAFETY: the caller's promise.
        unsafe { copier.copy(submission, &[[pixels.whole(), self.readback.whole()]]) }
    }

    fn present(&mut self) -> Result<()> {
        let mut shown = self.surface.buffer_mut().map_err(failure)?;
        for (to, &bgra) in shown.iter_mut().zip(self.readback.mapped().as_chunks().0) {
            *to = u32::from_le_bytes(bgra) & 0x00ff_ffff;
        }
        shown.present().map_err(failure)
    }
}

/// softbuffer's error cannot leave its thread, so only its text is kept.
fn failure(cause: softbuffer::SoftBufferError) -> Error {
    Error::display(format!("cannot show a frame through host memory: {cause}"))
}
