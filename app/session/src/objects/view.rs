//! The camera, the up axis and the sky, where a program has chosen them in place of a scene's or the
//! defaults.

use cugraft_error::Result;
use cugraft_world::{self as world, Sky, Up, World, colour::to_linear};

use super::colours::{check_srgb, to_unit};
use crate::cameras::{Camera, CameraBatch};

#[derive(Default)]
pub(crate) struct ViewChoices {
    /// As its sliders have it.
    pub(super) camera: Option<Camera>,
    /// As the program gave it.
    pub(super) default_camera: Option<Camera>,
    /// It takes the place of any one camera.
    pub(crate) batch: Option<CameraBatch>,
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

    /// The next frame's camera, where `world` has the scene's, if any. With `None` the view is fitted, or is a
    /// batch's. `is_joined` says that the world is only this process's part of the picture.
    pub(crate) fn choose_camera(&self, world: &World, is_joined: bool) -> Option<world::Camera> {
        if self.camera.is_some() || self.batch.is_some() || is_joined {
            return self.camera.map(Camera::for_world);
        }
        world.camera.or_else(|| {
            let mut visible = world.visible();
            let first = visible.next().filter(|first| first.instances.is_none())?;
            let image = first.geometry.as_image()?;
            visible.next().is_none().then(|| world::Camera::facing(image, world.up))
        })
    }
}
