//! Pictures, and the files that they go into.

use std::{path::PathBuf, sync::Mutex};

use cugraft::DevicePicture;
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    array::Array,
    deferred::{Deferred, free_dropped},
    waiting::{Failure, Outcome, reach, released, turn},
};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Picture(pub(crate) Deferred<DevicePicture>);

#[pymethods]
impl Picture {
    #[getter]
    fn rgb(&self) -> Array {
        Array(self.0.alike(self.0.rgb().clone()))
    }

    #[getter]
    fn depth(&self) -> Option<Array> {
        self.0.depth().map(|depth| Array(self.0.alike(depth.clone())))
    }

    fn png(&self, py: Python) -> PyResult<Vec<u8>> {
        released(py, || {
            let mut bytes = Vec::new();
            self.on_host()?.write_png(&mut bytes).map_err(Failure::new)?;
            Ok(bytes)
        })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        released(py, || Ok(self.on_host()?.save_png(path)?))
    }
}

impl Picture {
    fn on_host(&self) -> Outcome<cugraft::Picture> {
        reach(self.0.rgb().ready())?;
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
        released(py, || Ok(Self(Mutex::new(Some(cugraft::Video::new(path, size, fps)?)))))
    }

    fn add(&self, py: Python, picture: &Picture) -> PyResult<()> {
        released(py, || match &*turn(&self.0)? {
            Some(video) => Ok(video.add(&picture.on_host()?)?),
            None => Err(PyValueError::new_err("the video is closed").into()),
        })
    }

    /// One that is not whole gets a name that says so.
    fn end(&self, py: Python, is_whole: bool) -> PyResult<()> {
        released(py, || {
            Ok(turn(&self.0)?.take().filter(|_| is_whole).map_or(Ok(()), cugraft::Video::finish)?)
        })
    }
}
