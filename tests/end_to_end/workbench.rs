//! `new`, `check`, and reloading a scene while it runs.

use std::fs;

use cugraft::{Backend, Scene, Session};
use cugraft_kernels::{Cache, Compiler, Request, Sources};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{Running, backend_flag, cugraft, expect},
        scene_from, values,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc]): a_copy_of_each_built_in_scene_compiles_for_a_gpu, a_cubin_names_the_users_files);
    register!(suite.on_each_backend(&[]): a_new_scene_runs_and_replaces_nothing, a_reload_keeps_state_and_sliders, a_refused_reload_changes_nothing);
    register!(suite.on_each_backend(&[Need::Xvfb]): the_window_follows_its_files_and_the_mouse, a_failing_expression_pauses_the_window);
}

fn a_copy_of_each_built_in_scene_compiles_for_a_gpu() {
    let folder = folder_with(&[]);
    for name in Scene::built_in() {
        expect(0, &mut cugraft(folder.path(), &format!("new my_{name} --from {name}")));
        expect(0, &mut cugraft(folder.path(), &format!("check my_{name}/my_{name}.toml --sm 90")));
    }
    assert_contains(
        &expect(1, &mut cugraft(folder.path(), "new x --from fliud")).stderr,
        &["did you mean `fluid`?"],
    );
}

fn a_cubin_names_the_users_files() {
    let (sources, mut request) =
        (Sources::from_text("/work in hand/own.cu", "__global__ void k(int* p) { *p = 1; }"), Request::new());
    request.kernel("k", 1);
    let program = Compiler::for_gpu(90, u32::MAX)
        .unwrap()
        .with_cache(Cache::disabled())
        .compile(&sources, &request)
        .unwrap();
    assert_contains(
        &String::from_utf8_lossy(&program.images()[0]),
        &[".debug_line", "/work in hand", "own.cu"],
    );
}

fn a_new_scene_runs_and_replaces_nothing(backend: Backend) {
    let folder = folder_with(&[]);
    let run = |arguments: &[&str]| cugraft(folder.path(), "").args(arguments).output().unwrap();
    assert_eq!(
        run(&["new", "my \"é\" scene"]).stdout,
        "my \"é\" scene/my \"é\" scene.toml\nmy \"é\" scene/swarm.cu\n".as_bytes()
    );
    let scene = "my \"é\" scene/my \"é\" scene.toml";
    assert!(
        run(&[
            "capture",
            scene,
            "--out=a.png",
            "--resolution=320x180",
            "--frames=3",
            "--validate",
            backend_flag(backend)
        ])
        .status
        .success()
    );
    fs::write(folder.path().join(scene), "mine").unwrap();
    assert_contains(&String::from_utf8_lossy(&run(&["new", "my \"é\" scene"]).stderr), &["is there already"]);
    assert_eq!(fs::read_to_string(folder.path().join(scene)).unwrap(), "mine");
}

const COUNTING: &str = "params = { moved = 1, left = 10 }
    buffers.state = { type = 'int', count = 1 }\nbuffers.table = { type = 'int', count = 1 }\nbuffers.shaped = { type = 'int', count = 1 }
    steps = [{ kernel = 'begin', threads = 1, block = 1, args = ['state', 'table', 'shaped'], once = true },
             { kernel = 'count', threads = 1, block = 1, args = ['state', 'table', 'shaped', 'moved + left', 'frame'] }]\n";
/// Its variable hides what the steps touch, and the table must still not count as state.
const COUNTER: &str = "__device__ int begun;
    __global__ void begin(int* state, int* table, int* shaped) { ++begun, *state = 1000, *table = *state / 10; }
    __global__ void count(int* state, const int* table, int* shaped, int step, int frame) { *state += step + *table, *shaped += frame; }";

fn state_after_a_frame(session: &mut Session) -> [i32; 2] {
    session.draw().unwrap();
    ["state", "shaped"].map(|name| values::<i32>(session, name)[0])
}

