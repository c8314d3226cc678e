//! Loading a scene: its file, and the kernel sources and the data that the file names.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_formats::{Input, InputFiles, has_z_up, is_mesh_file, is_volume_file, limits};
use cugraft_kernels::{Sources, home};

use crate::{
    data,
    file::SceneFile,
    location::{Document, Location, Name},
    lookup,
    reading::{FileStamp, Origin, SourceLog},
};

/// A scene file and its kernel sources, read but not yet compiled.
#[derive(Clone, Debug)]
pub struct Scene {
    name: String,
    pub(crate) file: SceneFile,
    pub(crate) sources: Sources,
    /// The path that loads it.
    path: PathBuf,
    /// The names and the values that have been set since.
    settings: Vec<(String, String)>,
    /// The up axis that has been set since.
    up: Option<String>,
    /// The files on disk that it was read from, and those that were looked for.
    stamps: Vec<FileStamp>,
    /// The same files, for outputs to spare.
    inputs: InputFiles,
    /// The paths that were tried later, for headers whose names come from macros.
    compile_log: SourceLog,
    is_stand_in: bool,
}

/// What only cugraft's own crates do with a [`Scene`].
pub trait SceneInternals: Sized {
    /// An empty scene in the place of a file that has a mistake. [`Self::load_again`] loads that file. `None` if no
    /// change to the file could mend this error.
    fn stand_in(name_or_path: &Path, settings: &[(String, String)], error: &Error) -> Option<Self>;

    /// Whether it is one.
    fn is_stand_in(&self) -> bool;

    /// The path that loads it.
    fn path(&self) -> &Path;

    /// Whether it comes with cugraft.
    fn is_built_in(&self) -> bool;

    /// The names and the values that have been set, in order.
    fn settings(&self) -> &[(String, String)];

    /// With this axis up in place of its file's, if one is given.
    #[must_use]
    fn with_up(self, up: Option<&str>) -> Self;

    /// The axis that it was given in that way.
    fn given_up(&self) -> Option<&str>;

    /// The paths that compiling it tries, for headers whose names come from macros.
    fn compile_log(&self) -> &SourceLog;

    /// The files that it was read from and those that were looked for, whether to load it or to compile it.
    fn all_stamps(&self) -> Vec<FileStamp>;

    /// The same files, for outputs to spare.
    fn input_files(&self) -> InputFiles;

    /// Loads its files again, with those of its settings that still name something. Whether or not that
    /// works, it also gives the files that were read.
    fn load_again(&self) -> (Result<Self>, Vec<FileStamp>);
}

