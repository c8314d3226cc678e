//! Loading a scene: its file, and the kernel sources that the file names.

pub(crate) mod draw;
pub(crate) mod expression;
pub(crate) mod file;
mod node;
pub(crate) mod step;
pub(crate) mod text;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use cugraft_kernels::Sources;

use crate::{Error, Result};
use expression::Expression;
use file::SceneFile;
use text::{Document, Origin, Place};

/// A scene file and its kernel sources, read but not yet compiled.
#[derive(Clone, Debug)]
pub struct Scene {
    name: String,
    pub(crate) file: SceneFile,
    pub(crate) sources: Sources,
}

impl Scene {
    /// The names of the built-in scenes.
    pub fn built_in() -> &'static [&'static str] {
        cugraft_assets::SCENES
    }

    /// Loads a built-in scene by its name, or a scene file by its path.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let given = name_or_path.as_ref();
        let (origin, path) = match given.to_str().filter(|name| Self::built_in().contains(name)) {
            Some(name) => (Origin::BuiltIn, PathBuf::from(format!("{name}.toml"))),
            None => (Origin::Disk, given.to_owned()),
        };
        if path.extension().is_some_and(|extension| extension == "cu" || extension == "cuh") {
            return Err(Error::new(format!("{} is a kernel file, not a scene", path.display()))
                .with_help("give the .toml file whose `source` names it; docs/scenes.md has an example"));
        }
        let text = origin.read(&path).map_err(|cause| unreadable(&path, &cause))?;
        let document = Arc::new(Document { path, text });
        let file = SceneFile::parse(&document)?;
        let folder = document.path.parent().unwrap_or(Path::new(""));
        let paths: Vec<_> = file.sources.iter().map(|source| folder.join(&source.value)).collect();
        let sources = Sources::gather(&paths, &|path| origin.read(path)).map_err(|error| match &error {
            cugraft_kernels::Error::Read(path, _)
                if let Some(index) = paths.iter().position(|root| root == path) =>
            {
                Error::from(error)
                    .at(&file.sources[index].place)
                    .with_help("`source` is relative to the scene file")
            }
            _ => error.into(),
        })?;
        let name = document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, file, sources })
    }

    /// Its file's name without the extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The line that its file gives to describe it.
    pub fn description(&self) -> Option<&str> {
        self.file.description.as_deref()
    }

    /// Gives a size or a parameter another value, on every back end: a number, an expression over sizes,
    /// or one of a parameter's choices.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let place = Place::Setting(format!("{name}={value}"));
        let number = || Expression::parse(value).map(|it| place.with(it)).map_err(|error| error.at(&place));
        let SceneFile { sizes, params, .. } = &mut self.file;
        if let Some((_, size)) = sizes.iter_mut().find(|(known, _)| known.value == name) {
            (size.value, size.on_cpu) = (number()?, None);
        } else if let Some((_, param)) = params.iter_mut().find(|(known, _)| known.value == name) {
            param.default = match param.choices.is_empty() {
                true => number()?,
                false => file::choose(&param.choices, value.trim(), &place)?,
            };
        } else {
            let known = sizes.iter().map(|it| &it.0).chain(params.iter().map(|it| &it.0));
            let error = Error::new(format!("scene `{}` has no size or parameter `{name}`", self.name));
            return Err(error.suggesting(name, known.map(|known| known.value.as_str())));
        }
        Ok(())
    }
}

fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    let name = path.to_string_lossy();
    if cause.kind() != std::io::ErrorKind::NotFound || name.contains(['/', '.']) {
        return Error::new(format!("cannot read the scene {name}: {cause}"));
    }
    let error = Error::new(format!("`{name}` is neither a built-in scene nor a file"));
    match path.with_extension("toml").is_file() {
        true => error.with_help(format!("did you mean `{name}.toml`?")),
        false => error.suggesting(&name, Scene::built_in().iter().copied()),
    }
}
