//! The camera, the up axis, the light, the axes, the title and the clip planes, where a program has chosen
//! them in place of a scene's or the defaults.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{self as world, ClipPlane, Sky, Up, World, colour::to_linear};

use super::colours::{check_srgb, to_unit};
use crate::{
    cameras::{Camera, CameraBatch},
    numbers::{MAX_MAGNITUDE, check_number},
};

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
    is_background_transparent: bool,
    pub(crate) shadows: Option<bool>,
    pub(crate) occlusion: Option<bool>,
    pub(crate) ground: Option<bool>,
    pub(crate) axes: Option<[String; 3]>,
    pub(crate) title: String,
    /// As their sliders have them. They follow a scene's.
    pub(super) clip_planes: Vec<ClipPlane>,
    /// As the program gave them.
    pub(super) default_clip_planes: Vec<ClipPlane>,
}

/// Fails unless each of these is a plane, and they are few enough beside so many `others`.
pub fn check_clip_planes(planes: &[ClipPlane], others: usize) -> Result<()> {
    let (count, max) = (planes.len() + others, ClipPlane::MAX_COUNT);
    if count > max {
        return Err(Error::input(format!("there are {count} clip planes, and the maximum is {max}")));
    }
    for plane in planes {
        let mut numbers = plane.point.into_iter().chain(plane.normal);
        numbers.try_for_each(|number| check_number("clip", number, Some(-MAX_MAGNITUDE..=MAX_MAGNITUDE)))?;
        if plane.normal == [0.0; 3] {
            return Err(Error::input("a clip plane's normal must not be zeros"));
        }
    }
    Ok(())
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
        self.is_background_transparent = false;
        Ok(())
    }

    pub(crate) fn set_transparent_background(&mut self) {
        self.background = Some([1.0; 3]);
        self.is_background_transparent = true;
    }

    /// They have been checked.
    pub(crate) fn set_clip_planes(&mut self, planes: &[ClipPlane]) {
        planes.clone_into(&mut self.clip_planes);
        planes.clone_into(&mut self.default_clip_planes);
    }

    /// Puts all but the camera in `world`. `scene` is the world as the scene describes it, if there is one.
    pub(crate) fn apply(&self, world: &mut World, scene: Option<&World>) {
        world.up = self.up.unwrap_or(world.up);
        let given = scene.map(|scene| scene.lighting).unwrap_or_default();
        let lighting = &mut world.lighting;
        lighting.sky = self.sky.unwrap_or(lighting.sky);
        lighting.background = self.background.or(given.background);
        lighting.is_background_transparent = if self.background.is_some() {
            self.is_background_transparent
        } else {
            given.is_background_transparent
        };
        lighting.shadows = self.shadows.or(given.shadows);
        lighting.has_occlusion = self.occlusion.unwrap_or(lighting.has_occlusion);
        lighting.has_ground = self.ground.unwrap_or(lighting.has_ground);
        world.axes = self.axes.clone().or_else(|| scene?.axes.clone());
        world.title.clone_from(scene.filter(|_| self.title.is_empty()).map_or(&self.title, |it| &it.title));
        self.apply_clip_planes(world, scene.map_or(0, |scene| scene.clip_planes.len()));
    }

    /// Puts its planes after the first `kept` of the world's.
    pub(super) fn apply_clip_planes(&self, world: &mut World, kept: usize) {
        world.clip_planes.truncate(kept);
        world.clip_planes.extend(&self.clip_planes);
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
