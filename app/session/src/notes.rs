//! Notes: sentences about what is legal but may not be meant.

use std::{collections::HashSet, mem};

/// A program that never takes its notes keeps only so many.
const MAX_PENDING: usize = 256;

#[derive(Default)]
pub struct Notes {
    /// Each with the frame of the standalone picture that it is about, if it is.
    for_program: Vec<(String, Option<u64>)>,
    /// The same notes for a window, which shows them whether or not its program takes them.
    for_window: Vec<String>,
    /// The subjects of the notes that are given only once.
    mentioned: HashSet<String>,
}

impl Notes {
    pub fn add(&mut self, note: String) {
        if self.for_window.len() < MAX_PENDING {
            self.for_window.push(note.clone());
        }
        if self.for_program.len() < MAX_PENDING {
            self.for_program.push((note, None));
        }
    }

    /// Adds one about a standalone picture, which no window shows.
    pub(crate) fn add_for_frame(&mut self, frame: u64, note: String) {
        // Each piece of a batch, and each stage of a joined picture, finds the same.
        let note = (note, Some(frame));
        if self.for_program.len() < MAX_PENDING && !self.for_program.contains(&note) {
            self.for_program.push(note);
        }
    }

    pub(crate) fn add_once(&mut self, subject: &str, note: impl FnOnce() -> String) {
        if !self.has_mentioned(subject) {
            self.mentioned.insert(subject.into());
            self.add(note());
        }
    }

    pub(crate) fn has_mentioned(&self, subject: &str) -> bool {
        self.mentioned.contains(subject)
    }

    pub(crate) fn take_for_program(&mut self) -> Vec<(String, Option<u64>)> {
        mem::take(&mut self.for_program)
    }

    pub fn take_for_window(&mut self) -> Vec<String> {
        mem::take(&mut self.for_window)
    }
}
