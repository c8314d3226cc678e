//! A folder of numbered frames, which never holds frames of two runs.
//!
//! Where an earlier run's frames are there, the new ones collect in a subfolder, and replace them once all
//! are whole.

use std::{
    ffi::OsStr,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    file::{check_writable, copy_permissions, failure, replaceable, resolve, unused},
    input_files::InputFiles,
    unfinished::{self, Unfinished},
};

/// A folder that this run has to itself.
pub struct FrameFolder {
    folder: PathBuf,
    count: u64,
    /// Where this run writes its frames: `folder`, or the subfolder.
    written_to: PathBuf,
    replacement: Option<Unfinished<Replacement>>,
    /// Its lock keeps a second run out.
    _handle: File,
}

/// New frames that wait in `subfolder`. Dropping it leaves them there, and says so.
struct Replacement {
    subfolder: PathBuf,
    old_frames: Vec<PathBuf>,
}

impl FrameFolder {
    /// For `count` frames. It refuses a folder with a frame that those would not replace.
    pub fn open(folder: &Path, count: u64, inputs: &InputFiles) -> Result<Self> {
        let failed = |cause| failure(folder, cause);
        check_writable(&folder.join(frame_name(0, count)), inputs)?;
        let handle = File::open(folder).map_err(failed)?;
        // A file system that has no locks gives another error, which is no reason to stop.
        if let Err(TryLockError::WouldBlock) = handle.try_lock() {
            return Err(failed(io::Error::other("another run is writing its frames there")));
        }
        let mut old_frames = Vec::new();
        for entry in fs::read_dir(folder).map_err(failed)? {
            let name = entry.map_err(failed)?.file_name();
            let Some(index) = frame_index(&name) else { continue };
            let path = folder.join(&name);
            if index >= count || name != *frame_name(index, count) {
                let message = format!(
                    "{} has frames from an earlier run that this one would not replace, such as {}",
                    folder.display(),
                    name.display()
                );
                return Err(Error::file(message).with_help("move or delete them, or choose another folder"));
            }
            replaceable(&path, inputs).map_err(|cause| failure(&path, cause))?;
            old_frames.push(path);
        }
        let mut frames = Self {
            folder: folder.into(),
            count,
            written_to: folder.into(),
            replacement: None,
            _handle: handle,
        };
        if !old_frames.is_empty() {
            let subfolder = unused(&folder.join("partial"));
            fs::create_dir(&subfolder).map_err(failed)?;
            frames.written_to.clone_from(&subfolder);
            frames.replacement = Some(Unfinished::new(Replacement { subfolder, old_frames }));
        }
        Ok(frames)
    }

    /// Whether writing `other` would add or replace a frame in `folder`.
    pub fn would_hold(folder: &Path, other: &Path) -> bool {
        resolve(other).is_ok_and(|other| {
            other.file_name().and_then(frame_index).is_some()
                && resolve(folder).is_ok_and(|folder| other.parent() == Some(&folder))
        })
    }

    /// Where to write a frame.
    pub fn path(&self, index: u64) -> PathBuf {
        self.written_to.join(frame_name(index, self.count))
    }

    /// Whether frames get their final paths only from [`Self::finish`].
    pub fn is_replacing(&self) -> bool {
        self.replacement.is_some()
    }

    /// Call it once every frame is whole. It returns the final paths of the frames that it moves.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        let Some(replacement) = &self.replacement else { return Ok(Vec::new()) };
        let paths = Vec::from_iter((0..self.count).map(|it| self.folder.join(frame_name(it, self.count))));
        replacement.with(|it| it.carry_out(&paths).map_err(|cause| failure(&self.folder, cause)))?;
        Ok(paths)
    }
}

impl Replacement {
    fn carry_out(&self, paths: &[PathBuf]) -> io::Result<()> {
        let waiting = |path: &Path| self.subfolder.join(path.file_name().unwrap_or_default());
        for path in &self.old_frames {
            let Ok(old) = fs::metadata(path) else { continue };
            let new = File::open(waiting(path))?;
            copy_permissions(&old, &new);
            // Some file systems report a full disk only now, and the old frames must outlast that.
            new.sync_data()?;
        }
        // All of these go first, so that not even a process that is killed here leaves a mixture.
        for path in self.old_frames.iter().filter(|path| path.symlink_metadata().is_ok()) {
            fs::remove_file(path)?;
        }
        paths.iter().try_for_each(|path| fs::rename(waiting(path), path))
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        // Only an empty folder can be removed.
        if fs::remove_dir(&self.subfolder).is_err() {
            unfinished::report("frames", &self.subfolder);
        }
    }
}

/// The number is wide enough that the names of `count` frames sort in order.
fn frame_name(index: u64, count: u64) -> String {
    let digits = (count - 1).to_string().len().max(5);
    format!("frame-{index:0digits$}.png")
}

fn frame_index(name: &OsStr) -> Option<u64> {
    name.to_str()?.strip_prefix("frame-")?.strip_suffix(".png")?.parse().ok()
}