impl Scene {
    /// The names of the built-in scenes.
    pub fn built_in() -> &'static [&'static str] {
        cugraft_assets::SCENES
    }

    /// Loads a built-in scene by its name, or a scene file by its path. The path of a mesh, a point cloud, splats
    /// or a volume gives a scene that shows it.
    ///
    /// The working folder's `wave.toml`, `wave/wave.toml` or `wave` comes before the built-in `wave`, which
    /// `builtin:wave` always gives. In every path that this crate takes, a leading `~` is the home folder.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let (path, note) = lookup::resolve(name_or_path.as_ref());
        let mut scene = Self::read(&path, &SourceLog::default()).map_err(|error| match &note {
            Some(note) if error.help().is_none() => error.with_help(note),
            _ => error,
        })?;
        scene.file.notes.extend(note);
        Ok(scene)
    }

    /// Reads a scene from its text. `path` is what messages call it, and the files that it names are looked
    /// for beside that.
    pub fn from_text(path: impl AsRef<Path>, text: &str) -> Result<Self> {
        if text.len() as u64 > limits::SCENE_BYTES {
            let limit = limits::in_words(limits::SCENE_BYTES);
            return Err(Error::input(format!("a scene's text has at most {limit}")));
        }
        let path = home::expand(path);
        Self::parse(&path, Document::new(path.clone(), text.into()), Origin::Disk, &SourceLog::default())
    }

    /// Its file's name without the extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The line that its file gives to describe it.
    pub fn description(&self) -> Option<&str> {
        self.file.description.as_deref()
    }

    /// Gives a size or a parameter another value, on every back end: a number, an expression over sizes, one
    /// of a parameter's choices, `true` or `false`, a vector such as `0,-9.8,0`, or a colour such as
    /// `#ff8800`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.file.settable().any(|known| known == name) {
            let error = Error::not_found(format!("scene `{}` has no size or parameter `{name}`", self.name));
            return Err(error.naming_its_scene().suggesting(name, self.file.settable()));
        }
        self.file.set(name, value).map_err(|error| error.with_kind(ErrorKind::InvalidInput))?;
        self.settings.push((name.into(), value.into()));
        Ok(())
    }

    /// `log` gets each file that is looked for.
    fn read(path: &Path, log: &SourceLog) -> Result<Self> {
        let (origin, file) = match lookup::built_in_name(path) {
            Some(name) => (Origin::BuiltIn, PathBuf::from(format!("{name}.toml"))),
            None => (Origin::Disk, path.to_owned()),
        };
        if file.extension().is_some_and(|it| it.eq_ignore_ascii_case("cu") || it.eq_ignore_ascii_case("cuh"))
        {
            return Err(Error::input(format!("{} is a kernel file, not a scene", file.display()))
                .with_help("give the .toml file whose `source` names it; docs/scenes.md has an example"));
        }
        let generated = showing(&file);
        let read = || log.read_text(origin, &file, limits::SCENE_BYTES);
        let is_generated = generated.is_some();
        let text = generated.map_or_else(read, Ok).map_err(|cause| unreadable(&file, cause))?;
        let mut document = Document::new(file, text);
        document.is_generated = is_generated;
        Self::parse(path, document, origin, log)
    }

    fn parse(path: &Path, document: Document, origin: Origin, log: &SourceLog) -> Result<Self> {
        let document = Arc::new(document);
        let mut file = SceneFile::parse(&document)?;
        let folder = document.path.parent().unwrap_or(Path::new(""));
        let locate = |path: &str| folder.join(home::expand(path));
        let folders = Vec::from_iter(file.include.iter().map(|include| locate(&include.value)));
        if let Some((missing, written)) = folders.iter().zip(&file.include).find(|(it, _)| !it.is_dir()) {
            log.note(missing);
            let error = Error::file(format!("there is no folder {}", missing.display()));
            return Err(error.at(&written.location).with_help("`include` is relative to the scene file"));
        }
        let roots = Vec::from_iter(file.sources.iter().map(|source| locate(&source.value)));
        let compile_log = SourceLog::default();
        let sources = Sources::gather_searching(&roots, &folders, compile_log.reader(origin));
        log.extend(compile_log.take());
        let sources = sources.map_err(|cause| source_error(cause, &roots, &file.sources))?;
        let open = |path: &Path| {
            log.note(path);
            Input::open(path, limits::DATA_BYTES)
        };
        data::load(&mut file, data::Files { locate: &locate, open: &open })?;
        // Only a file's contents tell that it has splats. A scan is in its cameras' axes, whose y runs down.
        if let Some(splats) =
            file.draws.first().filter(|it| document.is_generated && it.primitive.value == "splats")
        {
            file.up = Some(splats.primitive.location.with("-y".into()));
            file.has_occlusion = false;
        }
        let stamps = log.stamps();
        Ok(Self {
            name: document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            file,
            sources,
            path: path.into(),
            settings: Vec::new(),
            up: None,
            inputs: InputFiles::new(stamps.iter().map(|stamp| &*stamp.path)),
            stamps,
            compile_log,
            is_stand_in: false,
        })
    }
}

