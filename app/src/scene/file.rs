//! A scene file as written. `docs/scenes.md` describes the format; `blueprint` gives it meaning.

use std::sync::Arc;

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    draw::{Draw, draw},
    expression::{Expression, Value},
    node::{Node, Table},
    step::{Step, step},
    text::{Document, Place, Placed},
};
use crate::{Error, Result};

/// The latest format that this program reads.
const FORMAT: i64 = 1;

pub(crate) type Number = Placed<Expression>;
pub(crate) type Name = Placed<String>;

#[derive(Clone, Debug)]
pub(crate) struct SceneFile {
    pub(crate) description: Option<String>,
    pub(crate) sources: Vec<Name>,
    pub(crate) sizes: Vec<(Name, Size)>,
    pub(crate) params: Vec<(Name, Param)>,
    pub(crate) buffers: Vec<(Name, Buffer)>,
    pub(crate) steps: Vec<Step>,
    pub(crate) post: Vec<Step>,
    pub(crate) draws: Vec<Draw>,
    pub(crate) sky: Option<Sky>,
    pub(crate) camera: Option<Camera>,
}

#[derive(Clone, Debug)]
pub(crate) struct Size {
    pub(crate) value: Number,
    /// What takes its place on the CPU back end.
    pub(crate) on_cpu: Option<Number>,
    /// The buffer whose first element it must be at least as large as.
    pub(crate) grows_to: Option<Name>,
}

impl Size {
    pub(crate) fn fixed(value: Number) -> Self {
        Self { value, on_cpu: None, grows_to: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Sky {
    pub(crate) kind: Option<Name>,
    pub(crate) haze: Option<Vec<Number>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) default: Number,
    pub(crate) min: Option<Number>,
    pub(crate) max: Option<Number>,
    /// If there are any, its value is an index into them.
    pub(crate) choices: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub(crate) element: Name,
    pub(crate) count: Number,
    pub(crate) rewritten: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Camera {
    pub(crate) position: Vec<Number>,
    pub(crate) target: Option<Vec<Number>>,
    pub(crate) fov: Option<Number>,
}

impl SceneFile {
    pub(super) fn parse(document: &Arc<Document>) -> Result<Self> {
        let root = DeTable::parse(&document.text).map_err(|error| {
            let place = Place::File(document.clone(), error.span().map_or(0, |span| span.start));
            Error::new(format!("the scene is not valid TOML: {}", error.message())).at(&place)
        })?;
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let root = Node { key: "the scene", value: &root, document };
        // Before the keys are checked: a later format has keys that this one does not know.
        root.entries()?.into_iter().filter(|entry| entry.key == "format").try_for_each(check_format)?;
        let keys = [
            "format",
            "description",
            "source",
            "sizes",
            "params",
            "buffers",
            "steps",
            "post",
            "draw",
            "sky",
            "camera",
        ];
        let scene = root.table("a scene", &keys)?;
        let file = Self {
            description: scene.optional("description", Node::text)?.map(|text| text.value),
            sources: scene.each("source", Node::text)?,
            sizes: named(&scene, "sizes", size)?,
            params: named(&scene, "params", param)?,
            buffers: named(&scene, "buffers", buffer)?,
            steps: scene.each("steps", step)?,
            post: scene.each("post", step)?,
            sky: scene.optional("sky", sky)?,
            draws: scene.each("draw", draw)?,
            camera: scene.optional("camera", camera)?,
        };
        let lacks = |what: &str| {
            Error::new(format!("{} has no {what}", document.path.display()))
                .with_help("docs/scenes.md has a whole example")
        };
        match (file.sources.is_empty(), file.steps.is_empty(), file.draws.is_empty()) {
            (true, ..) => Err(lacks("`source`, which names its kernel file")),
            (_, true, _) => Err(lacks("[[steps]], so no kernel would run")),
            (.., true) => Err(lacks("[[draw]], so nothing would be seen")),
            _ => Ok(file),
        }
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
            Ok((Placed { value: name, place: node.place() }, read(node)?))
        }
        _ => Err(node
            .error(format!("`{}` cannot be a name", node.key))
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

fn param(node: Node) -> Result<Param> {
    if !node.is_table() {
        return Ok(Param { default: node.number()?, min: None, max: None, choices: Vec::new() });
    }
    if node.has_key("choices") {
        let table = node.table("a parameter with choices", &["default", "choices"])?;
        let choices = table.each("choices", |choice| Ok(choice.text()?.value))?;
        let default = match table.optional("default", Node::text)? {
            Some(default) => choose(&choices, &default.value, &default.place)?,
            None if choices.is_empty() => return Err(node.error("`choices` is empty")),
            None => node.place().with(Expression::Constant(Value::Whole(0))),
        };
        return Ok(Param { default, min: None, max: None, choices });
    }
    let table = node.table("a parameter", &["default", "min", "max", "choices"])?;
    Ok(Param {
        default: table.required("default", Node::number)?,
        min: table.optional("min", Node::number)?,
        max: table.optional("max", Node::number)?,
        choices: Vec::new(),
    })
}

/// The index of the choice that `wanted` gives by name or by number.
pub(super) fn choose(choices: &[String], wanted: &str, place: &Place) -> Result<Number> {
    let by_number = || wanted.parse().ok().filter(|&index| index < choices.len());
    let index = choices.iter().position(|choice| choice == wanted).or_else(by_number).ok_or_else(|| {
        let known = choices.iter().map(String::as_str);
        Error::new(format!("there is no choice `{wanted}`")).at(place).suggesting(wanted, known)
    })?;
    Ok(place.with(Expression::Constant(Value::Whole(index as i64))))
}

fn sky(node: Node) -> Result<Sky> {
    if !node.is_table() {
        return Ok(Sky { kind: Some(node.text()?), haze: None });
    }
    let table = node.table("the sky", &["kind", "haze"])?;
    Ok(Sky {
        kind: table.optional("kind", Node::text)?,
        haze: table.optional("haze", |node| node.numbers(2, 2))?,
    })
}

fn buffer(node: Node) -> Result<Buffer> {
    let table = node.table("a buffer", &["type", "count", "rewritten"])?;
    Ok(Buffer {
        element: table.required("type", Node::text)?,
        count: table.required("count", Node::number)?,
        rewritten: table.optional("rewritten", Node::flag)?.unwrap_or(false),
    })
}

fn camera(node: Node) -> Result<Camera> {
    let table = node.table("the camera", &["position", "target", "fov"])?;
    Ok(Camera {
        position: table.required("position", |node| node.numbers(3, 3))?,
        target: table.optional("target", |node| node.numbers(3, 3))?,
        fov: table.optional("fov", Node::number)?,
    })
}
