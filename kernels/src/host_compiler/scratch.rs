//! The temporary folder that a host compiler works in.

use std::{fs, path::PathBuf};

use crate::Error;

pub(super) struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder with `unit.cpp` and its headers.
    pub(super) fn with(unit: &str, headers: &[(String, String)]) -> Result<Self, Error> {
        let scratch = Self(tempfile::tempdir().map_err(|e| Error::system("make a folder to compile in", e))?);
        for (name, text) in headers {
            scratch.write(name, text)?;
        }
        scratch.write("unit.cpp", unit)?;
        Ok(scratch)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.path(name);
        let folder = path.parent().unwrap_or(self.0.path());
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, text))
            .map_err(|e| Error::system("write the kernels' source", e))
    }

    pub(super) fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        fs::read(self.path(name)).map_err(|e| Error::system("read the compiler's output", e))
    }

    /// Fails if the compiler's list of dependencies, in the file `name`, has a header from outside this
    /// folder: the cache would not see that one change.
    pub(super) fn check_dependencies(&self, name: &str) -> Result<(), Error> {
        let rule = String::from_utf8_lossy(&self.read(name)?).replace("\\\n", " ").replace("\\ ", "_");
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
