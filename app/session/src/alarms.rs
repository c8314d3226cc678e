//! The errors and notes that only kernels can see, such as an integer sum that wraps.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::Alarm;

use crate::notes::Notes;

/// More than a ring has slots, so that a frame's number is still known when its alarm arrives.
const FRAMES_KEPT: usize = 128;

pub(crate) struct Alarms {
    /// The scene's frame number for each of the ring's latest frames, by the remainder of the ring's number.
    scene_frames: [u64; FRAMES_KEPT],
    failure: Option<Failure>,
}

/// The first frame whose results are wrong. Later frames build on it, so it stands until the scene starts
/// again.
struct Failure {
    ring_frame: u64,
    scene_frame: u64,
    error: Error,
}

impl Default for Alarms {
    fn default() -> Self {
        Self { scene_frames: [0; FRAMES_KEPT], failure: None }
    }
}

impl Alarms {
    pub(crate) fn record_launch(&mut self, ring_frame: u64, scene_frame: u64) {
        self.scene_frames[ring_frame as usize % FRAMES_KEPT] = scene_frame;
    }

    /// Takes in an alarm that one of the ring's frames has raised.
    pub(crate) fn raise(&mut self, ring_frame: u64, alarm: Alarm, notes: &mut Notes) {
        let scene_frame = self.scene_frames[ring_frame as usize % FRAMES_KEPT];
        match alarm {
            Alarm::Note(text) => notes.add_once(&text, || format!("{text}, first in frame {scene_frame}")),
            Alarm::Error(text) => {
                let error = Error::kernel(format!("in frame {scene_frame}, {text}"));
                self.failure.get_or_insert(Failure { ring_frame, scene_frame, error });
            }
        }
    }

    /// Fails if one of the ring's first `ring_frames` frames has raised an error.
    pub(crate) fn check(&self, ring_frames: u64) -> Result<()> {
        let failure = self.failure.as_ref().filter(|failure| failure.ring_frame < ring_frames);
        failure.map_or(Ok(()), |failure| Err(failure.error.clone()))
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Whether no error is known of this frame of the scene, or of one before it.
    pub(crate) fn is_sound(&self, scene_frame: u64) -> bool {
        self.failure.as_ref().is_none_or(|failure| scene_frame < failure.scene_frame)
    }
}
