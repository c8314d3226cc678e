//! The `~` at the start of a path. A shell leaves it alone in `--out=~/x.png`, and no shell sees a scene
//! file.

use std::{
    env,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

/// Replaces a leading `~` by the home folder. A final `/` stays.
pub fn expand(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match (path.as_os_str().as_bytes(), env::home_dir()) {
        ([b'~', rest @ ..], Some(mut home)) if matches!(rest, [] | [b'/', ..]) => {
            home.as_mut_os_string().push(OsStr::from_bytes(rest));
            home
        }
        _ => path.into(),
    }
}
