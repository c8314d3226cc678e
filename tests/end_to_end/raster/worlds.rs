//! Each way of describing geometry, against the same geometry spelt out plainly on the host.

use std::f32::consts::{PI, TAU};

use cugraft::{Backend, Camera, Lines, Mesh, Object, Points, Properties, Raster, Session, Sky, Source, Up};
use glam::{Affine3A, Mat4, Quat, Vec3};

use crate::{
    register,
    support::{ALL_RASTERS, Suite, after, drawn_by, image::Image, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        instances_match_copies_posed_on_the_host,
        instances_round_the_camera_are_clipped_and_culled_as_copies_are,
        a_posed_image_looks_the_same_from_a_camera_posed_alike,
        a_mirror_keeps_the_front_and_a_kernel_counts_the_instances,
        faces_quads_and_paths_match_their_plain_forms,
        a_wireframe_has_no_diagonals_in_quads,
        an_automatic_range_is_that_of_the_finite_values_in_use,
        the_fitted_view_holds_a_lone_instance_and_a_small_object,
        a_world_that_changed_in_flight_looks_like_a_new_one,
    );
}

const SIZE: [usize; 2] = [160, 120];

/// Runs `test` on an empty session with a black background, for each rasteriser.
fn with_each_raster(backend: Backend, test: impl Fn(&mut Session)) {
    for raster in ALL_RASTERS {
        let mut session = empty_session(backend, raster);
        test(&mut session);
        session.close().unwrap();
    }
}

fn empty_session(backend: Backend, raster: Raster) -> Session {
    let options = drawn_by(backend, raster).resolution(SIZE[0] as u32, SIZE[1] as u32);
    let mut session = Session::empty(&options).unwrap();
    session.set_background(Some([0.0; 3])).unwrap();
    session
}

/// The picture of just these objects.
fn picture_of<'a>(session: &mut Session, objects: impl IntoIterator<Item = Object<'a>>) -> Image {
    for name in session.object_names() {
        session.remove(&name).unwrap();
    }
    for (number, object) in objects.into_iter().enumerate() {
        session.insert(&format!("object {number}"), object).unwrap();
    }
    session.reset_view();
    session.capture().unwrap().into()
}

fn count_pixels(image: &Image, is_wanted: impl Fn([u8; 3]) -> bool) -> usize {
    image.pixels.iter().filter(|&&pixel| is_wanted(pixel)).count()
}

/// They may differ only as rounding moves a few samples, and must show something.
#[track_caller]
fn assert_same(found: &Image, wanted: &Image, name: &str) {
    let lit = count_pixels(wanted, |pixel| pixel != [0; 3]);
    assert!(lit > 500, "{name}: {lit} pixels are lit");
    found.assert_like(wanted, name);
    let difference = found.difference(wanted);
    assert!(difference.mean < 0.05 && difference.strong <= 3, "{name}: {difference:?}");
}

/// From -1 to 1, and the same for the same arguments.
fn chance(index: usize, salt: usize) -> f32 {
    let mut bits = (index as u32).wrapping_mul(0x9e37_79b9) ^ (salt as u32 + 1).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    bits = (bits ^ bits >> 12).wrapping_mul(0x297a_2d39);
    (bits >> 8) as f32 / 8_388_608.0 - 1.0
}

fn any_vector(index: usize, salt: usize) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| chance(index, 3 * salt + axis)))
}

fn any_colour(index: usize) -> [f32; 3] {
    (0.6 + 0.4 * any_vector(index, 99)).into()
}

fn shaped<T: cugraft::HostElement>(elements: Vec<T>, shape: &[usize]) -> Source<'static> {
    Source::from(elements).reshaped(shape).unwrap()
}

const COLUMNS: usize = 12;
const ROWS: usize = 8;

/// The vertices of a unit globe with holes at its poles, row by row. They are its normals too.
fn globe() -> Vec<Vec3> {
    let vertex = |index: usize| {
        let around = TAU * (index % COLUMNS) as f32 / COLUMNS as f32;
        let down = PI * ((index / COLUMNS) as f32 + 0.5) / ROWS as f32;
        Vec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin())
    };
    (0..COLUMNS * ROWS).map(vertex).collect()
}

fn globe_quads() -> Vec<[u32; 4]> {
    let quad = |index: usize| {
        let next = index - index % COLUMNS + (index + 1) % COLUMNS;
        [index, next, next + COLUMNS, index + COLUMNS].map(|vertex| vertex as u32)
    };
    (0..COLUMNS * (ROWS - 1)).map(quad).collect()
}

