//! Local space: the world from an origin near what is looked at, in units that suit floats.

use std::iter::once;

use cugraft_shaders::OUTLIERS_ONE_IN;
use cugraft_world::{
    Arrows, Camera, Geometry, Grid, Image, Lines, Object, OffsetScale, Points, Spheres, Splats, Tubes, Up,
    Volume, World,
};
use glam::{DVec3, Vec3};

/// The shaders' arithmetic overflows beyond this.
const MAX_COORDINATE: f64 = 1e18;

/// It has the world's axes. For ordinary coordinates it is the world itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LocalSpace(OffsetScale<3>);

impl LocalSpace {
    /// Its origin and its unit are those of objects: the ones that best suit the camera, or with no camera
    /// those of most of the geometry, so that an object of outliers costs the rest no detail.
    pub fn of(world: &World) -> Self {
        match &world.camera {
            Some(camera) => Self::for_camera(world, camera),
            None if world.visible().all(|object| coordinates_of(object, world.up).is_identity()) => {
                Self::default()
            }
            None => Self::for_fit(world),
        }
    }

    fn for_camera(world: &World, camera: &Camera) -> Self {
        let own = OffsetScale::for_bounds(camera.position, camera.target);
        let objects = || world.visible().map(|object| coordinates_of(object, world.up));
        let distance =
            |offset: &[f64; 3]| (DVec3::from(*offset) - DVec3::from(camera.position)).abs().max_element();
        let offsets = once(own.offset).chain(objects().map(|it| it.offset));
        let offset = offsets.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default();
        let ratio = |scale: f64| (scale / own.scale).max(own.scale / scale);
        let scale =
            objects().map(|it| it.scale).min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)).then(b.total_cmp(&a)));
        let holds_eye = |scale: &f64| distance(&offset) / scale < 1e-3 * MAX_COORDINATE;
        Self(OffsetScale { offset, scale: scale.filter(holds_eye).unwrap_or(own.scale) })
    }

    fn for_fit(world: &World) -> Self {
        let mut objects =
            Vec::from_iter(world.visible().map(|it| (coordinates_of(it, world.up), weight_of(it))));
        let total: f64 = objects.iter().map(|(_, weight)| weight).sum();
        // The least value that so large a share of the weight does not exceed.
        let mut quantile = |value: &dyn Fn(&OffsetScale<3>) -> f64, share: f64| {
            objects.sort_unstable_by(|(a, _), (b, _)| value(a).total_cmp(&value(b)));
            let mut sum = 0.0;
            let below = objects.iter().take_while(|(_, weight)| {
                sum += weight;
                sum <= share * total
            });
            value(&objects[below.count().min(objects.len() - 1)].0)
        };
        let offset = [0, 1, 2].map(|axis| quantile(&|it| it.offset[axis], 0.5));
        let scale = quantile(&|it| it.scale, 1.0 - 1.0 / f64::from(OUTLIERS_ONE_IN));
        Self(OffsetScale { offset, scale })
    }

    /// How much say a world has, where several processes choose one space.
    pub fn weight(world: &World) -> f64 {
        world.visible().map(weight_of).sum()
    }

    /// One that another process has chosen.
    pub fn with(coordinates: OffsetScale<3>) -> Self {
        Self(coordinates)
    }

    /// A point in the world's coordinates.
    pub fn world_from_local(&self, local: Vec3) -> DVec3 {
        self.0.to_user(local.as_dvec3().into()).into()
    }

    pub(crate) fn local_from_world(&self, point: [f64; 3]) -> DVec3 {
        self.0.to_stored(point).into()
    }

    pub fn coordinates(&self) -> &OffsetScale<3> {
        &self.0
    }

    /// The length of its unit in the world.
    pub fn unit(&self) -> f64 {
        self.0.scale
    }

    /// What takes stored floats with these coordinates to local space: an offset, and a scale that comes first.
    pub fn local_from(&self, coordinates: &OffsetScale<3>) -> ([f32; 3], f32) {
        let offset = self.local_from_world(coordinates.offset);
        (offset.to_array().map(narrowed), narrowed(coordinates.scale / self.unit()))
    }
}

/// The most corners that an object can have, as the fit counts them.
fn weight_of(object: &Object) -> f64 {
    let corners = match &object.geometry {
        Geometry::Points(Points { vertices, .. })
        | Geometry::Spheres(Spheres { vertices, .. })
        | Geometry::Splats(Splats { vertices, .. }) => f64::from(vertices.primitives.max),
        Geometry::Lines(Lines { vertices, .. })
        | Geometry::Tubes(Tubes { vertices, .. })
        | Geometry::Arrows(Arrows { vertices, .. }) => 2.0 * f64::from(vertices.primitives.max),
        Geometry::Triangles(mesh) => 3.0 * f64::from(mesh.vertices.primitives.max),
        Geometry::Grid(grid) => f64::from(grid.columns) * f64::from(grid.rows),
        Geometry::Image(_) => 4.0,
        Geometry::Volume(volume) => 8.0 * f64::from(corner_weight(volume)),
    };
    corners * object.instances.map_or(1.0, |instances| instances.count.max.into())
}

/// What each of a volume's corners counts for, so that no cloud of points makes outliers of them.
pub(crate) fn corner_weight(volume: &Volume) -> u32 {
    (volume.sample_count() / 8).clamp(1 << 14, 1 << 22) as u32
}

/// As a float that the shaders can work with.
pub(crate) fn narrowed(coordinate: f64) -> f32 {
    coordinate.clamp(-MAX_COORDINATE, MAX_COORDINATE) as f32
}

/// An object's [`Object::coordinates`]. With no poses, an image or a grid of heights stores no positions, and gets
/// those that suit its corners.
pub(crate) fn coordinates_of(object: &Object, up: Up) -> OffsetScale<3> {
    match &object.geometry {
        _ if object.instances.is_some() => object.coordinates,
        Geometry::Image(Image { low: [left, top], high: [right, bottom], .. }) => {
            OffsetScale::for_bounds([*left, *top, 0.0], [*right, *bottom, 0.0])
        }
        Geometry::Grid(Grid { heights: Some(heights), .. }) => heights.coordinates(up),
        _ => object.coordinates,
    }
}

/// What takes such an object's corners to the floats that the shaders have.
pub(crate) fn corner_coordinates(object: &Object, up: Up) -> OffsetScale<3> {
    if object.instances.is_none() { coordinates_of(object, up) } else { OffsetScale::IDENTITY }
}
