//! Files for the readers' tests.

use std::{fs, path::Path};

/// Gives `load` the path of a temporary file with that name and those contents.
pub(crate) fn with_file<T>(name: &str, contents: &[u8], load: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, contents).unwrap();
    load(&path)
}

#[track_caller]
pub(crate) fn assert_refused<T>(outcome: cugraft_error::Result<T>, cause: &str) {
    let Err(error) = outcome else { panic!("a file was read in spite of `{cause}`") };
    assert!(error.message().contains(cause), "`{}` lacks `{cause}`", error.message());
}