fn globe_triangles() -> Vec<[u32; 3]> {
    globe_quads().into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()
}

const KINDS: usize = 7;

/// The globe as one of the kinds of object, moved on the host.
fn globe_object(kind: usize, pose: Affine3A) -> Object<'static> {
    let vertices = Vec::from_iter(globe().into_iter().map(|it| pose.transform_point3(it).to_array()));
    let for_normals = pose.matrix3.inverse().transpose();
    let normals = Vec::from_iter(globe().into_iter().map(|it| (for_normals * it).normalize().to_array()));
    let scale = [Vec3::X, Vec3::Y, Vec3::Z].map(|axis| pose.transform_vector3(axis).length());
    match kind {
        0 => Mesh::new(vertices, globe_triangles()).normals(normals).into(),
        1 => Mesh::new(vertices, globe_quads()).smooth(false).into(),
        2 => Mesh::grid(shaped(vertices, &[ROWS, COLUMNS, 3])).into(),
        3 => Lines::paths(shaped(vertices[..2 * COLUMNS].to_vec(), &[2, COLUMNS, 3])).line_width(12.0).into(),
        4 => Points::new(vertices[40..44].to_vec()).point_size(30.0).into(),
        5 => Points::new(vertices[40..44].to_vec()).radius(0.3 * Vec3::from(scale).max_element()).into(),
        _ => Points::new(vertices[40..44].to_vec()).point_size(40.0).additive(true).into(),
    }
}

/// Poses in the layout with so many words, and the transforms that they mean. The second is not finite.
fn poses(words: usize, count: usize, salt: usize) -> (Source<'static>, Vec<Affine3A>) {
    let mut floats = Vec::new();
    let mut transforms = Vec::new();
    for index in 0..count {
        let index = 1000 * salt + index;
        let position = 9.0 * any_vector(index, 0);
        let rotation = Quat::from_scaled_axis(3.0 * any_vector(index, 1));
        let mirror = Vec3::new(chance(index, 20).signum(), 1.0, 1.0);
        let scale = (1.0 + 0.6 * any_vector(index, 2)) * mirror;
        let transform = match words {
            3 => Affine3A::from_translation(position),
            7 => Affine3A::from_rotation_translation(rotation, position),
            _ => Affine3A::from_scale_rotation_translation(scale, rotation, position),
        };
        transforms.push(transform);
        let length = [1.0, -3.0, 1e-25, 1e25][index % 4];
        match words {
            3 => floats.extend(position.to_array()),
            7 => floats.extend(position.to_array().into_iter().chain((rotation * length).to_array())),
            _ => floats.extend(Mat4::from(transform).transpose().to_cols_array()),
        }
    }
    floats[words + [1, 5, 9][words / 7]] = if salt.is_multiple_of(2) { f32::NAN } else { f32::INFINITY };
    let shape = if words == 16 { vec![count, 4, 4] } else { vec![count, words] };
    (shaped(floats, &shape), transforms)
}

/// Instances of one kind, and then an object for each that is drawn.
fn instances_and_copies(kind: usize, words: usize, count: usize) -> (Object<'static>, Vec<Object<'static>>) {
    let (poses, transforms) = poses(words, count, kind);
    let colours = Vec::from_iter((0..count).map(any_colour));
    let copy =
        |index| globe_object(kind, transforms[index]).with(Properties::new().colour(any_colour(index)));
    let instanced = Properties::new().poses(poses).instance_colours(colours);
    let copies = (0..count).filter(|&index| index != 1).map(copy).collect();
    (globe_object(kind, Affine3A::IDENTITY).with(instanced), copies)
}

/// With 70 instances a mesh has a workgroup for each, and with 5 a thread for each sample of a triangle.
/// The fitted view must agree too, but for 70, which it holds by their boxes.
fn instances_match_copies_posed_on_the_host(backend: Backend) {
    with_each_raster(backend, |session| {
        for (words, count) in [(16, 70), (7, 5), (3, 5)] {
            let all = (0..KINDS).map(|kind| instances_and_copies(kind, words, count));
            let (instanced, copies): (Vec<_>, Vec<_>) = all.unzip();
            session.set_camera((count == 70).then(|| Camera::look_at([20.0, 14.0, 30.0], [0.0; 3]))).unwrap();
            let found = picture_of(session, instanced);
            let wanted = picture_of(session, copies.into_iter().flatten());
            assert_same(&found, &wanted, &format!("instances-{words}"));
        }
    });
}

