//! Reads a mesh from a file of any format that cugraft knows.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};

use crate::{input::Input, las, mesh::Mesh, obj, ply, stl, table};

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether its extension is that of a format which [`read_mesh`] takes.
pub fn is_mesh_file(path: &Path) -> bool {
    has_extension(path, &["ply", "obj", "stl", "las", "laz", "xyz", "csv", "tsv"])
}

/// Whether its extension is that of a format in which z is up.
pub fn has_z_up(path: &Path) -> bool {
    has_extension(path, &["stl", "las", "laz"])
}

/// `is_wanted` says which of the vertices' further properties are kept, by their names.
pub fn read_mesh(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Mesh> {
    let mesh = match &*input.extension() {
        "ply" => ply::read(input, is_wanted)?,
        "obj" => obj::read(input)?,
        "stl" => stl::read(input)?,
        "las" | "laz" => las::read(input, is_wanted)?,
        "xyz" | "csv" | "tsv" => table::read(input, is_wanted)?,
        _ => {
            return Err(Error::file("a mesh is a .ply, .obj, .stl, .las, .laz, .xyz, .csv or .tsv file")
                .with_help("if it is a table of points, end its name with .xyz"));
        }
    };
    if mesh.positions.is_empty() {
        return Err(Error::file("it has no vertices"));
    }
    Ok(mesh)
}
