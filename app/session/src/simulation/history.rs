//! Records the inputs of a scene's frames, so that they can be repeated once its buffers have grown.

use crate::mouse::MouseState;

/// A window runs its scene again only this soon after the start, which covers the steps that run once.
/// Later it goes on with larger buffers, and a few frames have been drawn in part.
const MAX_INTERACTIVE_REPLAY: u64 = 16;

/// What a frame was run with.
#[derive(Clone, PartialEq)]
pub(crate) struct FrameInputs {
    pub(crate) params: Vec<f64>,
    pub(crate) mouse: MouseState,
    /// Whether post steps worked on its picture, which may have left state.
    pub(crate) is_posted: bool,
}

pub(crate) struct History {
    /// Each change of inputs, with the first frame that had them. It is `None` after a reload, whose state no
    /// run from frame 0 would reach.
    changes: Option<Vec<(u64, FrameInputs)>>,
    /// Whether other code has had the scene's buffers, so that its frames cannot be repeated.
    pub(crate) has_outside_writes: bool,
    is_interactive: bool,
}

impl History {
    pub(crate) fn new(is_interactive: bool) -> Self {
        Self { changes: Some(Vec::new()), has_outside_writes: false, is_interactive }
    }

    /// Does nothing for a frame that is being repeated.
    pub(crate) fn record(&mut self, frame: u64, inputs: FrameInputs) {
        if self.can_replay(frame)
            && let Some(changes) = &mut self.changes
            && changes.last().is_none_or(|(first, last)| frame > *first && *last != inputs)
        {
            changes.push((frame, inputs));
        }
    }

    /// `starts_again` says that the next frame is frame 0.
    pub(crate) fn clear(&mut self, starts_again: bool) {
        self.changes = starts_again.then(Vec::new);
    }

    /// Whether the first `frames` frames can be repeated.
    pub(crate) fn can_replay(&self, frames: u64) -> bool {
        let is_quick = !self.is_interactive || frames <= MAX_INTERACTIVE_REPLAY;
        self.changes.is_some() && !self.has_outside_writes && is_quick
    }

    /// The inputs of a frame that has run.
    pub(crate) fn inputs_of(&self, frame: u64) -> Option<&FrameInputs> {
        let changes = self.changes.as_ref()?;
        let index = changes.partition_point(|(first, _)| *first <= frame).checked_sub(1)?;
        Some(&changes[index].1)
    }
}
