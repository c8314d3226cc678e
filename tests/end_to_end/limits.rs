//! What is past a limit is refused, and damaged files never cause a panic.

use std::fs;

use cugraft::Scene;
use proptest::{
    collection::vec,
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    register,
    support::{
        ANY_DRAW, Suite, assert_contains, folder_with,
        process::{cugraft, expect},
        read,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[]): each_limit_is_named_when_it_is_passed, damaged_scenes_and_sources_never_panic, damaged_data_files_never_panic, extreme_sizes_never_overflow);
}

fn each_limit_is_named_when_it_is_passed() {
    let step = "{ kernel = 'k', threads = 1, args = [] }";
    let scene = |rest: &str| format!("source = 'k.cu'\n{ANY_DRAW}{rest}");
    let with_step = |rest: &str| scene(&format!("steps = {step}\n{rest}"));
    let many = |count, line: &dyn Fn(usize) -> String| String::from_iter((0..count).map(line));
    let nested =
        (0..17).fold(step.to_owned(), |inner, _| format!("{{ while = 'flag', cap = 1, steps = [{inner}] }}"));
    let folder = folder_with(&[("k.cu", "__global__ void k() {}")]);
    for (name, bytes) in [("long.toml", 5u64 << 20), ("long.cu", 65 << 20), ("long.raw", 17 << 30)] {
        fs::File::create(folder.path().join(name)).unwrap().set_len(bytes).unwrap();
    }
    for (toml, arguments, cause) in [
        (String::new(), "long.toml", "it has 5.00 MiB, and the limit is 4.00 MiB"),
        (with_step("").replace("k.cu", "long.cu"), "s.toml", "the limit is 64.00 MiB"),
        (with_step("buffers.b = { type = 'float', file = 'long.raw' }"), "s.toml", "the limit is 16.00 GiB"),
        (
            with_step(&many(4097, &|index| format!("sizes.s{index} = 1\n"))),
            "s.toml",
            "`sizes` has 4097 entries, and the limit is 4096",
        ),
        (
            format!("source = 'k.cu'\nsteps = {step}\n{}", many(100_001, &|_| "[[draw]]\n".into())),
            "s.toml",
            "the limit is 100000",
        ),
        (
            scene(&format!("steps = {{ repeat = 1000000000000, steps = [{step}] }}")),
            "s.toml",
            "over 20000 steps",
        ),
        // It is refused before the compiler could miss the kernel.
        (
            scene(&format!(
                "steps = [{{ repeat = 20000, steps = {step} }},\n{}]",
                step.replace("'k'", "'gone'")
            )),
            "s.toml",
            "over 20000 steps\n  --> s.toml:5",
        ),
        (
            scene(&format!("buffers.flag = {{ type = 'uint', count = 1 }}\nsteps = {nested}")),
            "s.toml",
            "inside over 16 others\n  --> s.toml:5",
        ),
        (
            with_step(&format!("sizes.n = {}1{}", "[".repeat(100_000), "]".repeat(100_000))),
            "s.toml",
            "recurs",
        ),
        (with_step(&format!("sizes.n = '{}1{}'", "(".repeat(100_000), ")".repeat(100_000))), "s.toml", "200"),
        (
            with_step("buffers.b = { type = 'float4', count = 9223372036854775807 }"),
            "s.toml",
            "the limit is 1.00 TiB",
        ),
        (with_step("sizes.n = '4294967296 * 4294967296'"), "s.toml", "overflow"),
        (with_step(""), "s.toml --resolution 16385x1", "a side has 1 to 16384"),
        (with_step("description = “mine”"), "s.toml", "U+201C"),
        (
            with_step("").chars().flat_map(|it| [it, '\0', '\0', '\0']).collect(),
            "s.toml",
            "not text in UTF-8",
        ),
    ] {
        fs::write(folder.path().join("s.toml"), toml).unwrap();
        assert_contains(
            &expect(1, &mut cugraft(folder.path(), &format!("capture {arguments} --out x.png"))).stderr,
            &[cause],
        );
    }
}

/// `PROPTEST_CASES` makes it a longer fuzzing run.
fn runner(cases: u32) -> TestRunner {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { cases };
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })
}

const NUMBERS: [&str; 14] = [
    "0",
    "-1",
    "1",
    "65536",
    "2147483647",
    "2147483648",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551615",
    "1e308",
    "nan",
    "0.5",
];

/// Each edit has a kind, two places and a byte.
fn edits() -> impl Strategy<Value = Vec<(u8, Index, Index, u8)>> {
    vec((0..7u8, any::<Index>(), any::<Index>(), any::<u8>()), 1..4)
}

