//! Writes a file so that its name never holds half of it, and an old file survives a failure.

use std::{
    ffi::OsString,
    fs::{self, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::unfinished;
use crate::{Error, Result};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(crate) fn write_whole(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let _writing = unfinished::hold_off();
    let mut file = BufWriter::new(Draft::new(path)?);
    let written = contents(&mut file).and_then(|()| Ok(file.into_inner()?));
    written.map_err(|cause| failure(path, &cause))?.finish()
}

/// Finds out before a long run whether its result could be saved.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    Draft::new(path).map(drop)
}

/// A hidden file beside the one that it is to become. Dropping it removes it.
pub(super) struct Draft {
    pub(super) file: NamedTempFile,
    /// As it was given, and with links followed.
    pub(super) path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// Creates the folder too, if it is missing.
    pub(super) fn new(path: &Path) -> Result<Self> {
        let target = follow_links(path).map_err(|cause| failure(path, &cause))?;
        let create = || {
            let old = fs::metadata(path).ok();
            match &old {
                Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Some(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
                Some(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
                _ => {}
            }
            let folder =
                target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // The umask narrows these, as it does for any new file.
            let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
            let file =
                tempfile::Builder::new().prefix(".cugraft-").permissions(permissions).tempfile_in(folder);
            // Its own message would name the hidden file.
            file.map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => io::Error::other("its folder takes no new files"),
                kind => kind.into(),
            })
        };
        Ok(Self { file: create().map_err(|cause| failure(path, &cause))?, path: path.into(), target })
    }

    /// Gives it its name.
    pub(super) fn finish(self) -> Result<()> {
        // Some file systems report a full disk only now, and the old file must outlast that.
        let stored = if self.target.exists() { self.file.as_file().sync_data() } else { Ok(()) };
        stored
            .and_then(|()| Ok(self.file.persist(&self.target).map(drop)?))
            .map_err(|cause| failure(&self.path, &cause))
    }

    /// Gives it a name such as `x.partial.csv` that no other file has, and says so.
    pub(super) fn keep_as_partial(self, what: &str) {
        let mut name = OsString::from("partial.");
        name.push(self.path.extension().unwrap_or_default());
        let path = unused(&self.target.with_extension(name));
        if self.file.persist_noclobber(&path).is_ok() {
            crate::cli::say(format_args!("note: the {what} so far are in {}", path.display()));
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Unlike `canonicalize`, it also follows a link to a file that is still to be made.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(next);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

/// `path`, or if that is taken the first of `name-2.x`, `name-3.x` and so on that is not.
pub(crate) fn unused(path: &Path) -> PathBuf {
    let numbered = |number: u32| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.extension().into_iter().for_each(|extension| name.extend([".".as_ref(), extension]));
        path.with_file_name(name)
    };
    [path.into()]
        .into_iter()
        .chain((2..).map(numbered))
        .find(|path| path.symlink_metadata().is_err())
        .unwrap_or_default()
}

pub(super) fn failure(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {cause}", path.display()))
}
