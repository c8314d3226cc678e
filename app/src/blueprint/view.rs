//! The camera and the sky.

use cugraft_shaders as shaders;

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
    pub(super) fn new(scope: &Scope, draws: &[Draw]) -> Result<Option<Self>> {
        const USUAL_FOV: f64 = 40.0;
        let Some(written) = &scope.file.camera else {
            return Ok(draws.iter().find_map(|draw| draw.image).map(|image| {
                let ([x, y], span) =
                    (image.at([0.5; 2]), [0, 1].map(|axis| (image.high[axis] - image.low[axis]).abs()));
                Self {
                    position: [x, y, 2.0 * span[0].max(span[1])].map(Real::Fixed),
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
}

impl Sky {
    pub(super) fn new(file: &file::SceneFile, scope: &Scope) -> Result<Self> {
        let mut sky = Self { kind: shaders::EVENING, haze: None };
        let Some(file::Sky { kind, haze }) = &file.sky else { return Ok(sky) };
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
        Ok(sky)
    }
}
