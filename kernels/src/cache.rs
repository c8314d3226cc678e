//! Compiled kernels on disk, found by a hash of everything that went into them.

use std::{
    env, fs,
    io::{self, Write},
    path::PathBuf,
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
    pub fn folder(&self) -> Option<&std::path::Path> {
        self.folder.as_deref()
    }

    pub(crate) fn load(&self, key: &str) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.folder.as_ref()?.join(key)).ok()?;
        let checksum = entry.split_off(entry.len().checked_sub(Sha256::output_size())?);
        (*Sha256::digest(&entry) == *checksum).then_some(entry)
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

/// One name for a list of texts. Lengths go into the hash, so no two lists run together.
pub(crate) fn key<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    format!("{:x}", hash.finalize())
}
