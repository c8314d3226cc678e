//! Reads the files that a scene's buffers and meshes start from, and declares the sizes and buffers that they bring.

mod array;
mod mesh;
mod number;
mod obj;
mod ply;

use std::{fmt, io, path::Path, sync::Arc};

use super::{
    encoding::decode,
    expression::{Expression, Inputs, Value, Wanted},
    file::{Buffer, DataFile, Name, Number, SceneFile, Size},
    numeric::Numeric,
    text::Place,
};
use crate::{Error, Result};
use array::Array;
use number::Stored;

/// What a buffer starts as.
#[derive(Clone, PartialEq)]
pub(crate) struct Contents {
    pub(crate) bytes: Arc<Vec<u8>>,
    /// For a struct that takes a row of numbers, the size of each.
    pub(crate) number_bytes: Option<usize>,
}

impl Contents {
    fn of(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), number_bytes: None }
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.bytes.len())
    }
}

/// Takes a path as the scene file has it.
type Reader<'a> = &'a dyn Fn(&str) -> io::Result<Vec<u8>>;

/// `text` is the scene file's. Of a mesh's further properties, only those that it mentions become buffers.
pub(super) fn load(file: &mut SceneFile, text: &str, read: Reader) -> Result<()> {
    let mut sizes = Vec::new();
    for (name, buffer) in &mut file.buffers {
        let Some(source) = &buffer.file else { continue };
        let (contents, shape) = values(&bytes_of(&source.path, read)?, source, &buffer.element.value)
            .map_err(|cause| unreadable(&source.path, cause))?;
        let sides = ["width", "height", "depth"].into_iter().zip(shape.iter().flatten().rev().copied());
        let count = shape.as_ref().map(|shape| shape.iter().product());
        sizes.extend(
            count
                .map(|count| ("count", count))
                .into_iter()
                .chain(sides)
                .map(|(part, value)| size(name, part, value)),
        );
        buffer.count = buffer.count.take().or(count.map(|count| whole(count, &source.path.place)));
        buffer.contents = Some(contents);
    }
    for (name, path) in file.meshes.clone() {
        let bytes = bytes_of(&path, read)?;
        let mesh = match Path::new(&path.value).extension().unwrap_or_default().to_ascii_lowercase().to_str()
        {
            Some("ply") => ply::read(&bytes),
            Some("obj") => {
                decode(&bytes).map_err(|cause| cause.to_string()).and_then(|text| obj::read(&text))
            }
            _ => Err("a mesh is a .ply or an .obj file".into()),
        };
        let mesh = mesh
            .and_then(|it| if it.positions.is_empty() { Err("it has no vertices".into()) } else { Ok(it) });
        declare_mesh(file, &name, &mesh.map_err(|cause| unreadable(&path, cause))?, text, &mut sizes);
    }
    file.sizes.splice(..0, sizes);
    Ok(())
}

fn bytes_of(path: &Name, read: Reader) -> Result<Vec<u8>> {
    read(&path.value)
        .map_err(|cause| unreadable(path, cause).with_help("the path is relative to the scene file"))
}

fn unreadable(path: &Name, cause: impl fmt::Display) -> Error {
    Error::new(format!("cannot read {}: {cause}", path.value)).at(&path.place)
}

fn whole(value: u64, place: &Place) -> Number {
    place.with(Expression::Constant(Value::Whole(value as i64)))
}

fn size(of: &Name, part: &str, value: u64) -> (Name, Size) {
    (of.part(part), Size::fixed(whole(value, &of.place)))
}