fn damaged(file: &[u8], edits: &[(u8, Index, Index, u8)]) -> Vec<u8> {
    let mut file = file.to_vec();
    for &(kind, at, from, byte) in edits {
        file.extend(file.is_empty().then_some(0));
        let [at, from] = [at, from].map(|place| place.index(file.len()));
        let end = |start: usize| file.len().min(start + usize::from(byte % 24));
        let digit = (at..file.len()).find(|&at| file[at].is_ascii_digit()).unwrap_or(at);
        let (range, new) = match kind {
            0 => (at..at + 1, vec![byte]),
            1 => (at..end(at), Vec::new()),
            2 => (at..at, file[from..end(from)].to_vec()),
            3 => (at..file.len(), Vec::new()),
            4 => (
                at..at,
                Vec::from_iter("()[]{}'\"\\/*#&,.-=<>\né\u{1f600}".chars())
                    .get(usize::from(byte % 22))
                    .unwrap()
                    .to_string()
                    .into(),
            ),
            _ => (
                digit..digit + file[digit..].iter().take_while(|it| it.is_ascii_digit()).count(),
                NUMBERS[from % NUMBERS.len()].into(),
            ),
        };
        file.splice(range, new);
    }
    file
}

/// Loads the scene for each damaged file. Some must load and some must not, or the damage proves nothing.
fn fuzz(folder: &std::path::Path, files: &[(&str, Vec<u8>, String)], cases: u32) {
    let outcomes = std::cell::Cell::new([0; 2]);
    files.iter().for_each(|(name, file, _)| fs::write(folder.join(name), file).unwrap());
    files.iter().for_each(|(.., scene)| drop(Scene::load(folder.join(scene)).unwrap()));
    let result = runner(cases).run(&(any::<Index>(), edits()), |(which, edits)| {
        let (name, file, scene) = which.get(files);
        fs::write(folder.join(name), damaged(file, &edits)).unwrap();
        let (loaded, mut counts) =
            (Scene::load(folder.join(scene)).map_err(|error| error.to_string()), outcomes.get());
        counts[usize::from(loaded.is_ok())] += 1;
        outcomes.set(counts);
        Ok(fs::write(folder.join(name), file)?)
    });
    result.unwrap();
    assert!(outcomes.get().iter().all(|&count| count > cases / 20), "{outcomes:?}");
}

fn damaged_scenes_and_sources_never_panic() {
    let scene_of = |name: &str| {
        Scene::built_in().iter().find(|scene| name.starts_with(**scene)).map(|scene| format!("{scene}.toml"))
    };
    let files = cugraft_assets::files()
        .map(|(name, text)| (name, text.into(), scene_of(name).unwrap_or("ocean.toml".into())));
    fuzz(folder_with(&[]).path(), &Vec::from_iter(files), 6000);
}

fn damaged_data_files_never_panic() {
    let ply = |format: &str, body: &[u8]| {
        let header = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nproperty uchar red\nproperty uchar green\n\
                      property uchar blue\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";
        [format!("ply\nformat {format} 1.0\n{header}").as_bytes(), body].concat()
    };
    let npy = |order: &str| {
        let header = format!(
            "{:<117}\n",
            format!("{{'descr': '>i2', 'fortran_order': {order}, 'shape': (2, 2, 3), }}")
        );
        [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &[1; 24]].concat()
    };
    let files = [
        ("a.ply", ply("ascii", b"0 0 0 1 2 3\n1 0 0 1 2 3\n0 1 0 1 2 3\n3 0 1 2\n")),
        ("b.ply", ply("binary_little_endian", &[&[0; 45][..], &[3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]].concat())),
        ("c.obj", b"v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nv 1 1 0 \\\n1 1 1\nvn 0 0 1\nf 1//1 2//1 -1//1 3//1\nl 1 2\n".into()),
        ("d.npy", npy("True")),
        ("e.npy", npy("False")),
    ];
    let array = |name| {
        format!(
            "buffers.p = {{ type = 'float3', file = '{name}' }}\ndraw = {{ primitive = 'points', positions = 'p' }}"
        )
    };
    let folder = folder_with(&[("d.toml", &array("d.npy")), ("e.toml", &array("e.npy"))]);
    fuzz(folder.path(), &files.map(|(name, file)| (name, file, name.replace("npy", "toml"))), 20_000);
}

/// The program is built with overflow checks, so one would end it with status 101.
fn extreme_sizes_never_overflow() {
    let folder =
        folder_with(&[("s.toml", &read("scenes/tuned.toml")), ("ripple.cu", &read("scenes/ripple.cu"))]);
    let sizes = [
        ("s.toml", "n"),
        ("isosurface", "n"),
        ("ocean", "n"),
        ("ocean", "rows"),
        ("galaxy", "n"),
        ("collisions", "side"),
        ("chain", "kernels"),
        ("cloth", "substeps"),
    ];
    for ((scene, size), number) in sizes.into_iter().flat_map(|size| NUMBERS.map(|number| (size, number))) {
        let finished = crate::support::process::Running::start(&mut cugraft(
            folder.path(),
            &format!("check {scene} --backend cpu --set {size}={number}"),
        ))
        .finish();
        assert!(matches!(finished.status, Some(0 | 1)), "{scene} with {size}={number}: {}", finished.stderr);
    }
}
