//! Which way is up, the camera and the lighting.

use cugraft_error::{Error, Result};
use cugraft_world::{Camera, Lighting, Object, Projection, Sky, Up};

use super::{
    bindings::{Bindings, CameraProperty as Property},
    scope::Scope,
};
use crate::scene::{expression::Wanted, file};

pub(super) fn up(file: &file::SceneFile) -> Result<Up> {
    file.up.as_ref().map_or(Ok(Up::default()), |name| name.one_of("`up` axis", &Up::NAMED))
}

/// The scene's own, or else one that holds its first image. Without either, the view is fitted.
pub(super) fn camera(
    scope: &Scope,
    objects: &[Object],
    up: Up,
    bindings: &mut Bindings,
) -> Result<Option<Camera>> {
    let Some(written) = &scope.file.camera else {
        let first_image = objects.iter().find_map(|object| object.geometry.as_image());
        return Ok(first_image.map(|image| Camera::facing(image, up)));
    };
    let lists = [&written.target, &written.orthographic].into_iter().flatten().flatten();
    for number in written.position.iter().chain(lists).chain(&written.fov) {
        if scope.resolve(number)?.value.follows_camera() {
            return Err(Error::new("the camera cannot follow itself or the mouse").at(&number.place));
        }
    }
    let mut point = |numbers, property: fn(usize) -> Property| -> Result<_> {
        let parts = scope.vector(numbers, 0.0)?;
        Ok([0, 1, 2].map(|axis| bindings.bind_camera(property(axis), parts[axis].clone())))
    };
    let position = point(Some(&written.position), Property::Position)?;
    let target = point(written.target.as_deref(), Property::Target)?;
    let fov = scope.real_in(written.fov.as_ref(), Camera::DEFAULT_FOV.into(), 1.0..=170.0)?;
    let fov = bindings.bind_camera(Property::Fov, fov);
    let mut side = |axis, number| -> Result<_> {
        Ok(bindings.bind_camera(Property::Span(axis), scope.real_in(number, 0.0, 1e-18..=1e18)?))
    };
    let projection = match written.orthographic.as_deref() {
        None => Projection::Perspective,
        Some(sides) => {
            let width = sides.first().filter(|_| sides.len() == 2);
            Projection::Orthographic([side(0, width)?, side(1, sides.last())?])
        }
    };
    Ok(Some(Camera { position, target, fov, projection, is_flat: false }))
}

pub(super) fn lighting(file: &file::SceneFile, scope: &Scope, objects: &[Object]) -> Result<Lighting> {
    let has_image = objects.iter().any(|object| object.geometry.as_image().is_some());
    let sky = if has_image { Sky::Studio } else { Sky::Evening };
    let mut lighting = Lighting { sky, haze: None, background: None };
    let Some(file::Sky { kind, haze, background }) = &file.sky else { return Ok(lighting) };
    lighting.sky = kind.as_ref().map_or(Ok(sky), |kind| kind.one_of("sky", &Sky::NAMED))?;
    if let Some(haze) = haze {
        let distance = |index: usize| scope.constant(&haze[index], Wanted::Real).map(|it| it.real() as f32);
        let (near, far) = (distance(0)?, distance(1)?);
        if !(0.0 <= near && near < far && far.is_finite()) || file.camera.is_none() {
            let error = Error::new("`haze` takes a near and a greater distance from a [camera]");
            return Err(error.at(&haze[0].place));
        }
        lighting.haze = Some([near, far]);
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
        lighting.background = Some([part(0)?, part(1)?, part(2)?]);
    }
    Ok(lighting)
}
