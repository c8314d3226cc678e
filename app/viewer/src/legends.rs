//! A window's legends. No frame waits for its automatic ranges, so they are those of the latest finished frame.

use cugraft_error::Result;
use cugraft_render::legend::Legends;
use cugraft_session::{Advance, Session, SessionInternals};

#[derive(Default)]
pub(crate) struct LiveLegends {
    /// The objects whose legends have automatic ranges.
    objects: Vec<String>,
    /// The first of the ring's frames that drew just those.
    since: u64,
}

impl LiveLegends {
    /// Those for the frame that is drawn next.
    pub(crate) fn next(&mut self, session: &mut Session, advance: Advance) -> Result<Legends> {
        let frames = session.frames_mut();
        let mut legends = frames.legends(advance)?;
        if !legends.awaited().eq(&self.objects) {
            self.objects = legends.awaited().map(String::from).collect();
            self.since = frames.ring.frames();
        }
        if frames.ring.finished_frames() > self.since {
            frames.complete_legends(&mut legends, u64::MAX);
        }
        Ok(legends)
    }
}
