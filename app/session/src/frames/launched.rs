//! A frame between its launch and its submission.

use ash::vk;
use cugraft_error::Result;
use cugraft_interop::{
    Frame,
    vulkan::{Buffer, BufferRange},
};
use cugraft_render::target::Target;
use cugraft_world::{BufferHandle, World};

use crate::{simulation::Simulation, store::BufferStore};

/// A frame whose kernels are launched, and whose Vulkan commands are still to be submitted.
pub struct LaunchedFrame<'a> {
    pub frame: Frame<'a>,
    /// The commands so far, to submit before any others.
    pub commands: Vec<vk::CommandBuffer>,
    pub target: &'a Target,
    pub(crate) world: &'a World,
    pub(super) simulation: Option<&'a Simulation>,
    pub(super) store: &'a BufferStore,
}

impl LaunchedFrame<'_> {
    pub(crate) fn submit(self) -> Result<()> {
        // SAFETY: the frame loop's commands and all that they use outlive the ring.
        Ok(unsafe { self.frame.submit(&self.commands, None) }?)
    }

    /// Where Vulkan finds one of the world's buffers in this frame.
    pub(crate) fn buffer(&self, handle: BufferHandle) -> Option<BufferRange> {
        locate(&self.frame, self.simulation, self.store, handle)
    }
}

pub(super) fn locate(
    frame: &Frame,
    simulation: Option<&Simulation>,
    store: &BufferStore,
    handle: BufferHandle,
) -> Option<BufferRange> {
    match handle {
        BufferHandle::Simulation(index) => {
            frame.buffer(simulation?.blueprint.buffers.at(index).id).map(Buffer::whole)
        }
        BufferHandle::Stored(_) => store.locate(frame, handle),
    }
}
