//! Buffers that other code writes in place.

use cugraft::{
    Attribute, Backend, ErrorKind, Image, Isosurface, Mesh, Points, Properties, Session, Source, Spelling,
};
use cugraft_session::SessionInternals;

use super::support::*;
use crate::{
    register,
    support::{ANY_DRAW, Suite, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_lent_buffer_and_its_count_are_drawn,
        a_lent_buffer_never_moves,
        spare_rows_hold_nothing_of_an_earlier_object,
        spare_vertices_are_not_exported,
        values_must_suit_the_rows_in_use_of_lent_vertices,
        poses_are_written_in_place,
        a_lent_field_is_meshed_in_each_frame,
        a_field_that_a_graph_writes_is_never_a_frame_late,
    );
}

fn a_lent_buffer_and_its_count_are_drawn(backend: Backend) {
    let session = &mut empty(backend);
    session.insert("it", Points::new(&SQUARE[..2]).capacity(5)).unwrap();
    let [vertices, count] = [Attribute::Vertices, Attribute::Count].map(|it| session.lend("it", it).unwrap());
    assert_eq!((vertices.shape(), count.shape()), (&[5, 3][..], &[1][..]));
    assert_eq!(session.object("it").unwrap().shape(Attribute::Vertices), Some(&[5, 3][..]));
    assert_eq!(contents::<i32>(&count), [2]);

    let five = helix(5);
    write_in_place(session, &vertices, &five);
    write_in_place(session, &count, &[4]);
    assert_eq!(session.export().unwrap().positions, five[..4]);

    session.update("it", Properties::new().vertices(&SQUARE[..3])).unwrap();
    assert_eq!(contents::<i32>(&count), [3]);
    assert_eq!(contents::<[f32; 3]>(&vertices), [&SQUARE[..3], &five[3..]].concat());
    assert_eq!(session.lend("it", Attribute::Colours).unwrap_err().kind(), ErrorKind::NotFound);
}

fn a_lent_buffer_never_moves(backend: Backend) {
    let session = &mut empty(backend);
    let new = Properties::new;
    // The buffers that it takes over have more room than it asked for.
    session.insert("it", Points::new(helix(100)).scalars(&[0; 100])).unwrap();
    session.insert("it", Points::new(&SQUARE).scalars(&[1, 2, 3, 4]).capacity(6)).unwrap();
    let scalars = session.lend("it", Attribute::Scalars).unwrap();
    session.update("it", new().vertices(helix(6)).scalars(&[7; 6])).unwrap();
    assert_eq!(contents::<f32>(&scalars), [7.0; 6]);

    let larger = || new().vertices(helix(7)).scalars(&[8; 7]);
    assert_refused(session.update("it", larger()), &["`scalars` has been lent", "6 rows to 7", "`capacity`"]);
    assert_refused(session.update("it", larger().spelling(Spelling::Python)), &["larger `capacity=`"]);
    assert_eq!(session.export().unwrap().positions, helix(6));
    assert_eq!(session.lend("it", Attribute::VertexScalars).unwrap().address(), scalars.address());

    let id = session.object("it").unwrap().id;
    session.insert("it", Points::new(&SQUARE).scalars(&[9; 4])).unwrap();
    assert_ne!(session.object("it").unwrap().id, id);
    assert_eq!(contents::<f32>(&scalars), [7.0; 6], "its successor has other memory");

    session.insert("it", Image::new(Source::zeros(&[2, 3]))).unwrap();
    session.lend("it", Attribute::Image).unwrap();
    assert_refused(session.update("it", new().image(&[[0; 2]; 3])), &["from (2, 3) to (3, 2)"]);
}

fn spare_rows_hold_nothing_of_an_earlier_object(backend: Backend) {
    let session = &mut empty(backend);
    for rows in [0, 2] {
        session.insert("it", Points::new(helix(5))).unwrap();
        session.insert("it", Points::new(&SQUARE[..rows]).capacity(5)).unwrap();
        let vertices = contents::<[f32; 3]>(&session.lend("it", Attribute::Vertices).unwrap());
        assert!(vertices[..rows] == SQUARE[..rows] && vertices[rows..].iter().all(|it| *it == [0.0; 3]));
    }
    let mesh = Mesh::new(&SQUARE, &HALVES).scalars(&[1; 4]).capacity_of(Attribute::Vertices, 6);
    session.insert("it", mesh).unwrap();
    assert_eq!(session.object("it").unwrap().shape(Attribute::Faces), Some(&[2, 3][..]));
    for (attribute, width) in [(Attribute::Scalars, 1), (Attribute::Vertices, 3)] {
        let numbers = contents::<f32>(&session.lend("it", attribute).unwrap());
        let is_nan = Vec::from_iter(numbers.iter().map(|it| it.is_nan()));
        assert_eq!(is_nan, [vec![false; 4 * width], vec![true; 2 * width]].concat());
    }
}

fn spare_vertices_are_not_exported(backend: Backend) {
    let session = &mut empty(backend);
    let unlent = export_of(session, Mesh::new(&SQUARE, &HALVES[..1]).scalars(&[1, 2, 3, 4]).capacity(9));
    let [vertices, faces] = [Attribute::Vertices, Attribute::Faces].map(|it| session.lend("it", it).unwrap());
    let lent = session.export().unwrap();
    assert_eq!(lent.positions, SQUARE, "a vertex that was given stays, though no face has it");
    assert_eq!((lent.normals, lent.colours), (unlent.normals, unlent.colours));

    write_in_place(session, &vertices, &helix(6));
    assert_eq!(session.export().unwrap().positions, helix(6));
    write_in_place(session, &faces, &[[0, 1, 7]]);
    let geometry = session.export().unwrap();
    assert_eq!((geometry.positions.len(), geometry.triangles), (8, vec![[0, 1, 7]]));
}

