//! Files of objects, and pictures.

use std::path::PathBuf;

use cugraft::{Keyword, Object, Picture, Source, Spelling};
use pyo3::{
    prelude::*,
    types::{PyByteArray, PyDict, PyTuple},
};

use crate::{error::Exception, objects::class_of};

/// An object's name, its class and its keywords.
type LoadedObject<'py> = (String, &'static str, Bound<'py, PyDict>);

/// The objects that draw the file, and warnings about it. Objects with the same texture share its bytes.
#[pyfunction]
pub(crate) fn load(py: Python, path: PathBuf) -> PyResult<(Vec<LoadedObject>, Vec<String>)> {
    // Reading a file starts no threads and opens no device, so a process may still fork afterwards.
    let objects = py.detach(|| Object::load_all(&path)).map_err(Exception::from)?;
    let notes = objects.iter().flat_map(|(_, object)| object.notes()).cloned().collect();
    let objects = objects.into_iter().map(|(name, object)| {
        let class = class_of(Some(object.kind()));
        let keywords = PyDict::new(py);
        for (keyword, value) in object.into_keywords(Spelling::Python) {
            keywords.set_item(keyword, to_python(py, value)?)?;
        }
        Ok((name, class, keywords))
    });
    Ok((objects.collect::<PyResult<_>>()?, notes))
}

fn to_python<'py>(py: Python<'py>, value: Keyword<'static>) -> PyResult<Bound<'py, PyAny>> {
    Ok(match value {
        Keyword::Array(source) => py.import("numpy")?.call_method1("asarray", (FileArray(source),))?,
        Keyword::Number(number) => number.into_pyobject(py)?.into_any(),
        Keyword::Numbers(numbers) => PyTuple::new(py, numbers)?.into_any(),
        Keyword::Switch(is_on) => is_on.into_pyobject(py)?.to_owned().into_any(),
        Keyword::Corners([low, high]) => {
            PyTuple::new(py, [PyTuple::new(py, low)?, PyTuple::new(py, high)?])?.into_any()
        }
    })
}

/// Owns the memory that a file was read into, for a NumPy array that views it.
#[pyclass(frozen, module = "cugraft._native")]
struct FileArray(Source<'static>);

#[pymethods]
impl FileArray {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let number = self.0.number();
        let (address, strides) = self.0.address_and_strides();
        let dtype = py.import("numpy")?.call_method1("dtype", (number.name(),))?;
        let byte_strides = strides.iter().map(|stride| stride * number.bytes() as isize);
        let is_read_only = false;
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", dtype.getattr("str")?)?;
        interface.set_item("shape", PyTuple::new(py, self.0.shape())?)?;
        interface.set_item("strides", PyTuple::new(py, byte_strides)?)?;
        interface.set_item("data", (address, is_read_only))?;
        Ok(interface)
    }
}

/// A picture's rows and columns, and its red, green, blue and alpha.
#[pyfunction]
pub(crate) fn load_picture(py: Python, path: PathBuf) -> PyResult<(u32, u32, Bound<PyByteArray>)> {
    let picture = py.detach(|| Picture::load(path)).map_err(Exception::from)?;
    Ok((picture.height(), picture.width(), PyByteArray::new(py, picture.to_rgba().as_flattened())))
}
