//! The camera and the sky.

use cugraft_shaders as shaders;

use super::{scope::Scope, varying::Real};
use crate::{
    Error, Result,
    scene::{expression::Wanted, file},
};

const SKIES: [(&str, u32); 4] = [
    ("evening", shaders::EVENING),
    ("sunset", shaders::SUNSET),
    ("studio", shaders::STUDIO),
    ("space", shaders::SPACE),
];

pub(crate) struct Camera {
    pub(crate) position: [Real; 3],
    pub(crate) target: [Real; 3],
    /// From the bottom of the picture to the top, in degrees.
    pub(crate) fov: Real,
}

impl Camera {
    pub(super) fn new(written: &file::Camera, scope: &Scope) -> Result<Self> {
        for number in written.position.iter().chain(written.target.iter().flatten()).chain(&written.fov) {
            if scope.resolve(number)?.value.follows_camera() {
                return Err(Error::new("the camera cannot follow itself").at(&number.place));
            }
        }
        Ok(Self {
            position: scope.vector(Some(&written.position), 0.0)?,
            target: scope.vector(written.target.as_deref(), 0.0)?,
            fov: scope.real_in(written.fov.as_ref(), 40.0, 1.0..=170.0)?,
        })
    }
}

pub(crate) struct Sky {
    /// One of the shaders' skies.
    pub(crate) kind: u32,
    /// The distances at which surfaces start to fade into it, and are gone.
    pub(crate) haze: Option<[f32; 2]>,
}

impl Sky {
    pub(super) fn new(file: &file::SceneFile, scope: &Scope) -> Result<Self> {
        let mut sky = Self { kind: shaders::EVENING, haze: None };
        let Some(file::Sky { kind, haze }) = &file.sky else { return Ok(sky) };
        if let Some(file::Name { value: name, place }) = kind {
            sky.kind = SKIES.iter().find(|(known, _)| known == name).map(|it| it.1).ok_or_else(|| {
                Error::new(format!("there is no sky `{name}`"))
                    .at(place)
                    .suggesting(name, SKIES.map(|it| it.0))
            })?;
        }
        if let Some(haze) = haze {
            let distance =
                |index: usize| scope.constant(&haze[index], Wanted::Real).map(|it| it.real() as f32);
            let (near, far) = (distance(0)?, distance(1)?);
            if !(0.0 <= near && near < far && far.is_finite()) || file.camera.is_none() {
                let error = Error::new("`haze` takes a near and a greater distance from a [camera]");
                return Err(error.at(&haze[0].place));
            }
            sky.haze = Some([near, far]);
        }
        Ok(sky)
    }
}
