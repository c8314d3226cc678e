//! The temporary folder that a host compiler or `nvcc` works in.

use std::{collections::BTreeSet, fs, os::unix::fs::symlink, path::PathBuf};

use crate::Error;

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder with `unit.cpp` and its headers.
    pub(crate) fn with(unit: &str, headers: &[(String, String)]) -> Result<Self, Error> {
        let scratch = Self(tempfile::tempdir().map_err(|e| Error::system("make a folder to compile in", e))?);
        for (name, text) in headers {
            scratch.write(name, text)?;
        }
        scratch.write("unit.cpp", unit)?;
        Ok(scratch)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.path(name);
        let folder = path.parent().unwrap_or(self.0.path());
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, text))
            .map_err(|e| Error::system("write the kernels' source", e))
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        fs::read(self.path(name)).map_err(|e| Error::system("read the compiler's output", e))
    }

    pub(crate) fn read_text(&self, name: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.read(name)?).into_owned())
    }

    /// Makes a link to each of `folders`, and gives their names, which start with `stem`.
    pub(crate) fn link(&self, stem: &str, folders: &[PathBuf]) -> Result<Vec<String>, Error> {
        let link = |(index, folder): (usize, &PathBuf)| {
            let name = format!("{stem}_{index}");
            std::path::absolute(folder)
                .and_then(|folder| symlink(folder, self.path(&name)))
                .map_err(|e| Error::system(&format!("make a link to {}", folder.display()), e))?;
            Ok(name)
        };
        folders.iter().enumerate().map(link).collect()
    }

    /// Those of `files` that are not in this folder. A relative name starts here.
    pub(crate) fn outside(&self, files: &BTreeSet<String>) -> Vec<PathBuf> {
        let own = self.0.path().canonicalize().unwrap_or_else(|_| self.path(""));
        let paths = files.iter().filter_map(|name| self.path(name).canonicalize().ok());
        paths.filter(|path| !path.starts_with(&own)).collect()
    }

    /// Fails if the compiler's list of dependencies, in the file `name`, has a header from outside this
    /// folder: the cache would not see that one change.
    pub(crate) fn check_dependencies(&self, name: &str) -> Result<(), Error> {
        let rule = self.read_text(name)?.replace("\\\n", " ").replace("\\ ", "_");
        let own = self.0.path().file_name().unwrap_or_default().to_string_lossy();
        // What comes before the unit is the compiler's own.
        let mut headers = rule.split_whitespace().skip_while(|path| !path.ends_with("unit.cpp"));
        match headers.find(|path| !path.contains(&*own)) {
            Some(path) => Err(Error::system(
                &format!("follow the header {path}"),
                "the compiler read it, and no `#include` names it",
            )),
            None => Ok(()),
        }
    }
}
