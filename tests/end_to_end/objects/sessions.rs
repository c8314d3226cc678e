//! Objects beside a scene, their sliders, and sessions that share a context.

use cugraft::{
    Backend, Camera, CaptureOptions, Context, ErrorKind, Image, Mesh, Mouse, Points, Properties, Scene,
    Session, Sky, Source,
};

use super::support::*;
use crate::{
    register,
    support::{Suite, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        objects_stand_beside_a_scenes_draws,
        rendering_does_not_advance_a_scene,
        rendering_shows_what_was_written_in_a_batch,
        rendering_leaves_the_mouses_move_for_the_next_step,
        a_reload_with_too_many_shapes_is_refused,
        an_image_lies_behind_what_is_plotted_on_it,
        the_numbers_that_were_given_are_sliders,
        sessions_share_a_context,
    );
}

/// Its draw `dot` is a point at x = the number of frames that have run.
fn moving_dot(more: &str) -> Scene {
    scene_from(
        &format!(
            "params.speed = 1
            buffers.dot = {{ type = 'float3', count = 1 }}
            steps = [{{ kernel = 'advance', threads = 1, args = ['dot', 'speed'] }}]
            draw = [{{ primitive = 'points', positions = 'dot', width = 200 }}, {more}]"
        ),
        "__global__ void advance(float3* dot, float speed) { if (threadIdx.x == 0) dot->x += speed; }",
    )
}

fn objects_stand_beside_a_scenes_draws(backend: Backend) {
    let mut session = Session::new(&moving_dot(""), &small(backend)).unwrap();
    session.insert("gone", Points::new(helix(3))).unwrap();
    session.insert("it", Points::new(&SQUARE[..1])).unwrap();
    assert_eq!(session.export().unwrap().positions[0], [1.0, 0.0, 0.0]);
    assert_refused(session.remove("dot"), &["only hidden"]);
    assert_refused(session.insert("dot", Points::new(&SQUARE)), &["the scene has a draw `dot`"]);
    assert_refused(session.update("dot", Properties::new()), &["the scene's draws"]);
    assert_eq!(session.object("dot").unwrap().kind, None);
    session.set_visible("dot", false).unwrap();
    session.remove("gone").unwrap();
    session.set_background(Some([0.2, 0.4, 0.0])).unwrap();

    session.reload(&moving_dot("{ name = 'twin', primitive = 'points', positions = 'dot' }")).unwrap();
    assert_eq!(session.object_names(), ["dot", "twin", "it"]);
    session.update("it", Properties::new().vertices(&SQUARE[2..3])).unwrap();
    assert_eq!(session.export().unwrap().positions, [[2.0, 0.0, 0.0], SQUARE[2]]);
    assert_eq!(session.render().unwrap().rgb()[..3], [51, 102, 0]);
    session.close().unwrap();
}

fn rendering_does_not_advance_a_scene(backend: Backend) {
    let mut session = Session::new(&moving_dot(""), &small(backend)).unwrap();
    session.set_background(Some([0.0; 3])).unwrap();
    session.step().unwrap();
    let held = CaptureOptions::default().step(false);
    let middle = 3 * (32 * 96 + 48);
    for (x, is_centred) in [(1.0, true), (3.0, false), (1.0, true)] {
        session.set_camera(Some(Camera::look_at([x, 0.0, 4.0], [x, 0.0, 0.0]))).unwrap();
        let picture = session.render().unwrap();
        assert_eq!(picture.rgb()[middle..][..3] != [0; 3], is_centred);
        assert!(session.capture_on_device(&held).unwrap().to_host().unwrap().rgb() == picture.rgb());
    }
    assert_eq!((session.frame(), values::<f32>(&mut session, "dot")), (1, vec![1.0, 0.0, 0.0]));
}

fn rendering_shows_what_was_written_in_a_batch(backend: Backend) {
    let mut session = Session::new(&moving_dot(""), &small(backend).batch(4)).unwrap();
    session.set_background(Some([0.0; 3])).unwrap();
    session.set_camera(Some(Camera::look_at([3.0, 0.0, 4.0], [3.0, 0.0, 0.0]))).unwrap();
    session.step().unwrap();
    let middle = 3 * (32 * 96 + 48);
    assert_eq!(session.render().unwrap().rgb()[middle..][..3], [0; 3]);
    session.write_buffer("dot", &Source::from(&[3f32, 0.0, 0.0])).unwrap();
    assert_ne!(session.render().unwrap().rgb()[middle..][..3], [0; 3]);
}

fn rendering_leaves_the_mouses_move_for_the_next_step(backend: Backend) {
    let toml = "buffers.dot = { type = 'float3', count = 1 }
        steps = [{ kernel = 'k', threads = 1, args = ['dot', 'mouse.dx'] }]
        draw = { primitive = 'points', positions = 'dot' }";
    let scene =
        scene_from(toml, "__global__ void k(float3* dot, float moved) { if (!threadIdx.x) dot->x = moved; }");
    let mut session = Session::new(&scene, &small(backend)).unwrap();
    session.set_mouse(Mouse::at(0.25, 0.5));
    session.step().unwrap();
    session.set_mouse(Mouse::at(0.75, 0.5));
    session.render().unwrap();
    session.step().unwrap();
    assert_eq!(values::<f32>(&mut session, "dot")[0], 0.5);
}

