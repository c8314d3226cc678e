//! Writes a file so that its name never holds half of it, and an old file survives a failure.

use std::{
    env,
    ffi::OsString,
    fs::{self, File, Metadata, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::{self, Component, Path, PathBuf},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::home;
use tempfile::NamedTempFile;

use crate::{input_files::InputFiles, unfinished};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Writes a file, unless it is one of `inputs`.
pub fn write_whole(
    path: &Path,
    inputs: &InputFiles,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let _writing = unfinished::hold_off();
    let mut file = BufWriter::new(Draft::new(path, inputs)?);
    let written = contents(&mut file).and_then(|()| Ok(file.into_inner()?));
    written.map_err(|cause| failure(path, cause))?.finish()
}

/// Finds out before a long run whether its result could be saved.
pub fn check_writable(path: &Path, inputs: &InputFiles) -> Result<()> {
    Draft::new(path, inputs).map(drop)
}

/// A hidden file beside the one that it is to become. Dropping it removes it.
pub(crate) struct Draft {
    pub(crate) file: NamedTempFile,
    /// As it was given, for messages.
    pub(crate) path: PathBuf,
    /// Its [`destination`].
    target: PathBuf,
}

impl Draft {
    /// Creates the folder too, if it is missing.
    pub(crate) fn new(path: &Path, inputs: &InputFiles) -> Result<Self> {
        let path = home::expand(path);
        let create = || {
            check_tilde(&path)?;
            // Before links are followed by name, which one to a pipe does not survive.
            replaceable(&path, inputs)?;
            let target = destination(&path)?;
            let old = replaceable(&target, inputs)?;
            // The umask narrows these, as it does for any new file.
            let permissions = old.as_ref().map_or(Permissions::from_mode(0o666), Metadata::permissions);
            let file = tempfile::Builder::new()
                .prefix(".cugraft-")
                .permissions(permissions)
                .tempfile_in(folder_of(&target));
            // Its own message would name the hidden file.
            let file = file.map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => io::Error::other("its folder takes no new files"),
                kind => kind.into(),
            })?;
            if let Some(old) = &old {
                copy_permissions(old, file.as_file());
            }
            Ok(Self { file, path: path.clone(), target })
        };
        create().map_err(|cause| failure(&path, cause))
    }

    /// Fails if finishing it would replace one of these.
    pub(crate) fn protect(&self, inputs: &InputFiles) -> Result<()> {
        replaceable(&self.target, inputs).map(drop).map_err(|cause| failure(&self.path, cause))
    }

    /// Gives it its name.
    pub(crate) fn finish(self) -> Result<()> {
        // Some file systems report a full disk only now, and the old file must outlast that.
        let stored = if self.target.exists() { self.file.as_file().sync_data() } else { Ok(()) };
        stored
            .and_then(|()| Ok(self.file.persist(&self.target).map(drop)?))
            .map_err(|cause| failure(&self.path, cause))
    }

    /// Gives it a name such as `x.partial.csv` that no other file has, and says so.
    pub(crate) fn keep_as_partial(self, what: &str) {
        let mut name = OsString::from("partial.");
        name.push(self.path.extension().unwrap_or_default());
        let path = unused(&self.target.with_extension(name));
        if self.file.persist_noclobber(&path).is_ok() {
            let shown =
                env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(&path);
            unfinished::report(what, shown);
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

/// The file at `path`, if there is one. It fails if that file must not be replaced.
pub(crate) fn replaceable(path: &Path, inputs: &InputFiles) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(_) => Ok(None),
        Ok(old) if old.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(old) if !old.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(old) if old.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(old) => inputs.protect(&old).map(|()| Some(old)),
    }
}

/// Gives `new` the owner, group and mode of `old`, as far as the user's rights and the file system allow.
pub(crate) fn copy_permissions(old: &Metadata, new: &File) {
    _ = fchown(new, None, Some(old.gid()));
    _ = new.set_permissions(old.permissions());
    _ = fchown(new, Some(old.uid()), None);
}

/// The canonical path of the file that writing to `path` makes. It creates the folders on the way, because
/// `missing/../x` leads nowhere until they exist.
fn destination(path: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder_of(path))?;
    let target = resolve(path)?;
    if names_a_folder(path) || names_a_folder(&target) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    fs::create_dir_all(folder_of(&target))?;
    Ok(target)
}

/// Whether it ends in a way that only a folder's path can.
fn names_a_folder(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.ends_with(b"/") || bytes.ends_with(b"/.") || path.file_name().is_none()
}

/// The canonical path that `path` will have once the folders on the way exist. Unlike `canonicalize`, it
/// follows a link to a file that is still to be made. It creates nothing.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    'links: for _ in 0..=MAX_LINKS {
        let mut resolved = PathBuf::new();
        let mut parts = path.components();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                resolved.pop();
            } else if let Ok(target) = fs::read_link(resolved.join(part)) {
                let mut followed = resolved.join(target);
                followed.extend(parts);
                path = followed;
                continue 'links;
            } else {
                resolved.push(part);
            }
        }
        if names_a_folder(&path) {
            resolved.push("");
        }
        return Ok(resolved);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

/// To a shell `~name/` is a user's home folder, so a new folder of that name is not what was meant.
fn check_tilde(path: &Path) -> io::Result<()> {
    let first = Path::new(folder_of(path).iter().next().unwrap_or_default());
    if first.as_os_str().as_encoded_bytes().starts_with(b"~") && !first.exists() {
        let first = first.display();
        return Err(io::Error::other(format!(
            "`{first}` is not expanded; give the full path, or `./{first}` for a folder of that name"
        )));
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path`, or if that is taken the first of `name-2.x`, `name-3.x` and so on that is not.
pub fn unused(path: &Path) -> PathBuf {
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

pub(crate) fn failure(path: &Path, cause: io::Error) -> Error {
    Error::file(format!("cannot write {}", path.display())).caused_by(cause)
}
