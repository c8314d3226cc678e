//! Keeps the user's opacity curves in a page's picture until the program's snapshots have them too.

use std::collections::HashMap;

use cugraft_error::Result;
use cugraft_session::Session;

use crate::controls::Change;

/// Each volume's last edit, with the number of changes that went to the program before it.
#[derive(Default)]
pub(super) struct UnconfirmedCurves(HashMap<String, (usize, Change)>);

impl UnconfirmedCurves {
    pub(super) fn note(&mut self, change: &Change, changes_before: usize) {
        if let Change::Curve { name, .. } = change {
            self.0.insert(name.clone(), (changes_before, change.clone()));
        }
    }

    /// For a session that has just been given a snapshot, which has so many of the changes.
    pub(super) fn apply_all_after(&mut self, changes_made: usize, session: &mut Session) -> Result<()> {
        self.0.retain(|_, (changes_before, _)| *changes_before >= changes_made);
        self.0.values().try_for_each(|(_, change)| change.apply(session))
    }
}
