//! Loading a scene: its file, and the kernel sources that the file names.

pub mod data;
pub mod draw;
mod encoding;
pub mod expression;
pub mod file;
pub mod given;
pub mod lookup;
mod misplaced;
mod node;
pub mod numeric;
pub mod param;
mod source_reader;
pub mod step;
pub mod text;
pub mod tuning;

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::Arc,
};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_formats::{Input, InputFiles, is_mesh_file, limits};
use cugraft_kernels::{Sources, home};

use encoding::decode;
use expression::Expression;
use file::SceneFile;
use lookup::built_in_name;
use source_reader::SourceLog;
use text::{Document, Origin, Place, Stamp};

/// A scene file and its kernel sources, read but not yet compiled.
#[derive(Clone, Debug)]
pub struct Scene {
    name: String,
    pub file: SceneFile,
    pub sources: Sources,
    /// The path that loads it, and what has been set since.
    pub given: PathBuf,
    pub settings: Vec<(String, String)>,
    /// The files on disk that it was read from, and those that were looked for.
    stamps: Vec<Stamp>,
    /// The same files, for outputs to spare.
    inputs: InputFiles,
    /// The paths that were tried later, for headers whose names come from macros.
    pub compile_log: SourceLog,
}

impl Scene {
    /// The names of the built-in scenes.
    pub fn built_in() -> &'static [&'static str] {
        cugraft_assets::SCENES
    }

    /// Loads a built-in scene by its name, or a scene file by its path. The path of a PLY or OBJ file gives a scene that shows it.
    ///
    /// The working folder's `wave.toml`, `wave/wave.toml` or `wave` comes before the built-in `wave`, which
    /// `builtin:wave` always gives. In every path that this crate takes, a leading `~` is the home folder.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let stamps = RefCell::default();
        let (path, note) = lookup::resolve(name_or_path.as_ref());
        let mut scene = Self::read(&path, &stamps).map_err(|error| match &note {
            Some(note) if error.help().is_none() => error.with_help(note),
            _ => error,
        })?;
        scene.file.notes.extend(note);
        Ok(scene.read_from(stamps.into_inner()))
    }

    fn read_from(self, stamps: Vec<Stamp>) -> Self {
        Self { inputs: InputFiles::new(stamps.iter().map(|stamp| &*stamp.path)), stamps, ..self }
    }

    /// The files that it was read from and those that were looked for, whether to load it or to compile it.
    pub fn all_stamps(&self) -> Vec<Stamp> {
        [self.stamps.clone(), self.compile_log.stamps()].concat()
    }

    pub fn input_files(&self) -> InputFiles {
        if self.compile_log.stamps().is_empty() {
            return self.inputs.clone();
        }
        InputFiles::new(self.all_stamps().iter().map(|stamp| &*stamp.path))
    }

    /// Reads a scene from its text. `path` is what messages call it, and the files that it names are looked for beside that.
    pub fn from_text(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        if text.len() as u64 > limits::SCENE_BYTES {
            return Err(Error::input(format!(
                "a scene's text has at most {}",
                limits::in_words(limits::SCENE_BYTES)
            )));
        }
        let stamps = RefCell::default();
        let path = home::expand(path);
        let document = Document::new(path.clone(), text.into());
        Self::parse(&path, document, (Origin::Disk, &stamps))
            .map(|scene| scene.read_from(stamps.into_inner()))
    }

    /// Loads its files again, with those of its settings that still name something. Whether or not that works, it also
    /// gives the files that were read.
    pub fn load_again(&self) -> (Result<Self>, Vec<Stamp>) {
        let stamps = RefCell::default();
        let scene = Self::read(&self.given, &stamps).and_then(|mut scene| {
            for (name, value) in &self.settings {
                if scene.settable().any(|known| known == name) {
                    scene.set(name, value)?;
                }
            }
            Ok(scene.read_from(stamps.borrow().clone()))
        });
        (scene, stamps.into_inner())
    }

    fn read(given: &Path, stamps: &RefCell<Vec<Stamp>>) -> Result<Self> {
        let (origin, path) = match built_in_name(given) {
            Some(name) => (Origin::BuiltIn, PathBuf::from(format!("{name}.toml"))),
            None => (Origin::Disk, given.to_owned()),
        };
        if path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("cu") || extension.eq_ignore_ascii_case("cuh")
        }) {
            return Err(Error::input(format!("{} is a kernel file, not a scene", path.display()))
                .with_help("give the .toml file whose `source` names it; docs/scenes.md has an example"));
        }
        let read = || decode(&read_noting(&path, limits::SCENE_BYTES, (origin, stamps))?);
        let text = showing_mesh(&path).map_or_else(read, Ok).map_err(|cause| unreadable(&path, cause))?;
        Self::parse(given, Document::new(path, text), (origin, stamps))
    }

    fn parse(
        given: &Path,
        document: Document,
        (origin, stamps): (Origin, &RefCell<Vec<Stamp>>),
    ) -> Result<Self> {
        let document = Arc::new(document);
        let mut file = SceneFile::parse(&document)?;
        let folder = document.path.parent().unwrap_or(Path::new(""));
        let locate = |path: &str| folder.join(home::expand(path));
        let paths: Vec<_> = file.sources.iter().map(|source| locate(&source.value)).collect();
        if let Some(missing) = file.include.iter().find(|it| !locate(&it.value).is_dir()) {
            stamps.borrow_mut().push(Stamp::of(&locate(&missing.value)));
            let error = Error::scene(format!("there is no folder {}", locate(&missing.value).display()));
            return Err(error.at(&missing.place).with_help("`include` is relative to the scene file"));
        }
        let folders: Vec<_> = file.include.iter().map(|include| locate(&include.value)).collect();
        let compile_log = SourceLog::default();
        let sources = Sources::gather_searching(&paths, &folders, compile_log.reader(origin));
        stamps.borrow_mut().extend(compile_log.take());
        let sources = sources.map_err(|error| match &error {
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
        data::load(&mut file, &document.text, &|path| {
            stamps.borrow_mut().push(Stamp::of(&locate(path)));
            Input::open(&locate(path), limits::DATA_BYTES)
        })?;
        Ok(Self {
            name,
            file,
            sources,
            given: given.into(),
            settings: Vec::new(),
            stamps: Vec::new(),
            inputs: InputFiles::default(),
            compile_log,
        })
    }

    /// Its file's name without the extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_built_in(&self) -> bool {
        built_in_name(&self.given).is_some()
    }

    /// The line that its file gives to describe it.
    pub fn description(&self) -> Option<&str> {
        self.file.description.as_deref()
    }

    /// Gives a size or a parameter another value, on every back end: a number, an expression over sizes, one of a
    /// parameter's choices, `true` or `false`, a vector such as `0,-9.8,0`, or a colour such as `#ff8800`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.settable().any(|known| known == name) {
            let error = Error::not_found(format!("scene `{}` has no size or parameter `{name}`", self.name));
            return Err(error.naming_its_scene().suggesting(name, self.settable()));
        }
        self.replace(name, value).map_err(|error| error.with_kind(ErrorKind::InvalidInput))?;
        self.settings.push((name.into(), value.into()));
        Ok(())
    }

    fn replace(&mut self, name: &str, value: &str) -> Result<()> {
        let place = Place::of_setting(name, value);
        let SceneFile { sizes, params, .. } = &mut self.file;
        let named = params
            .iter_mut()
            .filter(|(own, param)| param.whole.iter().chain([own]).any(|it| it.value == name));
        let mut parts: Vec<_> = named.map(|(_, param)| param).collect();
        if let Some((_, size)) = sizes.iter_mut().find(|(known, _)| known.value == name) {
            size.value = place.with(Expression::parse_at(value, &place)?);
            size.on_cpu = None;
            return Ok(());
        }
        param::set(&mut parts, value.trim(), &place)
    }

    fn settable(&self) -> impl Iterator<Item = &str> {
        let params = self.file.params.iter().flat_map(|(own, param)| param.whole.iter().chain([own]));
        self.file.sizes.iter().map(|it| &it.0).chain(params).map(|name| name.value.as_str())
    }
}

