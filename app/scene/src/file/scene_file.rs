//! The top level of a scene file.

use std::{collections::HashSet, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::limits;
use cugraft_world::World;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    argument::{self, ArgumentExpr, TextureSpec},
    calibration::{CALIBRATION_KEYS, CalibrationSpec, calibration},
    draw::{self, DrawSpec},
    mentions::{Mentions, writable_names},
    misplaced::{HOW_TO_GIVE_A_BACKGROUND, belongs_to_the_scene},
    node::{Node, Table},
    param::{self, ParamSpec},
    step::{self, StepKind, StepSpec, UseSpec},
};
use crate::{
    contents::Contents,
    expression::{Expression, Number, Value, parse_expression, parse_expression_at, whole_number},
    location::{Document, Location, Name},
    pointer_type::PointerType,
};

/// The latest format that this program reads.
const FORMAT: i64 = 1;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "format", "description", "source", "include", "options", "defines", "sizes", "params", "buffers",
    "meshes", "textures", "structs", "constants", "steps", "post", "plots", "draw", "sky", "camera", "up",
    "shadows", "occlusion", "ground", "clip", "title", "axes", "volumes",
];

#[derive(Clone, Debug)]
pub(crate) struct SceneFile {
    pub(crate) description: Option<String>,
    pub(crate) sources: Vec<Name>,
    pub(crate) include: Vec<Name>,
    pub(crate) options: Vec<Name>,
    pub(crate) defines: Vec<(Name, Define)>,
    pub(crate) sizes: Vec<(Name, SizeSpec)>,
    pub(crate) params: Vec<(Name, ParamSpec)>,
    pub(crate) buffers: Vec<(Name, BufferSpec)>,
    /// Each one's name and file.
    pub(crate) meshes: Vec<(Name, Name)>,
    /// Likewise.
    pub(crate) volumes: Vec<(Name, Name)>,
    pub(crate) textures: Vec<(Name, TextureSpec)>,
    pub(crate) structs: Vec<(Name, ArgumentExpr)>,
    pub(crate) constants: Vec<(Name, ArgumentExpr)>,
    pub(crate) plots: Vec<(Name, Name)>,
    pub(crate) steps: Vec<StepSpec>,
    pub(crate) post: Vec<StepSpec>,
    /// A `bloom` that was the only post step. The renderer does that itself.
    pub(crate) bloom: Option<UseSpec>,
    pub(crate) draws: Vec<DrawSpec>,
    pub(crate) sky: Option<SkySpec>,
    pub(crate) camera: Option<CameraSpec>,
    pub(crate) up: Option<Name>,
    pub(crate) shadows: Option<bool>,
    pub(crate) has_occlusion: bool,
    pub(crate) has_ground: bool,
    pub(crate) clip_planes: Vec<ClipSpec>,
    pub(crate) title: String,
    pub(crate) axes: Option<[String; 3]>,
    pub(crate) mentions: Mentions,
    /// What was legal in the files but may not be meant, such as optional data that was left out.
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct SizeSpec {
    pub(crate) value: Number,
    /// What takes its place on the CPU back end.
    pub(crate) on_cpu: Option<Number>,
    /// The buffer whose first element it must be at least as large as.
    pub(crate) grows_to: Option<Name>,
}

impl SizeSpec {
    pub(crate) fn fixed(value: Number) -> Self {
        Self { value, on_cpu: None, grows_to: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SkySpec {
    pub(crate) kind: Option<Name>,
    pub(crate) haze: Option<Vec<Number>>,
    pub(crate) background: Option<Vec<Number>>,
    /// Where it says that the background is transparent, if it does.
    pub(crate) transparent: Option<Location>,
}

#[derive(Clone, Debug)]
pub(crate) struct ClipSpec {
    pub(crate) point: Vec<Number>,
    pub(crate) normal: Vec<Number>,
}

#[derive(Clone, Debug)]
pub(crate) struct BufferSpec {
    pub(crate) element: Name,
    /// A file can give it.
    pub(crate) count: Option<Number>,
    pub(crate) rewritten: bool,
    pub(crate) file: Option<DataFile>,
    /// The addresses that it holds, if it is a pointer table.
    pub(crate) points_to: Vec<ArgumentExpr>,
    /// What it starts as, once its file is read.
    pub(crate) contents: Option<Contents>,
}

impl BufferSpec {
    pub(crate) fn of(element: Name, count: Number) -> Self {
        Self {
            element,
            count: Some(count),
            rewritten: false,
            file: None,
            points_to: Vec::new(),
            contents: None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct DataFile {
    pub(crate) path: Name,
    /// For a raw file: its type of number, and the bytes before the first.
    pub(crate) stored: Option<Name>,
    pub(crate) skip: Option<Number>,
}

/// A macro's value.
#[derive(Clone, Debug)]
pub(crate) enum Define {
    Number(Number),
    Text(String),
}

#[derive(Clone, Debug)]
pub(crate) struct CameraSpec {
    /// With this, it has none of the rest.
    pub(crate) calibration: Option<CalibrationSpec>,
    pub(crate) position: Vec<Number>,
    pub(crate) target: Option<Vec<Number>>,
    pub(crate) up: Option<Vec<Number>>,
    pub(crate) fov: Option<Number>,
    /// The height of the view, or a width and a height that it holds.
    pub(crate) orthographic: Option<Vec<Number>>,
}

impl SceneFile {
    pub(crate) fn parse(document: &Arc<Document>) -> Result<Self> {
        let root = DeTable::parse(&document.text).map_err(|cause| syntax_error(document, cause))?;
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let root = Node::root(document, &root);
        // Before the keys are checked: a later format has keys that this one does not know.
        root.entries()?.into_iter().filter(|entry| entry.key == "format").try_for_each(check_format)?;
        let scene = root.table("a scene", KEYS)?;
        check_lengths(root)?;
        check_names(root)?;
        let params = named(&scene, "params", Ok)?
            .iter()
            .map(|(name, node)| param::params(name, *node))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let steps = scene.each("steps", step::step)?;
        let file = Self {
            description: scene.optional("description", Node::text)?.map(|text| text.value),
            sources: scene.each("source", Node::text)?,
            sizes: named(&scene, "sizes", size)?,
            include: scene.each("include", Node::text)?,
            options: scene.each("options", Node::text)?,
            defines: named(&scene, "defines", define)?,
            meshes: named(&scene, "meshes", Node::text)?,
            volumes: named(&scene, "volumes", Node::text)?,
            textures: named(&scene, "textures", argument::texture)?,
            structs: named(&scene, "structs", argument::argument)?,
            constants: scene
                .optional("constants", Node::entries)?
                .into_iter()
                .flatten()
                .map(|it| Ok((it.name(), argument::argument(it)?)))
                .collect::<Result<_>>()?,
            plots: named(&scene, "plots", Node::text)?,
            buffers: named(&scene, "buffers", buffer)?,
            post: scene.each("post", step::step)?,
            bloom: None,
            sky: scene.optional("sky", sky)?,
            draws: scene.optional("draw", |list| draw::draws(list, &params, &steps))?.unwrap_or_default(),
            steps,
            params,
            camera: scene.optional("camera", camera)?,
            up: scene.optional("up", Node::text)?,
            shadows: scene.optional("shadows", Node::flag)?,
            has_occlusion: scene.optional("occlusion", Node::flag)?.unwrap_or(false),
            has_ground: scene.optional("ground", Node::flag)?.unwrap_or(false),
            clip_planes: scene.each("clip", clip_plane)?,
            title: scene.optional("title", Node::text)?.map(|text| text.value).unwrap_or_default(),
            axes: scene.optional("axes", axis_names)?.flatten(),
            mentions: Mentions::of(root),
            notes: Vec::new(),
        };
        // A scene may only show its files, or say with `steps = []` that a program writes its buffers.
        let is_filled = root.has_key("steps") && file.steps.is_empty()
            || !file.meshes.is_empty()
            || !file.volumes.is_empty()
            || file.buffers.iter().any(|(_, buffer)| buffer.file.is_some());
        if file.sources.is_empty() {
            check_needs_no_source(&file)?;
        }
        let missing = if file.steps.is_empty() && !is_filled {
            "[[steps]], so no kernel would run"
        } else if file.draws.is_empty() {
            "[[draw]], so nothing would be seen"
        } else {
            return Ok(file);
        };
        let error = Error::scene(format!("{} has no {missing}", document.path.display()));
        Err(error.with_help("docs/scenes.md has a whole example"))
    }

    /// The names among which are those of all the buffers that its steps could write.
    pub(crate) fn writable_names(&self) -> HashSet<&str> {
        let shared = self.structs.iter().chain(&self.constants).map(|(_, value)| value);
        let shared = shared.chain(self.buffers.iter().flat_map(|(_, buffer)| &buffer.points_to));
        writable_names(self.steps.iter().chain(&self.post).collect(), shared.collect())
    }

    /// The names that [`Self::set`] takes.
    pub(crate) fn settable(&self) -> impl Iterator<Item = &str> {
        let params = self.params.iter().flat_map(|(own, param)| param.whole.iter().chain([own]));
        self.sizes.iter().map(|(name, _)| name).chain(params).map(|name| name.value.as_str())
    }

    /// Gives a size, a parameter or all of a vector another default.
    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let location = Location::of_setting(name, value);
        if let Some((_, size)) = self.sizes.iter_mut().find(|(known, _)| known.value == name) {
            size.value = location.with(parse_expression_at(value, &location)?);
            size.on_cpu = None;
            return Ok(());
        }
        let mut parts = Vec::new();
        for (own, param) in &mut self.params {
            if own.value == name || param.whole.as_ref().is_some_and(|whole| whole.value == name) {
                parts.push(param);
            }
        }
        param::set(&mut parts, value.trim(), &location)
    }
}

/// Fills, copies and reusable steps come with cugraft. A kernel or a variable is the scene's own.
fn check_needs_no_source(file: &SceneFile) -> Result<()> {
    fn first_kernel(step: &StepSpec) -> Option<&Name> {
        match &step.work {
            StepKind::Launch(launch) => Some(&launch.kernel),
            _ => step.inner().find_map(first_kernel),
        }
    }
    let kernel = file.steps.iter().chain(&file.post).find_map(first_kernel);
    let Some(name) = kernel.or(file.constants.first().map(|(name, _)| name)) else { return Ok(()) };
    Err(Error::scene(format!("the scene has no `source` in which to find `{}`", name.value))
        .at(&name.location)
        .with_help("name its file above every [table], as in source = \"kernels.cu\""))
}

/// Steps are counted later, with their repeats written out.
fn check_lengths(root: Node) -> Result<()> {
    for entry in root.entries()?.into_iter().filter(|entry| !["steps", "post"].contains(&entry.key)) {
        let (count, limit) = match entry.key {
            "draw" => (entry.items().len(), cugraft_world::World::MAX_OBJECTS),
            _ => (entry.entries().map_or(entry.items().len(), |all| all.len()), limits::ENTRIES),
        };
        if count > limit {
            return Err(
                entry.key_error(format!("`{}` has {count} entries, and the limit is {limit}", entry.key))
            );
        }
    }
    Ok(())
}

/// A table such as `[params]` takes any key as a name. So there it is the value that gives a key away, unless
/// the scene declares that too.
fn check_names(root: Node) -> Result<()> {
    let tables = root.entries()?.into_iter().filter_map(|table| table.entries().ok());
    let entries = Vec::from_iter(tables.flatten());
    for entry in &entries {
        let Ok(text) = entry.text().map(|it| it.value) else { continue };
        let is_the_scenes = match entry.key {
            "up" => ["y", "z", "-y", "-z"].contains(&&*text),
            "sky" => cugraft_world::Sky::NAMED.iter().any(|(name, _)| *name == text),
            "source" => text.ends_with(".cu"),
            _ => false,
        };
        if is_the_scenes && entries.iter().all(|other| other.key != text.trim_start_matches('-')) {
            return Err(belongs_to_the_scene(&entry.name(), false));
        }
    }
    Ok(())
}

fn syntax_error(document: &Arc<Document>, cause: toml::de::Error) -> Error {
    let span = cause.span().unwrap_or(0..0);
    let (_, line) = document.line_at(span.start);
    let error = Error::scene(format!("the scene is not valid TOML: {}", cause.message()));
    let error = error.at(&Location::in_file(document, span)).with_source(cause);
    match document.text[line].chars().find(|letter| "“”‘’\u{a0}\u{200b}−–".contains(*letter)) {
        Some(letter) => error.with_help(format!(
            "the line has `{letter}` (U+{:04X}), as from a word processor; type a plain quote, space or \
             minus",
            letter as u32
        )),
        None => error,
    }
}

fn check_format(node: Node) -> Result<()> {
    match node.number()?.value {
        Expression::Constant(value) if value.real() == FORMAT as f64 => Ok(()),
        Expression::Constant(Value::Whole(later)) if later > FORMAT => Err(node
            .error(format!("the scene has format {later}, and this cugraft reads format {FORMAT}"))
            .with_help("update cugraft")),
        _ => Err(node.error(format!("`format` must be {FORMAT}"))),
    }
}

/// The entries of a table such as `[sizes]`, whose keys are names for expressions to use.
fn named<'a, T>(
    scene: &Table<'a>,
    key: &str,
    read: impl Fn(Node<'a>) -> Result<T>,
) -> Result<Vec<(Name, T)>> {
    let entry = |node: Node<'a>| match parse_expression(node.key) {
        Ok(Expression::Name(name)) if name == node.key && !name.contains('.') => {
            Ok((node.name(), read(node)?))
        }
        _ => Err(node
            .key_error(format!("`{}` cannot be a name", node.key))
            .with_help("use letters, digits and `_`, and start with a letter")),
    };
    scene.optional(key, Node::entries)?.unwrap_or_default().into_iter().map(entry).collect()
}

fn size(node: Node) -> Result<SizeSpec> {
    if !node.is_table() {
        return node.number().map(SizeSpec::fixed);
    }
    let table = node.table("a size", &["default", "cpu", "grows_to"])?;
    Ok(SizeSpec {
        value: table.required("default", Node::number)?,
        on_cpu: table.optional("cpu", Node::number)?,
        grows_to: table.optional("grows_to", Node::text)?,
    })
}

fn sky(node: Node) -> Result<SkySpec> {
    if node.text().is_ok_and(|text| text.value.starts_with('#')) {
        return Err(node.error("a sky is not a colour").with_help(HOW_TO_GIVE_A_BACKGROUND));
    }
    if !node.is_table() {
        return Ok(SkySpec { kind: Some(node.text()?), haze: None, background: None, transparent: None });
    }
    let table = node.table("the sky", &["kind", "haze", "background"])?;
    let background = table.optional("background", Ok)?;
    let transparent = background.and_then(|node| node.text().ok()).filter(|text| text.value == "transparent");
    Ok(SkySpec {
        kind: table.optional("kind", Node::text)?,
        haze: table.optional("haze", |node| node.numbers(2, 2))?,
        background: background
            .filter(|_| transparent.is_none())
            .map(|node| match node.text() {
                Ok(text) if !text.value.starts_with('#') => Err(node
                    .error(format!("`{}` is not a colour", text.value))
                    .with_help(HOW_TO_GIVE_A_BACKGROUND)),
                _ => node.vector(),
            })
            .transpose()?,
        transparent: transparent.map(|text| text.location),
    })
}

/// `true` stands for the usual names, and z keeps its own unless there is a third.
fn axis_names(node: Node) -> Result<Option<[String; 3]>> {
    let mut names = World::AXIS_NAMES.map(String::from);
    if let Ok(has_axes) = node.flag() {
        return Ok(has_axes.then_some(names));
    }
    let given: Vec<_> = node.items().into_iter().map(Node::text).collect::<Result<_>>()?;
    if !(2..=3).contains(&given.len()) {
        return Err(node.error("`axes` is true, or the names of two or three axes"));
    }
    names.iter_mut().zip(given).for_each(|(name, given)| *name = given.value);
    Ok(Some(names))
}

fn clip_plane(node: Node) -> Result<ClipSpec> {
    let table = node.table("a clip plane", &["point", "normal"])?;
    Ok(ClipSpec {
        point: table.required("point", Node::vector)?,
        normal: table.required("normal", Node::vector)?,
    })
}

fn define(node: Node) -> Result<Define> {
    if node.is_table() {
        Ok(Define::Text(node.table("a define", &["text"])?.required("text", Node::text)?.value))
    } else {
        node.number().map(Define::Number).map_err(|error| error.with_help(Define::HOW_TO_GIVE_TEXT))
    }
}

impl Define {
    pub(crate) const HOW_TO_GIVE_TEXT: &str =
        "a define is an expression over sizes; write any other as { text = \"double\" }";
}

fn buffer(node: Node) -> Result<BufferSpec> {
    let keys = ["type", "count", "rewritten", "file", "stored", "skip", "points_to"];
    let table = node.table("a buffer", &keys)?;
    let mut element = table.required("type", Node::text)?;
    let pointer = PointerType::named(&element.value);
    if let Some(pointer) = &pointer {
        element.value = pointer.spelling();
    }
    if let Some(list) = table.optional("points_to", Ok)? {
        return pointer_table(&table, list, element);
    }
    let stored = table.optional("stored", Node::text)?;
    let skip = table.optional("skip", Node::number)?;
    let path = if stored.is_some() || skip.is_some() {
        Some(table.required("file", Node::text)?)
    } else {
        table.optional("file", Node::text)?
    };
    let buffer = BufferSpec {
        element,
        count: if path.is_some() {
            table.optional("count", Node::number)?
        } else {
            Some(table.required("count", Node::number)?)
        },
        rewritten: table.optional("rewritten", Node::flag)?.unwrap_or(false),
        file: path.map(|path| DataFile { path, stored, skip }),
        points_to: Vec::new(),
        contents: None,
    };
    if pointer.is_some() && buffer.file.is_some() {
        Err(node
            .error("a file cannot give pointers")
            .with_help("`points_to` lists buffers; a file can give indices"))
    } else if buffer.rewritten && buffer.file.is_some() {
        Err(node.error("a `rewritten` buffer keeps nothing, so it cannot start from a `file`"))
    } else {
        Ok(buffer)
    }
}

/// A buffer that holds the addresses in `list`.
fn pointer_table(table: &Table, list: Node, element: Name) -> Result<BufferSpec> {
    if PointerType::named(&element.value).is_none() {
        return Err(Error::scene("a buffer with `points_to` holds pointers")
            .at(&element.location)
            .with_help(format!("write its type as `{}*`", element.value)));
    }
    if let Some(other) = table.node.entries()?.iter().find(|it| !["type", "points_to"].contains(&it.key)) {
        let message = format!("a buffer with `points_to` takes no `{}`", other.key);
        return Err(other.key_error(message).with_help("it holds just those pointers"));
    }
    let points_to: Vec<_> = list.items().into_iter().map(argument::argument).collect::<Result<_>>()?;
    if points_to.is_empty() {
        return Err(list.error("`points_to` is empty"));
    }
    let count = whole_number(points_to.len() as u64, &list.location());
    Ok(BufferSpec { points_to, ..BufferSpec::of(element, count) })
}

fn camera(node: Node) -> Result<CameraSpec> {
    let aimed = ["position", "target", "up", "fov", "orthographic"];
    let table = node.table("the camera", &[&aimed[..], &CALIBRATION_KEYS].concat())?;
    if node.has_key("fov") && node.has_key("orthographic") {
        return Err(node.error("the camera takes `fov` or `orthographic`, not both"));
    }
    let is_calibrated = CALIBRATION_KEYS.iter().any(|key| node.has_key(key));
    if let Some(key) = aimed.iter().find(|key| is_calibrated && node.has_key(key)) {
        return Err(
            node.error(format!("a calibrated camera has `K` and a pose, which take the place of `{key}`"))
        );
    }
    Ok(CameraSpec {
        calibration: is_calibrated.then(|| calibration(node, &table)).transpose()?,
        position: if is_calibrated { Vec::new() } else { table.required("position", Node::vector)? },
        target: table.optional("target", Node::vector)?,
        up: table.optional("up", Node::vector)?,
        fov: table.optional("fov", Node::number)?,
        orthographic: table.optional("orthographic", |node| node.numbers(1, 2))?,
    })
}
