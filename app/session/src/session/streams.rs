//! Keeps a session in order with other code's streams and graphs.

use cugraft_error::Result;
use cugraft_interop::{
    Mark,
    cuda::{RawStream, Work},
};

use super::{Session, SessionInternals};
use crate::{objects::Objects, replan};

/// Order with other code on the GPU.
impl Session {
    /// Makes later frames and writes wait for the work that `stream` has now. The host does not wait.
    pub fn wait_for_stream(&mut self, stream: RawStream) -> Result<()> {
        Ok(self.frames.ring.wait_for_stream(stream)?)
    }

    /// Marks the end of every write and frame so far, drawing included. On the CPU back end it waits for
    /// them.
    pub fn mark(&mut self) -> Result<Mark> {
        Ok(self.frames.ring.mark()?)
    }

    /// If `stream` is capturing a graph, then until [`Self::end_recording`] updates and pictures on the device go
    /// into that graph. Returns whether they do.
    #[doc(hidden)]
    pub fn begin_recording(&mut self, stream: RawStream) -> Result<bool> {
        let is_capturing = self.frames.ring.is_capturing(stream)?;
        if is_capturing {
            self.frames.ring.begin_recording(stream)?;
        }
        Ok(is_capturing)
    }

    /// The graph keeps all the memory that it uses, even once the session has gone.
    #[doc(hidden)]
    pub fn end_recording(&mut self) -> Result<()> {
        self.frames.has_recorded = true;
        let Objects { store, derived_kernels, view, .. } = &mut self.frames.objects;
        let cameras = view.batch.as_ref().map(|batch| batch.kernels.clone());
        let kernels = (derived_kernels.resources(), self.transfers.resources(), cameras);
        let used = (std::mem::take(&mut self.recorded), store.blocks_for_graph(), kernels);
        Ok(self.frames.ring.end_recording(Box::new(used))?)
    }

    /// Makes a [graph](Work::from_raw_graph) the first step of every frame, in place of any earlier one, so
    /// that all is one launch. It needs a GPU, the `graph` launch mode and a [batch](crate::Options::batch) of 1.
    pub fn attach_graph(&mut self, graph: Option<Work>) -> Result<()> {
        self.wait()?;
        let has_graph = graph.is_some();
        replan::attach_graph(&mut self.frames, graph)?;
        self.frames.objects.has_attached_graph = has_graph;
        Ok(())
    }
}