fn read_noting(
    path: &Path,
    most_bytes: u64,
    (origin, stamps): (Origin, &RefCell<Vec<Stamp>>),
) -> std::io::Result<Vec<u8>> {
    // Before reading, so that a change in between is still seen.
    stamps.borrow_mut().extend(matches!(origin, Origin::Disk).then(|| Stamp::of(path)));
    origin.read(path, most_bytes)
}

/// The text of a scene that shows the file, if it is a mesh.
fn showing_mesh(path: &Path) -> Option<String> {
    let name = toml::Value::from(&*path.file_name().filter(|_| is_mesh_file(path))?.to_string_lossy());
    Some(format!("meshes.mesh = {name}\ndraw.mesh = 'mesh'\nsky = 'studio'"))
}

fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    let name = path.to_string_lossy();
    if cause.kind() != std::io::ErrorKind::NotFound || name.contains(['/', '.']) {
        let error = Error::file(format!("cannot read the scene {name}")).caused_by(cause);
        let inside = path.join(format!("{}.toml", path.file_name().unwrap_or_default().display()));
        return if inside.is_file() {
            error.with_help(format!("did you mean `{}`?", inside.display()))
        } else {
            error
        };
    }
    let error = Error::not_found(format!("`{name}` is neither a built-in scene nor a file"));
    match path.with_extension("toml").is_file() {
        true => error.with_help(format!("did you mean `{name}.toml`?")),
        false => error
            .suggesting(name.trim_start_matches(lookup::BUILT_IN_PREFIX), Scene::built_in().iter().copied()),
    }
}
