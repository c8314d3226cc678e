//! Volumes and splats beside the other passes. Python's tests check them against plain renderers.

use cugraft::{
    Backend, Camera, Geometry, Mesh, Object, ObjectKind, Options, Picture, Raster, Session, Source, Splats,
    Volume,
};
use cugraft_session::{SessionInternals, sight};

use super::support::*;
use crate::{
    register,
    support::{ALL_RASTERS, Suite, drawn_by, folder_with, image::Image, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_mesh_in_a_volume_is_dimmed_by_what_is_before_it,
        a_splat_keeps_its_shape_as_the_picture_is_resized,
        volumes_and_splats_bloom,
        strips_of_volumes_and_splats_join,
        a_pick_names_a_sample_or_a_splat,
    );
    register!(suite.test(&[]): a_file_of_splats_gives_them_or_their_centres);
}

const SHAPE: [usize; 3] = [5, 4, 3];
const CUBE: [[f64; 3]; 2] = [[-1.0; 3], [1.0; 3]];

/// From 0 to 1 in the cube, with another slope along each axis.
fn ramp([x, y, z]: [f64; 3]) -> f64 {
    0.5 + 0.3 * x - 0.15 * y + 0.05 * z
}

fn ramp_field() -> Source<'static> {
    let place = |index: usize| {
        let sample = [index / 12, index / 3 % 4, index % 3];
        [0, 1, 2].map(|axis| 2.0 * sample[axis] as f64 / (SHAPE[axis] - 1) as f64 - 1.0)
    };
    Source::from(Vec::from_iter((0..60).map(|index| ramp(place(index)) as f32))).reshaped(&SHAPE).unwrap()
}

fn cube(field: Source) -> Volume {
    Volume::new(field).bounds(&CUBE[0], &CUBE[1]).range(0, 1)
}

/// A white splat whose standard deviations are 0.3 along x and 0.1 along y.
fn splat(mean: [f32; 3]) -> Splats<'static> {
    Splats::new(vec![mean], &[[1, 0, 0, 0]], &[[0.3f32, 0.1, 0.2]], &[0.9f32]).colour([1.0; 3])
}

/// Looks down the z axis on black, with parallel rays that reach from y = -1 to 1.
fn facing(mut session: Session) -> Session {
    session.set_camera(Some(Camera::look_at([0.0, 0.0, 5.0], [0.0; 3]).orthographic(2.0))).unwrap();
    session.set_background(Some([0.0; 3])).unwrap();
    session.set_occlusion(false);
    session
}

fn empty_facing(options: Options) -> Session {
    facing(Session::empty(&options).unwrap())
}

/// The x and y of a pixel's centre.
fn place_of([column, row]: [usize; 2], [width, height]: [usize; 2]) -> [f64; 2] {
    let side = 2.0 / height as f64;
    [(column as f64 + 0.5 - width as f64 / 2.0) * side, 1.0 - (row as f64 + 0.5) * side]
}

/// The greatest difference of a pixel's red from what `expected` gives for its x and y.
fn worst(picture: Picture, expected: impl Fn([f64; 2]) -> f64) -> f64 {
    let image = Image::from(picture);
    let size = [image.width, image.height()];
    let errors = image.pixels.iter().enumerate().map(|(index, pixel)| {
        let place = place_of([index % image.width, index / image.width], size);
        (f64::from(pixel[0]) - expected(place)).abs()
    });
    errors.fold(0.0, f64::max)
}

fn encoded(light: f64) -> f64 {
    255.0 * if light > 0.003_130_8 { 1.055 * light.powf(1.0 / 2.4) - 0.055 } else { 12.92 * light }
}

/// The sheet fills the left half at z = 0.4, and hides the rest of the volume.
fn a_mesh_in_a_volume_is_dimmed_by_what_is_before_it(backend: Backend) {
    let sheet = SQUARE.map(|[x, y, _]| [x - 1.0, 2.0 * y, 0.4]);
    for raster in ALL_RASTERS {
        let mut session = empty_facing(drawn_by(backend, raster).resolution(48, 48));
        session.set_background(Some([1.0; 3])).unwrap();
        session.insert("smoke", cube(ramp_field()).density(1.5).colour([0.0; 3])).unwrap();
        session.insert("sheet", Mesh::new(&sheet, &HALVES).colour([1.0; 3]).lit(false)).unwrap();
        let error = worst(session.render().unwrap(), |[x, y]| {
            let back = if x < 0.0 { 0.4 } else { -1.0 };
            encoded((-1.5 * (1.0 - back) * ramp([x, y, (1.0 + back) / 2.0])).exp())
        });
        assert!(error < 1.5, "{raster:?} is off by {error}");
        session.close().unwrap();
    }
}

fn a_splat_keeps_its_shape_as_the_picture_is_resized(backend: Backend) {
    for raster in [Raster::Hardware, Raster::Cuda] {
        let mut session = empty_facing(drawn_by(backend, raster).resolution(32, 32));
        session.insert("splat", splat([0.2, -0.3, 0.0])).unwrap();
        for [width, height] in [[32, 32], [203, 117], [17, 40]] {
            session.resize([width, height]).unwrap();
            let blur = 0.3 * (2.0 / f64::from(height)).powi(2);
            let error = worst(session.render().unwrap(), |[x, y]| {
                let distance = (x - 0.2).powi(2) / (0.09 + blur) + (y + 0.3).powi(2) / (0.01 + blur);
                255.0 * 0.9 * (-0.5 * distance).exp()
            });
            assert!(error < 1.5, "{raster:?} is off by {error} at {width}×{height}");
        }
        session.close().unwrap();
    }
}

