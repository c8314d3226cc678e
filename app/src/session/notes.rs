//! What a scene has to tell its user besides results: notes, and the errors that only its kernels can see.

use std::{collections::HashSet, ops::RangeBounds};

use cugraft_interop::Alarm;

use super::Session;
use crate::{Error, Result};

/// More than a ring has slots, so that a frame's number is still known when its alarm arrives.
const FRAMES_KNOWN: usize = 128;

/// A program that never takes its notes keeps only so many.
const MOST_PENDING: usize = 256;

#[derive(Default)]
pub(super) struct Notes {
    pending: Vec<String>,
    /// The same for a window, which shows them whether or not its program takes them.
    unshown: Vec<String>,
    /// The subjects of those that are given only once.
    mentioned: HashSet<String>,
}

impl Notes {
    pub(super) fn add(&mut self, note: String) {
        for list in [&mut self.pending, &mut self.unshown] {
            if list.len() < MOST_PENDING {
                list.push(note.clone());
            }
        }
    }

    pub(super) fn add_once(&mut self, subject: &str, note: impl FnOnce() -> String) {
        if !self.mentioned.contains(subject) {
            self.mentioned.insert(subject.into());
            self.add(note());
        }
    }
}

pub(super) struct Alarms {
    /// The scene's frame number for each of the ring's latest frames, by that number's remainder.
    scene_frames: [u64; FRAMES_KNOWN],
    failure: Option<Failure>,
}

/// The first frame whose results are wrong. Later frames build on it, so it stands until the scene starts again.
struct Failure {
    ring_frame: u64,
    scene_frame: u64,
    error: Error,
}

impl Default for Alarms {
    fn default() -> Self {
        Self { scene_frames: [0; FRAMES_KNOWN], failure: None }
    }
}

impl Alarms {
    pub(super) fn note_launch(&mut self, ring_frame: u64, scene_frame: u64) {
        self.scene_frames[ring_frame as usize % FRAMES_KNOWN] = scene_frame;
    }

    /// Whether no error is known of this frame of the scene, or of one before it.
    pub(super) fn is_sound(&self, scene_frame: u64) -> bool {
        self.failure.as_ref().is_none_or(|failure| scene_frame < failure.scene_frame)
    }
}

impl Session {
    /// The notes since the last call: sentences about what is legal but may not be meant, such as a `while` that ended at its
    /// cap. Each is given once. A frame's notes come once a wait has seen it finish.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes.pending)
    }

    /// As [`Self::take_notes`], for the window.
    pub(crate) fn take_unshown_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes.unshown)
    }

    /// Fails if one of these frames of the ring is known to have been too much work to draw. It then waits
    /// for the later frames, so that the error comes once for them all.
    pub(super) fn check_refusals(&mut self, ring_frames: impl RangeBounds<u64>) -> Result<()> {
        let Err(error) = self.renderer.refusals.check(ring_frames) else { return Ok(()) };
        self.ring.finish()?;
        self.renderer.refusals.dismiss();
        Err(error)
    }

    /// Adds the notes of a blueprint or a launch mode that is new.
    pub(super) fn note_plan(&mut self) {
        for note in &self.blueprint.notes {
            self.notes.add_once(note, || note.clone());
        }
        if let Some(missing) = self.ring.fallback() {
            let note = format!("kernels are launched one by one, in the `stream` mode, because {missing}");
            let remedy = missing.help().map_or(String::new(), |help| format!("; {help}"));
            self.notes.add_once(&note, || format!("{note}{remedy}"));
        }
    }

    /// Takes in the ring's alarms, and fails if one of its first `ring_frames` frames has raised an error.
    pub(super) fn check_alarms(&mut self, ring_frames: u64) -> Result<()> {
        let mut raised = self.ring.take_alarms();
        if !raised.is_empty() && !self.blueprint.growing.is_empty() {
            // A frame that has outgrown its buffers runs again, and its alarms mean nothing.
            if raised.iter().any(|(_, alarm)| !self.is_known(alarm)) {
                self.ring.finish()?;
                self.renderer.read_reports();
                raised.extend(self.ring.take_alarms());
            }
            raised.retain(|_| !self.is_outgrown());
        }
        for (ring_frame, alarm) in raised {
            let scene_frame = self.alarms.scene_frames[ring_frame as usize % FRAMES_KNOWN];
            match alarm {
                Alarm::Note(text) => {
                    self.notes.add_once(&text, || format!("{text}, first in frame {scene_frame}"))
                }
                Alarm::Error(text) => {
                    let error = Error::new(format!("in frame {scene_frame}, {text}"));
                    self.alarms.failure.get_or_insert(Failure { ring_frame, scene_frame, error });
                }
            }
        }
        let failure = self.alarms.failure.as_ref().filter(|failure| failure.ring_frame < ring_frames);
        failure.map_or(Ok(()), |failure| Err(failure.error.clone()))
    }

    fn is_known(&self, alarm: &Alarm) -> bool {
        matches!(alarm, Alarm::Note(text) if self.notes.mentioned.contains(text))
    }

    /// As [`Self::finish`], before a reset or a reload, which ends a failure that has been reported.
    pub(super) fn finish_for_restart(&mut self) -> Result<()> {
        if self.alarms.failure.is_none() {
            return self.finish();
        }
        self.ring.finish()?;
        self.ring.take_alarms();
        self.renderer.read_reports();
        self.renderer.rows.clear();
        Ok(())
    }
}
