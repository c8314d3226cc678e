//! Mesh files and pictures.

use std::path::PathBuf;

use cugraft::{Geometry, Picture};
use pyo3::{prelude::*, types::PyByteArray};

use crate::error::Exception;

/// An array's keyword, its bytes, its NumPy type, and the numbers in a row.
type LoadedArray<'py> = (&'static str, Bound<'py, PyByteArray>, &'static str, usize);

/// The class that draws the file, that object's arrays, and warnings about the file.
#[pyfunction]
pub(crate) fn load(py: Python, path: PathBuf) -> PyResult<(&'static str, Vec<LoadedArray>, Vec<String>)> {
    // Reading a file starts no threads and opens no device, so a process may still fork afterwards.
    let geometry = py.detach(|| Geometry::load(path)).map_err(Exception::from)?;
    let array = |keyword, bytes: &[u8], dtype, width| (keyword, PyByteArray::new(py, bytes), dtype, width);
    let mut arrays = vec![match &geometry.precise_positions {
        Some(doubles) => array("vertices", bytemuck::cast_slice(doubles), "float64", 3),
        None => array("vertices", bytemuck::cast_slice(&geometry.positions), "float32", 3),
    }];
    if let Some(colours) = &geometry.colours {
        arrays.push(array("colors", colours.as_flattened(), "uint8", 3));
    }
    if let Some(colours) = &geometry.face_colours {
        arrays.push(array("face_colors", colours.as_flattened(), "uint8", 3));
    }
    let class = if !geometry.triangles.is_empty() {
        arrays.push(array("faces", bytemuck::cast_slice(&geometry.triangles), "int32", 3));
        if let Some(normals) = &geometry.normals {
            arrays.push(array("normals", bytemuck::cast_slice(normals), "float32", 3));
        }
        "Mesh"
    } else if !geometry.lines.is_empty() {
        arrays.push(array("faces", bytemuck::cast_slice(&geometry.lines), "int32", 2));
        "Lines"
    } else {
        "Points"
    };
    Ok((class, arrays, geometry.notes().to_vec()))
}

/// A picture's rows and columns, and its red, green, blue and alpha.
#[pyfunction]
pub(crate) fn load_picture(py: Python, path: PathBuf) -> PyResult<(u32, u32, Bound<PyByteArray>)> {
    let picture = py.detach(|| Picture::load(path)).map_err(Exception::from)?;
    Ok((picture.height(), picture.width(), PyByteArray::new(py, picture.to_rgba().as_flattened())))
}
