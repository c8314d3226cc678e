//! Takes in what finished frames have found out.

use std::sync::Arc;

use cugraft_render::findings::FrameFindings;

use super::frame_loop::FrameLoop;
use crate::omissions::{Omissions, Run};

impl FrameLoop {
    /// Makes notes of what finished frames left out. With `polls`, it asks the driver which those are.
    pub(crate) fn note_omissions(&mut self, polls: bool) {
        let mut finished = self.ring.finished_frames();
        // Only a wait tells whether a frame has outgrown its buffers.
        if polls && self.renderer.findings.is_awaited() && !self.can_outgrow() {
            // If the device is lost, the next frame says so.
            finished = finished.max(self.ring.poll_drawn_frames().unwrap_or(0));
        }
        let (omissions, run) = self.omissions();
        omissions.collect(run, finished);
    }

    /// Notes even what may be only how the run starts. Every frame's results have been collected.
    pub(crate) fn conclude_omissions(&mut self) {
        let (omissions, run) = self.omissions();
        omissions.conclude(run);
    }

    fn omissions(&mut self) -> (&mut Omissions, Run<'_>) {
        let run = Run {
            ring: &self.ring,
            findings: &mut self.renderer.findings,
            world: &self.world,
            simulation: self.simulation.as_mut().filter(|_| self.has_geometry),
            notes: &mut self.diagnostics.notes,
        };
        (&mut self.diagnostics.omissions, run)
    }

    /// What was found out by the picture that the ring's frame `ring_frame` shows, once a wait has seen that
    /// finish. Before that, or with `u64::MAX`, it is the latest that has arrived. `None` is nothing found.
    pub fn findings(&mut self, ring_frame: u64) -> Option<Arc<FrameFindings>> {
        self.renderer.findings.collect(self.ring.finished_frames());
        self.renderer.findings.until(ring_frame)
    }
}