fn values_must_suit_the_rows_in_use_of_lent_vertices(backend: Backend) {
    let session = &mut empty(backend);
    let new = Properties::new;
    session.insert("it", Points::new(helix(6)).colours(&[RED; 6])).unwrap();
    session.lend("it", Attribute::Vertices).unwrap();
    assert_refused(session.update("it", new().colours(&[BLUE; 2])), &["2 rows, and `vertices` has 6"]);
    assert_refused(session.update("it", new().colours(&[BLUE; 2]).count(3)), &["`colours` has 2 rows"]);
    session.update("it", new().colours(&[BLUE; 2]).count(2)).unwrap();
    assert_eq!(session.export().unwrap().colours.unwrap(), [BLUE; 2]);
    assert_refused(session.update("it", new().count(6)), &["`colours` has 2 rows"]);
    session.update("it", new().colours(&[GREEN; 3]).array(Attribute::Count, &[3])).unwrap();
    assert_eq!(session.export().unwrap().colours.unwrap(), [GREEN; 3]);

    session.insert("it", Mesh::new(&SQUARE, &HALVES).colours(&[GREEN; 4]).capacity(9)).unwrap();
    session.lend("it", Attribute::Vertices).unwrap();
    for rows in [3, 5] {
        assert_refused(session.update("it", new().colours(vec![RED; rows])), &["`vertices` has 4"]);
    }
    session.update("it", new().colours(&[RED, BLUE])).unwrap();
    assert_eq!(session.export().unwrap().face_colours.unwrap(), [RED, BLUE]);
    session.update("it", new().vertex_colours(&[BLUE; 3]).count(1)).unwrap();
    assert_eq!(session.export().unwrap().colours.unwrap()[..3], [BLUE; 3]);
}

fn poses_are_written_in_place(backend: Backend) {
    let session = &mut empty(backend);
    let copies = Points::new(&[[0, 0, 1]]).poses(Source::zeros(&[3, 3])).colours(Source::zeros(&[3, 3]));
    session.insert("it", copies).unwrap();
    let [poses, colours, count] = [Attribute::Poses, Attribute::Colours, Attribute::InstanceCount]
        .map(|attribute| session.lend("it", attribute).unwrap());
    write_in_place(session, &poses, &[[1.0f32, 0.0, 0.0], [0.0, 2.0, 0.0]]);
    write_in_place(session, &colours, &[[1.0f32, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    write_in_place(session, &count, &[2]);
    let geometry = session.export().unwrap();
    assert_eq!(geometry.positions, [[1.0, 0.0, 1.0], [0.0, 2.0, 1.0]]);
    assert_eq!(geometry.colours.unwrap(), [RED, BLUE]);

    session.insert("other", Points::new(&poses)).unwrap();
    session.remove("it").unwrap();
    assert_eq!(session.export().unwrap().positions, [[1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0; 3]]);
}

fn a_lent_field_is_meshed_in_each_frame(backend: Backend) {
    let session = &mut empty(backend);
    let ball = Isosurface::new(Source::zeros(&[16, 18, 20])).level(0.5).bounds(&[-1.0; 3], &[1.0; 3]);
    session.insert("it", ball).unwrap();
    let field = session.lend("it", Attribute::Field).unwrap();
    assert_eq!(field.shape(), [20, 18, 16]);
    for [x, y, z] in [[0.3, 0.0, -0.1], [0.0, 0.2, 0.4]] {
        write_in_place(session, &field, &distances([20, 18, 16], [z, y, x]));
        assert_on_sphere(&session.export().unwrap(), [x, y, z], 0.5);
    }
}

/// The CPU back end runs no CUDA graph, so a scene's step stands in for one.
fn a_field_that_a_graph_writes_is_never_a_frame_late(backend: Backend) {
    let scene = scene_from(
        &format!(
            "{ANY_DRAW}buffers.address = {{ type = 'unsigned long long', count = 1 }}
            buffers.runs = {{ type = 'int', count = 1 }}
            steps = [{{ kernel = 'raise', threads = 1, args = ['address', 'runs'] }}]"
        ),
        "__global__ void raise(const unsigned long long* address, int* runs) {
            if (threadIdx.x > 0) return;
            ++*runs;
            for (int i = 0; i < 8; ++i) ((float*)*address)[i] = i / 4 - 0.125f * *runs;
        }",
    );
    let mut session = Session::new(&scene, &small(backend).batch(1)).unwrap();
    session.set_visible("any", false).unwrap();
    session.insert("it", Isosurface::new(Source::zeros(&[2; 3])).bounds(&[0.0; 3], &[1.0; 3])).unwrap();
    let field = session.lend("it", Attribute::Field).unwrap();
    session.write_buffer("address", &Source::from(&[field.address()])).unwrap();
    session.frames_mut().objects.has_attached_graph = true;
    for frame in 1..=3 {
        let heights = Vec::from_iter(session.export().unwrap().positions.iter().map(|it| it[2]));
        assert_eq!(heights, [0.125 * frame as f32; 4]);
    }
    session.draw().unwrap();
    session.render().unwrap();
    assert_eq!((session.frame(), values::<i32>(&mut session, "runs")), (4, vec![4]));
}
