//! Shapes and calls that the tests of objects share.

use cugraft::{Backend, DeviceArray, ErrorKind, Geometry, Object, Options, Result, Session};
use cugraft_interop::cudarc::driver::result::{ctx, memcpy_htod_sync};

use crate::support::{assert_contains, options};

pub const SQUARE: [[f32; 3]; 4] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
pub const HALVES: [[u32; 3]; 2] = [[0, 1, 2], [0, 2, 3]];

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub fn small(backend: Backend) -> Options {
    options(backend).resolution(96, 64)
}

pub fn empty(backend: Backend) -> Session {
    Session::empty(&small(backend)).unwrap()
}

/// Points along a helix, all different.
pub fn helix(count: usize) -> Vec<[f32; 3]> {
    let point = |angle: f32| [angle.cos(), 0.05 * angle - 0.5, angle.sin()];
    (0..count).map(|index| point(0.4 * index as f32)).collect()
}

/// The distance from `centre`, at `shape` samples from -1 to 1 along each axis, with z running fastest.
pub fn distances(shape: [usize; 3], centre: [f32; 3]) -> Vec<f32> {
    let [x, y, z] = shape;
    let distance = |cell: [usize; 3]| {
        let along = |axis: usize| 2.0 * cell[axis] as f32 / (shape[axis] - 1) as f32 - 1.0 - centre[axis];
        glam::Vec3::from([0, 1, 2].map(along)).length()
    };
    (0..x * y * z).map(|index| distance([index / (y * z), index / z % y, index % z])).collect()
}

#[track_caller]
pub fn assert_on_sphere(geometry: &Geometry, centre: [f32; 3], radius: f32) {
    assert!(geometry.triangles.len() > 50, "{} triangles", geometry.triangles.len());
    for &position in &geometry.positions {
        let found = glam::Vec3::from(position).distance(centre.into());
        assert!((found - radius).abs() < 0.02, "{position:?} is {found} from the centre, not {radius}");
    }
}

/// Makes it the object `it`, and exports the world.
#[track_caller]
pub fn export_of<'a>(session: &mut Session, object: impl Into<Object<'a>>) -> Geometry {
    session.insert("it", object).unwrap();
    session.export().unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("it was not refused with {parts:?}") };
    assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    assert_contains(&error.to_string(), parts);
}

/// Replaces the start of a lent array between two frames, as another library would.
pub fn write_in_place<T: bytemuck::Pod>(session: &mut Session, array: &DeviceArray, values: &[T]) {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    assert!(bytes.len() <= 4 * array.shape().iter().product::<usize>());
    session.finish().unwrap();
    // SAFETY: the array has room, nothing is running, and `finish` has made the session's context current.
    unsafe {
        if array.device().is_some() {
            memcpy_htod_sync(array.address(), bytes).unwrap();
            ctx::synchronize().unwrap();
        } else {
            std::ptr::copy(bytes.as_ptr(), array.address() as *mut u8, bytes.len());
        }
    }
}

pub fn contents<T: bytemuck::Pod>(array: &DeviceArray) -> Vec<T> {
    let copy = array.to_host().unwrap();
    let bytes = 4 * copy.shape().iter().product::<usize>();
    // SAFETY: the copy is on the host, and has so many bytes.
    bytemuck::pod_collect_to_vec(unsafe { std::slice::from_raw_parts(copy.address() as *const u8, bytes) })
}
