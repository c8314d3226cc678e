//! Declares the buffers of a file under `[meshes]`, and suits the draws that name it.
//!
//! The buffers that a scene can name hold all of it as one mesh. A model with parts has further buffers for those, and
//! a draw that shows it as it is becomes a draw for each.

use std::mem;

use bytemuck::Pod;
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Items, Mesh, Model, Part, SplatFile, Spool};
use cugraft_world::{Per, World};

use crate::{
    contents::Contents,
    expression::whole_number,
    file::{BufferSpec, DrawSpec, PartSpec, SPLAT_KEYS, SceneFile, SizeSpec, TextureKeys},
    location::Name,
    precise::FileDoubles,
};

/// The buffers that a draw of the whole mesh reads.
const DRAWN_BUFFERS: [&str; 5] = ["positions", "indices", "normals", "colours", "face_colours"];

pub(crate) fn size(of: &Name, part: &str, value: u64) -> (Name, SizeSpec) {
    (of.part(part), SizeSpec::fixed(whole_number(value, &of.location)))
}

/// `sizes` gets the counts of the buffers that it can name.
pub(crate) fn declare(
    file: &mut SceneFile,
    name: &Name,
    mut model: Model,
    sizes: &mut Vec<(Name, SizeSpec)>,
) -> Result<()> {
    let is_of_model = |draw: &DrawSpec| draw.mesh.as_ref().is_some_and(|mesh| mesh.value == name.value);
    let drawn = DRAWN_BUFFERS.map(|buffer| name.part(buffer).value);
    let is_named = drawn.iter().any(|buffer| file.mentions.has(buffer));
    // A step may write such a buffer, and the draw must then show that.
    let writable = file.writable_names();
    let may_change = drawn.iter().any(|buffer| writable.contains(buffer.as_str()));
    let has_parts = !model.parts.is_empty();
    let shows_parts =
        |draw: &DrawSpec| is_of_model(draw) && has_parts && !may_change && draw.keeps_the_files_look();
    let is_drawn_whole = file.draws.iter().any(|draw| is_of_model(draw) && !shows_parts(draw));
    if may_change && model.has_more_than_colours() && file.draws.iter().any(is_of_model) {
        let name = &name.value;
        file.notes.push(format!(
            "`{name}` is drawn with no textures or transparency, because steps may change its buffers; \
             to keep those, draw the same file under a second name"
        ));
    }
    let splits = Vec::from_iter(file.draws.iter().map(shows_parts));
    // The copies of all its instances may be far larger than the file.
    if is_named || is_drawn_whole || !model.has_instances() {
        let mut buffers = Buffers { name: name.clone(), added: Vec::new() };
        let (primitive, colours_per) = buffers.add_mesh(model.take_mesh()?)?;
        let splats = model.splats.take();
        let has_splats = splats.is_some();
        if let Some(splats) = splats {
            let are_drawn = file.draws.iter().any(|draw| is_of_model(draw) && draw.wants_splats());
            buffers.add_splats(splats, &|buffer| are_drawn || file.mentions.has(&buffer.value))?;
        }
        for (draw, _) in
            file.draws.iter_mut().zip(&splits).filter(|(draw, splits)| is_of_model(draw) && !**splits)
        {
            draw.take_mesh(primitive, colours_per, &|name| buffers.has(name));
            if has_splats && draw.wants_splats() {
                draw.take_splats();
            }
        }
        sizes.extend(buffers.added.iter().map(|(name, buffer)| {
            (name.part("count"), SizeSpec::fixed(buffer.count.clone().expect("it was given one")))
        }));
        file.buffers.extend(buffers.added);
    }
    if splits.contains(&true) { draw_parts(file, name, model, &splits) } else { Ok(()) }
}

/// `splits` says of each draw whether it becomes one for each part.
fn draw_parts(file: &mut SceneFile, name: &Name, mut model: Model, splits: &[bool]) -> Result<()> {
    let draws = splits.iter().map(|&splits| if splits { model.parts.len() } else { 1 }).sum::<usize>();
    if draws > World::MAX_OBJECTS {
        let limit = World::MAX_OBJECTS;
        return Err(Error::scene(format!("its parts make {draws} draws, and the limit is {limit}")));
    }
    // An object has one set of poses.
    if file.draws.iter().zip(splits).any(|(draw, &splits)| splits && draw.instances.is_some()) {
        model.expand_instances()?;
    }
    let named = |(draw, &splits): (&DrawSpec, &bool)| splits.then(|| model.part_names(&draw.name).collect());
    let names: Vec<Option<Vec<_>>> = file.draws.iter().zip(splits).map(named).collect();
    let hidden = |what: String| name.location.with(format!("{}#{what}", name.value));
    let mut textures = Buffers { name: hidden("textures".into()), added: Vec::new() };
    let mut sides = Vec::new();
    for (index, picture) in model.textures.into_iter().enumerate() {
        sides.push([picture.width(), picture.height()].map(|side| whole_number(side.into(), &name.location)));
        if model.parts.iter().any(|part| part.texture == Some(index)) {
            textures.add(&index.to_string(), "uchar4", picture.to_rgba(), Vec::new())?;
        }
    }
    let mut parts = Vec::new();
    for (index, part) in model.parts.into_iter().enumerate() {
        let mut buffers = Buffers { name: hidden(index.to_string()), added: Vec::new() };
        let texture = part.texture.map(|texture| TextureKeys {
            texels: textures.name.part(&texture.to_string()),
            size: Some(sides[texture].to_vec()),
            uv: buffers.name.part("uv"),
        });
        parts.push(buffers.add_part(part, texture)?);
        file.buffers.extend(buffers.added);
    }
    file.buffers.extend(textures.added);
    for (draw, names) in mem::take(&mut file.draws).into_iter().zip(names) {
        match names {
            Some(names) => {
                file.draws.extend(parts.iter().zip(names).map(|(part, name)| part.draw(name, &draw)))
            }
            None => file.draws.push(draw),
        }
    }
    Ok(())
}

