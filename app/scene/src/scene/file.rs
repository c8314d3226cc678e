//! A scene file as written. `docs/scenes.md` describes the format; `blueprint` gives it meaning.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::limits;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    data::Contents,
    draw::{Draw, draws},
    expression::{Expression, Value},
    given::{Given, Texture, given, texture},
    misplaced::{self, HOW_TO_GIVE_A_BACKGROUND},
    node::{Node, Table},
    param::{Param, params},
    step::{Step, step},
    text::{Document, Place, Placed},
};

/// The latest format that this program reads.
const FORMAT: i64 = 1;

pub type Number = Placed<Expression>;
pub type Name = Placed<String>;

#[derive(Clone, Debug)]
pub struct SceneFile {
    pub description: Option<String>,
    pub sources: Vec<Name>,
    pub(super) include: Vec<Name>,
    pub options: Vec<Name>,
    pub defines: Vec<(Name, Define)>,
    pub sizes: Vec<(Name, Size)>,
    pub params: Vec<(Name, Param)>,
    pub buffers: Vec<(Name, Buffer)>,
    /// Each one's name and file.
    pub(super) meshes: Vec<(Name, Name)>,
    pub textures: Vec<(Name, Texture)>,
    pub structs: Vec<(Name, Given)>,
    pub constants: Vec<(Name, Given)>,
    pub plots: Vec<(Name, Name)>,
    pub steps: Vec<Step>,
    pub post: Vec<Step>,
    pub draws: Vec<Draw>,
    pub sky: Option<Sky>,
    pub camera: Option<Camera>,
    pub up: Option<Name>,
    /// What was legal in the files but may not be meant, such as optional data that was left out.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Size {
    pub value: Number,
    /// What takes its place on the CPU back end.
    pub on_cpu: Option<Number>,
    /// The buffer whose first element it must be at least as large as.
    pub grows_to: Option<Name>,
}

impl Size {
    pub fn fixed(value: Number) -> Self {
        Self { value, on_cpu: None, grows_to: None }
    }
}

#[derive(Clone, Debug)]
pub struct Sky {
    pub kind: Option<Name>,
    pub haze: Option<Vec<Number>>,
    pub background: Option<Vec<Number>>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub element: Name,
    /// A file can give it.
    pub count: Option<Number>,
    pub rewritten: bool,
    pub file: Option<DataFile>,
    /// What it starts as, once its file is read.
    pub contents: Option<Contents>,
}

impl Buffer {
    pub fn of(element: Name, count: Number) -> Self {
        Self { element, count: Some(count), rewritten: false, file: None, contents: None }
    }
}

#[derive(Clone, Debug)]
pub struct DataFile {
    pub(super) path: Name,
    /// For a raw file: its type of number, and the bytes before the first.
    pub(super) stored: Option<Name>,
    pub(super) skip: Option<Number>,
}