/// The camera is just inside one globe, so it is cut by the near plane, and most others are out of view.
fn instances_round_the_camera_are_clipped_and_culled_as_copies_are(backend: Backend) {
    with_each_raster(backend, |session| {
        let first = poses(7, 70, 0).1[0];
        let [eye, target] = [Vec3::new(0.05, 0.9, 0.0), Vec3::new(3.0, 4.0, 0.0)];
        let [eye, target] = [eye, target].map(|point| first.transform_point3(point).to_array());
        session.set_camera(Some(Camera::look_at(eye, target).with_fov(110.0))).unwrap();
        let (instanced, copies) = instances_and_copies(0, 7, 70);
        let found = picture_of(session, [instanced]);
        assert_same(&found, &picture_of(session, copies), "instances-round-the-camera");
    });
}

fn a_posed_image_looks_the_same_from_a_camera_posed_alike(backend: Backend) {
    let cells = Vec::from_iter((0..12).map(any_colour));
    let image = || cugraft::Image::new(shaped(cells.clone(), &[3, 4, 3])).bounds(&[-1.0, -1.0], &[2.0, 1.0]);
    let pose = Mat4::from_scale_rotation_translation(Vec3::splat(2.0), Quat::from_rotation_y(2.0), Vec3::ONE);
    let camera = |pose: Mat4| {
        let [eye, target] =
            [Vec3::new(2.0, 1.0, 5.0), Vec3::ZERO].map(|it| pose.transform_point3(it).to_array());
        Some(Camera::look_at(eye, target))
    };
    with_each_raster(backend, |session| {
        session.set_camera(camera(pose)).unwrap();
        let found = picture_of(session, [image().poses(vec![pose.transpose().to_cols_array_2d()]).into()]);
        session.set_camera(camera(Mat4::IDENTITY)).unwrap();
        assert_same(&found, &picture_of(session, [image().into()]), "posed-image");
    });
}

/// One triangle, green in front and red behind: as it is, mirrored, turned round, and past the count.
fn a_mirror_keeps_the_front_and_a_kernel_counts_the_instances(backend: Backend) {
    let toml = "buffers.p = { type = 'float3', count = 3 }
        buffers.poses = { type = 'float', count = 64 }
        buffers.n = { type = 'uint', count = 1 }
        steps = { kernel = 'make', blocks = 1, block = 4, args = ['p', 'poses', 'n'] }
        camera = { position = [0, 0, 9], target = [0, 0, 0], orthographic = 6 }
        sky = { kind = 'studio', background = [0, 0, 0] }
        [[draw]]
        primitive = 'triangles'
        positions = 'p'
        poses = 'poses'
        pose_format = 'matrix'
        instances = 'n'
        colour = [0, 255, 0]
        back_colour = [255, 0, 0]
        glow = 1";
    let source = "__global__ void make(float3* p, float* poses, unsigned* n) {
        const int i = threadIdx.x;
        const float3 corners[] = {{-0.8f, -1, 0}, {0.8f, -1, 0}, {0, 2, 0}};
        if (i < 3) p[i] = corners[i];
        for (int k = 0; k < 16; ++k) poses[16 * i + k] = k % 5 == 0;
        if (i == 1 || i == 2) poses[16 * i] = -1;
        if (i == 2) poses[16 * i + 10] = -1;
        poses[16 * i + 3] = 2 * i - 3;
        *n = 3;
    }";
    let scene = scene_from(toml, source);
    for raster in ALL_RASTERS {
        let options = drawn_by(backend, raster).resolution(160, 120);
        let image = Image::from(after(0, &scene, &options, Session::capture));
        let seen = [20, 60, 100, 140].map(|column| image.pixels[60 * 160 + column].map(|byte| byte > 150));
        let [green, red, black] = [[false, true, false], [true, false, false], [false; 3]];
        assert_eq!(seen, [green, green, red, black], "{raster:?}");
    }
}

