//! The keywords for the whole picture: the camera, the up axis and the sky.

use cugraft::{Camera, Session, Sky, Up};
use pyo3::prelude::*;

use crate::error::{Exception, Result};

/// `None` stands for a keyword that was not given.
#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct View {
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
        has_sliders, *, camera=None, target=None, fov=None, up=None, sky=None, background=None
    ))]
    fn new(
        has_sliders: bool,
        camera: Option<[f64; 3]>,
        target: Option<[f64; 3]>,
        fov: Option<f32>,
        up: Option<&str>,
        sky: Option<&str>,
        background: Option<[f32; 3]>,
    ) -> Result<Self> {
        Ok(Self {
            position: camera,
            target,
            fov,
            up: up.map(|name| by_name(&Up::NAMED, name)).transpose()?,
            sky: sky.map(|name| by_name(&Sky::NAMED, name)).transpose()?,
            background,
            has_sliders,
        })
    }
}

impl View {
    /// Sets all of the view, with the defaults for what was not given.
    pub(crate) fn replace(&self, session: &mut Session) -> Result<()> {
        session.set_camera(self.moved(None)?).map_err(Exception::of_arguments)?;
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
        let previous = session.camera();
        let camera = self.moved(previous)?;
        if camera != previous {
            session.set_camera(camera).map_err(Exception::of_arguments)?;
        }
        if let Err(refusal) = other(session) {
            session.set_camera(previous)?;
            return Err(refusal);
        }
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
