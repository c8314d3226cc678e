//! The overlay's controls under Xvfb, with real keys and clicks; the overlay in a capture; and traces.

use std::{fs, thread, time::Duration};

use cugraft::{Backend, Raster, Scene, Session};
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, RASTERS, Suite, after, assert_contains, folder_with,
        image::Image,
        options,
        process::{Running, backend_flag, cugraft, expect},
        read, scene_from,
        xvfb::Xvfb,
    },
};

/// The row of a scene's first slider.
const FIRST_SLIDER: usize = 103;
/// The fill of the button that compares the launch modes.
const ACCENT: [u8; 3] = [44, 96, 172];

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::Xvfb]):
        a_paused_scene_steps_and_is_saved_as_it_stands,
        a_paused_scene_with_post_steps_does_likewise,
        one_button_compares_the_modes_and_spares_the_scene,
        the_graph_is_coloured_by_each_steps_time,
    );
    register!(suite.test(&[Need::Xvfb]): sliders_move_reset_and_are_saved, slips_of_the_hand_lose_nothing,
        a_scene_stays_its_file_through_reloads_and_switches, dropped_files_open,
        a_switch_hides_its_draw_while_paused_and_through_a_reload, a_small_window_shows_sliders_and_notes,
        it_is_drawn_at_the_displays_scale);
    register!(suite.on_each_backend(&[]): a_capture_has_it_over_the_same_picture, a_trace_has_each_frame_in_causal_order, a_wireframe_has_its_lines_on_the_edges);
    register!(suite.test(&[]): plots_go_in_the_panel_where_they_would_cover_it);
}

fn tuned(more: &str) -> TempDir {
    folder_with(&[
        ("s.toml", &format!("{more}\n{}", read("scenes/tuned.toml"))),
        ("ripple.cu", &read("scenes/ripple.cu")),
    ])
}

fn is_near(pixel: [u8; 3], colour: [u8; 3]) -> bool {
    pixel.iter().zip(colour).all(|(own, wanted)| own.abs_diff(wanted) <= 1)
}

/// Where the pixels of about this colour are.
fn places(image: &Image, colour: [u8; 3]) -> Vec<(usize, usize)> {
    (0..)
        .zip(&image.pixels)
        .filter(|(_, pixel)| is_near(**pixel, colour))
        .map(|(at, _)| (at % image.width, at / image.width))
        .collect()
}

/// The bottom right corner of the button that compares the modes, once the overlay has settled.
fn button(x: &Xvfb, window: &mut Running) -> (usize, usize) {
    let (mut corner, mut since) = (None, 0);
    window.wait_for("the button", |_| {
        let now = Some(places(&x.screenshot(), ACCENT))
            .filter(|all| all.len() > 4000)
            .map(|all| all[all.len() - 1]);
        (corner, since) = (now, if now.is_some() && now == corner { since + 1 } else { 0 });
        since > 10
    });
    corner.unwrap()
}

/// The press and the release come in one frame.
fn click(x: &Xvfb, (column, row): (usize, usize)) {
    x.input(&format!("mousemove {column} {row} sleep 0.3 click 1 sleep 0.3"));
}

/// Pauses, starts again, and so shows frame 0.
fn pause_at_the_start(x: &Xvfb, window: &mut Running) {
    x.input("key space");
    window.hear("paused before", 1);
    x.input("key BackSpace");
    window.hear("started again", 1);
}

fn a_paused_scene_steps_and_is_saved_as_it_stands(backend: Backend) {
    pausing(backend, "");
}

fn a_paused_scene_with_post_steps_does_likewise(backend: Backend) {
    pausing(backend, "post = { use = 'bloom' }");
}

