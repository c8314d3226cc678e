//! Writes a built-in scene's files out, for the user to edit.

use std::path::{Path, PathBuf};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{InputFiles, file::write_whole};

/// Copies the built-in scene `from` to `folder`, whose last part names the copy. It replaces no file. Returns
/// the files' paths, with the scene file's first.
pub fn copy_built_in(from: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let name =
        folder.file_name().and_then(|name| name.to_str()).unwrap_or_default().trim_end_matches(".toml");
    if name.is_empty() {
        return Err(Error::input(format!("`{}` cannot name a scene", folder.display())));
    }
    let folder = folder.with_file_name(name);
    let scene_file = format!("{name}.toml");
    let mut files = cugraft_assets::files_of(from);
    files[0].0 = &scene_file;
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        let error = Error::file(format!("{} is there already", taken.display()));
        return Err(error.with_help("choose another name"));
    }
    for (path, (_, text)) in paths.iter().zip(files) {
        write_whole(path, &InputFiles::default(), |file| file.write_all(text.as_bytes()))?;
    }
    Ok(paths)
}
