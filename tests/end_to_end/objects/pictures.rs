//! Pictures of objects, against those of scene files that hold the same data.

use cugraft::{
    Attribute, Backend, Camera, Image, Isosurface, Lines, Mesh, Object, Points, Properties, Raster, Session,
    Sky, Source, Up,
};

use super::support::*;
use crate::{
    register,
    support::{RASTERS, Suite, example, folder_with, image::Image as Pixels, process::expect, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        objects_look_like_a_scenes_draws,
        the_view_is_set_as_a_scene_sets_it,
        a_lone_image_fills_the_picture,
        a_picture_owes_nothing_to_earlier_objects,
        smooth_normals_follow_vertices_that_are_written_in_place,
    );
    register!(suite.test(&[]): the_example_saves_its_picture);
}

const OCTAHEDRON: [[f32; 3]; 6] =
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]];
const FACES: [[u32; 3]; 8] =
    [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]];
const PAIRS: [[u32; 2]; 4] = [[0, 1], [1, 2], [3, 4], [4, 5]];
const VALUES: [f32; 8] = [0.1, 0.3, 0.2, 0.6, 0.5, 0.4, 0.8, 0.7];
const TINTS: [[u8; 4]; 6] =
    [[255, 0, 0, 0], [0, 200, 0, 0], [0, 0, 255, 0], [90, 90, 0, 0], [0, 120, 255, 0], [255, 255, 255, 0]];
const PLACES: [[f32; 3]; 2] = [[-1.0, 0.0, 0.0], [1.0, 0.5, 0.0]];

/// The picture of a scene whose buffers have the arrays above.
fn scene_picture(backend: Backend, raster: Raster, keys: &str) -> Pixels {
    let buffers: [(_, _, Source); 6] = [
        ("corners", "float3", (&OCTAHEDRON).into()),
        ("faces", "uint3", (&FACES).into()),
        ("pairs", "uint2", (&PAIRS).into()),
        ("values", "float", (&VALUES).into()),
        ("tints", "uchar4", (&TINTS).into()),
        ("places", "float3", (&PLACES).into()),
    ];
    let declare = |(name, kind, source): &(&str, &str, Source)| {
        format!("buffers.{name} = {{ type = '{kind}', count = {} }}\n", source.shape()[0])
    };
    let scene =
        scene_from(&format!("steps = []\n{}{keys}", String::from_iter(buffers.iter().map(declare))), "");
    let mut session = Session::new(&scene, &small(backend).raster(raster)).unwrap();
    buffers.iter().for_each(|(name, _, source)| session.write_buffer(name, source).unwrap());
    session.capture().unwrap().into()
}

fn objects_look_like_a_scenes_draws(backend: Backend) {
    let mesh = || Mesh::new(&OCTAHEDRON, &FACES);
    let paths = Source::from(&OCTAHEDRON).reshaped(&[2, 3, 3]).unwrap();
    let cases: [(Object, &str); 6] = [
        (
            Points::new(&OCTAHEDRON).colours(&TINTS).point_size(150.0).into(),
            "'points', colours = 'tints', width = 150",
        ),
        (
            Points::new(&OCTAHEDRON).radii(&VALUES[..6]).colour([1.0, 0.2, 0.0]).metallic(1.0).into(),
            "'spheres', radii = 'values', radius = 1, colour = '#ff3300', metallic = 1",
        ),
        (Lines::paths(paths).line_width(60.0).into(), "'lines', indices = 'pairs', width = 60"),
        (
            mesh().scalars(&VALUES).into(),
            "'triangles', indices = 'faces', face_scalars = 'values', range = [0.1, 0.8], legend = false",
        ),
        (mesh().smooth(true).into(), "'triangles', indices = 'faces', normals = 'corners'"),
        (
            mesh().poses(&PLACES).colours(&TINTS[..2]).into(),
            "'triangles', indices = 'faces', poses = 'places', instance_colours = 'tints'",
        ),
    ];
    for raster in RASTERS {
        let mut session = Session::empty(&small(backend).raster(raster)).unwrap();
        let blank = Pixels::from(session.render().unwrap());
        for (index, (object, keys)) in cases.iter().enumerate() {
            session.insert("it", object.clone()).unwrap();
            session.reset_view();
            let found = Pixels::from(session.render().unwrap());
            let draw = format!("sky.kind = 'studio'\ndraw = {{ positions = 'corners', primitive = {keys} }}");
            found.assert_like(&scene_picture(backend, raster, &draw), &format!("object-{index}"));
            assert!(!found.difference(&blank).is_tolerable(), "{keys}");
        }
    }
}

