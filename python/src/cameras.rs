//! A `Camera` of the package, with its arrays borrowed.

use cugraft::Cameras;
use pyo3::{prelude::*, pybacked::PyBackedStr};

use crate::{
    error::{Exception, Result},
    input::Input,
};

/// `Borrowed` in `_camera.py`.
#[derive(FromPyObject)]
pub(crate) struct BorrowedCamera {
    /// By keyword.
    arrays: Vec<(PyBackedStr, Py<Input>)>,
    is_opengl: bool,
}

impl BorrowedCamera {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arrays.iter().map(|(_, array)| array.get())
    }

    pub(crate) fn for_library(&self) -> Result<Cameras<'_>> {
        let [(first_name, first), (second_name, second), more @ ..] = &self.arrays[..] else {
            return Err(Exception::value("a camera has at least two arrays"));
        };
        let (first, second) = (first.get().source(), second.get().source());
        let cameras = match (&**first_name, &**second_name) {
            ("K", "camera_to_world") => Cameras::calibrated(first, second).camera_to_world(),
            ("K", _) => Cameras::calibrated(first, second),
            _ => Cameras::look_at(first, second),
        };
        let cameras = if self.is_opengl { cameras.opengl() } else { cameras };
        Ok(more.iter().fold(cameras, |cameras, (name, array)| match &**name {
            "up" => cameras.with_up(array.get().source()),
            "fov" => cameras.with_fov(array.get().source()),
            _ => cameras.orthographic(array.get().source()),
        }))
    }
}
