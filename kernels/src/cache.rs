//! Compiled kernels on disk, found by a hash of everything that went into them.

use std::{
    env, fs,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

/// A folder of compiled kernels. It only saves time: a cache that is damaged or cannot be written
/// means a fresh compile, never an error.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// `CUGRAFT_CACHE_DIR` if it is set, otherwise `cugraft` in the user's cache folder.
    pub fn from_environment() -> Self {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(crate::home::expand);
        let folder = set("CUGRAFT_CACHE_DIR")
            .or_else(|| Some(set("XDG_CACHE_HOME")?.join("cugraft")))
            .or_else(|| Some(set("HOME")?.join(".cache/cugraft")));
        Self { folder }
    }

    /// A cache in `folder`, which is created when needed.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()) }
    }

    /// A cache that keeps nothing.
    pub fn disabled() -> Self {
        Self { folder: None }
    }

    /// Where the entries are.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(crate) fn load(&self, key: &str) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.folder.as_ref()?.join(key)).ok()?;
        let checksum = entry.split_off(entry.len().checked_sub(Sha256::output_size())?);
        (*Sha256::digest(&entry) == *checksum).then_some(entry)
    }

    /// An entry from [`Self::store_stamped`], unless one of its files has changed.
    pub(crate) fn load_if_fresh(&self, key: &str) -> Option<Vec<u8>> {
        let mut stamps = self.load(key)?;
        let end = stamps.iter().position(|&byte| byte == 0)?;
        let entry = stamps.split_off(end + 1);
        let is_fresh = |line: &str| line.split_once(' ').is_some_and(|it| stamp(Path::new(it.1)) == line);
        String::from_utf8_lossy(&stamps[..end]).lines().all(is_fresh).then_some(entry)
    }

    /// Stores an entry that was made from `files`, which its key does not cover.
    pub(crate) fn store_stamped(&self, key: &str, entry: &[u8], files: &[PathBuf]) -> io::Result<()> {
        let stamps: String = files.iter().map(|path| stamp(path) + "\n").collect();
        self.store(key, &[stamps.as_bytes(), &[0], entry].concat())
    }

    /// Renames a finished file into place, so that another process never reads half an entry.
    pub(crate) fn store(&self, key: &str, image: &[u8]) -> io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(image)?;
        file.write_all(&Sha256::digest(image))?;
        file.persist(folder.join(key))?;
        Ok(())
    }
}

/// A file's size and time of change, a space, and its path.
pub(crate) fn stamp(path: &Path) -> String {
    let state = fs::metadata(path).map(|it| format!("{}:{}.{}", it.len(), it.mtime(), it.mtime_nsec()));
    format!("{} {}", state.unwrap_or_default(), path.display())
}

/// One name for a list of texts. Lengths go into the hash, so no two lists run together.
pub(crate) fn key<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}
