//! Collects the values of a scene's plots.

use std::collections::VecDeque;

use super::Session;
use crate::{Error, Result, render::Row};

const FRAMES_KEPT: usize = 1024;

#[derive(Default)]
pub(crate) struct Plots {
    /// The latest, oldest first.
    pub(crate) rows: VecDeque<Row>,
    /// Frames before this one have been taken, and are not taken again when growth repeats them.
    next: u64,
}

impl Plots {
    pub(super) fn start_again(&mut self) {
        self.rows.clear();
        self.next = 0;
    }
}

impl Session {
    /// Waits for every frame so far, and returns one of the scene's `[plots]` in the last 1024 of them, as frames and values.
    pub fn plotted(&mut self, name: &str) -> Result<Vec<(u64, f64)>> {
        self.finish()?;
        let names = self.blueprint.plots.iter().map(String::as_str);
        let index = names.clone().position(|known| known == name);
        let index = index
            .ok_or_else(|| Error::new(format!("the scene has no plot `{name}`")).suggesting(name, names))?;
        Ok(self.plots.rows.iter().map(|row| (row.frame, row.values[index])).collect())
    }

    /// A frame that may have been cut short or wrong gives no row.
    pub(super) fn collect_plots(&mut self) -> Result<()> {
        let (is_whole, plots) = (!self.is_outgrown(), &mut self.plots);
        for row in self.renderer.rows.drain(..).filter(|_| is_whole) {
            if row.frame < plots.next || !self.alarms.is_sound(row.frame) {
                continue;
            }
            self.logs.csv.iter_mut().try_for_each(|csv| {
                csv.add(row.frame, row.frame as f64 / self.fps, &self.blueprint.plots, &row.values)
            })?;
            if plots.rows.len() == FRAMES_KEPT {
                plots.rows.pop_front();
            }
            plots.next = row.frame + 1;
            plots.rows.push_back(row);
        }
        Ok(())
    }
}
