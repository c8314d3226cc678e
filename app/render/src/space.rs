//! Local space: the world from an origin near what is looked at, in units that suit floats.

use cugraft_world::{Image, Object, OffsetScale, World};
use glam::{DVec3, Vec3};

/// The shaders' arithmetic overflows beyond this.
const MAX_COORDINATE: f64 = 1e18;

/// It has the world's axes. For ordinary coordinates it is the world itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LocalSpace(OffsetScale<3>);

impl LocalSpace {
    /// Its origin is the objects' offset that is nearest the camera, or with no camera the first that is not
    /// zero. Its unit is their largest scale.
    pub(crate) fn of(world: &World) -> Self {
        let mut origin = DVec3::ZERO;
        let mut eye = None;
        if let Some(camera) = &world.camera {
            origin = OffsetScale::for_bounds(camera.position, camera.target).offset.into();
            eye = Some(DVec3::from(camera.position));
        }
        let mut scale = None;
        for coordinates in world.visible().map(coordinates_of) {
            let offset = DVec3::from(coordinates.offset);
            let is_nearer =
                |eye: DVec3| (offset - eye).abs().max_element() < (origin - eye).abs().max_element();
            if eye.map_or(origin == DVec3::ZERO, is_nearer) {
                origin = offset;
            }
            scale = Some(coordinates.scale.max(scale.unwrap_or(0.0)));
        }
        Self(OffsetScale { offset: origin.into(), scale: scale.unwrap_or(1.0) })
    }

    /// A point in the world's coordinates.
    pub fn world_from_local(&self, local: Vec3) -> DVec3 {
        self.0.to_user(local.as_dvec3().into()).into()
    }

    pub(crate) fn local_from_world(&self, point: [f64; 3]) -> DVec3 {
        self.0.to_stored(point).into()
    }

    pub(crate) fn coordinates(&self) -> &OffsetScale<3> {
        &self.0
    }

    /// The length of its unit in the world.
    pub fn unit(&self) -> f64 {
        self.0.scale
    }

    /// What takes stored floats with these coordinates to local space: an offset, and a scale that comes first.
    pub(crate) fn local_from(&self, coordinates: &OffsetScale<3>) -> ([f32; 3], f32) {
        let offset = self.local_from_world(coordinates.offset);
        (offset.to_array().map(narrowed), (coordinates.scale / self.unit()) as f32)
    }
}

/// As a float that the shaders can work with.
pub(crate) fn narrowed(coordinate: f64) -> f32 {
    coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE) as f32
}

/// An object's [`Object::coordinates`]. An image with no poses stores no positions, and gets those that suit its
/// corners.
pub(crate) fn coordinates_of(object: &Object) -> OffsetScale<3> {
    match object.geometry.as_image() {
        Some(&Image { low: [left, top], high: [right, bottom], .. }) if object.instances.is_none() => {
            OffsetScale::for_bounds([left, top, 0.0], [right, bottom, 0.0])
        }
        _ => object.coordinates,
    }
}

/// An image's corner as the shaders take it.
pub(crate) fn stored_corner(object: &Object, [x, y]: [f64; 2]) -> [f32; 2] {
    let coordinates = if object.instances.is_none() { coordinates_of(object) } else { OffsetScale::IDENTITY };
    let [x, y, _] = coordinates.to_stored([x, y, 0.0]);
    [x as f32, y as f32]
}
