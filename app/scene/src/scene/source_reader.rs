//! Reads a scene's sources and headers. One whose name comes from a macro is read only when the kernels compile.

use std::{
    io, mem,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cugraft_formats::limits;

use super::{
    encoding::decode,
    text::{Origin, Stamp},
};

/// The stamps of the paths that a reader has tried. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct SourceLog(Arc<Mutex<Vec<Stamp>>>);

impl SourceLog {
    pub(super) fn reader(&self, origin: Origin) -> impl Fn(&Path) -> io::Result<String> + use<> {
        let log = self.clone();
        move |path| {
            // Before reading, so that a change in between is still seen.
            log.lock().extend(matches!(origin, Origin::Disk).then(|| Stamp::of(path)));
            decode(&origin.read(path, limits::SOURCE_BYTES)?)
        }
    }

    pub(super) fn take(&self) -> Vec<Stamp> {
        mem::take(&mut self.lock())
    }

    pub fn stamps(&self) -> Vec<Stamp> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Stamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
