//! A frame between its launch and its submission.

use cugraft_error::Result;
use cugraft_interop::Frame;
use cugraft_render::{
    device::{Region, Submission},
    target::Target,
};
use cugraft_world::{BufferHandle, World};

use crate::{simulation::Simulation, store::BufferStore};

/// A frame whose drawing is still to be submitted.
pub struct LaunchedFrame<'a> {
    pub frame: Frame<'a>,
    /// What it has so far, to submit before anything else.
    pub submission: Submission,
    pub target: &'a Target,
    pub(crate) world: &'a World,
    pub(super) simulation: Option<&'a Simulation>,
    pub(super) store: &'a BufferStore,
    pub(super) has_vulkan: bool,
}

impl LaunchedFrame<'_> {
    pub(crate) fn submit(self) -> Result<()> {
        // SAFETY: the frame loop's commands and all that they use outlive the ring.
        unsafe { self.submission.submit(self.frame, None) }
    }

    /// Where the drawing finds one of the world's buffers in this frame.
    pub(crate) fn buffer(&self, handle: BufferHandle) -> Option<Region> {
        Locator {
            frame: &self.frame,
            simulation: self.simulation,
            store: self.store,
            has_vulkan: self.has_vulkan,
        }
        .find(handle)
    }
}

/// Finds a frame's buffers as the drawing sees them.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) simulation: Option<&'a Simulation>,
    pub(super) store: &'a BufferStore,
    pub(super) has_vulkan: bool,
}

impl Locator<'_> {
    pub(super) fn find(self, handle: BufferHandle) -> Option<Region> {
        match handle {
            BufferHandle::Simulation(index) => Region::of_buffer(
                self.frame,
                self.simulation?.blueprint.buffers.at(index).id,
                self.has_vulkan,
            ),
            BufferHandle::Stored(_) if self.has_vulkan => {
                self.store.locate(self.frame, handle).map(Region::from)
            }
            BufferHandle::Stored(_) => self.store.region(handle),
        }
    }
}
