//! Mistakes in an object, a camera or a slider. Each error names its argument.

use cugraft::{
    Attribute, Backend, Camera, ColourMap, ErrorKind, Image, Isosurface, Lines, Mesh, Object, ObjectKind,
    Points, Properties, Source, Spelling, parse_colour,
};
use cugraft_world::World;

use super::support::*;
use crate::{
    register,
    support::{Suite, assert_contains},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]): a_wrong_shape_is_refused, a_wrong_setting_is_refused, colours_are_checked);
    register!(suite.on_each_backend(&[]): a_wrong_view_is_refused, a_world_holds_so_many_objects);
}

fn zeros(shape: &[usize]) -> Source<'static> {
    Source::zeros(shape)
}

#[track_caller]
fn refused<'a>(object: impl Into<Object<'a>>, parts: &[&str]) {
    assert_refused(object.into().check(), parts);
}

fn a_wrong_shape_is_refused() {
    let square = || Mesh::new(&SQUARE, &HALVES);
    refused(Points::new(zeros(&[3, 10])), &["`vertices` must have shape (N, 3)", "not (3, 10)"]);
    refused(Points::new(zeros(&[])), &["`vertices`", "not ()"]);
    refused(Mesh::grid(&SQUARE), &["needs `faces`"]);
    refused(Mesh::grid(zeros(&[1, 5, 3])), &["two or more"]);
    refused(Mesh::new(zeros(&[2, 2, 3]), &HALVES), &["`faces` does not go with a grid"]);
    refused(Mesh::new(&SQUARE, &[[0; 5]]), &["`faces`", "not (1, 5)"]);
    refused(Mesh::new(&SQUARE, &[0; 4]), &["`faces`", "not (4,)"]);
    refused(Mesh::new(&SQUARE, &[[0.0; 3]]), &["`faces` must hold integers"]);
    refused(Lines::new(&SQUARE, &HALVES), &["(M, 2)"]);
    refused(Lines::paths(zeros(&[5, 1, 3])), &["two steps"]);
    refused(Isosurface::new(zeros(&[4, 4])), &["`field`"]);
    refused(Image::new(zeros(&[4, 4, 2])), &["`image`"]);
    refused(Image::new(zeros(&[0, 4])), &["`image`"]);
    refused(
        square().colours(zeros(&[5, 3])),
        &["(4, 3) or (4, 4) to suit `vertices`", "(2, 4) to suit `faces`"],
    );
    refused(square().colours(&[1, 0, 0]), &["`colour` takes one"]);
    refused(square().face_scalars(&[0; 4]), &["`face_scalars` must have shape (2,)"]);
    refused(square().normals(zeros(&[4, 2])), &["`normals`"]);
    refused(square().poses(zeros(&[5, 4])), &["`poses`"]);
    let identity = glam::Mat4::IDENTITY.to_cols_array_2d();
    let by_columns = glam::Mat4::from_translation(glam::Vec3::Y).to_cols_array_2d();
    refused(square().poses(&[identity, by_columns]), &["`poses`", "last row", "transpose"]);
    Object::from(square().poses(&[identity; 2])).check().unwrap();
    refused(square().instance_colours(&[RED]), &["`instance_colours` needs `poses`"]);
    refused(square().poses(&SQUARE).colours(&[RED; 4]), &["`vertex_colours`", "`instance_colours`"]);
    refused(square().poses(&SQUARE[..2]).scalars(&[0; 2]), &["`face_scalars`", "`instance_scalars`"]);
    refused(square().colours(&[RED; 4]).face_colours(&[RED; 2]), &["not both"]);
    refused(square().colours(&[RED; 4]).scalars(&[0; 4]), &["not both"]);
    refused(Object::new(ObjectKind::Image, Properties::new()), &["needs `image`"]);

    let too_many = (1 << 30) + 1;
    refused(Points::new(zeros(&[too_many, 3])), &["`vertices`", "at most 1073741824"]);
    refused(Points::new(&SQUARE).capacity(usize::MAX), &["`capacity`", "at most"]);
    refused(Mesh::new(&SQUARE, zeros(&[1 << 29, 3])), &["`faces`", "indices"]);
    refused(Image::new(zeros(&[usize::MAX; 2])), &["`image`", "at most"]);
    refused(Lines::paths(zeros(&[0, usize::MAX, 3])), &["`vertices`", "at most"]);
    refused(Isosurface::new(zeros(&[6000; 3])), &["`field` is too large"]);
    refused(square().poses(zeros(&[too_many, 7])), &["`poses`", "at most"]);
}