fn a_reload_keeps_state_and_sliders(backend: Backend) {
    let toml = format!("{ANY_DRAW}{COUNTING}");
    let mut session = Session::new(&scene_from(&toml, COUNTER), &options(backend)).unwrap();
    session.set_param("moved", 2.0).and_then(|()| session.draw()).unwrap();
    assert_eq!(state_after_a_frame(&mut session), [1224, 1]);
    // The table is made again from the first state, the slider that was left follows the file, and the other stays.
    let edited = toml.replace("moved = 1, left = 10", "left = 20, moved = 5");
    session.reload(&scene_from(&edited, &COUNTER.replace("/ 10", "/ 5"))).unwrap();
    assert_eq!(state_after_a_frame(&mut session), [1224 + 222, 1 + 2]);
    let reshaped = edited
        .replace("shaped = { type = 'int', count = 1", "shaped = { type = 'int', count = 2")
        .replace("'points'", "'spheres', radius = 1");
    session
        .reload(&scene_from(&format!("{reshaped}post.use = 'bloom'\nplots.state = 'state'"), COUNTER))
        .unwrap();
    // One step fills both, so `state` starts again with `shaped`.
    assert_eq!(state_after_a_frame(&mut session), [1122, 3]);
    assert_eq!(session.plotted("state").unwrap(), [(3, 1122.0)]);
    // Not so where that step does not write the buffer whose count changes.
    let reader = COUNTER.replace("int* shaped) {", "const int* shaped) {");
    session.reload(&scene_from(&edited, &reader)).unwrap();
    assert_eq!(state_after_a_frame(&mut session), [1122 + 122, 4]);
    session.reset().unwrap();
    assert_eq!(state_after_a_frame(&mut session), [1122, 0]);
    session.close().unwrap();
}

fn a_refused_reload_changes_nothing(backend: Backend) {
    let toml = format!("{ANY_DRAW}{COUNTING}");
    let mut session = Session::new(&scene_from(&toml, COUNTER), &options(backend)).unwrap();
    session.draw().unwrap();
    let mistakes = [
        ("*table,", "*tabel,", "scene.cu"),
        ("'frame']", "'1 / (left - 10)']", "divides by zero"),
        ("count = 1 }\nbuffers.shaped", "count = '1 << 55' }\nbuffers.shaped", "`table` is larger"),
    ];
    for (turn, (right, wrong, message)) in (1..).zip(mistakes) {
        let error = session
            .reload(&scene_from(&toml.replace(right, wrong), &COUNTER.replace(right, wrong)))
            .unwrap_err();
        assert_contains(&error.to_string(), &[message]);
        assert_eq!(state_after_a_frame(&mut session)[0], 1111 + 111 * turn);
    }
    session.close().unwrap();
}

