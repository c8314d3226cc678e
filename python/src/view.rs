//! The keywords for the whole picture: the camera, the up axis and the sky.

use cugraft::{Camera, Cameras, Projection, Session, Sky, Up};
use pyo3::prelude::*;

use crate::{
    cameras::BorrowedCamera,
    error::{Exception, Result},
    input::Input,
};

/// `None` stands for a keyword that was not given.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct View {
    cameras: Option<BorrowedCamera>,
    position: Option<[f64; 3]>,
    target: Option<[f64; 3]>,
    fov: Option<f32>,
    up: Option<Up>,
    sky: Option<Sky>,
    background: Option<[f32; 3]>,
    /// Whether the camera's numbers become sliders.
    has_sliders: bool,
}

#[pymethods]
impl View {
    #[new]
    #[pyo3(signature = (
        has_sliders, *, cameras=None, camera=None, target=None, fov=None, up=None, sky=None, background=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's")]
    fn new(
        has_sliders: bool,
        cameras: Option<BorrowedCamera>,
        camera: Option<[f64; 3]>,
        target: Option<[f64; 3]>,
        fov: Option<f32>,
        up: Option<&str>,
        sky: Option<&str>,
        background: Option<[f32; 3]>,
    ) -> Result<Self> {
        Ok(Self {
            cameras,
            position: camera,
            target,
            fov,
            up: up.map(|name| by_name(&Up::NAMED, name)).transpose()?,
            sky: sky.map(|name| by_name(&Sky::NAMED, name)).transpose()?,
            background,
            has_sliders,
        })
    }

    /// The CUDA device of each of the camera's arrays that is on one.
    #[getter]
    fn devices(&self) -> Vec<usize> {
        self.inputs().filter_map(|input| input.device).collect()
    }
}

impl View {
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.cameras.iter().flat_map(BorrowedCamera::inputs)
    }

    /// Sets all of the view, with the defaults for what was not given.
    pub(crate) fn replace(&self, session: &mut Session) -> Result<()> {
        match &self.cameras {
            Some(cameras) => session.set_cameras(&cameras.for_library()?),
            None => session.set_camera(self.moved(None)?),
        }
        .map_err(Exception::of_arguments)?;
        session.set_background(self.background).map_err(Exception::of_arguments)?;
        session.set_up(self.up.unwrap_or_default());
        session.set_sky(self.sky.unwrap_or_default());
        Ok(())
    }

    /// Changes what was given, along with what `other` changes. If either is refused, nothing changes.
    pub(crate) fn change_with(
        &self,
        session: &mut Session,
        other: impl FnOnce(&mut Session) -> Result<()>,
    ) -> Result<()> {
        let cameras = self.cameras.as_ref().map(BorrowedCamera::for_library).transpose()?;
        let previous = session.camera();
        let camera = self.moved(previous)?;
        cameras.iter().try_for_each(Cameras::check).map_err(Exception::of_arguments)?;
        camera.iter().try_for_each(Camera::check).map_err(Exception::of_arguments)?;
        other(session)?;
        match cameras {
            Some(cameras) => session.set_cameras(&cameras),
            None if camera != previous => session.set_camera(camera),
            None => Ok(()),
        }
        .map_err(Exception::of_arguments)?;
        // An earlier background would hide a new sky.
        if self.background.is_some() || self.sky.is_some() {
            session.set_background(self.background).map_err(Exception::of_arguments)?;
        }
        if let Some(up) = self.up {
            session.set_up(up);
        }
        if let Some(sky) = self.sky {
            session.set_sky(sky);
        }
        Ok(())
    }

    /// `previous`, with the parts that were given in place of its own.
    fn moved(&self, previous: Option<Camera>) -> Result<Option<Camera>> {
        if self.position.is_none() && self.target.is_none() && self.fov.is_none() {
            return Ok(previous);
        }
        let previous = previous.filter(Camera::is_plain);
        let first = || Some(Camera::look_at(self.position?, [0.0; 3]).with_sliders(self.has_sliders));
        let Some(mut camera) = previous.or_else(first) else {
            let stray = self.target.map(|_| "target").or(self.fov.map(|_| "fov"));
            return match stray {
                Some(name) => {
                    Err(Exception::value(format!("`{name}` needs `camera`, the position to look from")))
                }
                None => Ok(None),
            };
        };
        camera.position = self.position.unwrap_or(camera.position);
        camera.target = self.target.unwrap_or(camera.target);
        camera.fov = self.fov.unwrap_or(camera.fov);
        Ok(Some(camera))
    }
}

fn by_name<T: Copy>(choices: &[(&str, T)], name: &str) -> Result<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|&(_, choice)| choice).ok_or_else(|| Exception::value(format!("there is no `{name}`")))
}

/// The camera that sees a viewer's world, for `_camera.py`.
#[derive(IntoPyObject)]
pub(crate) struct SeeingCamera {
    position: [f64; 3],
    target: [f64; 3],
    up: Option<[f64; 3]>,
    /// It has one of these three.
    fov: Option<f32>,
    orthographic: Option<f64>,
    intrinsics: Option<[[f64; 3]; 3]>,
}

impl From<Camera> for SeeingCamera {
    fn from(camera: Camera) -> Self {
        let (up, projection) = camera.up_and_projection();
        let Camera { position, target, .. } = camera;
        let none = Self { position, target, up, fov: None, orthographic: None, intrinsics: None };
        match projection {
            Projection::Perspective => Self { fov: Some(camera.fov), ..none },
            Projection::Orthographic([_, height]) => Self { orthographic: Some(height), ..none },
            Projection::Calibrated(intrinsics) => {
                let ([fx, fy], [cx, cy]) = (intrinsics.focal_lengths, intrinsics.principal_point);
                Self { intrinsics: Some([[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]]), ..none }
            }
        }
    }
}
