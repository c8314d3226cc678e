//! Errors that say what went wrong, where, and what to try.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod error;
mod kind;
mod snippet;

pub use error::{Error, ErrorExt, Result, SourceLocation};
pub use kind::ErrorKind;
pub use snippet::{Snippet, printable};
