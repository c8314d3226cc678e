//! Reads scene and kernel files, from disk or from the program, and points into them.

use std::{
    fmt, fs,
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::limits::in_words;

/// Where a scene's files are.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    BuiltIn,
    Disk,
}

impl Origin {
    pub fn read(self, path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
        if let Self::BuiltIn = self {
            return path
                .to_str()
                .and_then(cugraft_assets::file)
                .map(Vec::from)
                .ok_or(io::ErrorKind::NotFound.into());
        }
        let mut bytes = Vec::new();
        open(path, most_bytes)?.read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// Opens a regular file of at most that size. Reading a pipe or a device could go on for ever.
pub(super) fn open(path: &Path, most_bytes: u64) -> io::Result<fs::File> {
    match fs::metadata(path)? {
        found if found.is_dir() => Err(io::Error::other("it is a folder")),
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > most_bytes => Err(io::Error::other(format!(
            "it has {}, and the limit is {}",
            in_words(found.len()),
            in_words(most_bytes)
        ))),
        _ => fs::File::open(path),
    }
}

/// A path, and enough of what was there to tell when that has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub path: PathBuf,
    state: Option<[i64; 4]>,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let state = fs::metadata(path)
            .ok()
            .map(|it| [it.ino() as i64, it.size() as i64, it.ctime(), it.ctime_nsec()]);
        Self { path: path.into(), state }
    }
}

/// A scene file's path and text.
#[derive(Debug)]
pub struct Document {
    pub path: PathBuf,
    pub text: String,
    /// The byte offset of each line's start.
    line_starts: Vec<usize>,
}

impl Document {
    pub fn new(path: PathBuf, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, text, line_starts }
    }

    /// The number and the text of the line that holds a byte.
    fn line_at(&self, offset: usize) -> (usize, &str) {
        let number = self.line_starts.partition_point(|&start| start <= offset);
        let end = self.line_starts.get(number).copied().unwrap_or(self.text.len());
        (number, self.text[self.line_starts[number - 1]..end].trim())
    }
}

/// Where a value was written, for error messages.
#[derive(Clone, Debug)]
pub enum Place {
    /// A byte offset into a scene file.
    File(Arc<Document>, usize),
    /// A `NAME=VALUE` given from outside.
    Setting(String),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 160;
        match self {
            Self::Setting(setting) => write!(f, "in the setting {setting}"),
            Self::File(document, offset) => {
                let (number, line) = document.line_at(*offset);
                let shown: String =
                    line.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
                write!(f, "{}:{number}  {shown}", document.path.display())
            }
        }
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

impl Place {
    /// A value that stands for something written here.
    pub fn with<T>(&self, value: T) -> Placed<T> {
        Placed { value, place: self.clone() }
    }
}

impl Placed<String> {
    /// The name of one of its parts, such as `surface.positions`.
    pub fn part(&self, part: &str) -> Self {
        self.place.with(format!("{}.{part}", self.value))
    }

    /// What it names in `known`. `what` is the kind of thing, for a message.
    pub fn one_of<T: Copy>(&self, what: &str, known: &[(&str, T)]) -> Result<T> {
        known.iter().find(|(name, _)| *name == self.value).map(|it| it.1).ok_or_else(|| {
            let error = Error::scene(format!("there is no {what} `{}`", self.value));
            error.at(&self.place).suggesting(&self.value, known.iter().map(|it| it.0))
        })
    }
}
