//! Which way is up, the camera and the lighting.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{
    Bloom, Camera, ClipPlane, Intrinsics, Lighting, Object, PoseConvention, Projection, Sky, Up,
};

use super::bindings::{Bindings, BloomProperty, CameraProperty, ClipProperty};
use crate::{
    bounded::MAX_VALUE,
    expression::{Number, ResultType},
    file::{CalibrationSpec, CameraSpec, SceneFile},
    scope::Scope,
};

pub(super) fn up(file: &SceneFile) -> Result<Up> {
    file.up.as_ref().map_or(Ok(Up::default()), |name| name.one_of("`up` axis", &Up::NAMED))
}

/// The scene's own camera, or else one that faces its first image. Without either, the view is fitted.
pub(super) fn camera(
    scope: &Scope,
    objects: &[Object],
    up: Up,
    bindings: &mut Bindings,
) -> Result<Option<Camera>> {
    if let Some(written) = &scope.file.camera {
        return written_camera(written, scope, bindings).map(Some);
    }
    let faced = scope.file.draws.iter().position(|draw| draw.can_be_faced());
    Ok(faced.and_then(|index| objects[index].geometry.as_image()).map(|image| Camera::facing(image, up)))
}

fn written_camera(written: &CameraSpec, scope: &Scope, bindings: &mut Bindings) -> Result<Camera> {
    if let Some(calibration) = &written.calibration {
        return calibrated_camera(calibration, scope);
    }
    let mut bind = |property, number: Option<&Number>, default: f64, range| {
        let Some(number) = number else { return Ok(default) };
        if scope.resolve(number)?.value.follows_camera() {
            return Err(Error::scene("the camera cannot follow itself or the mouse").at(&number.location));
        }
        Ok(bindings.bind_camera(property, scope.bounded(number, range)?))
    };
    let mut point = |property: fn(usize) -> CameraProperty, parts: &[Number]| -> Result<_> {
        let mut part = |axis| bind(property(axis), parts.get(axis), 0.0, -MAX_VALUE..=MAX_VALUE);
        Ok([part(0)?, part(1)?, part(2)?])
    };
    let position = point(CameraProperty::Position, &written.position)?;
    let target = point(CameraProperty::Target, written.target.as_deref().unwrap_or_default())?;
    let up = written.up.as_deref().map(|parts| point(CameraProperty::Up, parts)).transpose()?;
    let fov =
        bind(CameraProperty::Fov, written.fov.as_ref(), Camera::DEFAULT_FOV.into(), 1.0..=170.0)? as f32;
    let mut side =
        |axis, number| bind(CameraProperty::Span(axis), number, 0.0, MAX_VALUE.recip()..=MAX_VALUE);
    let projection = match written.orthographic.as_deref() {
        None => Projection::Perspective,
        Some([width, height]) => Projection::Orthographic([side(0, Some(width))?, side(1, Some(height))?]),
        Some(height) => Projection::Orthographic([0.0, side(1, height.first())?]),
    };
    let camera = Camera { position, target, up, fov, projection, is_flat: false };
    if let Some(parts) = written.up.as_ref().filter(|_| !bindings.moves_camera() && !camera.has_usable_up()) {
        return Err(Error::scene("the camera's `up` must not lie along its view").at(&parts[0].location));
    }
    Ok(camera)
}

fn calibrated_camera(written: &CalibrationSpec, scope: &Scope) -> Result<Camera> {
    let numbers = |parts: &[Number]| -> Result<Vec<f64>> {
        parts.iter().map(|part| Ok(scope.constant(part, ResultType::Real)?.real())).collect()
    };
    let flaw = |name: &str, parts: &[Number], why: &str| {
        Error::scene(format!("`{name}` {why}")).at(&parts[0].location)
    };
    let k = numbers(&written.intrinsics)?;
    let mut intrinsics =
        Intrinsics::from_matrix([0, 1, 2].map(|row| [0, 1, 2].map(|column| k[3 * row + column])))
            .map_err(|why| flaw("K", &written.intrinsics, why))?;
    if let Some(size) = &written.size {
        let side =
            |axis: usize| scope.count::<u32>(&size[axis], 1, "a side of the camera's picture").map(f64::from);
        intrinsics.size = Some([side(0)?, side(1)?]);
    }
    let conventions = [("opencv", false), ("opengl", true)];
    let is_opengl =
        written.convention.as_ref().map_or(Ok(false), |it| it.one_of("convention", &conventions))?;
    let is_camera_to_world = written.is_camera_to_world;
    let mut pose = [[0.0, 0.0, 0.0, 1.0]; 4];
    pose.as_flattened_mut()[..written.pose.len()].copy_from_slice(&numbers(&written.pose)?);
    Camera::calibrated(intrinsics, pose, PoseConvention { is_camera_to_world, is_opengl }).map_err(|why| {
        flaw(if is_camera_to_world { "camera_to_world" } else { "world_to_camera" }, &written.pose, why)
    })
}

