//! Notes: sentences about what is legal but may not be meant.

use std::{collections::HashSet, mem};

/// A program that never takes its notes keeps only so many.
const MAX_PENDING: usize = 256;

#[derive(Default)]
pub struct Notes {
    for_program: Vec<String>,
    /// The same notes for a window, which shows them whether or not its program takes them.
    for_window: Vec<String>,
    /// The subjects of the notes that are given only once.
    mentioned: HashSet<String>,
}

impl Notes {
    pub(crate) fn add(&mut self, note: String) {
        for list in [&mut self.for_program, &mut self.for_window] {
            if list.len() < MAX_PENDING {
                list.push(note.clone());
            }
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

    pub(crate) fn take_for_program(&mut self) -> Vec<String> {
        mem::take(&mut self.for_program)
    }

    pub fn take_for_window(&mut self) -> Vec<String> {
        mem::take(&mut self.for_window)
    }
}