fn pausing(backend: Backend, more: &str) {
    let (folder, x) = (tuned(more), Xvfb::start());
    let (scene, options) =
        (Scene::load(folder.path().join("s.toml")).unwrap(), options(backend).resolution(800, 450));
    let picture =
        |frame, options: &cugraft::Options| Image::from(after(frame, &scene, options, Session::capture));
    let mut command = cugraft(folder.path(), "s.toml --resolution 800x450 --validate --raster hardware");
    let ((mut window, _), options) =
        (x.open(command.arg(backend_flag(backend))), options.raster(Raster::Hardware));
    x.input("key h");
    pause_at_the_start(&x, &mut window);
    for (frame, mode) in [(0, 2), (1, 4), (2, 3), (3, 1)] {
        let wanted = picture(frame, &options);
        window.wait_for("the next frame, with no overlay", |_| x.shows(&wanted));
        x.input(&format!("key {mode} mousemove 500 200 mousedown 1 mousemove 600 240 mouseup 1"));
        window.wait_for("the view turned", |_| !x.shows(&wanted));
        x.input("key r");
        window.wait_for("the same frame", |_| x.shows(&wanted));
        x.input("key period");
    }
    let fourth = picture(4, &options);
    window.wait_for("frame 4", |_| x.shows(&fourth));
    x.input("key p key p key e");
    window.hear("saved s-00004.ply", 1);
    assert!(
        ["s-00004.png", "s-00004-2.png"].iter().all(|name| Image::load(&folder.path().join(name)) == fourth)
    );
    after(4, &scene, &options, Session::export).save_ply(folder.path().join("wanted.ply")).unwrap();
    assert!(
        fs::read(folder.path().join("s-00004.ply")).unwrap()
            == fs::read(folder.path().join("wanted.ply")).unwrap()
    );
    for (key, options) in
        [("w", options.clone().wireframe(true)), ("x", options.wireframe(true).raster(Raster::Compute))]
    {
        let wanted = picture(4, &options);
        x.input(&format!("key {key}"));
        window.wait_for(key, |_| x.shows(&wanted));
    }
    x.input("key F1");
    window.wait_for("the keys", |_| places(&x.screenshot(), [110, 180, 255]).len() > 20);
    x.input("key Escape key space");
    window.hear("going on from frame 5", 1);
    x.input("key Escape");
    window.succeed();
}

fn one_button_compares_the_modes_and_spares_the_scene(backend: Backend) {
    let (folder, x) = (folder_with(&[]), Xvfb::start());
    let mut command =
        cugraft(folder.path(), "chain --set n=16 --set kernels=200 --resolution 700x600 --validate");
    let (mut window, _) = x.open(command.arg(backend_flag(backend)));
    pause_at_the_start(&x, &mut window);
    let (right, bottom) = button(&x, &mut window);
    click(&x, (right - 20, bottom - 8));
    window.hear(if backend == Backend::Cuda { "The graphs took" } else { "builds no graph" }, 1);
    window.wait_for("four bars", |_| {
        let rows: std::collections::BTreeSet<_> =
            places(&x.screenshot(), [176, 188, 208]).iter().map(|it| it.1).collect();
        rows.iter().filter(|&&row| row > bottom && !rows.contains(&(row - 1))).count() == 4
    });
    x.input("key q");
    assert_contains(
        &window.succeed(),
        &["\ngraph  ", "\nstream  ", "\nblocking  ", "\nhost-copy  ", "closed after 1 frames"],
    );
}

fn the_graph_is_coloured_by_each_steps_time(backend: Backend) {
    let source = "__device__ void work(float3* p, int turns) { for (int i = 0; i < turns; ++i) p->x = sinf(p->x + 1); }
        __global__ void light(float3* p) { work(p, 1); }
        __global__ void heavy(float3* p) { work(p, 100000); }";
    let step = |kernel| format!("{{ kernel = '{kernel}', blocks = 1, block = 1, args = ['p'] }}");
    let (light, heavy) = (step("light"), step("heavy"));
    let toml = format!(
        "source = 'k.cu'\nbuffers.p = {{ type = 'float3', count = 1 }}\ndraw = {{ primitive = 'points', positions = 'p' }}
         steps = [{{ repeat = 5, steps = [{light}] }}, {{ if = 'frame + 1', steps = [{heavy}] }}, {light}]"
    );
    let (folder, x) = (folder_with(&[("s.toml", &toml), ("k.cu", source)]), Xvfb::start());
    let (mut window, _) =
        x.open(cugraft(folder.path(), "s.toml --resolution 1000x500 --validate").arg(backend_flag(backend)));
    // The first row of each node whose fill passes the test.
    let nodes = |test: fn([u8; 3]) -> bool| {
        let panel = x.screenshot().crop(690..980, 0..400);
        let is_in =
            |row: usize| panel.pixels[290 * row..][..290].iter().filter(|&&pixel| test(pixel)).count() > 30;
        let rows = Vec::from_iter((0..400).filter(|&row| is_in(row)));
        Vec::from_iter(
            rows.iter().copied().filter(|row| !rows.iter().any(|other| other < row && row - other < 8)),
        )
    };
    x.input("key g");
    let mut plain = Vec::new();
    window.wait_for("a node for the repeat, the flag, `heavy` and `light`", |_| {
        plain = nodes(|pixel| is_near(pixel, [36, 66, 38]));
        plain.len() == 3 && nodes(|pixel| is_near(pixel, [28, 62, 104])).len() == 2
    });
    x.input("key t");
    window.wait_for("only `heavy` hot", |_| {
        nodes(|[red, green, blue]| red > 200 && green < 110 && blue < 80) == [plain[1]]
    });
    x.input("key 2");
    window.hear("launch mode: stream", 1);
    x.input("key t");
    window.wait_for("plain nodes", |_| nodes(|pixel| is_near(pixel, [36, 66, 38])) == plain);
    x.input("key q");
    window.succeed();
}

