//! Reads the files that a scene's buffers and meshes start from, and declares the sizes and buffers that they bring.

mod array;
mod colours;
mod flaws;
mod kind;
mod lines;
mod memory;
mod mesh;
mod npy;
mod number;
mod obj;
mod ply;
mod polygon;
mod records;
mod store;
mod sweep;

use std::{fmt, fs::File, io, path::Path, sync::Arc};

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    expression::{Expression, Value},
    file::{Buffer, Name, Number, SceneFile, Size},
    text::Place,
};
use mesh::Mesh;
use records::Items;
use store::Store;

/// What a buffer starts as.
#[derive(Clone, PartialEq)]
pub struct Contents {
    store: Arc<Store>,
    /// What the bytes are, until they are [laid out](Self::laid_out) as the buffer's type.
    items: Items,
}

impl Contents {
    fn new(store: Store, items: Items) -> Self {
        Self { store: store.into(), items }
    }

    pub fn bytes(&self) -> u64 {
        self.store.len() as u64
    }

    /// Gives `write` all of it a chunk at a time, with each one's offset.
    pub fn copy(&self, mut write: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        for offset in (0..self.store.len()).step_by(store::CHUNK) {
            let mut chunk = vec![0; store::CHUNK.min(self.store.len() - offset)];
            let failure = |cause| Error::file(format!("cannot start a buffer from its file: {cause}"));
            self.store.read(offset, &mut chunk).map_err(failure)?;
            write(offset, &chunk)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.bytes())
    }
}

/// Takes a path as the scene file has it.
type Opener<'a> = &'a dyn Fn(&str) -> io::Result<File>;

/// `text` is the scene file's. Of a mesh's further properties, only those that it mentions become buffers.
pub(super) fn load(file: &mut SceneFile, text: &str, open: Opener) -> Result<()> {
    let mut sizes = Vec::new();
    for (name, buffer) in &mut file.buffers {
        let Some(source) = &buffer.file else { continue };
        let (contents, shape) = array::read(&opened(&source.path, open)?, source, &buffer.element.value)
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
        let is_wanted = |property: &str| text.contains(&name.part(property).value);
        let mesh = read_mesh(&opened(&path, open)?, Path::new(&path.value), &is_wanted)
            .map_err(|cause| unreadable(&path, cause))?;
        file.notes.extend(mesh.flaws.notes(&path.value));
        declare_mesh(file, &name, mesh, &mut sizes).map_err(|cause| unreadable(&path, cause))?;
    }
    file.sizes.splice(..0, sizes);
    Ok(())
}

fn opened(path: &Name, open: Opener) -> Result<File> {
    open(&path.value)
        .map_err(|cause| unreadable(path, cause).with_help("the path is relative to the scene file"))
}

fn unreadable(path: &Name, cause: impl fmt::Display) -> Error {
    Error::file(format!("cannot read {}: {cause}", path.value)).at(&path.place)
}

fn whole(value: u64, place: &Place) -> Number {
    place.with(Expression::Constant(Value::Whole(value as i64)))
}

fn size(of: &Name, part: &str, value: u64) -> (Name, Size) {
    (of.part(part), Size::fixed(whole(value, &of.place)))
}

fn read_mesh(
    file: &File,
    path: &Path,
    is_wanted: &dyn Fn(&str) -> bool,
) -> std::result::Result<Mesh, String> {
    let mesh = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("ply") => ply::read(file, is_wanted),
        Some("obj") => obj::read(file),
        _ => Err("a mesh is a .ply or an .obj file".into()),
    }?;
    if mesh.positions.is_empty() { Err("it has no vertices".into()) } else { Ok(mesh) }
}

fn declare_mesh(
    file: &mut SceneFile,
    name: &Name,
    mesh: Mesh,
    sizes: &mut Vec<(Name, Size)>,
) -> std::result::Result<(), String> {
    let first_part = file.buffers.len();
    let mut declare = |part: &str, element: &str, count: usize, store: Store| {
        if count > 0 {
            let buffer = Buffer::of(name.place.with(element.into()), whole(count as u64, &name.place));
            let contents = Some(Contents::new(store, Items::Bytes));
            sizes.push(size(&name.part(part), "count", count as u64));
            file.buffers.push((name.part(part), Buffer { contents, ..buffer }));
        }
    };
    let primitive = match (mesh.triangles.len(), mesh.lines.len()) {
        (0, 0) => "points",
        (0, _) => "lines",
        _ => "triangles",
    };
    declare("positions", "float3", mesh.positions.len(), Store::of(mesh.positions)?);
    declare("normals", "float3", mesh.normals.len(), Store::of(mesh.normals)?);
    declare("colours", "uchar4", mesh.colours.len(), Store::of(mesh.colours)?);
    declare("indices", "uint3", mesh.triangles.len(), Store::of(mesh.triangles)?);
    declare("indices", "uint2", mesh.lines.len(), Store::of(mesh.lines)?);
    for (part, values) in mesh.others {
        declare(&part, "float", values.len(), Store::of(values)?);
    }
    let has = |part: &Name| file.buffers[first_part..].iter().any(|(known, _)| known.value == part.value);
    for draw in
        file.draws.iter_mut().filter(|draw| draw.mesh.as_ref().is_some_and(|it| it.value == name.value))
    {
        draw.take_mesh(primitive, &has);
    }
    Ok(())
}
