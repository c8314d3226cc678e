//! What doubles and wide integers keep in exports and in lent buffers, and what they cost.

use cugraft::{Attribute, Backend, Camera, Geometry, Isosurface, Points, Properties, Source};
use cugraft_session::SessionInternals;
use glam::{DQuat, DVec3};

use super::support::*;
use crate::{register, support::Suite};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        an_export_has_the_doubles_that_came_in,
        an_export_poses_doubles_as_doubles,
        an_export_has_the_doubles_until_their_buffer_is_written,
        an_isosurface_is_exported_in_its_bounds,
        ordinary_arrays_need_no_further_kernels,
    );
}

const SURVEY: DVec3 = DVec3::new(431_000.1, 5_712_000.2, 240.3);

/// No float holds any of their numbers.
fn cloud(offset: DVec3, scale: f64) -> Vec<[f64; 3]> {
    helix(40)
        .into_iter()
        .map(|point| (offset + scale * (0.1 + DVec3::from(point.map(f64::from)))).into())
        .collect()
}

fn rounded(points: &[[f64; 3]]) -> Vec<[f32; 3]> {
    points.iter().map(|point| point.map(|it| it as f32)).collect()
}

#[track_caller]
fn doubles_of(geometry: Geometry) -> Vec<[f64; 3]> {
    geometry.precise_positions.expect("it has doubles")
}

fn an_export_has_the_doubles_that_came_in(backend: Backend) {
    let session = &mut empty(backend);
    for (offset, scale) in [(DVec3::ZERO, 1.0), (SURVEY, 1.0), (DVec3::ZERO, 1e60), (DVec3::ZERO, 1e-60)] {
        let points = cloud(offset, scale);
        let geometry = export_of(session, Points::new(&points).capacity(50));
        assert_eq!(geometry.positions, rounded(&points));
        assert_eq!(doubles_of(geometry), points);
    }
    let millimetres = [[2_000_000_001, -2_000_000_003], [2_000_000_005, -2_000_000_007]];
    let expected = millimetres.map(|[x, y]| [x, y, 0].map(f64::from));
    assert_eq!(doubles_of(export_of(session, Points::new(&millimetres))), expected);
    session.update("it", Properties::new().vertices(&[[0.1f32, 0.2]])).unwrap();
    assert_eq!(session.export().unwrap().precise_positions, None);
}

fn an_export_poses_doubles_as_doubles(backend: Backend) {
    let session = &mut empty(backend);
    let turn = DQuat::from_xyzw(0.5, -0.5, 0.5, 0.5);
    let pose = |at: DVec3| [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w];
    let check = |geometry, points: &[[f64; 3]], at: DVec3| {
        let found = doubles_of(geometry);
        assert_eq!(found.len(), points.len());
        for (&found, &point) in found.iter().zip(points) {
            assert!((turn * DVec3::from(point) + at).distance(found.into()) < 1e-8, "{found:?}");
        }
    };
    let far = cloud(SURVEY, 1.0);
    check(export_of(session, Points::new(&far).poses(&pose(-SURVEY))), &far, -SURVEY);
    let in_floats = pose(DVec3::X).map(|it| it as f32);
    check(export_of(session, Points::new(&far).poses(&in_floats)), &far, DVec3::X);
    let square = SQUARE.map(|corner| corner.map(f64::from));
    check(export_of(session, Points::new(&SQUARE).poses(&pose(SURVEY))), &square, SURVEY);
}

fn an_export_has_the_doubles_until_their_buffer_is_written(backend: Backend) {
    let session = &mut empty(backend);
    for offset in [DVec3::ZERO, SURVEY] {
        let points = cloud(offset, 1.0);
        session.insert("it", Points::new(&points)).unwrap();
        let lent = session.lend("it", Attribute::Vertices).unwrap();
        let mut floats = rounded(&points);
        assert_eq!(contents::<[f32; 3]>(&lent), floats);
        assert_eq!(doubles_of(session.export().unwrap()), points);

        floats[39][2] += 1.0;
        write_in_place(session, &lent, &floats);
        let geometry = session.export().unwrap();
        assert_eq!((geometry.positions, geometry.precise_positions), (floats, None));

        session.update("it", Properties::new().vertices(&points)).unwrap();
        assert_eq!(doubles_of(session.export().unwrap()), points);
    }
}

fn an_isosurface_is_exported_in_its_bounds(backend: Backend) {
    let session = &mut empty(backend);
    let times: Vec<_> = distances([16; 3], [0.0; 3]).into_iter().map(|it| 1.7e9 + f64::from(it)).collect();
    let ball = Isosurface::new(Source::from(&times).reshaped(&[16; 3]).unwrap()).level(1.7e9 + 0.6);
    let ball = ball.bounds(&(SURVEY - 1.0).to_array(), &(SURVEY + 1.0).to_array());
    for (object, centre) in [(ball.clone(), SURVEY), (ball.poses(&[1e7, 0.0, 0.0]), SURVEY + 1e7 * DVec3::X)]
    {
        let positions = doubles_of(export_of(session, object));
        assert!(positions.len() > 50);
        assert!(positions.iter().all(|&it| (centre.distance(it.into()) - 0.6).abs() < 0.02));
    }
}

/// Every wait for a sample or a comparison needs those kernels.
fn ordinary_arrays_need_no_further_kernels(backend: Backend) {
    let session = &mut empty(backend);
    session.set_camera(Some(Camera::look_at([0.0, 0.0, 1e3], [0.0; 3]))).unwrap();
    session.insert("floats", Points::new(&SQUARE)).unwrap();
    session.draw().unwrap();
    let compiled = session.compiled_programs();
    let many = vec![[0.0f32; 3]; 70_000];
    let labels = Vec::from_iter(0..many.len());
    session.insert("labels", Points::new(&many).scalars(&labels).range(0, 9).count(9)).unwrap();
    session.insert("doubles", Points::new(cloud(DVec3::ZERO, 1.0)).poses(&SQUARE)).unwrap();
    session.lend("doubles", Attribute::Vertices).map(drop).unwrap();
    session.draw().unwrap();
    assert_eq!(session.compiled_programs(), compiled);
    session.update("doubles", Properties::new().vertices(cloud(SURVEY, 1.0))).unwrap();
    session.draw().unwrap();
    assert_eq!(session.compiled_programs(), compiled + 1);
}
