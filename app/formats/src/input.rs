//! Opens a file to read it.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use cugraft_error::{Error, ErrorExt, Result};

use crate::{limits::in_words, memory};

/// Opens a further file that a model names, such as a texture.
pub type Opener<'a> = &'a dyn Fn(&Path) -> io::Result<Input>;

/// A file that is open for reading.
pub struct Input {
    /// The file.
    pub file: File,
    /// What messages call it.
    pub path: PathBuf,
}

impl Input {
    /// Opens a regular file of at most that size. Reading a pipe or a device could go on for ever.
    pub fn open(path: &Path, max_bytes: u64) -> io::Result<Self> {
        let found = fs::metadata(path)?;
        if found.is_dir() {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
        }
        if !found.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if found.len() > max_bytes {
            let message =
                format!("it has {}, and the limit is {}", in_words(found.len()), in_words(max_bytes));
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(Self { file: File::open(path)?, path: path.into() })
    }

    /// Up to `bytes` of it, from `offset` on.
    pub(crate) fn sample(&self, offset: u64, bytes: u64) -> Result<Vec<u8>> {
        let mut file = &self.file;
        let mut sample = Vec::new();
        file.seek(SeekFrom::Start(offset)).map_err(io_error)?;
        file.take(bytes).read_to_end(&mut sample).map_err(io_error)?;
        Ok(sample)
    }

    /// All of it.
    pub(crate) fn all_bytes(&self) -> Result<Vec<u8>> {
        let mut file = &self.file;
        let length = file.metadata().map_err(io_error)?.len();
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, length as usize)?;
        file.rewind().and_then(|()| file.take(length).read_to_end(&mut bytes)).map_err(io_error)?;
        Ok(bytes)
    }

    /// The folder that the names in it are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Its name's extension, in lower case.
    pub(crate) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }
}

/// A reader's errors give only the reason. Its caller says which file it was.
pub(crate) fn io_error(cause: io::Error) -> Error {
    Error::file(cause.to_string()).with_source(cause)
}
