//! A scene file's draws, as written.

use cugraft_error::Result;

use super::{
    expression::Expression,
    file::{Name, Number},
    node::Node,
};

#[derive(Clone, Debug)]
pub struct Draw {
    pub primitive: Name,
    pub size: Option<Vec<Number>>,
    pub(super) mesh: Option<Name>,
    /// Whether `primitive` is only what a mesh usually has.
    is_primitive_implied: bool,
    pub positions: Option<Name>,
    pub radius: Option<Number>,
    pub radii: Option<Name>,
    /// An image's corners, and how it is sampled.
    pub low: Option<Vec<Number>>,
    pub high: Option<Vec<Number>>,
    pub filter: Option<Name>,
    pub normals: Option<Name>,
    pub colours: Option<Name>,
    pub scalars: Option<Scalars>,
    pub indices: Option<Name>,
    pub count: Option<Number>,
    pub vertex_count: Option<Name>,
    pub colour: Option<Vec<Number>>,
    pub back_colour: Option<Vec<Number>>,
    pub roughness: Option<Number>,
    pub metallic: Option<Number>,
    pub sheen: Option<Number>,
    pub glow: Option<Number>,
    pub width: Option<Number>,
    pub additive: bool,
}

/// A number for each vertex, and how it becomes a colour.
#[derive(Clone, Debug)]
pub struct Scalars {
    pub buffer: Name,
    pub range: Vec<Number>,
    /// A map's name, or colours.
    pub map: Vec<Name>,
    pub legend: Option<String>,
}

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "primitive", "mesh", "size", "positions", "normals", "colours", "indices", "count", "vertex_count", "scalars",
    "range", "map", "legend", "colour", "back_colour", "roughness", "metallic", "sheen", "glow", "width", "additive",
    "radius", "radii", "low", "high", "filter",
];

impl Draw {
    /// The names that it uses: those of its buffers, and its `count` if that is a name.
    pub fn names_used(&self) -> impl Iterator<Item = &str> {
        let named =
            [&self.positions, &self.radii, &self.normals, &self.colours, &self.indices, &self.vertex_count]
                .map(Option::as_ref);
        let scalars = self.scalars.as_ref().map(|scalars| &scalars.buffer);
        let count = self.count.as_ref().and_then(|count| count.value.name());
        named.into_iter().chain([scalars]).flatten().map(|name| name.value.as_str()).chain(count)
    }

    /// Suits it to a mesh from a file, which makes `primitive` and has only some of the parts.
    pub(super) fn take_mesh(&mut self, primitive: &str, exists: &dyn Fn(&Name) -> bool) {
        let Some(mesh) = &self.mesh else { return };
        if self.is_primitive_implied {
            self.primitive.value = primitive.into();
        }
        let is_implied = |name: &Name, part| name.value == mesh.part(part).value;
        self.normals.take_if(|name| is_implied(name, "normals") && !exists(name));
        self.indices.take_if(|name| {
            is_implied(name, "indices") && (!exists(name) || self.primitive.value != primitive)
        });
        self.vertex_count.take_if(|name| is_implied(name, "vertex_count"));
        self.count.take_if(|count| count.value.name() == Some(&mesh.part("triangle_count").value));
        if self.colours.is_none() && self.scalars.is_none() && self.colour.is_none() {
            self.colours = Some(mesh.part("colours")).filter(exists);
        }
    }
}

pub(super) fn draw(node: Node) -> Result<Draw> {
    let table = node.table("a draw", KEYS)?;
    let mesh = table.optional("mesh", Node::text)?;
    let of_mesh = |part: &str| mesh.as_ref().map(|mesh| mesh.part(part));
    let buffer = |key| table.optional(key, Node::text).map(|name| name.or_else(|| of_mesh(key)));
    let required = |key, given: Option<Name>| given.map_or_else(|| table.required(key, Node::text), Ok);
    let triangles = mesh.as_ref().map(|mesh| mesh.place.with("triangles".into()));
    let mesh_count = of_mesh("triangle_count").map(|name| name.place.with(Expression::Name(name.value)));
    let scalars = match table.optional("scalars", Node::text)? {
        Some(buffer) => Some(Scalars {
            range: table.required("range", |node| node.numbers(2, 2))?,
            map: table.each("map", Node::text)?,
            legend: match table.optional("legend", Ok)?.map(|node| (node.flag(), node)) {
                None | Some((Ok(true), _)) => Some(buffer.value.clone()),
                Some((Ok(false), _)) => None,
                Some((Err(_), node)) => Some(node.text()?.value),
            },
            buffer,
        }),
        None => {
            let stray = |node: Node| Err::<(), _>(node.error(format!("`{}` needs `scalars`", node.key)));
            ["range", "map", "legend"]
                .into_iter()
                .try_for_each(|key| table.optional(key, stray).map(drop))?;
            None
        }
    };
    Ok(Draw {
        primitive: required("primitive", table.optional("primitive", Node::text)?.or(triangles))?,
        size: table.optional("size", |node| node.numbers(1, 2))?,
        is_primitive_implied: !node.has_key("primitive"),
        positions: buffer("positions")?,
        radius: table.optional("radius", Node::number)?,
        radii: table.optional("radii", Node::text)?,
        low: table.optional("low", |node| node.numbers(2, 2))?,
        high: table.optional("high", |node| node.numbers(2, 2))?,
        filter: table.optional("filter", Node::text)?,
        normals: buffer("normals")?,
        colours: table.optional("colours", Node::text)?,
        scalars,
        indices: buffer("indices")?,
        count: table.optional("count", Node::number)?.or(mesh_count),
        vertex_count: buffer("vertex_count")?,
        colour: table.optional("colour", |node| {
            node.vector().map_err(|error| {
                error.with_help("`colour` is one red, green and blue; `colours` names a buffer")
            })
        })?,
        back_colour: table.optional("back_colour", Node::vector)?,
        roughness: table.optional("roughness", Node::number)?,
        metallic: table.optional("metallic", Node::number)?,
        sheen: table.optional("sheen", Node::number)?,
        glow: table.optional("glow", Node::number)?,
        width: table.optional("width", Node::number)?,
        additive: table.optional("additive", Node::flag)?.unwrap_or(false),
        mesh,
    })
}