fn a_wrong_setting_is_refused() {
    let points = || Points::new(&SQUARE);
    let mapped = || points().scalars(&[0; 4]);
    let field = || Isosurface::new(zeros(&[2; 3]));
    refused(points().radius(-1.0), &["`radius` must be from 0"]);
    refused(points().roughness(f32::NAN), &["`roughness`", "NaN"]);
    refused(points().colour([999.0, 0.0, 0.0]), &["`colour`", "from 0 to 1"]);
    refused(points().radius(1.0).additive(true), &["`additive` does not go with spheres"]);
    refused(points().range(0.0, 1.0), &["`range` needs `scalars`"]);
    refused(points().count(5), &["`count` must be from 0 to 4"]);
    refused(points().capacity_of(Attribute::Poses, 5), &["no `poses`"]);
    refused(mapped().range(0.0, f32::INFINITY), &["`range`"]);
    refused(points().legend("speed"), &["`legend` needs `scalars`"]);
    refused(mapped().colour([1.0; 3]), &["`colour` does not go with scalars"]);
    refused(field().level(f32::NAN), &["`level` must be finite"]);
    refused(field().bounds(&[0.0; 3], &[1.0, 0.0, 1.0]), &["`bounds`", "lowest corner first"]);
    refused(field().bounds(&[0.0; 2], &[1.0; 2]), &["`bounds`", "3 numbers"]);
    refused(field().capacity(9), &["`capacity` does not go with a field"]);
    refused(field().colour_map(ColourMap::default()), &["`colour_map` does not go with a field"]);
    let stray = Properties::new().radius(1.0);
    refused(Object::from(Mesh::new(&SQUARE, &HALVES)).with(stray), &["`radius` does not go with triangles"]);
    let in_python = Properties::new().spelling(Spelling::Python).colour_map(ColourMap::default());
    refused(Object::from(points()).with(in_python), &["`cmap` needs `scalars`"]);
}

fn colours_are_checked() {
    assert_eq!(parse_colour("#ff3300").unwrap(), [1.0, 0.2, 0.0]);
    assert_refused(parse_colour("reddish"), &["`reddish` is not a colour"]);
    assert_refused(ColourMap::through(&[[0.0; 3]]), &["two colours"]);
    assert_refused(ColourMap::through(&[[0.0; 3], [999.0; 3]]), &["from 0 to 1"]);
    assert_refused(ColourMap::listed(&[]), &["from 1 to"]);
    assert_refused(
        ColourMap::default().with_extremes(None, Some([999.0; 3]), None),
        &["`under`", "from 0 to 1"],
    );
    assert_contains(&ColourMap::named("virdis").unwrap_err().to_string(), &["did you mean `viridis`"]);
}

fn a_wrong_view_is_refused(backend: Backend) {
    let session = &mut empty(backend);
    let camera = Camera::look_at([0.0, 0.0, 4.0], [0.0; 3]);
    session.set_camera(Some(camera)).unwrap();
    assert_refused(session.set_camera(Some(camera.with_fov(180.0))), &["`fov` must be from 1 to 170"]);
    assert_refused(session.set_camera(Some(Camera::look_at([f32::NAN; 3], [0.0; 3]))), &["`camera`"]);
    assert_refused(session.set_camera(Some(Camera::look_at([1.0; 3], [1.0; 3]))), &["no direction"]);
    assert_refused(session.set_background(Some([999.0; 3])), &["`background`"]);
    assert_eq!(session.camera(), Some(camera));
    assert_eq!(session.set_param("fov", 30.0).unwrap_err().kind(), ErrorKind::NotFound);
}

fn a_world_holds_so_many_objects(backend: Backend) {
    let session = &mut empty(backend);
    let nothing = || Points::new(&SQUARE[..0]);
    (0..World::MAX_OBJECTS).for_each(|index| session.insert(&index.to_string(), nothing()).unwrap());
    assert_refused(session.insert("more", nothing()), &["at most 100000 objects"]);
    session.insert("7", nothing()).unwrap();
    session.remove("8").unwrap();
    session.insert("more", nothing()).unwrap();
    session.object_names().iter().for_each(|name| session.remove(name).unwrap());
    assert!(session.object_names().is_empty());
}
