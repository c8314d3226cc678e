//! The keywords for the whole picture: the camera, the up axis, the light, the axes, the title and the clip planes.

use cugraft::{Camera, Cameras, ClipPlane, Projection, Session, Sky, Up, check_clip_planes};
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
    is_transparent: bool,
    shadows: Option<bool>,
    occlusion: Option<bool>,
    ground: Option<bool>,
    clip_planes: Option<Vec<ClipPlane>>,
    /// The three names, or none for no axes.
    axes: Option<Vec<String>>,
    title: Option<String>,
    /// Whether the camera's numbers become sliders.
    has_sliders: bool,
}

#[pymethods]
impl View {
    #[new]
    #[pyo3(signature = (
        has_sliders, *, cameras=None, camera=None, target=None, fov=None, up=None, sky=None, background=None,
        is_transparent=false, shadows=None, occlusion=None, ground=None, clip=None, axes=None, title=None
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
        is_transparent: bool,
        shadows: Option<bool>,
        occlusion: Option<bool>,
        ground: Option<bool>,
        clip: Option<Vec<[[f64; 3]; 2]>>,
        axes: Option<Vec<String>>,
        title: Option<String>,
    ) -> Result<Self> {
        let clip_planes = clip.map(|planes| {
            Vec::from_iter(planes.into_iter().map(|[point, normal]| ClipPlane::new(point, normal)))
        });
        clip_planes
            .iter()
            .try_for_each(|planes| check_clip_planes(planes, 0))
            .map_err(Exception::of_arguments)?;
        Ok(Self {
            cameras,
            position: camera,
            target,
            fov,
            up: up.map(|name| by_name(&Up::NAMED, name)).transpose()?,
            sky: sky.map(|name| by_name(&Sky::NAMED, name)).transpose()?,
            background,
            is_transparent,
            shadows,
            occlusion,
            ground,
            clip_planes,
            axes,
            title,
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
        self.set_background(session)?;
        session.set_up(self.up.unwrap_or_default());
        session.set_sky(self.sky.unwrap_or_default());
        session.set_shadows(self.shadows);
        session.set_occlusion(self.occlusion.unwrap_or(true));
        session.set_ground(self.ground.unwrap_or(false));
        session.set_axes(self.axis_names());
        session.set_title(self.title.as_deref().unwrap_or_default());
        session
            .set_clip_planes(self.clip_planes.as_deref().unwrap_or_default())
            .map_err(Exception::of_arguments)
    }

    fn axis_names(&self) -> Option<[&str; 3]> {
        let [x, y, z] = self.axes.as_deref()? else { return None };
        Some([x, y, z])
    }

    fn set_background(&self, session: &mut Session) -> Result<()> {
        if self.is_transparent {
            session.set_transparent_background()
        } else {
            session.set_background(self.background)
        }
        .map_err(Exception::of_arguments)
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
        if self.background.is_some() || self.is_transparent || self.sky.is_some() {
            self.set_background(session)?;
        }
        if self.shadows.is_some() {
            session.set_shadows(self.shadows);
        }
        if let Some(has_occlusion) = self.occlusion {
            session.set_occlusion(has_occlusion);
        }
        if let Some(has_ground) = self.ground {
            session.set_ground(has_ground);
        }
        if let Some(planes) = &self.clip_planes {
            session.set_clip_planes(planes).map_err(Exception::of_arguments)?;
        }
        if self.axes.is_some() {
            session.set_axes(self.axis_names());
        }
        if let Some(title) = &self.title {
            session.set_title(title);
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
