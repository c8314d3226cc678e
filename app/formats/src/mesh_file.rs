//! Reads a mesh from a file of any format that cugraft knows.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};

use crate::{input::Input, mesh::Mesh, obj, ply};

/// Whether its extension is that of a format which [`read_mesh`] takes.
pub fn is_mesh_file(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ply") || it.eq_ignore_ascii_case("obj"))
}

/// Reads PLY or OBJ. `is_wanted` says which of the vertices' further properties are kept, by their names.
pub fn read_mesh(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Mesh> {
    let mesh = match &*input.extension() {
        "ply" => ply::read(input, is_wanted)?,
        "obj" => obj::read(input)?,
        _ => return Err(Error::file("a mesh is a .ply or an .obj file")),
    };
    if mesh.positions.is_empty() {
        return Err(Error::file("it has no vertices"));
    }
    Ok(mesh)
}