fn sliders_move_reset_and_are_saved() {
    let (folder, x) = (tuned(""), Xvfb::of_size("1000x760"));
    let (path, text) = (folder.path().join("s.toml"), read("scenes/tuned.toml").replace('\n', "\r\n"));
    let in_utf16 =
        |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(&path, in_utf16(&text)).unwrap();
    let first = |scene: &Scene| {
        Image::from(after(0, scene, &options(Backend::Auto).resolution(800, 760), Session::capture))
    };
    let usual = first(&Scene::load(&path).unwrap());
    let settings = "--set count=5 --set on=false --set way.x=0.5 --set tint=#102030 --set shape=square";
    let (mut window, _) =
        x.open(&mut cugraft(folder.path(), &format!("s.toml --resolution 800x760 --validate {settings}")));
    button(&x, &mut window);
    for place in [100, 28, 120].map(|column| (column, FIRST_SLIDER)) {
        let said = window.stderr().matches("started again").count();
        click(&x, place);
        x.input(if said == 0 { "key space key BackSpace key h" } else { "key BackSpace key h" });
        window.hear("started again", said + 1);
        thread::sleep(Duration::from_millis(300));
        window.wait_for("the slider moved, or reset", |_| {
            x.screenshot().crop(100..101, 16..17).pixels != [[14, 17, 24]]
                && x.shows(&usual) == (place.0 == 28)
        });
        x.input("key h");
        button(&x, &mut window);
    }
    x.input("key h key ctrl+s");
    window.hear("reloaded in", 1);
    x.input("key BackSpace");
    let saved = first(&Scene::load(&path).unwrap());
    window.wait_for("what the saved file gives", |_| saved != usual && x.shows(&saved));
    let file = fs::read(&path).unwrap();
    let written = String::from_utf16(&bytemuck::pod_collect_to_vec(&file)).unwrap();
    let height = written.split("height = { default = ").nth(1).unwrap().split(',').next().unwrap();
    let changes = [
        ("0.2", height),
        ("t = 3", "t = 5"),
        ("on = true", "on = false"),
        ("[0, 1, 0]", "[0.5, 1.0, 0.0]"),
        ("ff8800", "102030"),
        ("\"] }\r\nun", "\"], default = \"square\" }\r\nun"),
    ];
    let wanted = changes.iter().fold(text, |text, (old, new)| text.replace(old, new));
    assert!(file == in_utf16(&wanted), "{written}");

    x.input("key Prior key Prior");
    window.hear("opened wave", 1);
    x.input("key ctrl+s");
    window.hear("no parameters to save", 1);
    x.input("key Prior");
    window.hear("opened fluid", 1);
    x.input("key ctrl+s");
    window.hear("saved the values in fluid-tuned/fluid-tuned.toml", 1);
    Scene::load(folder.path().join("fluid-tuned/fluid-tuned.toml")).unwrap();
    x.input("key q");
    window.succeed();
}

