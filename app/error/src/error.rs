//! The error type, and how to make one.

use std::{fmt, sync::Arc};

use crate::{kind::ErrorKind, snippet::printable};

/// The most names that a help lists.
const MAX_CHOICES: usize = 50;

/// A failure. It displays as a message, then the line of the file with carets under the mistake, and a hint,
/// where there are any.
///
/// The message is whole: it gives the reason once, so printing the error is enough. For a program to examine,
/// [`source`](std::error::Error::source) has the error that lies under it, such as an [`std::io::Error`].
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// Where in the user's text it is, innermost first. They are laid out only if the error is shown.
    locations: Vec<Arc<dyn fmt::Display + Send + Sync>>,
    help: Option<String>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// Whether the message says which scene it is about.
    names_scene: bool,
}

/// A result with cugraft's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Somewhere in the user's text. It displays as a [`Snippet`](crate::Snippet) does, or as nothing.
pub trait SourceLocation: fmt::Display + Clone + Send + Sync + 'static {}

impl<T: fmt::Display + Clone + Send + Sync + 'static> SourceLocation for T {}

/// Makes errors, and adds to them. These are in a trait so that they are not part of the public type.
pub trait ErrorExt: Sized {
    /// An error of any kind.
    fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self;

    /// An error of the kind [`ErrorKind::InvalidInput`].
    fn input(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::InvalidInput, message)
    }

    /// An error of the kind [`ErrorKind::NotFound`].
    fn not_found(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::NotFound, message)
    }

    /// An error of the kind [`ErrorKind::Scene`].
    fn scene(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Scene, message)
    }

    /// An error of the kind [`ErrorKind::File`].
    fn file(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::File, message)
    }

    /// An error of the kind [`ErrorKind::Device`].
    fn device(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Device, message)
    }

    /// An error of the kind [`ErrorKind::OutOfMemory`].
    fn out_of_memory(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::OutOfMemory, message)
    }

    /// An error of the kind [`ErrorKind::Kernel`].
    fn kernel(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Kernel, message)
    }

    /// An error of the kind [`ErrorKind::TooMuchWork`].
    fn too_much_work(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::TooMuchWork, message)
    }

    /// An error of the kind [`ErrorKind::Interrupted`].
    fn interrupted(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Interrupted, message)
    }

    /// An error of the kind [`ErrorKind::Display`].
    fn display(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Display, message)
    }

    /// An error of the kind [`ErrorKind::System`].
    fn system(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::System, message)
    }

    /// Adds `: {cause}` to the message, and keeps another library's error as the source.
    fn caused_by(self, cause: impl std::error::Error + Send + Sync + 'static) -> Self;

    /// Keeps another library's error as the source, where the message gives the reason already.
    fn with_source(self, source: impl std::error::Error + Send + Sync + 'static) -> Self;

    /// Says what was being done: `{doing}: {message}`. The kind, the place and the help stay.
    fn context(self, doing: impl fmt::Display) -> Self;

    /// Like [`context`](Self::context), but `reword` makes the new message from the old one.
    fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self;

    /// Changes the kind.
    fn with_kind(self, kind: ErrorKind) -> Self;

    /// Notes that the message says which scene it is about, so that `in_scene` adds nothing.
    fn naming_its_scene(self) -> Self;

    /// Says what to try, in place of any other help.
    fn with_help(self, help: impl Into<String>) -> Self;

    /// Points at a line of a file, unless the error already does.
    fn at(self, location: &impl SourceLocation) -> Self;

    /// Points at a line of a file, after any that the error points at already.
    fn also_at(self, location: &impl SourceLocation) -> Self;

    /// Says which scene it happened in, unless it says so already or points into that scene's file.
    fn in_scene(self, name: &str) -> Self;

    /// Suggests the nearest of `known` to a mistaken name, or else lists them.
    fn suggesting<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self;

    /// Suggests the nearest of `known` in place of any other help, if it is near.
    fn or_nearest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self;
}

#[doc(hidden)]
impl ErrorExt for Error {
    fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = printable(&message.into()).into_owned();
        Self(Box::new(Details {
            kind,
            message,
            locations: Vec::new(),
            help: None,
            source: None,
            names_scene: false,
        }))
    }

    fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.message += &printable(&format!(": {cause}"));
        self.with_source(cause)
    }

    fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    fn context(self, doing: impl fmt::Display) -> Self {
        self.reworded(|message| format!("{doing}: {message}"))
    }

    fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        let mut outer = self.clone();
        outer.0.message = printable(&reword(&self.0.message)).into_owned();
        outer.with_source(self)
    }

    fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    fn naming_its_scene(mut self) -> Self {
        self.0.names_scene = true;
        self
    }

    fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(printable(&help.into()).into_owned());
        self
    }

    fn at(self, location: &impl SourceLocation) -> Self {
        if self.0.locations.is_empty() { self.also_at(location) } else { self }
    }

    fn also_at(mut self, location: &impl SourceLocation) -> Self {
        self.0.locations.push(Arc::new(location.clone()));
        self
    }

    fn in_scene(mut self, name: &str) -> Self {
        if self.0.locations.is_empty() && !self.0.names_scene {
            self.0.message = format!("scene `{}`: {}", printable(name), self.0.message);
        }
        self.naming_its_scene()
    }

    fn suggesting<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let mut seen = std::collections::HashSet::new();
        let known: Vec<_> = known.into_iter().filter(|it| seen.insert(*it)).collect();
        if known.is_empty() {
            return self;
        }
        let listed = known[..known.len().min(MAX_CHOICES)].join(", ");
        let rest = match known.len().saturating_sub(MAX_CHOICES) {
            0 => String::new(),
            more => format!(", and {more} more"),
        };
        self.with_help(format!("the choices are {listed}{rest}")).or_nearest(name, known)
    }

    fn or_nearest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
        match known.into_iter().min_by_key(|other| (distance(other), strsim::osa_distance(name, other))) {
            Some(other) if 3 * distance(other) <= name.len().max(other.len()) => {
                self.with_help(format!("did you mean `{other}`?"))
            }
            _ => self,
        }
    }
}

