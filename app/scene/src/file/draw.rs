//! A scene file's draws, as written.

use std::collections::{HashMap, HashSet};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::Per;

use super::{
    media::{SplatKeys, VolumeKeys, splat_keys, volume_keys},
    node::{Node, Table},
    param::{ParamKind, ParamSpec},
    step::StepSpec,
};
use crate::{
    expression::{Expression, Number},
    location::Name,
};

#[derive(Clone, Debug)]
pub(crate) struct DrawSpec {
    /// No other draw has it.
    pub(crate) name: String,
    /// The keys that it was written with.
    pub(crate) keys: Vec<Name>,
    pub(crate) is_visible: bool,
    pub(crate) primitive: Name,
    pub(crate) size: Option<Vec<Number>>,
    pub(crate) mesh: Option<Name>,
    /// Whether `primitive` is only what a mesh usually has.
    pub(super) is_primitive_implied: bool,
    /// Whether it has any of [`SHAPE_KEYS`].
    pub(super) chooses_shape: bool,
    pub(crate) positions: Option<Name>,
    /// A grid's, in place of its positions.
    pub(crate) heights: Option<Name>,
    pub(crate) radius: Option<Number>,
    pub(crate) radii: Option<Name>,
    pub(crate) vectors: Option<Name>,
    /// What multiplies arrows' vectors or splats' scales.
    pub(crate) scale: Option<Number>,
    /// The corners of an image or of heights, and how an image is sampled.
    pub(crate) low: Option<Vec<Number>>,
    pub(crate) high: Option<Vec<Number>>,
    pub(crate) filter: Option<Name>,
    pub(crate) normals: Option<Name>,
    /// For each vertex or face.
    pub(crate) colours: Option<ValueBuffer>,
    /// Whether its buffers of float colours are in sRGB, and not in linear light.
    pub(crate) is_srgb: bool,
    pub(crate) scalars: Option<ScalarsSpec>,
    pub(crate) texture: Option<TextureKeys>,
    pub(crate) indices: Option<Name>,
    pub(crate) count: Option<Number>,
    pub(crate) vertex_count: Option<Name>,
    pub(crate) instances: Option<InstancesSpec>,
    pub(crate) colour: Option<Vec<Number>>,
    pub(crate) back_colour: Option<Vec<Number>>,
    pub(crate) roughness: Option<Number>,
    pub(crate) metallic: Option<Number>,
    pub(crate) sheen: Option<Number>,
    pub(crate) glow: Option<Number>,
    pub(crate) clearcoat: Option<Number>,
    pub(crate) is_lit: Option<bool>,
    pub(crate) opacity: Option<Number>,
    pub(crate) uses_alpha: bool,
    pub(crate) culls_backs: Option<bool>,
    pub(crate) width: Option<Number>,
    pub(crate) additive: bool,
    pub(crate) labels: Vec<Name>,
    pub(crate) volume: VolumeKeys,
    pub(crate) splats: SplatKeys,
}

/// A buffer with a value for each vertex, face or instance.
#[derive(Clone, Debug)]
pub(crate) struct ValueBuffer {
    pub(crate) buffer: Name,
    pub(crate) per: Per,
}

/// A picture on a surface.
#[derive(Clone, Debug)]
pub(crate) struct TextureKeys {
    pub(crate) texels: Name,
    pub(crate) size: Option<Vec<Number>>,
    pub(crate) uv: Name,
}

/// Numbers, and how they become colours.
#[derive(Clone, Debug)]
pub(crate) struct ScalarsSpec {
    pub(crate) values: ValueBuffer,
    /// Empty for an automatic range.
    pub(crate) range: Vec<Number>,
    /// A map's name, or colours.
    pub(crate) map: Vec<Name>,
    pub(crate) legend: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct InstancesSpec {
    pub(crate) poses: Name,
    pub(crate) pose_format: Option<Name>,
    /// Where the poses are converted from a struct's member: the struct's buffer, and the member's path.
    pub(crate) pose_member: Option<(Name, String)>,
    pub(crate) count: Option<Number>,
    pub(crate) colours: Option<ValueBuffer>,
}

impl InstancesSpec {
    /// One for each matrix in a buffer of floats.
    pub(crate) fn matrices(poses: Name) -> Self {
        let pose_format = Some(poses.location.with("matrix".into()));
        Self { poses, pose_format, pose_member: None, count: None, colours: None }
    }
}

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "primitive", "name", "visible", "mesh", "size", "positions", "normals", "colours", "indices", "count",
    "vertex_count", "scalars", "range", "map", "legend", "colour", "back_colour", "roughness", "metallic",
    "sheen", "glow", "width", "additive", "radius", "radii", "low", "high", "filter", "face_colours",
    "face_scalars", "poses", "pose_format", "instances", "instance_colours", "instance_scalars",
    "clearcoat", "lit", "opacity", "alpha", "vectors", "scale", "texture", "texture_size", "uv",
    "labels", "heights", "cull", "srgb", "volume", "bounds", "density", "opacity_curve", "mode", "slice_x",
    "slice_y", "slice_z", "quaternions", "scales", "opacities", "harmonics",
];

