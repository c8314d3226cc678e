//! Errors that say what went wrong, where, and what to try.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

use std::fmt;

/// A failure. It displays as a message, then the line of the scene file and a hint where there are any.
#[derive(Clone)]
pub struct Error {
    message: String,
    place: Option<String>,
    help: Option<String>,
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Points at a line of a file, unless the error already does.
    pub fn at(self, place: &impl fmt::Display) -> Self {
        Self { place: self.place.or_else(|| Some(place.to_string())), ..self }
    }

    /// Says which scene it happened in, unless it points into that scene's file.
    pub fn in_scene(self, name: &str) -> Self {
        match self.place.is_some() || self.message.starts_with("scene `") {
            true => self,
            false => Self { message: format!("scene `{name}`: {}", self.message), ..self },
        }
    }

    /// Suggests the nearest of `known` to a mistaken name, or else lists them.
    pub fn suggesting<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let mut seen = std::collections::HashSet::new();
        let known: Vec<_> = known.into_iter().filter(|it| seen.insert(*it)).collect();
        match known.is_empty() {
            true => self,
            false => self.with_help(format!("the choices are {}", known.join(", "))).or_nearest(name, known),
        }
    }

    /// Suggests the nearest of `known` in place of any other help, if it is near.
    pub fn or_nearest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
        match known.into_iter().min_by_key(|other| (distance(other), strsim::osa_distance(name, other))) {
            Some(other) if 3 * distance(other) <= name.len().max(other.len()) => {
                self.with_help(format!("did you mean `{other}`?"))
            }
            _ => self,
        }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.place.iter().try_for_each(|place| write!(f, "\n  {place}"))?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

/// `main` and `unwrap` print this form, so it reads like the other.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<cugraft_interop::Error> for Error {
    fn from(error: cugraft_interop::Error) -> Self {
        Self { message: error.to_string(), place: None, help: error.help().map(str::to_owned) }
    }
}

impl From<cugraft_kernels::Error> for Error {
    fn from(error: cugraft_kernels::Error) -> Self {
        Self { message: error.to_string(), place: None, help: error.help().map(str::to_owned) }
    }
}