/// The file as values of type `element`, and their shape where that can be known.
fn values(
    file: &[u8],
    source: &DataFile,
    element: &str,
) -> std::result::Result<(Contents, Option<Vec<u64>>), String> {
    let own =
        Numeric::named(element).map(|it| (it.dtype, it.lanes)).or((element == "bool").then_some(("b1", 1)));
    let own = own.and_then(|(dtype, lanes)| Some((Stored::named(dtype)?, lanes)));
    let path = source.path.value.to_lowercase();
    if let Some(kind) =
        [".ply", ".obj", ".csv", ".txt", ".png", ".jpg"].into_iter().find(|it| path.ends_with(it))
    {
        return Err(format!(
            "a buffer takes a .npy or a raw file, not {kind}; .ply and .obj belong in [meshes]"
        ));
    }
    let Array { bytes, stored, shape } =
        match array::is_npy(file) || path.ends_with(".npy") || path.ends_with(".npz") {
            true if source.stored.is_some() || source.skip.is_some() => {
                return Err("`stored` and `skip` are for raw files".into());
            }
            true => array::npy(file)?,
            false => raw(file, source, own.map(|it| it.0))?,
        };
    if bytes.is_empty() {
        return Err("it has no values".into());
    }
    let (Some(stored), Some((own, lanes))) = (stored, own) else {
        // A struct takes the bytes as they are, from a record or from a row of numbers.
        return match (stored, own) {
            (Some(stored), _) => {
                let rows = shape
                    .map(|shape| shape[..shape.len().saturating_sub(1)].to_vec())
                    .filter(|rows| !rows.is_empty());
                let bytes = stored.convert(bytes, stored.in_little_endian())?.into();
                Ok((Contents { bytes, number_bytes: Some(stored.bytes) }, rows))
            }
            (None, None) => Ok((Contents::of(bytes), shape)),
            (None, Some(_)) => Err(format!("it holds records, and the buffer holds {element}")),
        };
    };
    let numbers = (bytes.len() / stored.bytes) as u64;
    let shape = match shape.as_deref().unwrap_or(&[numbers]) {
        shape if lanes == 1 => shape.to_vec(),
        [all] | [all, 1] if all % lanes == 0 => vec![all / lanes],
        [rows @ .., last] if *last == lanes => rows.to_vec(),
        shape => return Err(format!("its shape is {shape:?}, and {element} takes rows of {lanes} numbers")),
    };
    Ok((Contents::of(stored.convert(bytes, own)?), Some(shape)))
}

fn raw(file: &[u8], source: &DataFile, own: Option<Stored>) -> std::result::Result<Array, String> {
    let named = |name: &Name| {
        Stored::named(&name.value)
            .ok_or(format!("`{}` is not a type such as float64, uint8 or >i2", name.value))
    };
    let is_text = file.len() >= 16
        && file.contains(&b'\n')
        && file.iter().all(|it| b"0123456789.,+-eE \t\r\n".contains(it));
    if is_text && source.stored.is_none() {
        return Err("it is numbers as text; save them with numpy.save, or give `stored` if it is raw".into());
    }
    let stored = source.stored.as_ref().map(named).transpose()?.or(own);
    let skip =
        source.skip.as_ref().map_or(Ok(0), |it| it.value.evaluate(&Inputs::NONE, Wanted::Whole)?.whole());
    let bytes = skip.ok().and_then(|skip| file.get(usize::try_from(skip).ok()?..));
    let bytes = bytes.ok_or(format!("`skip` must be a plain number from 0 to its {} bytes", file.len()))?;
    match stored.filter(|stored| bytes.len() % stored.bytes != 0) {
        Some(stored) => Err(format!("its {} bytes are not a whole number of {stored}", bytes.len())),
        None => Ok(Array { bytes: bytes.to_vec(), stored, shape: None }),
    }
}

fn declare_mesh(
    file: &mut SceneFile,
    name: &Name,
    mesh: &mesh::Mesh,
    text: &str,
    sizes: &mut Vec<(Name, Size)>,
) {
    use bytemuck::cast_slice;
    let vertices = mesh.positions.len();
    let (primitive, indices) = match (mesh.triangles.len(), mesh.lines.len()) {
        (0, 0) => ("points", ("indices", "uint", 0, &[][..])),
        (0, lines) => ("lines", ("indices", "uint2", lines, cast_slice(&mesh.lines))),
        (triangles, _) => ("triangles", ("indices", "uint3", triangles, cast_slice(&mesh.triangles))),
    };
    let usual = [
        ("positions", "float3", vertices, cast_slice(&mesh.positions)),
        ("normals", "float3", vertices, cast_slice(&mesh.normals)),
        ("colours", "uchar4", vertices, cast_slice(&mesh.colours)),
        indices,
    ];
    let others = mesh.others.iter().filter(|(part, _)| text.contains(&name.part(part).value));
    let others = others.map(|(part, values)| (part.as_str(), "float", vertices, cast_slice(values)));
    for (part, element, count, bytes) in usual.into_iter().chain(others).filter(|it| !it.3.is_empty()) {
        let buffer = Buffer::of(name.place.with(element.into()), whole(count as u64, &name.place));
        sizes.push(size(&name.part(part), "count", count as u64));
        file.buffers.push((name.part(part), Buffer { contents: Some(Contents::of(bytes.into())), ..buffer }));
    }
    let has = |part: &Name| file.buffers.iter().any(|(known, _)| known.value == part.value);
    for draw in
        file.draws.iter_mut().filter(|draw| draw.mesh.as_ref().is_some_and(|it| it.value == name.value))
    {
        draw.take_mesh(primitive, &has);
    }
}