fn a_reload_with_too_many_shapes_is_refused(backend: Backend) {
    let toml = "buffers.dot = { type = 'float3', count = 100000 }
        steps = [{ fill = 'dot' }]
        draw = { primitive = 'points', positions = 'dot', poses = 'dot' }";
    let mut session = Session::new(&moving_dot(""), &small(backend)).unwrap();
    assert_eq!(session.reload(&scene_from(toml, "")).unwrap_err().kind(), ErrorKind::TooMuchWork);
    session.capture().unwrap();
    assert_eq!(values::<f32>(&mut session, "dot"), [1.0, 0.0, 0.0]);
}

fn an_image_lies_behind_what_is_plotted_on_it(backend: Backend) {
    let pictures = [[0, 1], [1, 0]].map(|order| {
        let mut session = empty(backend);
        for index in order {
            if index == 0 {
                session.insert("dot", Points::new(&[[1f32, 1.0]]).colour([1.0, 0.0, 0.0]).point_size(200.0))
            } else {
                session.insert("image", Image::new(&[[0f32, 0.0], [0.0, 1.0]]))
            }
            .unwrap();
        }
        session.render().unwrap()
    });
    let is_red = |&&[red, green, blue]: &&[u8; 3]| red > 100 && green < 60 && blue < 60;
    assert!(pictures[0].rgb().as_chunks().0.iter().filter(is_red).count() > 20);
    assert!(pictures[0] == pictures[1]);
}

fn the_numbers_that_were_given_are_sliders(backend: Backend) {
    let session = &mut empty(backend);
    let ball = |radius, colour| Points::new(&SQUARE).radius(radius).colour(colour);
    session.insert("", ball(0.1, [1.0; 3]).sliders(true)).unwrap();
    session
        .insert("a.x", Mesh::new(&SQUARE, &HALVES).scalars(&[0, 1]).range(0.0, 2.0).sliders(true))
        .unwrap();
    session.insert("quiet", ball(0.1, [1.0; 3])).unwrap();
    session.set_camera(Some(Camera::look_at([0.0, 0.0, 4.0], [0.0; 3]).with_sliders(true))).unwrap();
    let mut wholes = Vec::from_iter(session.params().into_iter().map(|param| param.whole));
    wholes.dedup();
    assert_eq!(wholes, ["colour", "radius", "a.x.range", "camera", "target", "fov"]);
    assert_eq!((&*session.params()[3].name, session.params()[3].value), ("radius", 0.1));

    let before = session.params();
    assert_refused(session.set_params(&[("fov", 50.0), ("radius", -1.0)]), &["`radius`"]);
    assert_refused(session.set_params(&[("radius", 1.0), ("camera.z", 0.0)]), &["`camera`"]);
    for stray in ["quiet.radius", "glow", "colour", "radius.x", "a.x.range.z", ".radius"] {
        assert_eq!(session.set_param(stray, 0.5).unwrap_err().kind(), ErrorKind::NotFound, "{stray}");
    }
    assert_eq!(session.params(), before);

    session
        .set_params(&[("radius", 0.4), ("colour.y", 0.0), ("camera.x", 2.0), ("a.x.range.y", 1.0)])
        .unwrap();
    let moved = session.render().unwrap();
    session.insert("", ball(0.4, [1.0, 0.0, 1.0])).unwrap();
    session.insert("a.x", Mesh::new(&SQUARE, &HALVES).scalars(&[0, 1]).range(0.0, 1.0)).unwrap();
    session.set_camera(Some(Camera::look_at([2.0, 0.0, 4.0], [0.0; 3]))).unwrap();
    assert!(session.render().unwrap().rgb() == moved.rgb());
    assert!(session.params().is_empty());
}

fn sessions_share_a_context(backend: Backend) {
    let options = small(backend);
    let context = Context::new(&options).unwrap();
    let start = |sky| {
        let mut session = Session::with_context(&context, None, &options).unwrap();
        session.set_sky(sky);
        session
    };
    let picture = |session: &mut Session, count: usize| {
        session.insert("it", Points::new(helix(count)).radius(0.1)).unwrap();
        session.reset_view();
        let picture = session.capture_on_device(&CaptureOptions::default()).unwrap();
        assert_eq!(session.export().unwrap().positions, helix(count));
        picture.to_host().unwrap().rgb().to_vec()
    };
    let jobs = [(Sky::Studio, [10, 40, 20]), (Sky::Space, [50, 5, 30])];
    let run_alone = |(sky, counts): (Sky, [usize; 3])| {
        let mut session = start(sky);
        counts.map(|count| picture(&mut session, count))
    };
    let alone = jobs.map(run_alone);
    assert!(alone[0][0] != alone[0][1]);

    let mut sessions = jobs.map(|(sky, _)| start(sky));
    for turn in 0..3 {
        for ((session, (_, counts)), wanted) in sessions.iter_mut().zip(jobs).zip(&alone) {
            assert!(picture(session, counts[turn]) == wanted[turn]);
        }
    }
    let on_threads = std::thread::scope(|scope| {
        jobs.map(|job| scope.spawn(move || run_alone(job))).map(|thread| thread.join().unwrap())
    });
    assert!(on_threads == alone);
    sessions.into_iter().for_each(|session| session.close().unwrap());
}
