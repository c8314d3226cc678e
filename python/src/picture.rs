//! Pictures, and the files that they go into.

use std::{path::PathBuf, sync::Mutex};

use cugraft::DevicePicture;
use pyo3::prelude::*;

use crate::{
    array::Array,
    deferred::{Deferred, free_dropped},
    error::{Exception, Result},
    gil::{lock, wait_for, without_gil},
};

/// With whether it is recorded in another library's graph.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Picture(pub(crate) Deferred<DevicePicture>, pub(crate) bool);

#[pymethods]
impl Picture {
    #[getter]
    fn rgb(&self) -> Array {
        Array(self.0.derived(self.0.rgb().clone()))
    }

    #[getter]
    fn depth(&self) -> Option<Array> {
        self.0.depth().map(|depth| Array(self.0.derived(depth.clone())))
    }

    #[getter]
    fn normals(&self) -> Option<Array> {
        self.0.normals().map(|normals| Array(self.0.derived(normals.clone())))
    }

    #[getter]
    fn ids(&self) -> Option<Array> {
        self.0.ids().map(|ids| Array(self.0.derived(ids.clone())))
    }

    #[getter]
    fn is_recorded(&self) -> bool {
        self.1
    }

    fn png(&self, py: Python) -> PyResult<Vec<u8>> {
        without_gil(py, || {
            let mut bytes = Vec::new();
            self.on_host()?.write_png(&mut bytes).map_err(Exception::new)?;
            Ok(bytes)
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        without_gil(py, || Ok(self.on_host()?.save(path)?))
    }
}

impl Picture {
    fn on_host(&self) -> Result<cugraft::Picture> {
        wait_for(self.0.rgb().ready())?;
        free_dropped();
        Ok(self.0.to_host()?)
    }
}

/// `None` once it has ended.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Video(Mutex<Option<cugraft::Video>>);

#[pymethods]
impl Video {
    #[new]
    fn new(py: Python, path: PathBuf, size: [u32; 2], fps: Option<f64>) -> PyResult<Self> {
        without_gil(py, || Ok(Self(Mutex::new(Some(cugraft::Video::new(path, size, fps)?)))))
    }

    fn add(&self, py: Python, picture: &Picture) -> PyResult<()> {
        without_gil(py, || self.append(&picture.on_host()?))
    }

    /// `rgb` has three bytes for each pixel, row by row.
    fn add_rgb(&self, py: Python, size: [u32; 2], rgb: &[u8]) -> PyResult<()> {
        without_gil(py, || self.append(&cugraft::Picture::from_rgb(size, rgb.to_vec())?))
    }

    /// One that is not complete gets a name that says so.
    fn end(&self, py: Python, is_complete: bool) -> PyResult<()> {
        without_gil(py, || {
            Ok(lock(&self.0)?.take().filter(|_| is_complete).map_or(Ok(()), cugraft::Video::finish)?)
        })
    }
}

impl Video {
    fn append(&self, picture: &cugraft::Picture) -> Result<()> {
        match &*lock(&self.0)? {
            Some(video) => Ok(video.add(picture)?),
            None => Err(Exception::value("the video is closed")),
        }
    }
}
