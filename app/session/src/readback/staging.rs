//! Memory that a picture passes through when the passes cannot write it straight to its arrays: where Vulkan
//! draws, and after post steps.

use ash::vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use cugraft_error::Result;
use cugraft_interop::{
    Calls, Outlet,
    vulkan::{CommandBuffer, Place},
};
use cugraft_render::device::{Copier, DrawDevice, Memory, record_copy};

use crate::{
    frames::{FrameLoop, LaunchedFrame},
    growth,
};

/// Where the kernels, or the host, then find what was drawn.
enum Landing {
    /// Kernels drew it, so they read it where it is.
    InPlace,
    Shared(Outlet),
    Host(Memory),
}

/// The kernels that read it come before the next frame on one stream, so one is enough.
pub(super) struct Staging {
    drawn: Memory,
    landing: Landing,
    /// By slot of the ring: for the post steps' picture, and for the landing.
    copiers: Vec<[Copier; 2]>,
}

impl Staging {
    /// Returns `own`, which is first replaced unless it suits.
    pub(super) fn provide<'a>(
        own: &'a mut Option<Self>,
        frames: &mut FrameLoop,
        bytes: u64,
        is_on_host: bool,
    ) -> Result<&'a mut Self> {
        let suits =
            |it: &Self| it.drawn.bytes() >= bytes && matches!(it.landing, Landing::Host(_)) == is_on_host;
        if !own.as_ref().is_some_and(suits) {
            growth::finish(frames)?;
            *own = None;
            let device = frames.device().clone();
            let landing = match &device {
                _ if is_on_host => Landing::Host(Memory::new(&device, bytes, Place::Host)?),
                DrawDevice::Vulkan(_) => Landing::Shared(frames.ring.outlet(bytes)?),
                DrawDevice::Kernels(_) => Landing::InPlace,
            };
            let copiers =
                (0..frames.ring.slots()).map(|_| Ok([Copier::new(&device)?, Copier::new(&device)?]));
            let drawn = Memory::new(&device, bytes, Place::Device)?;
            *own = Some(Self { drawn, landing, copiers: copiers.collect::<Result<_>>()? });
        }
        Ok(own.as_mut().expect("it suits, or is new"))
    }

    /// Where the passes write.
    pub(super) fn address(&self) -> u64 {
        self.drawn.address()
    }

    /// Submits a frame, and copies of the first `bytes` to the landing. With `has_post`, those start with the post
    /// steps' picture.
    pub(super) fn submit(
        &mut self,
        launched: LaunchedFrame,
        device: &DrawDevice,
        bytes: u64,
        has_post: bool,
    ) -> Result<()> {
        let LaunchedFrame { frame, mut submission, target, .. } = launched;
        let [after_post, to_landing] = &mut self.copiers[frame.slot()];
        let drawn = self.drawn.whole().part(0, bytes);
        let writing = (Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let copying = (Stage::COPY, Access::TRANSFER_READ | Access::TRANSFER_WRITE);
        // SAFETY: the slot's last frame has finished, and the memory has room and outlasts this one.
        unsafe {
            if has_post {
                target.copy_picture(&frame, &mut submission, after_post, &self.drawn)?;
            }
            match &self.landing {
                Landing::InPlace => {}
                Landing::Shared(outlet) => to_landing.record(&mut submission, |raw, commands| {
                    CommandBuffer::barrier(raw, commands, writing, copying);
                    let vulkan = device.vulkan().expect("only Vulkan has outlets");
                    outlet
                        .record(vulkan, commands, |to| record_copy(raw, commands, drawn, to.whole().into()));
                })?,
                Landing::Host(memory) => {
                    Calls::count_read_back();
                    to_landing.copy(&mut submission, &[[drawn, memory.whole()]])?;
                }
            }
            submission.submit(frame, None)
        }
    }

    /// The landing's address, and its CUDA device. `own_device` is where the kernels run.
    pub(super) fn landed(&mut self, own_device: Option<usize>) -> (u64, Option<usize>) {
        match &mut self.landing {
            Landing::InPlace => (self.drawn.address(), own_device),
            Landing::Shared(outlet) => (outlet.block().address(), outlet.block().device()),
            Landing::Host(memory) => (memory.mapped().as_ptr() as u64, None),
        }
    }
}
