//! Mesh files and pictures.

use std::path::PathBuf;

use cugraft::{Part, Picture, load_model};
use pyo3::{
    prelude::*,
    types::{PyByteArray, PyDict},
};

use crate::error::Exception;

/// An array's bytes, its NumPy type, and its shape without the first axis.
type LoadedArray<'py> = (Bound<'py, PyByteArray>, &'static str, Vec<usize>);

/// An object's name, its class, its arrays by their keywords, and its other keywords.
type LoadedObject<'py> = (String, &'static str, Vec<(&'static str, LoadedArray<'py>)>, Bound<'py, PyDict>);

/// The objects that draw the file, and warnings about it. Objects with the same texture share its bytes.
#[pyfunction]
pub(crate) fn load(py: Python, path: PathBuf) -> PyResult<(Vec<LoadedObject>, Vec<String>)> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    // Reading a file starts no threads and opens no device, so a process may still fork afterwards.
    let (mut model, notes) = py.detach(|| load_model(&path)).map_err(Exception::from)?;
    let parts = model.take_named_parts(&stem).map_err(Exception::from)?;
    let texture = |picture: Picture| array(py, &picture.to_rgba(), "uint8", &[picture.width() as usize, 4]);
    let textures = Vec::from_iter(model.textures.into_iter().map(texture));
    let objects = parts.into_iter().map(|part| {
        let (class, arrays) = arrays(py, &part, &textures);
        let settings = settings(py, &part)?;
        Ok((part.name, class, arrays, settings))
    });
    Ok((objects.collect::<PyResult<_>>()?, notes))
}

fn array<'py, T: bytemuck::Pod>(
    py: Python<'py>,
    values: &[T],
    dtype: &'static str,
    row: &[usize],
) -> LoadedArray<'py> {
    (PyByteArray::new(py, bytemuck::cast_slice(values)), dtype, row.to_vec())
}

/// The class that draws a part, and its arrays.
fn arrays<'py>(
    py: Python<'py>,
    part: &Part,
    textures: &[LoadedArray<'py>],
) -> (&'static str, Vec<(&'static str, LoadedArray<'py>)>) {
    let mesh = &part.mesh;
    let vertices = if mesh.precise_positions.is_empty() {
        array(py, &mesh.positions, "float32", &[3])
    } else {
        array(py, &mesh.precise_positions, "float64", &[3])
    };
    let mut arrays = vec![("vertices", vertices)];
    let channels = if part.material.uses_alpha { 4 } else { 3 };
    let colours = |words: &[u32]| {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(channels));
        array(py, &Vec::from_iter(bytes), "uint8", &[channels])
    };
    if mesh.is_coloured_by_face() {
        arrays.push(("face_colors", colours(&mesh.face_colours)));
    } else if !mesh.colours.is_empty() {
        // Plain `colors` could be taken for the instances'.
        arrays.push((if part.poses.is_empty() { "colors" } else { "vertex_colors" }, colours(&mesh.colours)));
    }
    if part.needs_precise_poses() {
        arrays.push(("poses", array(py, &part.poses, "float64", &[4, 4])));
    } else if !part.poses.is_empty() {
        arrays.push(("poses", array(py, &part.float_poses(), "float32", &[4, 4])));
    }
    if let Some(texture) = part.texture {
        arrays.push(("uv", array(py, &part.uv, "float32", &[2])));
        arrays.push(("texture", textures[texture].clone()));
    }
    let class = if !mesh.triangles.is_empty() {
        arrays.push(("faces", array(py, &mesh.triangles, "int32", &[3])));
        if !mesh.normals.is_empty() {
            arrays.push(("normals", array(py, &mesh.normals, "float32", &[3])));
        }
        "Mesh"
    } else if !mesh.lines.is_empty() {
        arrays.push(("faces", array(py, &mesh.lines, "int32", &[2])));
        "Lines"
    } else {
        "Points"
    };
    (class, arrays)
}

/// The keywords in which a part's material differs from the default.
fn settings<'py>(py: Python<'py>, part: &Part) -> PyResult<Bound<'py, PyDict>> {
    let material = part.material;
    let default = Part::default().material;
    let settings = PyDict::new(py);
    if let Some([red, green, blue]) = part.srgb_colour() {
        settings.set_item("color", (red, green, blue))?;
    }
    for (keyword, own, default) in [
        ("roughness", material.roughness, default.roughness),
        ("metallic", material.metallic, default.metallic),
        ("opacity", material.opacity, default.opacity),
    ] {
        if own != default {
            settings.set_item(keyword, own)?;
        }
    }
    if !material.is_lit {
        settings.set_item("lit", false)?;
    }
    if material.uses_alpha {
        settings.set_item("alpha", true)?;
    }
    if material.culls_backs {
        settings.set_item("cull", true)?;
    }
    Ok(settings)
}

/// A picture's rows and columns, and its red, green, blue and alpha.
#[pyfunction]
pub(crate) fn load_picture(py: Python, path: PathBuf) -> PyResult<(u32, u32, Bound<PyByteArray>)> {
    let picture = py.detach(|| Picture::load(path)).map_err(Exception::from)?;
    Ok((picture.height(), picture.width(), PyByteArray::new(py, picture.to_rgba().as_flattened())))
}