/// A macro's value.
#[derive(Clone, Debug)]
pub enum Define {
    Number(Number),
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Camera {
    pub position: Vec<Number>,
    pub target: Option<Vec<Number>>,
    pub fov: Option<Number>,
    /// The height of the view, or a width and a height that it holds.
    pub orthographic: Option<Vec<Number>>,
}

impl SceneFile {
    pub(super) fn parse(document: &Arc<Document>) -> Result<Self> {
        let root = DeTable::parse(&document.text).map_err(|cause| syntax_error(document, cause))?;
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let root = Node::root(document, &root);
        // Before the keys are checked: a later format has keys that this one does not know.
        root.entries()?.into_iter().filter(|entry| entry.key == "format").try_for_each(check_format)?;
        #[rustfmt::skip]
        let keys = [
            "format", "description", "source", "include", "options", "defines", "sizes", "params", "buffers", "meshes",
            "textures", "structs", "constants", "steps", "post", "plots", "draw", "sky", "camera", "up",
        ];
        let scene = root.table("a scene", &keys)?;
        for entry in root.entries()?.into_iter().filter(|entry| !["steps", "post"].contains(&entry.key)) {
            let (count, most) = match entry.key {
                "draw" => (entry.items().len(), cugraft_world::World::MAX_OBJECTS),
                _ => (entry.entries().map_or(entry.items().len(), |all| all.len()), limits::ENTRIES),
            };
            if count > most {
                return Err(
                    entry.key_error(format!("`{}` has {count} entries, and the limit is {most}", entry.key))
                );
            }
        }
        misplaced::check_names(root)?;
        let file = Self {
            description: scene.optional("description", Node::text)?.map(|text| text.value),
            sources: scene.each("source", Node::text)?,
            sizes: named(&scene, "sizes", size)?,
            include: scene.each("include", Node::text)?,
            options: scene.each("options", Node::text)?,
            defines: named(&scene, "defines", define)?,
            params: named(&scene, "params", Ok)?
                .iter()
                .map(|(name, node)| params(name, *node))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            meshes: named(&scene, "meshes", Node::text)?,
            textures: named(&scene, "textures", texture)?,
            structs: named(&scene, "structs", given)?,
            constants: scene
                .optional("constants", Node::entries)?
                .into_iter()
                .flatten()
                .map(|it| Ok((it.name(), given(it)?)))
                .collect::<Result<_>>()?,
            plots: named(&scene, "plots", Node::text)?,
            buffers: named(&scene, "buffers", buffer)?,
            steps: scene.each("steps", step)?,
            post: scene.each("post", step)?,
            sky: scene.optional("sky", sky)?,
            draws: scene.optional("draw", draws)?.unwrap_or_default(),
            camera: scene.optional("camera", camera)?,
            up: scene.optional("up", Node::text)?,
            notes: Vec::new(),
        };
        let lacks = |what: &str| {
            Error::scene(format!("{} has no {what}", document.path.display()))
                .with_help("docs/scenes.md has a whole example")
        };
        // A scene may only show its files, or say with `steps = []` that a program writes its buffers.
        let is_filled = root.has_key("steps") && file.steps.is_empty()
            || !file.meshes.is_empty()
            || file.buffers.iter().any(|(_, buffer)| buffer.file.is_some());
        match (
            file.sources.is_empty() && !is_filled,
            file.steps.is_empty() && !is_filled,
            file.draws.is_empty(),
        ) {
            (true, ..) => Err(lacks("`source`, which names its kernel file")),
            (_, true, _) => Err(lacks("[[steps]], so no kernel would run")),
            (.., true) => Err(lacks("[[draw]], so nothing would be seen")),
            _ => Ok(file),
        }
    }
}

fn syntax_error(document: &Arc<Document>, cause: toml::de::Error) -> Error {
    let span = cause.span().unwrap_or(0..0);
    let (_, line) = document.line_at(span.start);
    let error = Error::scene(format!("the scene is not valid TOML: {}", cause.message()));
    let error = error.at(&Place::in_file(document, span)).with_source(cause);
    match document.text[line].chars().find(|letter| "“”‘’\u{a0}\u{200b}−–".contains(*letter)) {
        Some(letter) => error.with_help(format!(
            "the line has `{letter}` (U+{:04X}), as from a word processor; type a plain quote, space or minus",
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
    let entry = |node: Node<'a>| match Expression::parse(node.key) {
        Ok(Expression::Name(name)) if name == node.key && !name.contains('.') => {
            Ok((node.name(), read(node)?))
        }
        _ => Err(node
            .key_error(format!("`{}` cannot be a name", node.key))
            .with_help("use letters, digits and `_`, and start with a letter")),
    };
    scene.optional(key, Node::entries)?.unwrap_or_default().into_iter().map(entry).collect()
}

fn size(node: Node) -> Result<Size> {
    if !node.is_table() {
        return node.number().map(Size::fixed);
    }
    let table = node.table("a size", &["default", "cpu", "grows_to"])?;
    Ok(Size {
        value: table.required("default", Node::number)?,
        on_cpu: table.optional("cpu", Node::number)?,
        grows_to: table.optional("grows_to", Node::text)?,
    })
}

fn sky(node: Node) -> Result<Sky> {
    if node.text().is_ok_and(|text| text.value.starts_with('#')) {
        return Err(node.error("a sky is not a colour").with_help(HOW_TO_GIVE_A_BACKGROUND));
    }
    if !node.is_table() {
        return Ok(Sky { kind: Some(node.text()?), haze: None, background: None });
    }
    let table = node.table("the sky", &["kind", "haze", "background"])?;
    Ok(Sky {
        kind: table.optional("kind", Node::text)?,
        haze: table.optional("haze", |node| node.numbers(2, 2))?,
        background: table.optional("background", |node| match node.text() {
            Ok(text) if !text.value.starts_with('#') => Err(node
                .error(format!("`{}` is not a colour", text.value))
                .with_help(HOW_TO_GIVE_A_BACKGROUND)),
            _ => node.vector(),
        })?,
    })
}

fn define(node: Node) -> Result<Define> {
    match node.is_table() {
        true => Ok(Define::Text(node.table("a define", &["text"])?.required("text", Node::text)?.value)),
        false => node.number().map(Define::Number).map_err(|error| error.with_help(Define::HOW_TO_GIVE_TEXT)),
    }
}

impl Define {
    pub const HOW_TO_GIVE_TEXT: &str =
        "a define is an expression over sizes; write any other as { text = \"double\" }";
}

fn buffer(node: Node) -> Result<Buffer> {
    let keys = ["type", "count", "rewritten", "file", "stored", "skip"];
    let table = node.table("a buffer", &keys)?;
    let (stored, skip) = (table.optional("stored", Node::text)?, table.optional("skip", Node::number)?);
    let path = match stored.is_some() || skip.is_some() {
        true => Some(table.required("file", Node::text)?),
        false => table.optional("file", Node::text)?,
    };
    let buffer = Buffer {
        element: table.required("type", Node::text)?,
        count: if path.is_some() {
            table.optional("count", Node::number)?
        } else {
            Some(table.required("count", Node::number)?)
        },
        rewritten: table.optional("rewritten", Node::flag)?.unwrap_or(false),
        file: path.map(|path| DataFile { path, stored, skip }),
        contents: None,
    };
    match buffer.rewritten && buffer.file.is_some() {
        true => Err(node.error("a `rewritten` buffer keeps nothing, so it cannot start from a `file`")),
        false => Ok(buffer),
    }
}

fn camera(node: Node) -> Result<Camera> {
    let table = node.table("the camera", &["position", "target", "fov", "orthographic"])?;
    if node.has_key("fov") && node.has_key("orthographic") {
        return Err(node.error("the camera takes `fov` or `orthographic`, not both"));
    }
    Ok(Camera {
        position: table.required("position", Node::vector)?,
        target: table.optional("target", Node::vector)?,
        fov: table.optional("fov", Node::number)?,
        orthographic: table.optional("orthographic", |node| node.numbers(1, 2))?,
    })
}
