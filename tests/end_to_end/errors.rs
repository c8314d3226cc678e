//! Errors have a kind, keep their causes, and point at the mistake.

use std::{error::Error as _, io};

use cugraft::{Backend, Error, ErrorKind, Geometry, Picture, Scene, Session};

use crate::{
    register,
    support::{ANY_DRAW, Suite, folder_with, options, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]):
        each_failure_has_its_kind, a_cause_is_kept_and_is_printed_once, carets_lie_under_a_scenes_mistake,
        carets_lie_under_a_settings_mistake, carets_lie_under_a_meshs_mistake);
}

fn start(scene: &Scene) -> cugraft::Result<Session> {
    Session::new(scene, &options(Backend::Cpu).resolution(16, 16))
}

/// The text above the first row of carets. The line must be ASCII.
fn marked(error: &Error) -> String {
    let shown = error.to_string();
    assert!(!shown.contains(|letter: char| letter.is_control() && letter != '\n'), "{shown:?}");
    let lines = Vec::from_iter(shown.lines());
    let pair = lines.windows(2).find(|pair| pair[1].ends_with('^')).expect(&shown);
    pair[0]
        .chars()
        .zip(pair[1].chars())
        .filter(|(_, below)| *below == '^')
        .map(|(letter, _)| letter)
        .collect()
}

fn each_failure_has_its_kind() {
    let one_step = format!("{ANY_DRAW}sizes.n = 1\nsteps = {{ kernel = 'k', threads = 'n' }}");
    let mut scene = scene_from(&one_step, "__global__ void k() {}");
    let mut session = start(&scene).unwrap();
    for (error, kind) in [
        (Scene::load("no_such_scene").err(), ErrorKind::NotFound),
        (Scene::load("gone/s.toml").err(), ErrorKind::File),
        (Scene::from_text("s.toml", "draw = ").err(), ErrorKind::Scene),
        (scene.set("m", "1").err(), ErrorKind::NotFound),
        (scene.set("n", "1 +").err(), ErrorKind::InvalidInput),
        (session.read_buffer("none").err(), ErrorKind::NotFound),
        (start(&scene_from(&one_step, "__global__ void k() { oops }")).err(), ErrorKind::Compile),
        (Picture::from_rgb([2, 2], vec![0; 11]).err(), ErrorKind::InvalidInput),
    ] {
        let error = error.unwrap();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

fn a_cause_is_kept_and_is_printed_once() {
    let folder = folder_with(&[("file", "")]);
    let picture = Picture::from_rgb([1, 1], vec![0; 3]).unwrap();
    let in_scene = |text| Scene::from_text(folder.path().join("s.toml"), &format!("{ANY_DRAW}{text}")).err();
    for (error, kind) in [
        (Geometry::load(folder.path().join("gone.obj")).err(), io::ErrorKind::NotFound),
        (in_scene("meshes.m = 'gone.ply'"), io::ErrorKind::NotFound),
        (in_scene("source = 'gone.cu'\nsteps = []"), io::ErrorKind::NotFound),
        (picture.save_png(folder.path().join("file/a/b.png")).err(), io::ErrorKind::NotADirectory),
    ] {
        let error = error.unwrap();
        let mut chain = std::iter::successors(error.source(), |&source| source.source());
        let cause = chain.find_map(|source| source.downcast_ref::<io::Error>());
        let cause = cause.unwrap_or_else(|| panic!("{error}"));
        assert_eq!((error.kind(), cause.kind()), (ErrorKind::File, kind));
        assert_eq!(error.to_string().matches(&cause.to_string()).count(), 1, "{error}");
    }
}

fn carets_lie_under_a_scenes_mistake() {
    let long = format!("sizes = {{ a = '{}1', b = 'a * (2 $ 3)' }}", "1 + ".repeat(150));
    for (line, wanted) in [
        ("sizes.n = 12 13", "12 13"),
        ("\tsizes.n\t= '2 * 64k'", "64k"),
        ("sizes.n = 'min(1) + 2'", "min(1)"),
        ("sizes.n = '1 + sine(2)'", "sine"),
        ("sizes = { mm = 1, n = 'mm + m * 2' }", "m"),
        ("sky = { kind = 'space', hase = [1, 2] }", "hase"),
        ("up = \"\\u001b[2J\"", "\"\\u001b[2J\""),
        ("sky = ['space',\r\n'studio']", "['space',"),
        (&long, "$"),
    ] {
        let scene = Scene::from_text("s.toml", &format!("steps = []\r\n{line}\r\n{ANY_DRAW}"));
        let error = scene.and_then(|scene| start(&scene)).map(drop).unwrap_err();
        assert_eq!(marked(&error), wanted, "{error}");
        assert!(error.to_string().contains("--> s.toml:2:"), "{error}");
    }
}

fn carets_lie_under_a_settings_mistake() {
    let text = format!("{ANY_DRAW}steps = []\nsizes.n = 1\nparams.gravity = [0, 0, 0]");
    for (name, value, wanted) in [("n", "2 * / 3", "/"), ("gravity", "0,1,2x", "2x"), ("n", "3 * m", "m")] {
        let mut scene = Scene::from_text("s.toml", &text).unwrap();
        let error = scene.set(name, value).and_then(|()| start(&scene)).map(drop).unwrap_err();
        assert_eq!(marked(&error), wanted, "{error}");
    }
}

fn carets_lie_under_a_meshs_mistake() {
    let header =
        "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z";
    let face = "element face 1\nproperty list uchar int vertex_indices";
    for (name, text, place, wanted) in [
        ("a.obj", "v 0 0 0\r\nv 1 1,5 0\r\n", "a.obj:2:5", "1,5"),
        ("a.obj", "v 0 0 0\nf 1 1 7/1 # note", "a.obj:2:7", "7/1"),
        ("a.ply", &header.replace("float y", "real y"), "a.ply:5:10", "real"),
        ("a.ply", &format!("{header}\nend_header\n0\tx 0"), "a.ply:8:3", "x"),
        ("a.ply", &format!("{header}\n{face}\nend_header\n0 0 0\n3 0 44 0"), "a.ply:11:5", "44"),
    ] {
        let folder = folder_with(&[(name, text)]);
        let path = folder.path().join(name);
        for error in [Geometry::load(&path).unwrap_err(), Scene::load(&path).unwrap_err()] {
            assert_eq!(marked(&error), wanted, "{error}");
            let shown = error.to_string();
            assert!(shown.contains(place) && shown.matches("-->").count() == 1, "{error}");
        }
    }
}
