//! Writes a file so that its name never holds half of it, and an old file survives a failure.

use std::{
    fs::{self, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use tempfile::NamedTempFile;

use crate::{Error, Result};

pub(super) fn write_whole(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        let mut file = BufWriter::new(temporary_beside(path)?);
        contents(&mut file)?;
        file.into_inner()?.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| failure(path, &cause))
}

/// Finds out before a long run whether its result could be saved.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    temporary_beside(path).map(drop).map_err(|cause| failure(path, &cause))
}

/// Creates the folder too, if it is missing.
pub(super) fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The umask narrows these, as it does for any new file.
    tempfile::Builder::new()
        .prefix(".cugraft-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
}

pub(super) fn failure(path: &Path, cause: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {cause}", path.display()))
}