impl Error {
    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, in words, without the place and the help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to try, if anything is known to help.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        let snippets = self.0.locations.iter().map(ToString::to_string);
        snippets.filter(|snippet| !snippet.is_empty()).try_for_each(|snippet| write!(f, "\n{snippet}"))?;
        self.0.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

/// `main` and `unwrap` print this form, so it reads like the other.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<cugraft_interop::Error> for Error {
    fn from(cause: cugraft_interop::Error) -> Self {
        use cugraft_interop::ErrorKind as Interop;
        let kind = match cause.kind() {
            Interop::InvalidUse => ErrorKind::InvalidInput,
            Interop::OutOfMemory => ErrorKind::OutOfMemory,
            Interop::KernelFault | Interop::Watchdog => ErrorKind::Kernel,
            Interop::DeviceLost => ErrorKind::DeviceLost,
            Interop::Interrupted | Interop::Stopped => ErrorKind::Interrupted,
            _ => ErrorKind::Device,
        };
        let mut error = Self::of_kind(kind, cause.to_string());
        error.0.help = cause.help().map(str::to_owned);
        error.with_source(cause)
    }
}

#[doc(hidden)]
impl From<cugraft_kernels::Error> for Error {
    fn from(cause: cugraft_kernels::Error) -> Self {
        use cugraft_kernels::Error as Kernels;
        let kind = match cause {
            Kernels::Read(..) => ErrorKind::File,
            Kernels::Fault(_) => ErrorKind::Kernel,
            Kernels::System { .. } => ErrorKind::System,
            Kernels::NoSuchKernel(_)
            | Kernels::NoSuchType(_)
            | Kernels::NoSuchOption(_)
            | Kernels::Mismatch(_)
            | Kernels::Request(_) => ErrorKind::Scene,
            _ => ErrorKind::Compile,
        };
        let mut error = Self::of_kind(kind, cause.to_string());
        error.0.help = cause.help().map(str::to_owned);
        error.with_source(cause)
    }
}