/// The keys that only a volume takes, and those that only splats do.
pub(crate) const VOLUME_KEYS: [&str; 8] =
    ["volume", "bounds", "density", "opacity_curve", "mode", "slice_x", "slice_y", "slice_z"];
pub(crate) const SPLAT_KEYS: [&str; 4] = ["quaternions", "scales", "opacities", "harmonics"];

/// The other keys that both take.
#[rustfmt::skip]
const MEDIA_KEYS: &[&str] = &[
    "primitive", "name", "visible", "colours", "scalars", "range", "map", "legend", "colour", "srgb", "opacity",
    "poses", "pose_format", "instances", "instance_colours",
];

/// The keys with which a draw takes more or less than its mesh's own shape.
const SHAPE_KEYS: [&str; 11] = [
    "primitive",
    "positions",
    "normals",
    "indices",
    "count",
    "vertex_count",
    "radius",
    "radii",
    "additive",
    "heights",
    "labels",
];

const COLOUR_KEYS: [(&str, Per); 2] = [("colours", Per::Vertex), ("face_colours", Per::Face)];
const SCALAR_KEYS: [(&str, Per); 3] =
    [("scalars", Per::Vertex), ("face_scalars", Per::Face), ("instance_scalars", Per::Instance)];

impl DrawSpec {
    /// That key and its place, if the draw was written with it.
    pub(crate) fn key(&self, key: &str) -> Option<&Name> {
        self.keys.iter().find(|own| own.value == key)
    }

    /// The first of its keys that does not go with a volume.
    pub(crate) fn key_unfit_for_volume(&self) -> Option<&Name> {
        self.key_outside(&[MEDIA_KEYS, &VOLUME_KEYS, &["size", "lit", "filter"]])
    }

    /// Likewise for splats, which may say that they are not lit.
    pub(crate) fn key_unfit_for_splats(&self) -> Option<&Name> {
        let others = ["mesh", "positions", "count", "scale", "instance_scalars", "lit"];
        self.key_outside(&[MEDIA_KEYS, &SPLAT_KEYS, &others])
            .or(self.key("lit").filter(|_| self.is_lit == Some(true)))
    }

    fn key_outside(&self, lists: &[&[&str]]) -> Option<&Name> {
        self.keys.iter().find(|key| lists.iter().all(|list| !list.contains(&key.value.as_str())))
    }

    /// The names of its buffers, and its counts where those are names.
    pub(crate) fn names_used(&self) -> impl Iterator<Item = &str> {
        let instances = self.instances.as_ref();
        let geometry =
            [&self.positions, &self.radii, &self.vectors, &self.normals, &self.indices, &self.vertex_count];
        let counts = [self.count.as_ref(), instances.and_then(|instances| instances.count.as_ref())];
        let buffers = geometry
            .into_iter()
            .flatten()
            .chain(&self.heights)
            .chain(self.splats.buffers())
            .chain(instances.map(|instances| &instances.poses));
        let buffers = buffers.chain(self.colour_sources().map(|values| &values.buffer));
        let buffers = buffers.chain(self.texture.iter().flat_map(|texture| [&texture.texels, &texture.uv]));
        let counts = counts.into_iter().flatten().filter_map(|count| count.value.name());
        buffers.map(|name| name.value.as_str()).chain(counts)
    }

