//! Reads the files that a scene's buffers and meshes start from, and declares the sizes and buffers that they
//! bring.

use std::{collections::HashSet, io};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{
    ArrayFile, Input, Items, Mesh, RawOptions, Spool, Stored, VectorType, read_array, read_mesh,
};
use cugraft_world::Per;

use crate::{
    contents::Contents,
    expression::{Inputs, Number, ResultType, Value, whole_number},
    file::{BufferSpec, DataFile, SceneFile, SizeSpec},
    location::Name,
    numeric::Numeric,
    precise::FileDoubles,
};

/// Takes a path as the scene file has it.
type Opener<'a> = &'a dyn Fn(&str) -> io::Result<Input>;

/// `text` is the scene file's. Of a mesh's further properties, only those that it mentions become buffers.
pub(crate) fn load(file: &mut SceneFile, text: &str, open: Opener) -> Result<()> {
    let mut sizes = Vec::new();
    let drawn: HashSet<_> = file.draws.iter().flat_map(|draw| draw.names_used()).flat_map(prefixes).collect();
    for (name, buffer) in &mut file.buffers {
        let Some(source) = &buffer.file else { continue };
        // Doubles are for drawing and for exports. What only kernels use has no need of them.
        let keeps_doubles = file.steps.is_empty() || drawn.contains(name.value.as_str());
        let ArrayFile { spool, items, shape, doubles, misfit } = read(&source.path, open, |input| {
            read_array(input, raw_options(source)?, vector_type(&buffer.element.value), keeps_doubles)
        })?;
        let contents = buffer.contents.insert(Contents::new(spool, items));
        contents.keeps_doubles = keeps_doubles;
        contents.doubles = doubles.map(FileDoubles::new);
        contents.misfit = misfit;
        let Some(shape) = shape else { continue };
        let count = shape.iter().product();
        buffer.count.get_or_insert_with(|| whole_number(count, &source.path.location));
        sizes.push(size(name, "count", count));
        let sides = ["width", "height", "depth"].into_iter().zip(shape.into_iter().rev());
        sizes.extend(sides.map(|(side, length)| size(name, side, length)));
    }
    for (name, path) in file.meshes.clone() {
        let is_wanted = |property: &str| text.contains(&name.part(property).value);
        read(&path, open, |input| {
            let mesh = read_mesh(input, &is_wanted)?;
            file.notes.extend(mesh.notes(&path.value));
            declare_mesh(file, &name, mesh, &mut sizes)
        })?;
    }
    file.sizes.splice(..0, sizes);
    Ok(())
}

/// A name, and each start of it that ends before a dot.
fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(end, _)| name[..end].trim()).chain([name])
}

/// Gives `reader` the file at `path`, and says in any error which file that is and where the scene names it.
fn read<T>(path: &Name, open: Opener, reader: impl FnOnce(&Input) -> Result<T>) -> Result<T> {
    let doing = format!("cannot read {}", path.value);
    let input = open(&path.value).map_err(|cause| {
        let error = Error::file(&doing).caused_by(cause);
        error.at(&path.location).with_help("the path is relative to the scene file")
    })?;
    reader(&input).map_err(|error| error.context(doing).also_at(&path.location))
}

fn raw_options(source: &DataFile) -> Result<RawOptions> {
    let stored = |name: &Name| {
        let unknown =
            || Error::scene(format!("`{}` is not a type such as float64, uint8 or >i2", name.value));
        Stored::named(&name.value).ok_or_else(|| unknown().at(&name.location))
    };
    let skip = |number: &Number| {
        let value = number.value.evaluate(&Inputs::NONE, ResultType::Whole).and_then(Value::whole);
        let wrong = || Error::scene("`skip` must be a plain number from 0 to its size").at(&number.location);
        value.ok().and_then(|value| u64::try_from(value).ok()).ok_or_else(wrong)
    };
    Ok(RawOptions {
        stored: source.stored.as_ref().map(stored).transpose()?,
        skip: source.skip.as_ref().map(skip).transpose()?,
    })
}

/// `None` for a type whose layout is known only once the kernels are compiled.
fn vector_type(name: &str) -> Option<VectorType<'_>> {
    let (dtype, lanes) = match Numeric::named(name) {
        Some(numeric) => (numeric.dtype, numeric.lanes),
        None if name == "bool" => ("b1", 1),
        None => return None,
    };
    Some(VectorType { name, stored: Stored::named(dtype)?, lanes })
}

fn size(of: &Name, part: &str, value: u64) -> (Name, SizeSpec) {
    (of.part(part), SizeSpec::fixed(whole_number(value, &of.location)))
}

fn declare_mesh(
    file: &mut SceneFile,
    name: &Name,
    mesh: Mesh,
    sizes: &mut Vec<(Name, SizeSpec)>,
) -> Result<()> {
    let first_part = file.buffers.len();
    let mut declare = |part: &str, element: &str, count: usize, spool: Spool| {
        if count > 0 {
            let buffer = BufferSpec::of(
                name.location.with(element.into()),
                whole_number(count as u64, &name.location),
            );
            let contents = Some(Contents::new(spool, Items::Bytes));
            sizes.push(size(&name.part(part), "count", count as u64));
            file.buffers.push((name.part(part), BufferSpec { contents, ..buffer }));
        }
    };
    let primitive = match (mesh.triangles.len(), mesh.lines.len()) {
        (0, 0) => "points",
        (0, _) => "lines",
        _ => "triangles",
    };
    let colours_per = if mesh.is_coloured_by_face() { Per::Face } else { Per::Vertex };
    declare("positions", "float3", mesh.positions.len(), Spool::of(mesh.positions)?);
    declare("normals", "float3", mesh.normals.len(), Spool::of(mesh.normals)?);
    declare("colours", "uchar4", mesh.colours.len(), Spool::of(mesh.colours)?);
    declare("face_colours", "uchar4", mesh.face_colours.len(), Spool::of(mesh.face_colours)?);
    declare("indices", "uint3", mesh.triangles.len(), Spool::of(mesh.triangles)?);
    declare("indices", "uint2", mesh.lines.len(), Spool::of(mesh.lines)?);
    for (part, values) in mesh.properties {
        declare(&part, "float", values.len(), Spool::of(values)?);
    }
    let positions = Some(mesh.precise_positions.into_flattened()).filter(|doubles| !doubles.is_empty());
    for (part, doubles) in
        positions.map(|it| ("positions".to_owned(), it)).into_iter().chain(mesh.precise_properties)
    {
        let buffer =
            file.buffers[first_part..].iter_mut().find(|(known, _)| known.value == name.part(&part).value);
        if let Some(contents) = buffer.and_then(|(_, buffer)| buffer.contents.as_mut()) {
            contents.doubles = Some(FileDoubles::new(Spool::of(doubles)?));
        }
    }
    let exists = |part: &Name| file.buffers[first_part..].iter().any(|(known, _)| known.value == part.value);
    for draw in &mut file.draws {
        if draw.mesh.as_ref().is_some_and(|mesh| mesh.value == name.value) {
            draw.take_mesh(primitive, colours_per, &exists);
        }
    }
    Ok(())
}