/// An image of two cells fills the room beside the panel. The right one keeps the colour that a click on it painted.
fn the_window_follows_its_files_and_the_mouse(backend: Backend) {
    let toml = "source = 'k.cu'\nbuffers.cells = { type = 'float3', count = 2 }\nplots.red = 'cells[1].x'
        steps = { kernel = 'paint', threads = 1, args = ['cells', 'mouse.left && mouse.point.x > 0'] }
        draw = { primitive = 'image', size = [2, 1], colours = 'cells', filter = 'point' }";
    let source = "#include \"blue.h\"\n__global__ void paint(float3* cells, bool is_clicked) {\n if (is_clicked) cells[1].x = 1;\n cells[1].z = BLUE;\n}";
    let (folder, x) =
        (folder_with(&[("s.toml", toml), ("k.cu", source), ("blue.h", "#define BLUE 0")]), Xvfb::start());
    // As many editors save: a new file takes the old one's name.
    let save = |name: &str, text: &str| {
        fs::write(folder.path().join("new"), text)
            .and_then(|()| fs::rename(folder.path().join("new"), folder.path().join(name)))
            .unwrap()
    };
    let pixel = |column: usize, row: usize| x.screenshot().pixels[row * 1000 + column];
    let has_banner = || {
        x.screenshot()
            .crop(400..780, 300..395)
            .pixels
            .iter()
            .filter(|it| (90..102).contains(&it[0]) && it[1].max(it[2]) < 30)
            .count()
            > 3000
    };
    let mut command = cugraft(folder.path(), "s.toml --resolution 800x400 --validate --csv a.csv");
    let mut window = Running::start(command.arg(backend_flag(backend)).env("DISPLAY", &x.display));
    window.wait_for("the overlay", |_| pixel(25, 100) != [0; 3]);
    x.input("search --name cugraft windowfocus mousemove 600 230 click 1");
    window.wait_for("the click", |_| pixel(620, 200) == [255, 0, 0]);
    save("blue.h", "#define BLUE 1");
    window.wait_for("a new header, and the state kept", |_| pixel(620, 200) == [255, 0, 255]);
    save("k.cu", &source.replace("BLUE;", "BLEU;"));
    window.wait_for("the error in the window", |_| has_banner());
    assert!(
        ["k.cu:4", "k.cu(4)"].iter().any(|it| window.stderr().contains(it))
            && pixel(620, 200) == [255, 0, 255],
        "{}",
        window.stderr()
    );
    x.input("key BackSpace");
    window.wait_for("the last good scene starting again", |_| pixel(620, 200) == [0, 0, 255]);
    save("k.cu", &source.replace("z = BLUE", "y = BLUE"));
    window.wait_for("the mended kernel", |_| pixel(620, 200) == [0, 255, 255] && !has_banner());
    // The camera has moved so that the left cell is there, and stays so.
    x.input("mousemove 400 300 mousedown 3 mousemove 500 300 mouseup 3");
    window.wait_for("the view moving", |_| pixel(620, 200) == [0; 3]);
    save(
        "s.toml",
        &format!("{toml}\npost = {{ use = 'bloom', strength = 0 }}")
            .replace("steps = {", "steps = [{ fill = 'cells', value = [0, 0, 1] }, {")
            .replace("0'] }", "0'] }]"),
    );
    window.wait_for("a new scene file under the old camera", |_| {
        pixel(620, 200)[2] > 250 && pixel(620, 200)[1] < 5
    });
    x.input("key Escape");
    let finished = window.finish();
    eprintln!("{}", finished.stderr);
    assert_eq!(finished.status, Some(0));
    assert_contains(
        &fs::read_to_string(folder.path().join("a.csv")).unwrap(),
        &["frame,time,red\n0,0.0,0.0\n", ",1.0\n"],
    );
}

/// The state outlasts a frame that cannot run, a restart that cannot, and a click that the scene cannot take.
fn a_failing_expression_pauses_the_window(backend: Backend) {
    let toml = |value: &str| {
        format!(
            "source = 'k.cu'\n{ANY_DRAW}buffers.count = {{ type = 'int', count = 1 }}\nplots.count = 'count'
             steps = {{ kernel = 'add', threads = 1, args = ['count', '{value}'] }}\npost.use = 'bloom'"
        )
    };
    let source = "__global__ void add(int* count, float) { ++*count; }";
    let (folder, x) = (folder_with(&[("s.toml", &toml("1 / (frame - 5)")), ("k.cu", source)]), Xvfb::start());
    let command = |more: &str| {
        let mut command = cugraft(folder.path(), &format!("s.toml --resolution 800x400 --validate {more}"));
        command.arg(backend_flag(backend)).env("DISPLAY", &x.display);
        command
    };
    assert_contains(&expect(1, &mut command("--frames 9")).stderr, &["divides by zero"]);
    let (mut window, _) = x.open(&mut command("--csv a.csv"));
    window.hear("paused before frame 5", 1);
    fs::write(folder.path().join("s.toml"), toml("1 / frame / (1 - mouse.left)")).unwrap();
    window.hear("reloaded", 1);
    x.input("key BackSpace");
    window.hear("divides by zero", 2);
    x.input("key space");
    window.hear("going on from frame 6", 1);
    x.input("mousemove 400 100 mousedown 1");
    window.hear("paused before", 2);
    x.input("sleep 0.5 mouseup 1 key Escape");
    window.succeed();
    let rows = fs::read_to_string(folder.path().join("a.csv")).unwrap();
    let counts = Vec::from_iter(
        rows.lines().skip(1).map(|row| row.rsplit(',').next().unwrap().parse::<f64>().unwrap()),
    );
    assert!(
        counts.len() >= 6 && counts.iter().zip(1..).all(|(&count, wanted)| count == f64::from(wanted)),
        "{rows}"
    );
}