    /// Its buffers of colours and of scalars.
    pub(crate) fn colour_sources(&self) -> impl Iterator<Item = &ValueBuffer> {
        let of_instances = self.instances.as_ref().and_then(|instances| instances.colours.as_ref());
        self.colours.iter().chain(self.scalars.as_ref().map(|scalars| &scalars.values)).chain(of_instances)
    }

    /// Whether it is an image that a scene with no camera can face.
    pub(crate) fn can_be_faced(&self) -> bool {
        self.primitive.value == "image" && self.is_visible && self.instances.is_none()
    }

    /// Whether it leaves its mesh's shape and colours as the file has them.
    pub(crate) fn keeps_the_files_look(&self) -> bool {
        !self.chooses_shape
            && self.colour.is_none()
            && self.texture.is_none()
            && self.colour_sources().next().is_none()
    }

    /// Whether it would show a file's splats as splats. With keys that those do not take, it shows their centres.
    pub(crate) fn wants_splats(&self) -> bool {
        if self.is_primitive_implied {
            self.key_unfit_for_splats().is_none()
        } else {
            self.primitive.value == "splats"
        }
    }

    /// Makes it show the splats of its mesh, after [`Self::take_mesh`].
    pub(crate) fn take_splats(&mut self) {
        let Some(mesh) = &self.mesh else { return };
        self.primitive.value = "splats".into();
        self.indices = None;
        self.splats.quaternions.get_or_insert_with(|| mesh.part("quaternions"));
        self.splats.scales.get_or_insert_with(|| mesh.part("scales"));
        self.splats.opacities.get_or_insert_with(|| mesh.part("opacities"));
        // The centres' colours are only the first of the harmonics.
        if self.key("colours").is_none() && self.colours.take().is_some() {
            self.splats.harmonics.get_or_insert_with(|| mesh.part("harmonics"));
        }
    }

    /// Suits it to a mesh from a file, which makes `primitive` and has only the parts that `exist`. The
    /// colours that it prefers are `per` vertex or face.
    pub(crate) fn take_mesh(&mut self, primitive: &str, per: Per, exists: &dyn Fn(&Name) -> bool) {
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
        let has_its_faces = self.indices.as_ref().is_some_and(|name| is_implied(name, "indices"));
        let (part, per) =
            if per == Per::Face && has_its_faces { ("face_colours", per) } else { ("colours", Per::Vertex) };
        let buffer = mesh.part(part);
        if self.colour.is_none()
            && self.texture.is_none()
            && self.colour_sources().next().is_none()
            && exists(&buffer)
        {
            self.colours = Some(ValueBuffer { buffer, per });
        }
    }
}

/// Reads all of a scene's draws, and gives each a name of its own.
pub(super) fn draws(list: Node, params: &[(Name, ParamSpec)], steps: &[StepSpec]) -> Result<Vec<DrawSpec>> {
    let mut taken = HashSet::new();
    let mut draws = Vec::new();
    let mut unnamed = Vec::new();
    for node in list.items() {
        let table = node.table("a draw", KEYS)?;
        let mut draw = draw(&table, params, steps)?;
        match table.optional("name", given_name)? {
            Some(name) if !taken.insert(name.value.clone()) => {
                let message = format!("there is already a draw named `{}`", name.value);
                return Err(Error::scene(message).at(&name.location));
            }
            Some(name) => draw.name = name.value,
            None => unnamed.push(draws.len()),
        }
        draws.push(draw);
    }
    let mut last_numbers = HashMap::new();
    for index in unnamed {
        let name = &mut draws[index].name;
        let stem = name.clone();
        let number = last_numbers.entry(stem.clone()).or_insert(1);
        while !taken.insert(name.clone()) {
            *number += 1;
            *name = format!("{stem} {number}");
        }
    }
    Ok(draws)
}

fn given_name(node: Node) -> Result<Name> {
    let name = node.text()?;
    if name.value.trim().is_empty() || name.value.contains(char::is_control) {
        return Err(node.error("a draw's name is one line of text, and is not blank"));
    }
    Ok(name)
}