/// The buffers whose names start with one name and a dot.
struct Buffers {
    name: Name,
    added: Vec<(Name, BufferSpec)>,
}

impl Buffers {
    fn has(&self, name: &Name) -> bool {
        self.added.iter().any(|(known, _)| known.value == name.value)
    }

    /// Adds one, unless there are no values. `doubles` are those that they were rounded from, or are empty.
    fn add<T: Pod>(&mut self, part: &str, element: &str, values: Vec<T>, doubles: Vec<f64>) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let location = &self.name.location;
        let buffer =
            BufferSpec::of(location.with(element.into()), whole_number(values.len() as u64, location));
        let mut contents = Contents::new(Spool::of(values)?, Items::Bytes);
        if !doubles.is_empty() {
            contents.doubles = Some(FileDoubles::new(Spool::of(doubles)?));
        }
        self.added.push((self.name.part(part), BufferSpec { contents: Some(contents), ..buffer }));
        Ok(())
    }

    /// Returns the primitive that draws it, and what its preferred colours are for.
    fn add_mesh(&mut self, mut mesh: Mesh) -> Result<(&'static str, Per)> {
        let colours_per = if mesh.is_coloured_by_face() { Per::Face } else { Per::Vertex };
        self.add("positions", "float3", mesh.positions, mesh.precise_positions.into_flattened())?;
        self.add("normals", "float3", mesh.normals, Vec::new())?;
        self.add("colours", "uchar4", mesh.colours, Vec::new())?;
        self.add("face_colours", "uchar4", mesh.face_colours, Vec::new())?;
        let primitive = if !mesh.triangles.is_empty() {
            self.add("indices", "uint3", mesh.triangles, Vec::new())?;
            "triangles"
        } else if !mesh.lines.is_empty() {
            self.add("indices", "uint2", mesh.lines, Vec::new())?;
            "lines"
        } else {
            "points"
        };
        for (part, values) in mesh.properties {
            self.add(&part, "float", values, mesh.precise_properties.remove(&part).unwrap_or_default())?;
        }
        Ok((primitive, colours_per))
    }

    /// Adds those of their buffers whose names are wanted.
    fn add_splats(&mut self, splats: SplatFile, is_wanted: &dyn Fn(&Name) -> bool) -> Result<()> {
        fn if_wanted<T>(values: Vec<T>, is_wanted: bool) -> Vec<T> {
            if is_wanted { values } else { Vec::new() }
        }
        let [quaternions, scales, opacities, harmonics] =
            SPLAT_KEYS.map(|part| self.name.part(part)).map(|name| is_wanted(&name) && !self.has(&name));
        self.add("quaternions", "float4", if_wanted(splats.quaternions, quaternions), Vec::new())?;
        self.add("scales", "float3", if_wanted(splats.scales, scales), Vec::new())?;
        self.add("opacities", "float", if_wanted(splats.opacities, opacities), Vec::new())?;
        self.add("harmonics", "float3", if_wanted(splats.harmonics, harmonics), Vec::new())
    }

    fn add_part(&mut self, part: Part, texture: Option<TextureKeys>) -> Result<PartSpec> {
        let doubles = if part.needs_precise_poses() { bytemuck::cast_slice(&part.poses) } else { &[][..] };
        self.add("poses", "float", part.float_poses().into_flattened().into_flattened(), doubles.to_vec())?;
        self.add("uv", "float2", part.uv, Vec::new())?;
        let (primitive, _) = self.add_mesh(part.mesh)?;
        let buffer = |part: &str| Some(self.name.part(part)).filter(|name| self.has(name));
        Ok(PartSpec {
            primitive: self.name.location.with(primitive.into()),
            positions: self.name.part("positions"),
            indices: buffer("indices"),
            normals: buffer("normals"),
            colours: buffer("colours"),
            poses: buffer("poses"),
            texture,
            material: part.material,
        })
    }
}
