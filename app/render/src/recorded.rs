//! Frames that are recorded in another library's graph. Each has memory of its own for its description and its
//! findings, since it may run at any time.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use cugraft_error::Result;

use crate::{
    device::{Memory, ShaderKernel},
    findings::{DrawnFrame, Findings, MAX_STAMP},
    refusals::Verdict,
    slot::Slot,
};

/// All of the renderer's that such a frame uses. Whoever has the graph keeps it.
pub struct RecordedFrame {
    pub verdict: Arc<Verdict>,
    pub(crate) frame: DrawnFrame,
    pub(crate) findings: Mutex<Memory>,
    pub(crate) _slot: Mutex<Slot>,
    pub(crate) _memory: Vec<Arc<Memory>>,
    pub(crate) _kernels: Vec<ShaderKernel>,
}

/// Those whose graphs still last.
#[derive(Default)]
pub(crate) struct RecordedFrames {
    frames: Vec<Weak<RecordedFrame>>,
    count: u32,
}

impl RecordedFrames {
    /// A [stamp](cugraft_shaders::Frame::stamp) for the next.
    pub(crate) fn next_stamp(&mut self) -> u32 {
        self.count = self.count % (MAX_STAMP - 1) + 1;
        MAX_STAMP + self.count
    }

    pub(crate) fn add(&mut self, frame: &Arc<RecordedFrame>) {
        self.frames.retain(|frame| frame.strong_count() > 0);
        self.frames.push(Arc::downgrade(frame));
    }

    /// Takes in what they have found so far, as the ring's frame `launched`.
    pub(crate) fn collect(&self, findings: &mut Findings, launched: u64) {
        for recorded in self.frames.iter().filter_map(Weak::upgrade) {
            let mut buffer = recorded.findings.lock().unwrap_or_else(PoisonError::into_inner);
            findings.collect_recorded(&mut buffer, &recorded.frame, launched);
        }
    }

    /// Fails if one has been too much work to draw since it was last asked.
    pub(crate) fn check(&self) -> Result<()> {
        self.frames.iter().filter_map(Weak::upgrade).try_for_each(|recorded| recorded.verdict.check())
    }
}
