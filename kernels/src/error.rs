//! What can go wrong between a source file and a finished CPU launch.

use std::{fmt, io, path::PathBuf};

/// A failure to find a compiler, to compile, or to run a kernel on the CPU.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A source file or header could not be read.
    Read(PathBuf, io::Error),
    /// There is no usable compiler. The text says what was tried.
    NoCompiler(String),
    /// The sources do not compile. The text is the compiler's log.
    Compile(String),
    /// The sources use something that the CPU back end does not have: its name, and the log.
    Unsupported(String, String),
    /// A requested kernel is not in the sources.
    NoSuchKernel(String),
    /// A requested type is not in the sources.
    NoSuchType(String),
    /// A header cannot be found: its name, and the file, line and text that name it.
    NoSuchHeader(String, String),
    /// Kernels use a function or variable that nothing defines: its name, and a file, line and text.
    Undefined(String, String),
    /// Kernels use something that no back end has.
    NoBackEndHas {
        /// Its name.
        what: String,
        /// The file, line and text that use it.
        place: String,
        /// What to do instead.
        remedy: &'static str,
    },
    /// The sources need `nvcc` or NVIDIA's headers.
    NotInstalled {
        /// What needs what, and where that was looked for.
        problem: String,
        /// How to get it.
        remedy: String,
    },
    /// A requested macro, and the file, line and text where the sources define it again.
    Overridden(String, String),
    /// A requested compiler option is not known.
    NoSuchOption(String),
    /// A requested form, variable or member does not suit the sources.
    Mismatch(crate::Mismatch),
    /// The request is wrong whatever the sources are.
    Request(String),
    /// A kernel stopped on the CPU: it trapped, or its threads wait for each other for ever.
    Fault(String),
    /// The operating system or a compiler failed for a reason that is not in the sources.
    System {
        /// What could not be done.
        doing: String,
        /// Why not.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    /// What to try, where the message does not make it plain.
    pub fn help(&self) -> Option<&str> {
        match self {
            Self::Unsupported(..) => Some("docs/kernels.md lists what each back end has"),
            Self::NoSuchHeader(..) => {
                Some("list its folder in the scene's `include`, or install its library")
            }
            Self::Undefined(..) => Some("add the file that defines it to the scene's `source`"),
            Self::NoBackEndHas { remedy, .. } => Some(remedy),
            Self::NotInstalled { remedy, .. } => Some(remedy),
            Self::Overridden(..) => Some("put that line between `#ifndef NAME` and `#endif`"),
            Self::NoSuchOption(option) if option.starts_with("-I") => {
                Some("a scene's `include` lists the folders to search")
            }
            Self::NoSuchOption(_) => Some(crate::options::KNOWN),
            Self::Compile(log)
                if log
                    .lines()
                    .next()
                    .is_some_and(|it| it.contains("redefinition") || it.contains("already been defined")) =>
            {
                Some(
                    "the sources are one translation unit, so a header needs `#pragma once`, and two \
                     files cannot define one `static` name",
                )
            }
            _ => None,
        }
    }

    pub(crate) fn system(doing: &str, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::System { doing: doing.into(), cause: cause.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path, cause) => write!(f, "cannot read {}: {cause}", path.display()),
            Self::Compile(log) => write!(f, "the kernels do not compile\n{}", log.trim_end()),
            Self::Unsupported(name, log) => {
                write!(f, "the CPU back end does not have {name}\n{}", log.trim_end())
            }
            Self::NoSuchKernel(name) => write!(f, "the source has no kernel `{name}`"),
            Self::NoSuchType(name) => {
                write!(f, "`{name}` is neither a CUDA type nor a struct in the source")
            }
            Self::NoSuchHeader(name, place) => write!(f, "cannot find the header `{name}`\n  {place}"),
            Self::Undefined(name, place) => {
                write!(f, "a kernel uses `{name}`, which is declared and never defined\n  {place}")
            }
            Self::NoBackEndHas { what, place, .. } => write!(f, "neither back end has {what}\n  {place}"),
            Self::NotInstalled { problem, .. } => f.write_str(problem),
            Self::Overridden(name, place) => write!(
                f,
                "the source defines `{name}` again, and would not get the value given for it\n  {place}"
            ),
            Self::NoSuchOption(option) => write!(f, "there is no compiler option `{option}`"),
            Self::Mismatch(mismatch) => f.write_str(&mismatch.problem),
            Self::System { doing, cause } => write!(f, "cannot {doing}: {cause}"),
            Self::Request(text) | Self::NoCompiler(text) | Self::Fault(text) => f.write_str(text),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Read(_, cause) => Some(cause),
            Self::System { cause, .. } => Some(&**cause),
            _ => None,
        }
    }
}
