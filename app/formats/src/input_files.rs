//! The files that a result was made from. Saving that result never replaces one of them.

use std::{
    fs::{self, Metadata},
    io,
    os::unix::fs::MetadataExt,
    path::{self, Path, PathBuf},
    sync::Arc,
};

/// Absolute paths, so that a program may change its working folder. Clones share the list.
#[derive(Clone, Debug, Default)]
pub struct InputFiles(Arc<[PathBuf]>);

impl InputFiles {
    /// The files at these paths.
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(|it| path::absolute(it).ok()).collect())
    }

    /// Fails if the existing file `old` is an input. Files are compared by inode, which sees through every
    /// link.
    pub(crate) fn protect(&self, old: &Metadata) -> io::Result<()> {
        let is_old = |input: Metadata| input.dev() == old.dev() && input.ino() == old.ino();
        match self.0.iter().find(|path| fs::metadata(path).is_ok_and(is_old)) {
            Some(input) => Err(io::Error::other(format!(
                "that would replace {}, which is an input of the scene; choose another name",
                input.display()
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Results with equal contents are equal, wherever they came from.
impl PartialEq for InputFiles {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for InputFiles {}
