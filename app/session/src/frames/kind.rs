//! What a frame runs and draws.

/// Whether a picture or an export is of a new frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    /// The simulation first runs its next frame.
    Step,
    /// No step runs. The buffers are the last frame's, and the view and the materials are today's.
    Hold,
}

/// What one launch of the ring does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameKind {
    /// Fits the view to the geometry, and draws nothing.
    Undrawn(Advance),
    /// Fits the view to the frame's own geometry, and draws it.
    Drawn(Advance),
    /// Draws one of a run of frames that are only watched, and gathers its bounds as it does, for the next.
    Live(Advance),
    /// Runs the post steps of the frame drawn last.
    Post,
}

impl FrameKind {
    pub(super) fn advance(self) -> Advance {
        match self {
            Self::Undrawn(advance) | Self::Drawn(advance) | Self::Live(advance) => advance,
            Self::Post => Advance::Hold,
        }
    }

    /// The same frame, once its steps have run in a launch of their own.
    pub(super) fn held(self) -> Self {
        match self {
            Self::Undrawn(_) => Self::Undrawn(Advance::Hold),
            Self::Drawn(_) => Self::Drawn(Advance::Hold),
            Self::Live(_) => Self::Live(Advance::Hold),
            Self::Post => Self::Post,
        }
    }

    pub(super) fn is_drawn(self) -> bool {
        matches!(self, Self::Drawn(_) | Self::Live(_))
    }
}