fn the_view_is_set_as_a_scene_sets_it(backend: Backend) {
    let session = &mut empty(backend);
    session.insert("it", Mesh::new(&OCTAHEDRON, &FACES)).unwrap();
    let fitted = Pixels::from(session.render().unwrap());
    session.set_camera(Some(Camera::look_at([3.0, 1.0, 2.0], [0.0, 0.5, 0.0]).with_fov(55.0))).unwrap();
    session.set_up(Up::Z);
    session.set_sky(Sky::Sunset);
    let keys =
        "up = 'z'\nsky.kind = 'sunset'\ncamera = { position = [3, 1, 2], target = [0, 0.5, 0], fov = 55 }
        draw = { primitive = 'triangles', positions = 'corners', indices = 'faces' }";
    let solid = Pixels::from(session.render().unwrap());
    solid.assert_like(&scene_picture(backend, Raster::Auto, keys), "object-view");
    session.set_wireframe(true);
    assert!(!solid.difference(&session.render().unwrap().into()).is_tolerable());

    session.set_wireframe(false);
    session.set_up(Up::Y);
    session.set_sky(Sky::Studio);
    session.render().unwrap();
    session.set_camera(None).unwrap();
    Pixels::from(session.render().unwrap()).assert_like(&fitted, "object-fitted");
}

fn a_lone_image_fills_the_picture(backend: Backend) {
    let session = &mut empty(backend);
    let bytes =
        Vec::from_iter((0..64 * 96 * 3).map(|index: u32| (index.wrapping_mul(2654435761) >> 24) as u8));
    let is_exact = |session: &mut Session| {
        session.render().unwrap().rgb().iter().zip(&bytes).all(|(found, wanted)| found.abs_diff(*wanted) <= 1)
    };
    let cells = Source::from(&bytes).reshaped(&[64, 96, 3]).unwrap();
    session.insert("image", Image::new(cells).bounds(&[-3.0, 5.0], &[0.0, 7.0])).unwrap();
    assert!(is_exact(session));
    session.insert("points", Points::new(&SQUARE)).unwrap();
    assert!(!is_exact(session));
    session.set_visible("points", false).unwrap();
    assert!(is_exact(session));
}

fn a_picture_owes_nothing_to_earlier_objects(backend: Backend) {
    let small_mesh = || Mesh::new(&SQUARE, &HALVES).scalars(&[1, 2, 3, 4]);
    let mut fresh = empty(backend);
    fresh.insert("it", small_mesh()).unwrap();
    let wanted = fresh.render().unwrap();

    let session = &mut empty(backend);
    let field = Source::from(distances([9; 3], [0.0; 3])).reshaped(&[9; 3]).unwrap();
    session.insert("other", Isosurface::new(field).level(0.7)).unwrap();
    for is_lent in [false, true] {
        session.insert("it", Mesh::new(&[[50; 3]; 9], &[[6, 7, 8]; 5]).scalars(&[-70; 9])).unwrap();
        let _lent = is_lent.then(|| session.lend("it", Attribute::Vertices).unwrap());
        session.draw().unwrap();
        session
            .update("it", Properties::new().vertices(&SQUARE).faces(&HALVES).scalars(&[1, 2, 3, 4]))
            .unwrap();
        if session.has_object("other") {
            session.remove("other").unwrap();
        }
        session.reset_view();
        assert!(session.render().unwrap().rgb() == wanted.rgb());
    }
}

fn smooth_normals_follow_vertices_that_are_written_in_place(backend: Backend) {
    let session = &mut empty(backend);
    session.insert("it", Mesh::new(&OCTAHEDRON, &FACES).normals(&OCTAHEDRON)).unwrap();
    session.set_camera(Some(Camera::look_at([1.0, 1.0, 3.0], [0.0; 3]))).unwrap();
    let wanted = Pixels::from(session.render().unwrap());
    session.insert("it", Mesh::new(helix(6), &FACES).smooth(true)).unwrap();
    let vertices = session.lend("it", Attribute::Vertices).unwrap();
    session.draw().unwrap();
    write_in_place(session, &vertices, &OCTAHEDRON);
    Pixels::from(session.render().unwrap()).assert_like(&wanted, "object-smooth");
}

fn the_example_saves_its_picture() {
    let folder = folder_with(&[]);
    let path = folder.path().join("swarm.png");
    expect(0, std::process::Command::new(example("objects")).arg(&path));
    let pixels = Pixels::load(&path).pixels;
    let count =
        |is_wanted: fn([i32; 3]) -> bool| pixels.iter().filter(|it| is_wanted(it.map(i32::from))).count();
    assert!(count(|[red, _, blue]| blue > red + 50) > pixels.len() / 10, "the water is blue");
    assert!(count(|[red, _, blue]| red > blue + 80) > 1000, "the outer darts are orange");
}
