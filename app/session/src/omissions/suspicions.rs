//! Signs of a mistake that a run may also show for good reason at first: a camera that the geometry has not
//! reached yet, a field that has not grown to its level, colours that fade in. One is noted only if it lasts.

use std::collections::{BTreeMap, HashSet};

/// How many frames a sign must last, unless the program stops to wait before that.
pub(super) const PATIENCE: u64 = 60;

/// What a suspicion is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Subject {
    Camera,
    /// Those of the object with this name.
    Colours(String),
    /// That of the object with this name.
    Field(String),
    /// One that a scene's marching cubes makes.
    Mesh(String),
}

struct Suspicion {
    /// The ring's frame that first showed it.
    since: u64,
    note: String,
}

#[derive(Default)]
pub(super) struct Suspicions {
    open: BTreeMap<Subject, Suspicion>,
    noted: HashSet<Subject>,
}

impl Suspicions {
    /// The ring's frame `frame` has shown the sign.
    pub(super) fn raise(&mut self, subject: Subject, frame: u64, note: impl FnOnce() -> String) {
        if !self.noted.contains(&subject) {
            let since = self.open.get(&subject).map_or(frame, |earlier| earlier.since);
            self.open.insert(subject, Suspicion { since, note: note() });
        }
    }

    /// Drops those whose subjects are picked.
    pub(super) fn clear(&mut self, mut is_picked: impl FnMut(&Subject) -> bool) {
        self.open.retain(|subject, _| !is_picked(subject));
    }

    pub(super) fn has_open(&self, is_picked: impl FnMut(&Subject) -> bool) -> bool {
        self.open.keys().any(is_picked)
    }

    pub(super) fn is_noted(&self, subject: &Subject) -> bool {
        self.noted.contains(subject)
    }

    /// The notes of those that have lasted, now that the ring's first `known` frames have been heard from.
    /// With `u64::MAX` it is all of them. `is_shown` says whether a subject is still in the picture.
    pub(super) fn take_lasting(&mut self, known: u64, is_shown: impl Fn(&Subject) -> bool) -> Vec<String> {
        let lasting = self.open.extract_if(.., |_, suspicion| suspicion.since + PATIENCE <= known);
        let shown = lasting.filter(|(subject, _)| is_shown(subject));
        Vec::from_iter(shown.map(|(subject, suspicion)| {
            self.noted.insert(subject);
            suspicion.note
        }))
    }
}