/// It has a built-in scene's name.
fn a_scene_stays_its_file_through_reloads_and_switches() {
    let (toml, source) = (read("scenes/tuned.toml"), read("scenes/ripple.cu"));
    let (folder, x) = (folder_with(&[("nbody.toml", &toml), ("ripple.cu", &source)]), Xvfb::start());
    let (mut window, _) =
        x.open(&mut cugraft(folder.path(), "nbody.toml --resolution 800x600 --set count=7"));
    for times in 1..=2 {
        x.input("key ctrl+s");
        window.hear("saved the values in nbody.toml", times);
        fs::write(folder.path().join("ripple.cu"), format!("{source}// {times}")).unwrap();
        window.hear("reloaded in", times);
    }
    x.input("key Prior");
    window.hear("opened chain", 1);
    x.input("key Next");
    window.hear("opened nbody", 1);
    let shows_a_mistake = || places(&x.screenshot(), [96, 16, 24]).len() > 3000;
    fs::write(folder.path().join("ripple.cu"), "broken").unwrap();
    window.wait_for("the mistake", |_| shows_a_mistake());
    x.input("key ctrl+s");
    window.hear("saved the values in nbody.toml", 3);
    fs::write(folder.path().join("ripple.cu"), source).unwrap();
    window.wait_for("the mistake gone", |_| !shows_a_mistake());
    x.input("key q");
    window.succeed();
    assert_eq!(crate::support::names_in(folder.path()), ["nbody.toml", "ripple.cu"]);
}

fn slips_of_the_hand_lose_nothing() {
    let toml = read("scenes/tuned.toml").replace("\"height\", \"time\"", "\"height + 0.001 / height\", 0");
    let folder = folder_with(&[("s.toml", &toml), ("ripple.cu", &read("scenes/ripple.cu"))]);
    let x = Xvfb::start();
    let (mut window, _) =
        x.open(&mut cugraft(folder.path(), "s.toml --resolution 800x600 --set count=7 --validate"));
    button(&x, &mut window);
    click(&x, (41, FIRST_SLIDER));
    window.wait_for("the slider refused", |_| places(&x.screenshot(), [96, 16, 24]).len() > 3000);
    let under_the_menu = || x.screenshot().crop(22..160, 48..90);
    let uncovered = under_the_menu();
    click(&x, (90, 33));
    window.wait_for("the menu", |_| under_the_menu() != uncovered);
    x.input("key Escape");
    window.wait_for("the menu gone", |_| under_the_menu() == uncovered);
    x.input("key Tab sleep 0.3 key 2");
    window.hear("launch mode: stream", 1);
    x.input("key c sleep 0.1 key ctrl+s key q");
    window.succeed();
    assert_eq!(fs::read_to_string(folder.path().join("s.toml")).unwrap(), toml.replace("t = 3", "t = 7"));
}

fn dropped_files_open() {
    let (folder, x) = (tuned(""), Xvfb::start());
    let others = folder_with(&[
        ("é a/broken.toml", "source = 3"),
        ("é a/a \"mesh\".obj", "v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3"),
    ]);
    let (mut window, number) =
        x.open(&mut cugraft(folder.path(), "wave --set n=8 --resolution 800x450 --validate"));
    x.input("key h key space");
    for path in [others.path().join("é a/a \"mesh\".obj"), folder.path().join("s.toml")] {
        let wanted = after(
            0,
            &Scene::load(&path).unwrap(),
            &options(Backend::Auto).resolution(800, 450),
            Session::capture,
        )
        .into();
        x.drop_file(number, &path);
        window.wait_for("the dropped file", |_| x.shows(&wanted));
    }
    x.drop_file(number, &others.path().join("é a/broken.toml"));
    window.hear("broken.toml:1", 1);
    fs::write(folder.path().join("ripple.cu"), read("scenes/ripple.cu").replace("12", "5")).unwrap();
    window.hear("reloaded in", 1);
    x.input("key q");
    window.succeed();
}

/// Scaling a picture up would leave no step from dark to light as steep as before.
fn it_is_drawn_at_the_displays_scale() {
    let folder = tuned("");
    let [single, double] = [1, 2].map(|scale| {
        let (x, mut command) =
            (Xvfb::of_size("1000x1000"), cugraft(folder.path(), "s.toml --resolution 900x1000"));
        let (mut window, _) = x.open(command.env("WINIT_X11_SCALE_FACTOR", scale.to_string()));
        let (right, bottom) = button(&x, &mut window);
        let label =
            x.screenshot().crop(100 * scale..right - 60 * scale, bottom - 18 * scale..bottom - 3 * scale);
        (right, label.pixels.windows(2).map(|pair| pair[0][0].abs_diff(pair[1][0])).max().unwrap())
    });
    assert!(double.0.abs_diff(2 * single.0) <= 3 && double.1 >= single.1.min(150), "{single:?}, {double:?}");
}

