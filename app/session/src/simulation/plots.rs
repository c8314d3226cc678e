//! Keeps the latest values of a scene's plots.

use std::collections::VecDeque;

use super::reports::PlotRow;

const FRAMES_KEPT: usize = 1024;

#[derive(Default)]
pub struct Plots {
    /// The latest frames' values, oldest first.
    pub rows: VecDeque<PlotRow>,
    /// Frames before this one have been taken, and are not taken again when growth repeats them.
    next: u64,
}

impl Plots {
    pub(crate) fn is_new(&self, frame: u64) -> bool {
        frame >= self.next
    }

    pub(crate) fn push(&mut self, row: PlotRow) {
        if self.rows.len() == FRAMES_KEPT {
            self.rows.pop_front();
        }
        self.next = row.frame + 1;
        self.rows.push_back(row);
    }
}
