//! What any of the compilers is given, and what it gives back.

use std::path::PathBuf;

/// One translation unit to compile.
#[derive(Clone, Copy, Default)]
pub(crate) struct Job<'a> {
    pub(crate) unit: &'a str,
    /// The name and text of each file that it may include.
    pub(crate) headers: &'a [(String, String)],
    /// Folders that the compiler searches by itself.
    pub(crate) system_folders: &'a [PathBuf],
    /// The user's folders. It searches them last, for what one of the system's headers names.
    pub(crate) last_folders: &'a [PathBuf],
    /// Further options, as that compiler spells them.
    pub(crate) options: &'a [String],
    /// The names of the requested kernels.
    pub(crate) kernels: &'a [&'a str],
    /// The names of the variables whose symbols are wanted.
    pub(crate) variables: &'a [&'a str],
    /// The place of the sources' first `volatile`, if they have any.
    pub(crate) volatile: Option<&'a str>,
    /// Whether it may have host code, and include the system's headers.
    pub(crate) is_hosted: bool,
}

pub(crate) struct Product<T> {
    pub(crate) made: T,
    /// The files that the compiler found by itself. No cache key covers them.
    pub(crate) system_headers: Vec<PathBuf>,
}

impl<T> Product<T> {
    /// One that needed no such file.
    pub(crate) fn of(made: T) -> Self {
        Self { made, system_headers: Vec::new() }
    }

    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Product<U> {
        Product { made: change(self.made), system_headers: self.system_headers }
    }
}
