//! The camera, the up axis and the sky, where a program has chosen them in place of a scene's or the
//! defaults.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{self as world, Projection, Sky, Up, World, colour::to_linear};

use super::{
    appearance::{MAX_MAGNITUDE, check_number},
    colours::{check_srgb, to_unit},
};

/// A perspective camera, in the world's coordinates. The top of its picture is towards the world's
/// [up](crate::Session::set_up).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it is.
    pub position: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
    /// From the bottom of the picture to the top, in degrees, from 1 to 170.
    pub fov: f32,
    pub(super) has_sliders: bool,
}

impl Camera {
    pub(super) const FOV_LIMITS: std::ops::RangeInclusive<f64> = 1.0..=170.0;

    /// One with a field of view of 40 degrees.
    pub fn look_at(position: [impl Into<f64>; 3], target: [impl Into<f64>; 3]) -> Self {
        let position = position.map(Into::into);
        let target = target.map(Into::into);
        Self { position, target, fov: world::Camera::DEFAULT_FOV, has_sliders: false }
    }

    /// With another field of view.
    #[must_use]
    pub fn with_fov(self, fov: f32) -> Self {
        Self { fov, ..self }
    }

    /// Whether its numbers are the session's [sliders](crate::Session::params) `camera`, `target` and `fov`.
    #[must_use]
    pub fn with_sliders(self, has_sliders: bool) -> Self {
        Self { has_sliders, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        for (name, point) in [("camera", self.position), ("target", self.target)] {
            point.iter().try_for_each(|&it| check_number(name, it, Some(-MAX_MAGNITUDE..=MAX_MAGNITUDE)))?;
        }
        if self.position == self.target {
            return Err(Error::input(format!(
                "`camera` and `target` are both at {:?}, so the camera has no direction",
                self.position
            )));
        }
        check_number("fov", self.fov.into(), Some(Self::FOV_LIMITS))
    }
}

#[derive(Default)]
pub(crate) struct ViewChoices {
    /// As its sliders have it.
    pub(super) camera: Option<Camera>,
    /// As the program gave it.
    pub(super) default_camera: Option<Camera>,
    pub(crate) up: Option<Up>,
    pub(crate) sky: Option<Sky>,
    /// In linear light.
    background: Option<[f32; 3]>,
}

impl ViewChoices {
    pub(crate) fn camera(&self) -> Option<Camera> {
        self.camera
    }

    pub(crate) fn set_camera(&mut self, camera: Option<Camera>) -> Result<()> {
        camera.iter().try_for_each(Camera::check)?;
        self.camera = camera;
        self.default_camera = camera;
        Ok(())
    }

    pub(crate) fn set_background(&mut self, srgb: Option<[f32; 3]>) -> Result<()> {
        let srgb = srgb.map(to_unit);
        srgb.into_iter().try_for_each(|srgb| check_srgb("background", srgb))?;
        self.background = srgb.map(|srgb| srgb.map(to_linear));
        Ok(())
    }

    /// Puts all but the camera in `world`. `scene` is the world as the scene describes it, if there is one.
    pub(crate) fn apply(&self, world: &mut World, scene: Option<&World>) {
        world.up = self.up.unwrap_or(world.up);
        world.lighting.sky = self.sky.unwrap_or(world.lighting.sky);
        world.lighting.background = self.background.or(scene.and_then(|scene| scene.lighting.background));
    }

    /// The next frame's camera, where `world` has the scene's, if any. With `None` the view is fitted.
    pub(crate) fn choose_camera(&self, world: &World) -> Option<world::Camera> {
        if let Some(Camera { position, target, fov, .. }) = self.camera {
            let projection = Projection::Perspective;
            return Some(world::Camera { position, target, fov, projection, is_flat: false });
        }
        world.camera.or_else(|| {
            let mut visible = world.visible();
            let first = visible.next().filter(|first| first.instances.is_none())?;
            let image = first.geometry.as_image()?;
            visible.next().is_none().then(|| world::Camera::facing(image, world.up))
        })
    }
}
