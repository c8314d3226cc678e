//! What the overlay knows of the time that frames take.

use cugraft_session::{Session, SessionInternals};

use super::{
    bars::Bars,
    timeline::Timeline,
    times::{Sample, Times},
};

#[derive(Default)]
pub(crate) struct Measurements {
    pub(crate) times: Times,
    /// From the last comparison of the launch modes.
    pub(crate) bars: Option<Bars>,
    pub(super) timeline: Timeline,
}

impl Measurements {
    /// Takes in a frame that has run.
    pub(crate) fn record(&mut self, session: &Session, sample: Sample) {
        self.times.record(sample);
        if self.timeline.is_due() {
            self.timeline.update(&session.frames().diagnostics.logs.spans);
        }
    }

    /// As [`Self::record`], for a frame that will be looked at by itself, so that the timeline must be its
    /// own.
    pub(crate) fn record_still(&mut self, session: &Session, sample: Sample) {
        self.times.record(sample);
        self.timeline.update(&session.frames().diagnostics.logs.spans);
    }
}
