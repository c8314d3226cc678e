//! Reads a scene's text files, from disk or from the program, and notes which it has read.

use std::{
    fs,
    io::{self, Read},
    mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cugraft_formats::{Input, limits};

use crate::encoding::decode;

/// Where a scene's files are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    BuiltIn,
    Disk,
}

impl Origin {
    pub(crate) fn read(self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        if let Self::BuiltIn = self {
            return path
                .to_str()
                .and_then(cugraft_assets::file)
                .map(Vec::from)
                .ok_or(io::ErrorKind::NotFound.into());
        }
        let mut bytes = Vec::new();
        Input::open(path, max_bytes)?.file.read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// A path, and enough of what was there to tell when that has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStamp {
    /// The file may be missing.
    pub path: PathBuf,
    state: Option<[i64; 4]>,
}

impl FileStamp {
    /// What is at the path now.
    pub fn of(path: &Path) -> Self {
        let state = fs::metadata(path)
            .ok()
            .map(|it| [it.ino() as i64, it.size() as i64, it.ctime(), it.ctime_nsec()]);
        Self { path: path.into(), state }
    }
}

/// The stamps of the paths that have been tried. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct SourceLog(Arc<Mutex<Vec<FileStamp>>>);

impl SourceLog {
    /// Call it before reading, so that a change in between is still seen.
    pub(crate) fn note(&self, path: &Path) {
        self.lock().push(FileStamp::of(path));
    }

    pub(crate) fn read_text(&self, origin: Origin, path: &Path, max_bytes: u64) -> io::Result<String> {
        if let Origin::Disk = origin {
            self.note(path);
        }
        decode(&origin.read(path, max_bytes)?)
    }

    /// Reads sources and headers. A header whose name comes from a macro is read only when the kernels
    /// compile.
    pub(crate) fn reader(&self, origin: Origin) -> impl Fn(&Path) -> io::Result<String> + use<> {
        let log = self.clone();
        move |path| log.read_text(origin, path, limits::SOURCE_BYTES)
    }

    pub(crate) fn extend(&self, stamps: Vec<FileStamp>) {
        self.lock().extend(stamps);
    }

    pub(crate) fn take(&self) -> Vec<FileStamp> {
        mem::take(&mut self.lock())
    }

    /// Those so far.
    pub fn stamps(&self) -> Vec<FileStamp> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<FileStamp>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
