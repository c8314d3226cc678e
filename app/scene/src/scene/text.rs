//! Reads scene and kernel files, from disk or from the program, and points into them.

use std::{
    fmt, fs,
    io::{self, Read},
    ops::Range,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use cugraft_error::{Error, ErrorExt, Result, Snippet};
use cugraft_formats::Input;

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
        Input::open(path, most_bytes)?.file.read_to_end(&mut bytes).map(|_| bytes)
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

    /// The number of the line that holds a byte, and that line's bytes. The end of the text is on its last line.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let offset = offset.min(self.text.len().saturating_sub(1));
        let number = self.line_starts.partition_point(|&start| start <= offset);
        (
            number,
            self.line_starts[number - 1]..self.line_starts.get(number).copied().unwrap_or(self.text.len()),
        )
    }
}

/// Where a value was written. It displays as that line, with carets under the value.
#[derive(Clone, Debug)]
pub struct Place {
    source: Source,
    /// In bytes of the source's text.
    span: Range<usize>,
}

#[derive(Clone, Debug)]
enum Source {
    File(Arc<Document>),
    /// A `NAME=VALUE` given from outside.
    Setting(Arc<str>),
}

impl Place {
    pub fn in_file(document: &Arc<Document>, span: Range<usize>) -> Self {
        Self { source: Source::File(document.clone()), span }
    }

    /// The value in `name=value`.
    pub fn of_setting(name: &str, value: &str) -> Self {
        let text = format!("{name}={value}");
        Self { span: name.len() + 1..text.len(), source: Source::Setting(text.into()) }
    }

    /// A value that stands for something written here.
    pub fn with<T>(&self, value: T) -> Placed<T> {
        Placed { value, place: self.clone() }
    }

    /// The bytes `part` of `text`, which is written here. Where escapes hide that, it is all of this place.
    pub fn within(&self, text: &str, part: Range<usize>) -> Self {
        let Some(at) = self.written().find(text).filter(|_| !text.is_empty()) else { return self.clone() };
        let start = self.span.start + at;
        Self { source: self.source.clone(), span: start + part.start..start + part.end }
    }

    /// The first use of `name` in the expression that is written here.
    pub fn of_name(&self, name: &str) -> Self {
        let text = self.written();
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
        let stands_alone = |&at: &usize| {
            !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
        };
        let found = text.match_indices(name).map(|(at, _)| at).find(stands_alone);
        found.map_or_else(|| self.clone(), |at| self.within(text, at..at + name.len()))
    }

    fn written(&self) -> &str {
        let text = match &self.source {
            Source::File(document) => &*document.text,
            Source::Setting(text) => text,
        };
        text.get(self.span.clone()).unwrap_or_default()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = match &self.source {
            Source::Setting(text) => Snippet::in_text("in the setting", text, self.span.clone()),
            Source::File(document) => {
                let (number, line) = document.line_at(self.span.start);
                let span = self.span.start - line.start..self.span.end - line.start;
                Snippet::in_file(&document.path, number, &document.text[line], span)
            }
        };
        snippet.fmt(f)
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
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
