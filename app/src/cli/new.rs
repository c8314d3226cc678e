//! `new`: writes a scene to start from.

use std::{fs, io::Write, path::Path};

use super::{print, say};
use crate::{Error, Result, Scene};

pub(super) fn write(folder: &Path, from: Option<&str>) -> Result<()> {
    let name = folder.file_name().and_then(|name| name.to_str()).map(|name| name.trim_end_matches(".toml"));
    let name = name
        .filter(|name| !name.is_empty())
        .ok_or_else(|| Error::new(format!("`{}` cannot name a scene", folder.display())))?;
    let (folder, known) = (folder.with_file_name(name), Scene::built_in().iter().copied());
    if let Some(from) = from.filter(|from| !Scene::built_in().contains(from)) {
        return Err(Error::new(format!("there is no built-in scene `{from}`")).suggesting(from, known));
    }
    let mut files = cugraft_assets::files_of(from.unwrap_or(cugraft_assets::STARTER));
    let own_name = format!("{name}.toml");
    files[0].0 = &own_name;
    if let Some(taken) =
        files.iter().map(|(name, _)| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(
            Error::new(format!("{} is there already", taken.display())).with_help("choose another name")
        );
    }
    for (name, text) in files {
        let path = folder.join(name);
        let written = fs::create_dir_all(&folder)
            .and_then(|()| fs::File::create_new(&path)?.write_all(text.as_bytes()));
        written.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))?;
        print(path.display())?;
    }
    say("Give cugraft the .toml file to open it. The window reloads whenever you save one of these.");
    Ok(())
}