pub(super) fn bloom(scope: &Scope, bindings: &mut Bindings) -> Result<Option<Bloom>> {
    let Some(written) = &scope.file.bloom else { return Ok(None) };
    let mut bind = |property, key: &str, default: f64| -> Result<f32> {
        let Some((_, values)) = written.keys.iter().find(|(name, _)| name.value == key) else {
            return Ok(default as f32);
        };
        Ok(bindings.bind_bloom(property, scope.bounded(&values[0], f32::MIN.into()..=f32::MAX.into())?)
            as f32)
    };
    Ok(Some(Bloom {
        strength: bind(BloomProperty::Strength, "strength", 0.1)?,
        threshold: bind(BloomProperty::Threshold, "threshold", 0.0)?,
    }))
}

pub(super) fn lighting(scope: &Scope, objects: &[Object]) -> Result<Lighting> {
    let has_image = objects.iter().any(|object| object.geometry.as_image().is_some());
    let usual_sky = if has_image { Sky::Studio } else { Sky::Daylight };
    let file = scope.file;
    let usual = Lighting {
        sky: usual_sky,
        shadows: file.shadows,
        has_occlusion: file.has_occlusion,
        has_ground: file.has_ground,
        ..Lighting::default()
    };
    let Some(written) = &file.sky else { return Ok(usual) };
    let background = written.background.as_ref().map(|channels| background(channels, scope)).transpose()?;
    Ok(Lighting {
        sky: written.kind.as_ref().map_or(Ok(usual_sky), |kind| kind.one_of("sky", &Sky::NAMED))?,
        haze: written.haze.as_ref().map(|distances| haze(distances, scope)).transpose()?,
        background: background.or(written.transparent.as_ref().map(|_| [1.0; 3])),
        is_background_transparent: written.transparent.is_some(),
        ..usual
    })
}

pub(super) fn clip_planes(scope: &Scope, bindings: &mut Bindings) -> Result<Vec<ClipPlane>> {
    let mut planes = Vec::new();
    for (index, written) in scope.file.clip_planes.iter().enumerate() {
        let mut vector = |property: fn(usize) -> ClipProperty, parts: &[Number]| -> Result<_> {
            let mut part = |axis: usize| -> Result<_> {
                let value = scope.bounded(&parts[axis], -MAX_VALUE..=MAX_VALUE)?;
                Ok(bindings.bind_clip_plane(index, property(axis), value))
            };
            Ok([part(0)?, part(1)?, part(2)?])
        };
        let point = vector(ClipProperty::Point, &written.point)?;
        let normal = vector(ClipProperty::Normal, &written.normal)?;
        if normal == [0.0; 3] {
            return Err(
                Error::scene("a clip plane's `normal` must not be zeros").at(&written.normal[0].location)
            );
        }
        if index == ClipPlane::MAX_COUNT {
            let message = format!("a scene has at most {index} clip planes");
            return Err(Error::scene(message).at(&written.point[0].location));
        }
        planes.push(ClipPlane::new(point, normal));
    }
    Ok(planes)
}

fn haze(distances: &[Number], scope: &Scope) -> Result<[f32; 2]> {
    let near = scope.float(&distances[0])?;
    let far = scope.float(&distances[1])?;
    if !(0.0 <= near && near < far && far.is_finite()) || scope.file.camera.is_none() {
        let error = Error::scene("`haze` takes a near and a greater distance from a [camera]");
        return Err(error.at(&distances[0].location));
    }
    Ok([near, far])
}

fn background(channels: &[Number], scope: &Scope) -> Result<[f32; 3]> {
    let channel = |number: &Number| {
        let value = scope.float(number)?;
        if !(0.0..=1.0).contains(&value) {
            let message = format!("a background's red, green and blue run from 0 to 1, and one is {value}");
            let help = "for sRGB bytes, write it as \"#ff8800\"";
            return Err(Error::scene(message).at(&number.location).with_help(help));
        }
        Ok(value)
    };
    Ok([channel(&channels[0])?, channel(&channels[1])?, channel(&channels[2])?])
}