/// The draw has its default name, which others may have too.
fn draw(table: &Table, params: &[(Name, ParamSpec)], steps: &[StepSpec]) -> Result<DrawSpec> {
    let mesh = table.optional("mesh", Node::text)?;
    let of_mesh = |part: &str| mesh.as_ref().map(|mesh| mesh.part(part));
    let buffer = |key| table.optional(key, Node::text).map(|name| name.or_else(|| of_mesh(key)));
    let is_primitive_implied = !table.node.has_key("primitive");
    let volume = volume_keys(table)?;
    let primitive = match (&mesh, &volume.file) {
        (_, Some(file)) if is_primitive_implied => file.location.with("volume".into()),
        (Some(mesh), _) if is_primitive_implied => mesh.location.with("triangles".into()),
        _ => table.required("primitive", Node::text)?,
    };
    let keys = table.keys();
    let has_colours = keys.iter().any(|key| key.value.contains("colour") && key.value != "back_colour");
    let implied_scalars = match (&mesh, &volume.file) {
        (_, Some(file)) => Some((file.part("samples"), &file.value)),
        (Some(mesh), _) if !has_colours && steps.iter().any(|step| step.gives_scalars_to(&mesh.value)) => {
            Some((mesh.part("scalars"), &mesh.value))
        }
        _ => None,
    };
    let mut scalars = scalars(table, implied_scalars)?;
    // A volume with other colours does not use its map.
    if let Some(scalars) = &mut scalars
        && primitive.value == "volume"
        && keys.iter().any(|key| ["colour", "colours"].contains(&key.value.as_str()))
        && !table.node.has_key("legend")
    {
        scalars.legend = None;
    }
    let side = |file: &Name, side| file.location.with(Expression::Name(file.part(side).value));
    let file_size =
        volume.file.as_ref().map(|file| ["width", "height", "depth"].map(|it| side(file, it)).into());
    let most_sides = if primitive.value == "volume" { 3 } else { 2 };
    let positions = buffer("positions")?;
    let heights = table.optional("heights", Node::text)?;
    let mesh_count = of_mesh("triangle_count").map(|name| name.location.with(Expression::Name(name.value)));
    let is_srgb = table.optional("srgb", Node::flag)?.unwrap_or(false);
    let colour = |node: Node| if is_srgb { srgb_colour(node, params) } else { node.vector() };
    let one_colour = |node: Node| {
        let help = "`colour` is one red, green and blue; `colours` names a buffer";
        colour(node).map_err(|error| if error.help().is_some() { error } else { error.with_help(help) })
    };
    let named_after = [&mesh, &volume.file, &positions, &heights].into_iter().flatten().next();
    let name = named_after.unwrap_or(&primitive).value.clone();
    Ok(DrawSpec {
        name,
        keys,
        is_visible: table.optional("visible", Node::flag)?.unwrap_or(true),
        size: table.optional("size", |node| node.numbers(1, most_sides))?.or(file_size),
        primitive,
        is_primitive_implied,
        chooses_shape: SHAPE_KEYS.iter().any(|key| table.node.has_key(key)),
        positions,
        heights,
        radius: table.optional("radius", Node::number)?,
        radii: table.optional("radii", Node::text)?,
        vectors: table.optional("vectors", Node::text)?,
        scale: table.optional("scale", Node::number)?,
        low: table.optional("low", |node| node.numbers(2, most_sides))?,
        high: table.optional("high", |node| node.numbers(2, most_sides))?,
        filter: table.optional("filter", Node::text)?,
        normals: buffer("normals")?,
        colours: values(table, &COLOUR_KEYS)?,
        is_srgb,
        scalars,
        texture: texture(table)?,
        indices: buffer("indices")?,
        count: table.optional("count", Node::number)?.or(mesh_count),
        vertex_count: buffer("vertex_count")?,
        instances: instances(table)?,
        colour: table.optional("colour", one_colour)?,
        back_colour: table.optional("back_colour", colour)?,
        roughness: table.optional("roughness", Node::number)?,
        metallic: table.optional("metallic", Node::number)?,
        sheen: table.optional("sheen", Node::number)?,
        glow: table.optional("glow", Node::number)?,
        clearcoat: table.optional("clearcoat", Node::number)?,
        is_lit: table.optional("lit", Node::flag)?,
        opacity: table.optional("opacity", Node::number)?,
        uses_alpha: table.optional("alpha", Node::flag)?.unwrap_or(false),
        culls_backs: table.optional("cull", Node::flag)?,
        width: table.optional("width", Node::number)?,
        additive: table.optional("additive", Node::flag)?.unwrap_or(false),
        labels: table.each("labels", Node::text)?,
        splats: splat_keys(table)?,
        volume,
        mesh,
    })
}

