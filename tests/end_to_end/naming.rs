//! What the words of a command line are taken to mean, and the notes on those that may not be meant.

use std::{fs, os::unix::fs::PermissionsExt};

use cugraft::{Backend, Session};

use crate::{
    register,
    support::{
        ANY_DRAW, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect},
        scene_from,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]):
        a_users_scene_comes_before_a_built_in_one,
        a_misspelt_or_misplaced_command_is_named,
        settings_are_read_as_people_write_them,
        a_define_that_divides_to_zero_is_mentioned_once,
    );
}

fn a_users_scene_comes_before_a_built_in_one() {
    let scene =
        format!("{ANY_DRAW}steps = {{ fill = 'any' }}\nbuffers.raw = {{ type = 'uchar', count = 1 }}");
    for path in ["wave.toml", "wave/wave.toml", "wave"] {
        let source = if path.contains('/') { "wave/k.cu" } else { "k.cu" };
        let folder = folder_with(&[(path, &format!("source = 'k.cu'\n{scene}")), (source, "")]);
        let graph = |name| expect(0, &mut cugraft(folder.path(), &format!("graph {name} --backend cpu")));
        let own = graph("wave");
        assert_contains(&own.stdout, &["fill"]);
        assert_contains(&own.stderr, &[path, "builtin:wave"]);
        assert!(!graph("builtin:wave").stdout.contains("fill"));
        if path == "wave" {
            fs::set_permissions(folder.path().join(path), fs::Permissions::from_mode(0o755)).unwrap();
            assert!(!graph("wave").stdout.contains("fill"), "a program is no scene");
        }
    }
    let broken = folder_with(&[("wave.toml", "=")]);
    assert_contains(&expect(1, &mut cugraft(broken.path(), "check wave")).stderr, &["TOML", "builtin:wave"]);
    assert_contains(&expect(0, &mut cugraft(broken.path(), "list")).stdout, &["wave"]);
    let copies = [("a", "wave"), ("b", "builtin:wave")].map(|(name, from)| {
        expect(0, &mut cugraft(broken.path(), &format!("new {name} --from {from}")));
        fs::read_to_string(broken.path().join(format!("{name}/{name}.toml"))).unwrap()
    });
    assert_eq!(copies[0], copies[1]);
}

fn a_misspelt_or_misplaced_command_is_named() {
    let folder = folder_with(&[]);
    for (arguments, message) in [
        ("captur ocean", "did you mean `capture`?"),
        ("exprot ocean --out x.ply", "did you mean `export`?"),
        ("docter", "did you mean `doctor`?"),
        ("ocean capture --out x.png", "`capture` must come first"),
        ("--frames 2 capture ocean", "`capture` must come first"),
    ] {
        assert_contains(&expect(2, &mut cugraft(folder.path(), arguments)).stderr, &[message]);
    }
}

fn settings_are_read_as_people_write_them() {
    let toml = "steps = []\nparams = { walls = true, lid = false, tint = '#0000ff', turns = 1 }";
    let mut scene = scene_from(&format!("{ANY_DRAW}{toml}"), "");
    for (name, value) in [("walls", "False"), ("lid", "on"), ("tint", "red"), ("turns", "0x10 + 7 // 2")] {
        scene.set(name, value).unwrap();
    }
    assert_contains(&scene.set("tint", "redd").unwrap_err().to_string(), &["`redd` is not a colour"]);
    let params = Session::new(&scene, &options(Backend::Cpu)).unwrap().params();
    assert_eq!(Vec::from_iter(params.iter().map(|it| it.value)), [0.0, 1.0, 1.0, 0.0, 0.0, 19.0]);
}

fn a_define_that_divides_to_zero_is_mentioned_once() {
    let toml = "source = 'k.cu'\nsteps = []\nsizes.n = 7
        [defines]
        H = '1 / n'
        INSIDE = '3 + 2 / n * 5'
        A = '1 // n'
        B = '1.0 / n'
        C = 'n / 2'
        D = 'ceil(1 / n)'
        E = '0 / n'";
    let folder = folder_with(&[("s.toml", &format!("{ANY_DRAW}{toml}")), ("k.cu", "")]);
    let said = expect(0, &mut cugraft(folder.path(), "export s.toml --frames 3 --out x.ply")).stderr;
    assert_contains(&said, &["define `H` is 0", "define `INSIDE` is 3"]);
    assert_eq!(said.matches("note: define").count(), 2, "{said}");
}
