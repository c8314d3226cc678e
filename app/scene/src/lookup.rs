//! Tells which scene a name or a path stands for.

use std::{
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use cugraft_kernels::home;

/// In front of a name, it always means the built-in scene.
pub const BUILT_IN_PREFIX: &str = "builtin:";

/// The path that means this built-in scene whatever is in the working folder.
pub fn built_in(name: &str) -> PathBuf {
    format!("{BUILT_IN_PREFIX}{name}").into()
}

/// The name in a path from [`built_in`].
pub fn built_in_name(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix(BUILT_IN_PREFIX).filter(|name| cugraft_assets::SCENES.contains(name))
}

/// A path that can mean only one scene, and a note if that scene hides a built-in one.
pub(crate) fn resolve(given: &Path) -> (PathBuf, Option<String>) {
    let Some(name) = given.to_str().filter(|name| cugraft_assets::SCENES.contains(name)) else {
        return (home::expand(given), None);
    };
    // A CUDA program is often called `nbody`, and is no scene.
    let is_program = given.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 != 0);
    let bare = (!is_program).then(|| format!("./{name}"));
    let mut candidates = [format!("{name}.toml"), format!("{name}/{name}.toml")].into_iter().chain(bare);
    match candidates.find(|path| Path::new(path).is_file()) {
        Some(own) => {
            let note =
                format!("`{name}` is taken to be {own}; the built-in scene is `{BUILT_IN_PREFIX}{name}`");
            (own.into(), Some(note))
        }
        None => (built_in(name), None),
    }
}