fn faces_quads_and_paths_match_their_plain_forms(backend: Backend) {
    let vertices = Vec::from_iter(globe().iter().map(Vec3::to_array));
    let moved = |by: [f32; 3]| Vec::from_iter(globe().iter().map(|&it| (it + Vec3::from(by)).to_array()));
    let colours = |count: usize, repeats: usize| {
        Vec::from_iter((0..count * repeats).map(|index| any_colour(index / repeats)))
    };
    let triangles = globe_triangles();
    let quads = globe_quads();
    let scalars = Vec::from_iter((0..quads.len()).map(|index| chance(index, 0)));
    // Arrowheads. The second corner of the first points inwards, and the third corner of the second.
    let darts: Vec<[f32; 2]> = vec![
        [-3.0, 1.2],
        [-2.0, 2.0],
        [-1.0, 1.2],
        [-2.0, 3.0],
        [2.0, 3.0],
        [1.0, 1.2],
        [2.0, 2.0],
        [3.0, 1.2],
    ];
    let unwelded = Vec::from_iter(triangles.as_flattened().iter().map(|&corner| vertices[corner as usize]));
    let segment_starts = (0..(COLUMNS * ROWS) as u32).filter(|start| (start + 1) % COLUMNS as u32 != 0);
    let pairs = Vec::from_iter(segment_starts.map(|start| [start, start + 1]));
    let flat = |mesh: Mesh<'static>| Object::from(mesh.smooth(false));
    with_each_raster(backend, |session| {
        session.set_camera(Some(Camera::look_at([0.0, 2.0, 9.0], [0.0, 0.5, 0.0]))).unwrap();
        let paths = Lines::paths(shaped(moved([2.5, 0.0, 0.0]), &[ROWS, COLUMNS, 3]));
        let compact = [
            flat(Mesh::new(vertices.clone(), triangles.clone()).face_colours(colours(triangles.len(), 1))),
            flat(Mesh::new(moved([-2.5, 0.0, 0.0]), quads.clone()).face_scalars(scalars.clone())),
            flat(Mesh::new(darts.clone(), vec![[0u32, 1, 2, 3], [4, 5, 6, 7]]).face_colours(colours(2, 1))),
            paths.line_width(14.0).face_colours(colours(ROWS, 1)).into(),
        ];
        let in_order = Vec::from_iter(0..unwelded.len() as u32);
        let doubled = Vec::from_iter(scalars.iter().flat_map(|&scalar| [scalar; 2]));
        let halves = vec![[1u32, 2, 3], [1, 3, 0], [4, 5, 6], [4, 6, 7]];
        let segments = Lines::new(moved([2.5, 0.0, 0.0]), pairs.clone());
        let plain = [
            flat(Mesh::new(unwelded.clone(), in_order).vertex_colours(colours(triangles.len(), 3))),
            flat(Mesh::new(moved([-2.5, 0.0, 0.0]), triangles.clone()).face_scalars(doubled)),
            flat(Mesh::new(darts.clone(), halves).vertex_colours(colours(2, 4))),
            segments.line_width(14.0).vertex_colours(colours(ROWS, COLUMNS)).into(),
        ];
        let found = picture_of(session, compact);
        assert_same(&found, &picture_of(session, plain), "faces-quads-and-paths");
    });
}

fn a_wireframe_has_no_diagonals_in_quads(backend: Backend) {
    let square = [[-1.0f32, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    with_each_raster(backend, |session| {
        session.set_wireframe(true);
        let meshes = [Mesh::new(&square, &[[0u32, 1, 2, 3]]), Mesh::new(&square, &[[0u32, 1, 2], [0, 2, 3]])];
        let [quad, triangles] = meshes.map(|mesh| picture_of(session, [mesh.colour([1.0; 3]).into()]));
        let edge_pixels = |image: &Image| count_pixels(image, |pixel| pixel[1] > 130);
        let middle = |image: &Image| image.crop(60..100, 40..80);
        assert!(edge_pixels(&middle(&triangles)) >= 30);
        assert_eq!(edge_pixels(&middle(&quad)), 0);
        assert!(edge_pixels(&quad) > 200);
    });
}

fn an_automatic_range_is_that_of_the_finite_values_in_use(backend: Backend) {
    const USED: usize = 3000;
    let positions = Vec::from_iter((0..USED + 1).map(|index| any_vector(index, 0).to_array()));
    let mut scalars = Vec::from_iter((0..USED + 1).map(|index| chance(index, 9)));
    scalars[..4].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1.5]);
    scalars[USED - 1] = -2.0;
    scalars[USED] = 50.0;
    let shifted = Vec::from_iter(scalars.iter().map(|scalar| 100.0 + 8.0 * scalar));
    let shift = |by: f32| vec![[by, 0.0, 0.0]];
    let origin = vec![[0.0f32; 3]];
    let with_ranges = [
        (Points::new(&positions).scalars(&scalars).count(USED), [-2.0, 1.5]),
        (
            Points::new(&origin).poses(&positions).instance_scalars(&shifted).instance_count(USED),
            [84.0, 112.0],
        ),
        (Points::new(&positions).vertex_scalars(vec![7.0f32; USED + 1]).poses(shift(2.5)), [6.0, 8.0]),
    ];
    with_each_raster(backend, |session| {
        for (points, [low, high]) in with_ranges.clone() {
            // A second object has its own range.
            let other = || Points::new(&positions[..9]).scalars(&shifted[9..18]).poses(shift(-1.0)).into();
            let points = points.point_size(30.0);
            let found = picture_of(session, [other(), points.clone().into()]);
            let wanted = picture_of(session, [other(), points.range(low, high).into()]);
            assert_same(&found, &wanted, &format!("range-{low}"));
        }
    });
}