fn a_capture_has_it_over_the_same_picture(backend: Backend) {
    let folder = tuned("");
    let capture = |flags: &str| {
        let arguments = format!("capture s.toml --start 3 --frames 2 --every 2 --validate {flags}");
        expect(0, cugraft(folder.path(), &arguments).arg(backend_flag(backend)));
    };
    ["--out plain.png", "--overlay --out with.png", "--overlay --out all/"].into_iter().for_each(capture);
    let [plain, with, last] =
        ["plain.png", "with.png", "all/frame-00001.png"].map(|name| Image::load(&folder.path().join(name)));
    for picture in [with, last] {
        assert!(picture.crop(340..960, 0..720) == plain.crop(340..960, 0..720));
        let [button, semaphores, draws] =
            [ACCENT, [28, 62, 104], [110, 180, 255]].map(|colour| places(&picture, colour).len());
        assert!(button > 4000 && semaphores > 4000 && draws > 15, "{button}, {semaphores}, {draws}");
    }
}

/// The three lanes come from three clocks, so only times that are real and aligned fall in this order.
fn a_trace_has_each_frame_in_causal_order(backend: Backend) {
    let folder = tuned("");
    fs::rename(folder.path().join("s.toml"), folder.path().join("\"s\".toml")).unwrap();
    let arguments =
        "capture \"s\".toml --frames 40 --resolution 320x200 --batch 1 --out all/ --trace t.json --validate";
    expect(0, cugraft(folder.path(), arguments).arg(backend_flag(backend)));
    let trace: Value = serde_json::from_slice(&fs::read(folder.path().join("t.json")).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    assert_contains(events[3]["args"]["name"].as_str().unwrap(), &["\"s\": "]);
    let span = |event: &Value| {
        [0.0, event["dur"].as_f64().unwrap()].map(|length| event["ts"].as_f64().unwrap() + length)
    };
    let all = |name: &str, thread: u64| {
        Vec::from_iter(events.iter().filter(|it| it["name"] == name && it["tid"] == thread).map(span))
    };
    let (launches, kernels, draws) = (all("launch", 1), all("kernels", 2), all("draw", 3));
    assert_eq!([launches.len(), kernels.len(), draws.len()], [40; 3]);
    // A clock is out by the lag of the best of five readings, which on a busy machine can be long, and then by its drift.
    let slack = 500.0 + all("align clocks", 1).iter().map(|[from, to]| (to - from) / 5.0).fold(0.0, f64::max);
    for frame in 0..40 {
        let order =
            [launches[frame][0], kernels[frame][0], kernels[frame][1], draws[frame][0], draws[frame][1]];
        assert!(order.windows(2).all(|pair| pair[0] < pair[1] + slack), "frame {frame}: {order:?}");
    }
    for wait in events.iter().filter(|it| it["name"] == "wait") {
        assert!(
            draws[wait["args"]["launch"].as_u64().unwrap() as usize][1] < span(wait)[1] + slack,
            "{wait}"
        );
    }
}

/// One square cell, seen head on, is its four sides and a diagonal.
fn a_wireframe_has_its_lines_on_the_edges(backend: Backend) {
    let scene = scene_from(
        "buffers.p = { type = 'float3', count = 4 }
         steps = { kernel = 'cell', blocks = 1, block = 4, args = ['p'] }
         draw = { primitive = 'grid', size = [2, 2], positions = 'p', colour = [0.5, 0.5, 0.5], glow = 1 }
         camera = { position = [0, 0, 5], orthographic = 4 }
         sky = 'space'",
        "__global__ void cell(float3* p) { p[threadIdx.x] = make_float3(threadIdx.x % 2 * 2.0f - 1, threadIdx.x / 2 * 2.0f - 1, 0); }",
    );
    for raster in RASTERS {
        let options = options(backend).resolution(200, 200).raster(raster).wireframe(true);
        let picture = Image::from(after(0, &scene, &options, Session::capture));
        for (x, y) in (52..148).flat_map(|x| (50..150).map(move |y| (x, y))) {
            let (from_edge, is_lit) =
                (usize::abs_diff(x, y).min(y - 50).min(149 - y), picture.pixels[200 * y + x][1] > 110);
            assert!(
                from_edge == 1 || is_lit == (from_edge == 0),
                "{raster:?} at {x}, {y}: {:?}",
                picture.pixels[200 * y + x]
            );
        }
    }
}

/// The panel ends at column 332, and the plots' own card is 260 wide.
fn plots_go_in_the_panel_where_they_would_cover_it() {
    let folder = tuned("plots.height = 'positions[9].y'");
    for (width, columns) in [(600, 12..332), (920, 648..908)] {
        let command = format!("capture s.toml --overlay --frames 9 --resolution {width}x720 --out a.png");
        expect(0, &mut cugraft(folder.path(), &command));
        let line = places(&Image::load(&folder.path().join("a.png")), [110, 200, 255]);
        assert!(line.len() > 20 && line.iter().all(|(column, _)| columns.contains(column)), "{line:?}");
    }
}

/// The plot's panel and the times would each push the slider out of sight.
fn a_small_window_shows_sliders_and_notes() {
    let toml = "source = 'k.cu'
        params.level = { default = 0, min = 0, max = 1 }
        buffers = { p = { type = 'float3', count = 1 }, more = { type = 'uint', count = 1 } }
        plots.x = 'p[0].x'
        steps = [
            { kernel = 'set', blocks = 1, block = 1, args = ['more', 'level'] },
            { while = 'more', cap = 2, steps = { fill = 'p' } },
        ]
        draw = { primitive = 'points', positions = 'p' }";
    let source = "__global__ void set(unsigned* more, float level) { *more = level > 0; }";
    let (folder, x) = (folder_with(&[("s.toml", toml), ("k.cu", source)]), Xvfb::start());
    let (mut window, _) = x.open(&mut cugraft(folder.path(), "s.toml --resolution 640x360 --validate"));
    window.wait_for("the panel", |_| places(&x.screenshot(), [14, 17, 24]).len() > 3000);
    click(&x, (110, FIRST_SLIDER));
    window.hear("first in frame", 1);
    window.wait_for("the note", |_| places(&x.screenshot(), [92, 66, 12]).len() > 3000);
    x.input("key q");
    assert_eq!(window.succeed().matches("first in frame").count(), 1);
}

/// A red ball and a green one, beside the panel.
fn a_switch_hides_its_draw_while_paused_and_through_a_reload() {
    let toml = "source = 'k.cu'
        buffers = { a = { type = 'float3', count = 1 }, b = { type = 'float3', count = 1 } }
        steps = [{ fill = 'a', value = [2, 1, 0] }, { fill = 'b', value = [2, -1, 0] }]
        camera = { position = [0, 0, 5], orthographic = 6 }
        sky.background = '#000000'";
    let draw = |name: &str, positions, colour| {
        format!(
            "\n[[draw]]\nname = '{name}'\nprimitive = 'spheres'\npositions = '{positions}'\nradius = 0.5
             colour = {colour}\nglow = 1"
        )
    };
    let red = draw("red", "a", "[1, 0, 0]");
    let green = draw("<b>green</b>", "b", "[0, 1, 0]");
    let (folder, x) =
        (folder_with(&[("s.toml", &format!("{toml}{red}{green}")), ("k.cu", "")]), Xvfb::start());
    let (mut window, _) = x.open(&mut cugraft(folder.path(), "s.toml --resolution 800x540 --validate"));
    // Whether red and green are seen.
    let seen = || {
        let beside = x.screenshot().crop(340..800, 0..440).pixels;
        [0, 1].map(|hue| beside.iter().filter(|it| it[hue] > 150 && it[1 - hue] < 110).count() > 1000)
    };
    x.input("key space");
    window.hear("paused before", 1);
    window.wait_for("both", |_| seen() == [true, true]);
    // With the times folded, the list's heading comes next, and then its rows.
    click(&x, (60, 81));
    let second_row = (29, 169);
    click(&x, second_row);
    window.wait_for("only red", |_| seen() == [true, false]);
    fs::write(folder.path().join("s.toml"), format!("{toml}{green}{}", red.replace("[1, 0", "[0.9, 0")))
        .unwrap();
    window.hear("reloaded in", 1);
    x.input("key p");
    window.hear("saved s-", 1);
    assert_eq!(seen(), [true, false]);
    // The draws have changed places.
    click(&x, second_row);
    window.wait_for("neither", |_| seen() == [false, false]);
    click(&x, (second_row.0, second_row.1 - 22));
    window.wait_for("only green", |_| seen() == [false, true]);
    x.input("key q");
    window.succeed();
}