fn volumes_and_splats_bloom(backend: Backend) {
    let small_cube = Volume::new(ramp_field()).bounds(&[-0.3; 3], &[0.3; 3]).density(50).colour([1.0; 3]);
    let objects: [Object; 2] = [small_cube.into(), splat([0.0; 3]).into()];
    let [plain, bloomed] = ["", "post = { use = 'bloom', strength = 0.8 }"].map(|post| {
        let text = format!(
            "steps = []\n{post}\nbuffers.any = {{ type = 'float3', count = 1 }}
             draw = {{ name = 'any', primitive = 'points', positions = 'any' }}"
        );
        let mut session = facing(Session::new(&scene_from(&text, ""), &small(backend)).unwrap());
        session.set_visible("any", false).unwrap();
        objects.clone().map(|object| {
            session.insert("it", object).unwrap();
            Image::from(session.capture().unwrap())
        })
    });
    // This pixel is at y = 0.42, just above either.
    let [middle, above] = [32, 18].map(|row| row * 96 + 48);
    for (plain, bloomed) in plain.iter().zip(&bloomed) {
        assert!(plain.pixels[middle][0] > 200 && bloomed.pixels[middle][0] > 200);
        assert!(plain.pixels[above] == [0; 3] && bloomed.pixels[above][0] > 3, "{:?}", bloomed.pixels[above]);
    }
}

/// At this width a strip has 256 rows, and a picture of over 512 has strips.
fn strips_of_volumes_and_splats_join(backend: Backend) {
    let mut session = empty_facing(drawn_by(backend, Raster::Cuda).resolution(16384, 514));
    session.insert("smoke", cube(ramp_field()).density(1).colour([1.0; 3])).unwrap();
    session.insert("splat", splat([3.0, 0.05, 0.0])).unwrap();
    let error = worst(session.render().unwrap(), |[x, y]| {
        if x.abs() < 1.0 {
            return encoded(1.0 - (-2.0 * ramp([x, y, 0.0])).exp());
        }
        255.0 * 0.9 * (-0.5 * ((x - 3.0).powi(2) / 0.09 + (y - 0.05).powi(2) / 0.01)).exp()
    });
    assert!(error < 1.5, "{error}");
}

fn a_pick_names_a_sample_or_a_splat(backend: Backend) {
    let mut session = empty_facing(small(backend));
    let pick = |session: &mut Session, pixel| {
        session.render().unwrap();
        sight::pick(session.frames_mut(), pixel, Default::default(), false).unwrap()
    };
    let x_fastest = Vec::from_iter(
        (0..60)
            .map(|it| [it % 5, it / 5 % 4, it / 20])
            .map(|[x, y, z]| ramp([f64::from(x) / 2.0 - 1.0, f64::from(y) / 1.5 - 1.0, f64::from(z) - 1.0])),
    );
    let axes = [(5, 1), (4, 5), (3, 20)];
    // SAFETY: those are its 60 numbers.
    let turned = unsafe { Source::from_raw(x_fastest.as_ptr() as u64, None, cugraft::Number::F64, &axes) };
    for field in [ramp_field(), turned.unwrap()] {
        session.insert("slice", cube(field).slice_z(0.9)).unwrap();
        let found = pick(&mut session, [64, 42]).unwrap();
        let [x, y] = place_of([64, 42], [96, 64]);
        assert_eq!((&*found.object, &found.parts[..]), ("slice", &[("near x", 3), ("y", 1), ("z", 2)][..]));
        assert!(glam::DVec3::from(found.position).distance([x, y, 0.8].into()) < 0.02, "{found:?}");
        assert!((found.value.unwrap() - ramp([x, y, 0.8])).abs() < 0.01, "{found:?}");
    }
    session.remove("slice").unwrap();

    let means = [[-0.8f32, 0.5, 0.0], [0.5, -0.25, 0.7]];
    let splats = Splats::new(&means, &[[1, 0, 0, 0]; 2], &[[0.1f32; 3]; 2], &[1, 1]).scalars(&[3, 7]);
    session.insert("splats", splats).unwrap();
    let found = pick(&mut session, [64, 40]).unwrap();
    assert_eq!((&*found.object, &found.parts[..], found.value), ("splats", &[("splat", 1)][..], Some(7.0)));
    assert!(glam::DVec3::from(found.position).distance([0.5, -0.25, 0.7].into()) < 0.03, "{found:?}");
    assert_eq!(pick(&mut session, [10, 60]), None);
}

fn a_file_of_splats_gives_them_or_their_centres() {
    let folder = folder_with(&[]);
    let path = folder.path().join("one.splat");
    let floats = [0.2f32, -0.3, 0.0, 0.3, 0.1, 0.2].map(f32::to_le_bytes);
    std::fs::write(&path, [floats.as_flattened(), &[255, 0, 51, 204], &[255, 128, 128, 128]].concat())
        .unwrap();
    let centres = Geometry::load(&path).unwrap();
    assert_eq!((centres.positions, centres.colours), (vec![[0.2, -0.3, 0.0]], Some(vec![[255, 0, 51]])));

    let mut session = empty_facing(drawn_by(Backend::Cpu, Raster::Cuda).resolution(96, 64));
    let object = Object::load(&path).unwrap();
    assert_eq!(object.kind(), ObjectKind::Splats);
    session.insert("it", object).unwrap();
    let loaded = Image::from(session.render().unwrap());
    session.insert("it", splat([0.2, -0.3, 0.0]).opacity(0.8 / 0.9).colour([1.0, 0.0, 0.2])).unwrap();
    assert!(loaded.pixels.iter().any(|pixel| pixel[0] > 190));
    loaded.assert_like(&session.render().unwrap().into(), "loaded-splat");
}
