//! `new`: writes a scene to start from.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::{BUILT_IN_PREFIX, Scene, copy_built_in};

use crate::console;

pub(super) fn write(folder: &Path, from: Option<&str>) -> Result<()> {
    let from = from.map(|from| from.strip_prefix(BUILT_IN_PREFIX).unwrap_or(from));
    if let Some(from) = from.filter(|from| !Scene::built_in().contains(from)) {
        let known = Scene::built_in().iter().copied();
        return Err(Error::not_found(format!("there is no built-in scene `{from}`")).suggesting(from, known));
    }
    for path in copy_built_in(from.unwrap_or(cugraft_assets::STARTER), folder)? {
        console::print(path.display())?;
    }
    console::log(
        "Give cugraft the .toml file to open it. The window reloads whenever you save one of these.",
    );
    Ok(())
}