/// There are so many instances that their boxes are posed in place of their vertices.
fn the_fitted_view_holds_a_lone_instance_and_a_small_object(backend: Backend) {
    let dot = |at: [f32; 3], colour| Points::new(vec![at]).colour(colour).glow(1.0).point_size(40.0);
    let crowd = Vec::from_iter((0..20_000).map(|index| any_vector(index, 0).to_array()));
    let mut positions = crowd.clone();
    positions[12_345] = [0.0, 80.0, 0.0];
    let mut colours = vec![[0.0f32, 0.0, 1.0]; positions.len()];
    colours[12_345] = [1.0, 0.0, 0.0];
    let mut session = empty_session(backend, Raster::Compute);
    let instances = Points::new(&crowd[..16]).poses(&positions).instance_colours(&colours);
    let mut objects = Vec::from_iter(crowd[..20].iter().map(|&at| Object::from(dot(at, [0.0, 0.0, 1.0]))));
    objects.push(instances.glow(1.0).point_size(20.0).into());
    objects.push(dot([0.0, -80.0, 0.0], [0.0, 1.0, 0.0]).into());
    let image = picture_of(&mut session, objects);
    let has = |rows, channel: usize| count_pixels(&image.crop(0..SIZE[0], rows), |it| it[channel] > 150) > 2;
    assert!(has(0..25, 0) && has(50..70, 2) && has(95..120, 1));
    session.close().unwrap();
}

/// Nothing waits between the changes. The objects outgrow each slot's memory, and come and go.
fn a_world_that_changed_in_flight_looks_like_a_new_one(backend: Backend) {
    let object = |index: usize, count: usize| {
        let vertices = (0..count).map(|vertex| (9.0 * any_vector(index, 0) + any_vector(vertex, 1)).into());
        Points::new(Vec::<[f32; 3]>::from_iter(vertices)).colour(any_colour(index)).point_size(20.0)
    };
    let mesh = || globe_object(0, Affine3A::from_scale(Vec3::splat(5.0)));
    let set_view = |session: &mut Session| {
        session.set_up(Up::Z);
        session.set_sky(Sky::Sunset);
        session.set_background(Some([0.1, 0.2, 0.3])).unwrap();
    };
    for raster in ALL_RASTERS {
        let mut session = empty_session(backend, raster);
        assert_eq!(count_pixels(&session.capture().unwrap().into(), |pixel| pixel != [0; 3]), 0);
        for index in 0..300 {
            session.insert(&format!("{index}"), object(index, index % 3)).unwrap();
            if index % 20 == 0 {
                session.draw().unwrap();
            }
        }
        session.insert("mesh", mesh()).unwrap();
        session.draw().unwrap();
        set_view(&mut session);
        for index in 0..300 {
            let name = format!("{index}");
            match index % 30 {
                0 => session.insert(&name, object(index, 40)).and_then(|()| session.draw()),
                1..15 => session.set_visible(&name, false),
                _ => session.remove(&name),
            }
            .unwrap();
        }
        session.reset_view();
        let found = session.capture().unwrap().into();
        session.close().unwrap();

        let mut fresh = empty_session(backend, raster);
        set_view(&mut fresh);
        let objects = (0..300).step_by(30).map(|index| object(index, 40).into()).chain([mesh()]);
        assert!(picture_of(&mut fresh, objects) == found, "{raster:?}");
        fresh.close().unwrap();
    }
}
