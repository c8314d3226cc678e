//! Which way is up, the camera and the sky.

use cugraft_shaders as shaders;
use glam::Vec3;

use super::{draws::Draw, scope::Scope, varying::Real};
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

/// The scene's axis that points up, as the quarter turns about x that bring it to +y. The renderer works with y up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Up(pub(crate) u32);

impl Up {
    pub(super) fn new(file: &file::SceneFile) -> Result<Self> {
        const AXES: [(&str, u32); 4] = [("y", 0), ("z", 1), ("-y", 2), ("-z", 3)];
        file.up.as_ref().map_or(Ok(0), |name| name.one_of("`up` axis", &AXES)).map(Self)
    }

    /// 1 or -1: the side of the plane z = 0 from which what lies in it is seen, so that x runs to the right.
    pub(crate) fn facing(self) -> f32 {
        if self.0 < 2 { 1.0 } else { -1.0 }
    }

    /// From the scene's axes to the renderer's.
    pub(crate) fn upright(self, given: Vec3) -> Vec3 {
        (0..self.0).fold(given, |it, _| Vec3::new(it.x, it.z, -it.y))
    }

    /// From the renderer's axes to the scene's.
    pub(crate) fn as_given(self, upright: Vec3) -> Vec3 {
        Self((4 - self.0) % 4).upright(upright)
    }
}

pub(crate) struct Camera {
    pub(crate) position: [Real; 3],
    pub(crate) target: [Real; 3],
    /// From the bottom of the picture to the top, in degrees.
    pub(crate) fov: Real,
    /// For an orthographic one, the width and height that it holds.
    pub(crate) span: Option<[Real; 2]>,
    /// Whether it is there to face an image, so that a drag should slide it and not turn it.
    pub(crate) is_flat: bool,
}

impl Camera {
    /// The scene's own, or else one that holds its first image. Without either, the view is fitted.
    pub(super) fn new(scope: &Scope, draws: &[Draw], up: Up) -> Result<Option<Self>> {
        const USUAL_FOV: f64 = 40.0;
        let Some(written) = &scope.file.camera else {
            return Ok(draws.iter().find_map(|draw| draw.image).map(|image| {
                let ([x, y], span) =
                    (image.at([0.5; 2]), [0, 1].map(|axis| (image.high[axis] - image.low[axis]).abs()));
                Self {
                    position: [x, y, 2.0 * span[0].max(span[1]) * up.facing()].map(Real::Fixed),
                    target: [x, y, 0.0].map(Real::Fixed),
                    fov: Real::Fixed(USUAL_FOV as f32),
                    span: Some(span.map(Real::Fixed)),
                    is_flat: true,
                }
            }));
        };
        let lists = [&written.target, &written.orthographic].into_iter().flatten().flatten();
        for number in written.position.iter().chain(lists).chain(&written.fov) {
            if scope.resolve(number)?.value.follows_camera() {
                return Err(Error::new("the camera cannot follow itself or the mouse").at(&number.place));
            }
        }
        let span = |sides: &'_ [file::Number]| -> Result<_> {
            let side = |number| scope.real_in(number, 0.0, 1e-18..=1e18);
            Ok([side(sides.first().filter(|_| sides.len() == 2))?, side(sides.last())?])
        };
        Ok(Some(Self {
            position: scope.vector(Some(&written.position), 0.0)?,
            target: scope.vector(written.target.as_deref(), 0.0)?,
            fov: scope.real_in(written.fov.as_ref(), USUAL_FOV, 1.0..=170.0)?,
            span: written.orthographic.as_deref().map(span).transpose()?,
            is_flat: false,
        }))
    }
}

pub(crate) struct Sky {
    /// One of the shaders' skies.
    pub(crate) kind: u32,
    /// The distances at which surfaces start to fade into it, and are gone.
    pub(crate) haze: Option<[f32; 2]>,
    /// A linear colour that is seen in its place. The sky still lights the geometry.
    pub(crate) background: Option<[f32; 3]>,
}

impl Sky {
    pub(super) fn new(file: &file::SceneFile, scope: &Scope, draws: &[Draw]) -> Result<Self> {
        let has_image = draws.iter().any(|draw| draw.image.is_some());
        let kind = if has_image { shaders::STUDIO } else { shaders::EVENING };
        let mut sky = Self { kind, haze: None, background: None };
        let Some(file::Sky { kind, haze, background }) = &file.sky else { return Ok(sky) };
        sky.kind = kind.as_ref().map_or(Ok(sky.kind), |kind| kind.one_of("sky", &SKIES))?;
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
        if let Some(parts) = background {
            let part = |index: usize| match scope.constant(&parts[index], Wanted::Real)?.real() {
                part @ 0.0..=1.0 => Ok(part as f32),
                part => Err(Error::new(format!(
                    "a background's red, green and blue run from 0 to 1, and one is {part}"
                ))
                .at(&parts[index].place)
                .with_help("for sRGB bytes, write it as \"#ff8800\"")),
            };
            sky.background = Some([part(0)?, part(1)?, part(2)?]);
        }
        Ok(sky)
    }
}