/// A colour whose numbers are in sRGB, in linear light. `#ff8800` and a colour parameter give that already.
fn srgb_colour(node: Node, params: &[(Name, ParamSpec)]) -> Result<Vec<Number>> {
    let channels = node.vector()?;
    if node.text().is_ok_and(|text| text.value.starts_with('#')) {
        return Ok(channels);
    }
    let is_of_colour = |name: &str| {
        let whole = name.split('.').next();
        let mut colours = params.iter().filter(|(_, param)| param.kind == ParamKind::Colour);
        colours.any(|(own, _)| own.value.split('.').next() == whole)
    };
    let decode = |Number { value, location }| match value {
        Expression::Constant(number) if !(0.0..=1.0).contains(&number.real()) => {
            let message = format!("an sRGB colour's numbers run from 0 to 1, and one is {}", number.real());
            Err(Error::scene(message).at(&location).with_help("for bytes, write it as \"#ff8800\""))
        }
        _ if value.has_name(&is_of_colour) => Ok(location.with(value)),
        _ => Ok(location.with(value.decoded_from_srgb())),
    };
    channels.into_iter().map(decode).collect()
}

/// The buffer that one of `keys` names. A draw takes no more than one of them.
fn values(table: &Table, keys: &[(&str, Per)]) -> Result<Option<ValueBuffer>> {
    let mut found = None;
    for &(key, per) in keys {
        let Some(buffer) = table.optional(key, Node::text)? else { continue };
        if let Some((first, _)) = found {
            return Err(
                Error::scene(format!("a draw takes `{first}` or `{key}`, not both")).at(&buffer.location)
            );
        }
        found = Some((key, ValueBuffer { buffer, per }));
    }
    Ok(found.map(|(_, values)| values))
}

/// `implied` is the buffer that it has if it names none, and the title of that one's legend.
fn scalars(table: &Table, implied: Option<(Name, &String)>) -> Result<Option<ScalarsSpec>> {
    let (default_title, values) = match (values(table, &SCALAR_KEYS)?, implied) {
        (Some(values), _) => (values.buffer.value.clone(), values),
        (None, Some((buffer, title))) => (title.clone(), ValueBuffer { buffer, per: Per::Vertex }),
        (None, None) => return refuse(table, &["range", "map", "legend"], "scalars").map(|()| None),
    };
    let title = |node: Node| match node.flag() {
        Ok(is_shown) => Ok(is_shown.then(|| default_title.clone())),
        Err(_) => node.text().map(|title| Some(title.value)),
    };
    Ok(Some(ScalarsSpec {
        range: table.optional("range", |node| node.numbers(2, 2))?.unwrap_or_default(),
        map: table.each("map", Node::text)?,
        legend: table.optional("legend", title)?.unwrap_or(Some(default_title)),
        values,
    }))
}

fn texture(table: &Table) -> Result<Option<TextureKeys>> {
    let Some(texels) = table.optional("texture", Node::text)? else {
        return refuse(table, &["texture_size", "uv"], "texture").map(|()| None);
    };
    let size = table.optional("texture_size", |node| node.numbers(2, 2))?;
    Ok(Some(TextureKeys { texels, size, uv: table.required("uv", Node::text)? }))
}

fn instances(table: &Table) -> Result<Option<InstancesSpec>> {
    let Some(poses) = table.optional("poses", Node::text)? else {
        let keys = ["pose_format", "instances", "instance_colours", "instance_scalars"];
        return refuse(table, &keys, "poses").map(|()| None);
    };
    Ok(Some(InstancesSpec {
        poses,
        pose_format: table.optional("pose_format", Node::text)?,
        pose_member: None,
        count: table.optional("instances", Node::number)?,
        colours: values(table, &[("instance_colours", Per::Instance)])?,
    }))
}

/// Fails if the draw has any of `keys`, which mean nothing without the key `missing`.
fn refuse(table: &Table, keys: &[&str], missing: &str) -> Result<()> {
    for key in keys {
        if let Some(node) = table.optional(key, Ok)? {
            return Err(node.key_error(format!("`{}` needs `{missing}`", node.key)));
        }
    }
    Ok(())
}
