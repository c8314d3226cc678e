//! `new`: writes a scene to start from.

use std::path::{Path, PathBuf};

use cugraft_formats::{InputFiles, file::write_whole};
use cugraft_scene::scene::lookup::BUILT_IN_PREFIX;

use super::{print, say};
use crate::{Error, Result, Scene};

pub(super) fn write(folder: &Path, from: Option<&str>) -> Result<()> {
    let from = from.map(|from| from.strip_prefix(BUILT_IN_PREFIX).unwrap_or(from));
    if let Some(from) = from.filter(|from| !Scene::built_in().contains(from)) {
        let known = Scene::built_in().iter().copied();
        return Err(Error::new(format!("there is no built-in scene `{from}`")).suggesting(from, known));
    }
    copy(folder, from.unwrap_or(cugraft_assets::STARTER))?
        .iter()
        .try_for_each(|path| print(path.display()))?;
    say("Give cugraft the .toml file to open it. The window reloads whenever you save one of these.");
    Ok(())
}

/// Writes the files of one of the program's scenes, and returns their paths, with the scene file's first.
pub(crate) fn copy(folder: &Path, from: &str) -> Result<Vec<PathBuf>> {
    let name = folder.file_name().and_then(|name| name.to_str()).map(|name| name.trim_end_matches(".toml"));
    let name = name
        .filter(|name| !name.is_empty())
        .ok_or_else(|| Error::new(format!("`{}` cannot name a scene", folder.display())))?;
    let (folder, mut files) = (folder.with_file_name(name), cugraft_assets::files_of(from));
    let own_name = format!("{name}.toml");
    files[0].0 = &own_name;
    if let Some(taken) =
        files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(
            Error::new(format!("{} is there already", taken.display())).with_help("choose another name")
        );
    }
    let write = |(name, text): (&str, &str)| {
        let path = folder.join(name);
        write_whole(&path, &InputFiles::default(), |file| file.write_all(text.as_bytes())).map(|()| path)
    };
    files.into_iter().map(write).collect()
}
