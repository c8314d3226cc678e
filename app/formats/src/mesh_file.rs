//! Reads a model from a file of any format that cugraft knows.

use std::path::Path;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::home;

use crate::{
    gltf,
    input::{Input, Opener, io_error},
    las, limits,
    model::Model,
    obj, ply, splats, stl, table,
};

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether its extension is that of a format which [`read_model`] takes.
pub fn is_mesh_file(path: &Path) -> bool {
    has_extension(path, &["ply", "obj", "gltf", "glb", "stl", "las", "laz", "splat", "xyz", "csv", "tsv"])
}

/// Whether its extension is that of a format in which z is up.
pub fn has_z_up(path: &Path) -> bool {
    has_extension(path, &["stl", "las", "laz"])
}

/// Reads the file at a program's path, and the files that it names. Returns the model and its notes.
pub fn load_model(path: &Path) -> Result<(Model, Vec<String>)> {
    let path = home::expand(path);
    let open = |path: &Path| Input::open(path, limits::DATA_BYTES);
    let model = open(&path).map_err(io_error).and_then(|input| read_model(&input, &open, &|_| false));
    let model = model.map_err(|error| error.context(format!("cannot read {}", path.display())))?;
    let notes = model.notes(&path.to_string_lossy());
    Ok((model, notes))
}

/// As [`load_model`], with its parts joined into one mesh.
pub fn load_whole_model(path: &Path) -> Result<(Model, Vec<String>)> {
    let (mut model, mut notes) = load_model(path)?;
    if model.has_more_than_colours() {
        notes.push(format!("in {}, textures and transparency are left out of one mesh", path.display()));
    }
    let mesh = model.take_mesh().map_err(|error| error.context(format!("cannot read {}", path.display())))?;
    Ok((Model::from(mesh).with_splats(model.splats), notes))
}

/// `is_wanted` says which of the vertices' further properties are kept, by their names.
pub fn read_model(input: &Input, open: Opener, is_wanted: &dyn Fn(&str) -> bool) -> Result<Model> {
    let model = match &*input.extension() {
        "ply" => ply::read(input, is_wanted)?,
        "splat" => {
            let (centres, splats) = splats::read(input)?;
            Model::from(centres).with_splats(Some(splats))
        }
        "obj" => obj::read(input, open)?,
        "gltf" | "glb" => gltf::read(input, open)?,
        "stl" => stl::read(input)?.into(),
        "las" | "laz" => las::read(input, is_wanted)?.into(),
        "xyz" | "csv" | "tsv" => table::read(input, is_wanted)?.into(),
        _ => {
            let kinds = ".ply, .obj, .stl, .gltf, .glb, .las, .laz, .splat, .xyz, .csv or .tsv";
            return Err(Error::file(format!("a mesh is a {kinds} file"))
                .with_help("if it is a table of points, end its name with .xyz"));
        }
    };
    if model.is_empty() {
        return Err(Error::file("it has no vertices"));
    }
    Ok(model)
}
