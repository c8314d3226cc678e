//! Where something was written, for errors to point at.

use std::{fmt, ops::Range, path::PathBuf, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result, Snippet};

/// A name or other text, and where it was written.
pub(crate) type Name = Located<String>;

/// A scene file's path and text.
#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    /// Whether cugraft wrote the text, so that the user has no such lines to be shown.
    pub(crate) is_generated: bool,
    /// The byte offset of each line's start.
    line_starts: Vec<usize>,
}

impl Document {
    pub(crate) fn new(path: PathBuf, text: String) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { path, text, is_generated: false, line_starts }
    }

    /// The number of the line that holds a byte, and that line's bytes. The end of the text is on its last
    /// line.
    pub(crate) fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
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
pub(crate) struct Location {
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

impl Location {
    pub(crate) fn in_file(document: &Arc<Document>, span: Range<usize>) -> Self {
        Self { source: Source::File(document.clone()), span }
    }

    /// The value in `name=value`.
    pub(crate) fn of_setting(name: &str, value: &str) -> Self {
        let text = format!("{name}={value}");
        Self { span: name.len() + 1..text.len(), source: Source::Setting(text.into()) }
    }

    /// A value that stands for something written here.
    pub(crate) fn with<T>(&self, value: T) -> Located<T> {
        Located { value, location: self.clone() }
    }

    /// The bytes `part` of `text`, which is written here. Where escapes hide that, it is all of this place.
    pub(crate) fn within(&self, text: &str, part: Range<usize>) -> Self {
        let Some(at) = self.written().find(text).filter(|_| !text.is_empty()) else { return self.clone() };
        let start = self.span.start + at;
        Self { source: self.source.clone(), span: start + part.start..start + part.end }
    }

    /// The first use of `name` in the expression that is written here.
    pub(crate) fn of_name(&self, name: &str) -> Self {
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

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = match &self.source {
            Source::Setting(text) => Snippet::in_text("in the setting", text, self.span.clone()),
            Source::File(document) if document.is_generated => return Ok(()),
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
pub struct Located<T> {
    /// The value.
    pub value: T,
    pub(crate) location: Location,
}

impl Located<String> {
    /// The name of one of its parts, such as `surface.positions`.
    pub(crate) fn part(&self, part: &str) -> Self {
        self.location.with(format!("{}.{part}", self.value))
    }

    /// What it names in `known`. `what` is the kind of thing, for a message.
    pub(crate) fn one_of<T: Copy>(&self, what: &str, known: &[(&str, T)]) -> Result<T> {
        known.iter().find(|(name, _)| *name == self.value).map(|it| it.1).ok_or_else(|| {
            let error = Error::scene(format!("there is no {what} `{}`", self.value));
            error.at(&self.location).suggesting(&self.value, known.iter().map(|it| it.0))
        })
    }
}