#[doc(hidden)]
impl SceneInternals for Scene {
    fn stand_in(name_or_path: &Path, settings: &[(String, String)], error: &Error) -> Option<Self> {
        let (path, _) = lookup::resolve(name_or_path);
        let is_mistake = matches!(error.kind(), ErrorKind::Scene | ErrorKind::Compile | ErrorKind::File);
        let is_editable = path.is_file() && path.extension().is_some_and(|it| it == "toml");
        let text = "buffers.none = { type = 'float3', count = 1 }\n\
                    draw = [{ primitive = 'points', positions = 'none', count = 0 }]\n\
                    steps = []\n\
                    sky = 'studio'";
        let empty =
            (is_mistake && is_editable).then(|| Self::from_text(&path, text).expect("it is a scene"))?;
        Some(Self { settings: settings.into(), is_stand_in: true, ..empty })
    }

    fn is_stand_in(&self) -> bool {
        self.is_stand_in
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn is_built_in(&self) -> bool {
        lookup::built_in_name(&self.path).is_some()
    }

    fn settings(&self) -> &[(String, String)] {
        &self.settings
    }

    fn with_up(mut self, up: Option<&str>) -> Self {
        if let Some(up) = up {
            self.file.up = Some(Location::of_setting("up", up).with(up.into()));
            self.up = Some(up.into());
        }
        self
    }

    fn given_up(&self) -> Option<&str> {
        self.up.as_deref()
    }

    fn compile_log(&self) -> &SourceLog {
        &self.compile_log
    }

    fn all_stamps(&self) -> Vec<FileStamp> {
        [self.stamps.clone(), self.compile_log.stamps()].concat()
    }

    fn input_files(&self) -> InputFiles {
        if self.compile_log.stamps().is_empty() {
            return self.inputs.clone();
        }
        InputFiles::new(self.all_stamps().iter().map(|stamp| &*stamp.path))
    }

    fn load_again(&self) -> (Result<Self>, Vec<FileStamp>) {
        let log = SourceLog::default();
        let scene = Self::read(&self.path, &log).and_then(|mut scene| {
            for (name, value) in &self.settings {
                if self.is_stand_in || scene.file.settable().any(|known| known == name) {
                    scene.set(name, value)?;
                }
            }
            Ok(scene.with_up(self.given_up()))
        });
        (scene, log.take())
    }
}

/// Points at the scene's line if one of `roots` cannot be read. `written` has them as the scene names them.
fn source_error(cause: cugraft_kernels::Error, roots: &[PathBuf], written: &[Name]) -> Error {
    if let cugraft_kernels::Error::Read(path, _) = &cause
        && let Some(index) = roots.iter().position(|root| root == path)
    {
        return Error::from(cause)
            .at(&written[index].location)
            .with_help("`source` is relative to the scene file");
    }
    cause.into()
}

/// The text of a scene that shows the file, if it is a mesh or a volume.
fn showing(path: &Path) -> Option<String> {
    let name = toml::Value::from(&*path.file_name()?.to_string_lossy());
    let draw = if is_volume_file(path) {
        format!("volumes.field = {name}\ndraw.volume = 'field'")
    } else if is_mesh_file(path) {
        format!("meshes.mesh = {name}\ndraw.mesh = 'mesh'\nocclusion = true")
    } else {
        return None;
    };
    let up = if has_z_up(path) || data::is_nifti(path) { "z" } else { "y" };
    Some(format!("{draw}\nsky = 'studio'\nup = '{up}'"))
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    let name = path.to_string_lossy();
    if cause.kind() != io::ErrorKind::NotFound || name.contains(['/', '.']) {
        let error = Error::file(format!("cannot read the scene {name}")).caused_by(cause);
        let inside = path.join(format!("{}.toml", path.file_name().unwrap_or_default().display()));
        return if inside.is_file() {
            error.with_help(format!("did you mean `{}`?", inside.display()))
        } else {
            error
        };
    }
    let error = Error::not_found(format!("`{name}` is neither a built-in scene nor a file"));
    if path.with_extension("toml").is_file() {
        error.with_help(format!("did you mean `{name}.toml`?"))
    } else {
        error.suggesting(name.trim_start_matches(lookup::BUILT_IN_PREFIX), Scene::built_in().iter().copied())
    }
}
