//! Saves a run of pictures as PNG files, on every core.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
};

use cugraft_error::{Error, ErrorExt, Result};

use crate::picture::Picture;

/// The most memory that pictures being saved may take.
const MAX_BYTES: usize = 1 << 30;

/// Dropping it waits for the files that have been begun.
#[derive(Default)]
pub struct Sequence {
    /// Oldest first.
    saving: VecDeque<JoinHandle<Result<PathBuf>>>,
}

impl Sequence {
    /// Begins to save it. `saved` hears of the earlier files, in order, as they become whole.
    pub fn add(
        &mut self,
        picture: Picture,
        path: PathBuf,
        saved: &dyn Fn(&Path) -> Result<()>,
    ) -> Result<()> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        self.wait_until((MAX_BYTES / (2 * picture.bgra().len())).clamp(1, cores) - 1, saved)?;
        let thread = thread::Builder::new().spawn(move || picture.save_png(&path).map(|()| path));
        self.saving
            .push_back(thread.map_err(|cause| {
                Error::system("cannot start a thread to save a picture").caused_by(cause)
            })?);
        Ok(())
    }

    /// Waits for the rest of the files.
    pub fn finish(mut self, saved: &dyn Fn(&Path) -> Result<()>) -> Result<()> {
        self.wait_until(0, saved)
    }

    fn wait_until(&mut self, left: usize, saved: &dyn Fn(&Path) -> Result<()>) -> Result<()> {
        loop {
            let is_over = self.saving.len() > left;
            let Some(oldest) = self.saving.pop_front_if(|oldest| is_over || oldest.is_finished()) else {
                return Ok(());
            };
            saved(&oldest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)?;
        }
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        self.saving.drain(..).for_each(|thread| _ = thread.join());
    }
}
