//! The window under Xvfb, driven by real key and mouse events and judged by screenshots.

use cugraft::{Backend, Points, Raster, Scene, Session, Window};

use crate::{
    register,
    support::{
        Need, RASTERS, Suite, after, assert_contains, folder_with,
        image::Image,
        options,
        process::{Running, backend_flag, cugraft, expect},
        read, scene_from,
        xvfb::{self, Xvfb},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Xvfb, Need::Lavapipe]): works_on_a_lavapipe_swapchain);
    register!(suite.on_each_backend(&[Need::Xvfb]): works_through_host_memory, closes_after_its_frames, keeps_state_through_growth_and_a_resize, fills_a_resized_buffer_again);
    register!(suite.on_each_backend(&[Need::Xvfb]): a_program_may_resize_or_swap_its_windows_session);
    register!(suite.on_each_backend(&[Need::Xvfb]):
        a_window_with_no_scene_has_its_overlay_and_keys,
        a_programs_objects_are_searched_hidden_and_tuned,
    );
    register!(suite.on_each_backend(&[]): a_refused_size_leaves_the_old_one);
}

fn works_on_a_lavapipe_swapchain() {
    let device = xvfb::lavapipe().unwrap().to_string();
    drive(
        options(Backend::Cpu).device(&device),
        &["--backend=cpu", "--device", &device],
        "presenting through a swapchain",
    );
}

fn works_through_host_memory(backend: Backend) {
    drive(options(backend), &[backend_flag(backend), "--present=host"], "presenting through host memory");
}

/// The scene stands still, so beside the overlay the window must show exactly what a capture does.
fn drive(options: cugraft::Options, flags: &[&str], presenting: &str) {
    let toml = read("scenes/ripple.toml").replace("\"time\"", "0").replace("n = 256", "n = 48");
    let folder = folder_with(&[("ripple.toml", &toml), ("ripple.cu", &read("scenes/ripple.cu"))]);
    let scene = Scene::load(folder.path().join("ripple.toml")).unwrap();
    let [first, resized] = [(800, 450), (900, 500)].map(|(width, height)| {
        Image::from(after(0, &scene, &options.clone().resolution(width, height), Session::capture))
    });
    let x = Xvfb::start();
    let shows = |wanted| x.shows(wanted);
    let mut window = Running::start(
        cugraft(folder.path(), "ripple.toml --resolution 800x450 --validate")
            .args(flags)
            .env("DISPLAY", &x.display),
    );

    window.wait_for("the overlay's panel, text and plotted times", |_| {
        let panel = x.screenshot().crop(20..320, 20..420).pixels;
        let count = |test: fn(&[u8; 3]) -> bool| panel.iter().filter(|pixel| test(pixel)).count();
        count(|&[red, green, blue]| red.max(green).max(blue) < 70) > panel.len() / 2
            && count(|&[red, green, blue]| red.min(green).min(blue) > 170) > 500
            && count(|&[red, green, blue]| red > 200 && green > 140 && blue < 110) > 60
    });
    x.input("search --name cugraft windowfocus key h");
    window.wait_for("the scene", |_| shows(&first));
    for gesture in
        ["mousedown 1 mousemove 700 260 mouseup 1", "mousedown 3 mousemove 640 200 mouseup 3", "click 4"]
    {
        x.input(&format!("mousemove 600 200 {gesture}"));
        window.wait_for(gesture, |_| !shows(&first));
        x.input("key r");
        window.wait_for("the view reset", |_| shows(&first));
    }
    for (key, mode) in [(4, "host-copy"), (3, "blocking"), (2, "stream")] {
        x.input(&format!("key {key}"));
        window.wait_for(mode, |window| window.stderr().contains(&format!("launch mode: {mode}")));
    }
    x.input("key h");
    // The row of mode buttons starts with `graph`, below the slider.
    let mut rows = (170..200).step_by(10).cycle();
    window.wait_for("a click on `graph`", |window| {
        let is_done = window.stderr().contains("launch mode: graph");
        if !is_done {
            x.input(&format!("mousemove 38 {} sleep 0.1 click 1 sleep 0.2", rows.next().unwrap()));
        }
        is_done
    });
    x.input("key h f search --name cugraft windowsize 900 500");
    window.wait_for("the scene at its new size", |_| shows(&resized));
    x.input("key Escape");
    let finished = window.finish();
    assert_eq!(finished.status, Some(0), "{}", finished.stderr);
    assert_contains(&finished.stderr, &[presenting, "closed after"]);
}

/// It takes whichever way of presenting works, and says which.
fn closes_after_its_frames(backend: Backend) {
    let (x, folder) = (Xvfb::start(), folder_with(&[]));
    let mut window = cugraft(folder.path(), "--frames 12 --resolution 400x300 --validate");
    let said = expect(0, window.arg(backend_flag(backend)).env("DISPLAY", &x.display)).stderr;
    eprintln!("{said}");
    assert_contains(&said, &["ocean: ", "presenting through", "closed after 12 frames"]);
}

/// One point is added in each of the first 40 frames, to a list that starts with room for two.
fn keeps_state_through_growth_and_a_resize(backend: Backend) {
    let toml = "source = 'k.cu'
        sizes.room = { default = 2, grows_to = 'wanted' }
        buffers = { p = { type = 'float3', count = 'room' }, count = { type = 'uint', count = 1 }, wanted = { type = 'uint', count = 1 } }
        steps = { kernel = 'add', blocks = 1, block = 1, args = ['p', 'count', 'wanted', 'room', 'frame'] }
        draw = { primitive = 'points', positions = 'p', count = 'count', additive = true, colour = [900, 500, 90], width = 30 }
        post = { use = 'bloom' }
        camera.position = [0, 0, 4]";
    // It asks for room ten frames ahead, since a window finds out late.
    let source = "__global__ void add(float3* p, unsigned* count, unsigned* wanted, unsigned room, unsigned frame) {
        if (frame < 40 && *count < room) p[(*count)++] = make_float3(cosf(frame) * frame / 40, sinf(frame) * frame / 40, 0);
        *wanted = min(frame, 40) + 10;
    }";
    RASTERS.into_iter().for_each(|raster| follows_a_resize((backend, raster), toml, source));
}

fn fills_a_resized_buffer_again(backend: Backend) {
    let toml = "source = 'k.cu'
        sizes.pixels = 'picture.width * picture.height'
        buffers = { p = { type = 'float3', count = 1 }, mask = { type = 'float4', count = 'pixels' } }
        steps = [{ fill = 'mask', value = [0.5, 0.2, 0.1, 1], once = true }, { fill = 'p' }]
        post = { copy = 'mask', to = 'picture' }
        draw = { primitive = 'points', positions = 'p' }";
    RASTERS.into_iter().for_each(|raster| follows_a_resize((backend, raster), toml, ""));
}

/// Before and after it, the window must come to show what a capture of frame 40 does.
fn follows_a_resize((backend, raster): (Backend, Raster), toml: &str, source: &str) {
    let folder = folder_with(&[("s.toml", toml), ("k.cu", source)]);
    let (scene, x) = (Scene::load(folder.path().join("s.toml")).unwrap(), Xvfb::start());
    let mut command = cugraft(folder.path(), "s.toml --resolution 800x450 --validate --raster");
    command.arg(format!("{raster:?}").to_lowercase());
    let mut window = Running::start(command.arg(backend_flag(backend)).env("DISPLAY", &x.display));
    window.hear("presenting through", 1);
    x.input("search --sync --onlyvisible --name cugraft windowfocus key h");
    for (width, height) in [(800, 450), (901, 501)] {
        let wanted =
            after(40, &scene, &options(backend).raster(raster).resolution(width, height), Session::capture)
                .into();
        window.wait_for("the captured picture", |_| x.shows(&wanted));
        x.input("search --name cugraft windowfocus windowsize 901 501");
    }
    x.input("key Escape");
    let finished = window.finish();
    assert_eq!(finished.status, Some(0), "{}", finished.stderr);
}

/// It has bloom, and cannot be built for a picture 200 wide.
fn ball() -> Scene {
    let toml = "sizes.spare = 'picture.height / (200 - picture.width) + 1'
        buffers = { p = { type = 'float3', count = 1 }, unused = { type = 'float', count = 'spare' } }
        steps = { fill = 'p' }
        post = { use = 'bloom' }
        draw = { primitive = 'spheres', positions = 'p', radius = 1 }";
    scene_from(toml, "")
}

fn a_refused_size_leaves_the_old_one(backend: Backend) {
    for raster in RASTERS {
        let options = options(backend).raster(raster).resolution(96, 64);
        let wanted = Image::from(after(0, &ball(), &options, Session::capture));
        let mut session = Session::new(&ball(), &options).unwrap();
        assert_contains(&session.resize([200, 300]).unwrap_err().to_string(), &["picture.width"]);
        assert!(Image::from(session.capture().unwrap()) == wanted);
        session.reset().unwrap();
        assert!(Image::from(session.capture().unwrap()) == wanted);
        session.close().unwrap();
    }
}

fn a_program_may_resize_or_swap_its_windows_session(backend: Backend) {
    let x = Xvfb::start();
    become_the_display(&x);
    let options = options(backend).resolution(160, 300);
    let wanted = Image::from(after(0, &ball(), &options, Session::capture)).crop(0..160, 0..180);
    let mut window = Window::open(&ball(), &options).unwrap();
    let draw_until_shown = |window: &mut Window| {
        let is_shown = (0..200).any(|_| window.draw().unwrap() && x.shows(&wanted));
        assert!(is_shown);
    };
    draw_until_shown(&mut window);
    for size in [[190, 2000], [8, 8]] {
        window.session().resize(size).unwrap();
        draw_until_shown(&mut window);
        assert_eq!(Image::from(window.session().capture().unwrap()).pixels.len(), 160 * 300);
    }
    let mut other = Session::with_context(window.session().context(), Some(&ball()), &options).unwrap();
    std::mem::swap(window.session(), &mut other);
    assert_contains(&window.draw().unwrap_err().to_string(), &["session has been replaced"]);
    std::mem::swap(window.session(), &mut other);
    draw_until_shown(&mut window);
    // The window goes while its own session's frames may be running.
    std::mem::swap(window.session(), &mut other);
    drop(window);
    other.close().unwrap();
}

fn a_window_with_no_scene_has_its_overlay_and_keys(backend: Backend) {
    let (x, folder) = (Xvfb::start(), folder_with(&[]));
    become_the_display(&x);
    std::env::set_current_dir(folder.path()).unwrap();
    let options = options(backend).resolution(400, 240);
    let wanted = Image::from(Session::empty(&options).unwrap().capture().unwrap());
    let mut window = Window::empty(&options).unwrap();
    let mut draw_until = |what: &str, is_done: &dyn Fn() -> bool| {
        assert!((0..200).any(|_| window.draw().unwrap() && is_done()), "{what}");
    };
    // A message covers the foot of the window at first.
    let top = wanted.crop(0..400, 0..150);
    draw_until("the sky", &|| x.shows(&top));
    x.input("search --name cugraft windowfocus --sync");
    x.input("key h");
    draw_until("the panel", &|| {
        !x.shows(&top) && x.screenshot().crop(100..101, 16..17).pixels == [[14, 17, 24]]
    });
    let saved = || Vec::from_iter(std::fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()));
    x.input("key p");
    draw_until("a screenshot", &|| !saved().is_empty());
    assert!(Image::load(&saved()[0]) == wanted);
    x.input("mousemove 370 100 mousedown 1 mousemove 380 120 mouseup 1");
    x.input("key g t F1 w r e BackSpace Next c ctrl+s 2");
    (0..5).for_each(|_| assert!(window.draw().unwrap()));
    x.input("key q");
    assert!((0..200).any(|_| !window.draw().unwrap()));
    window.into_session().unwrap().close().unwrap();
}

fn a_programs_objects_are_searched_hidden_and_tuned(backend: Backend) {
    let x = Xvfb::start();
    become_the_display(&x);
    let mut window = Window::empty(&options(backend).resolution(360, 420)).unwrap();
    for number in 0..30 {
        let ball = Points::new(vec![[number as f32, 0.0, 0.0]]).radius(0.25).sliders(true);
        window.session().insert(&format!("ball {number}"), ball).unwrap();
    }
    let input = |window: &mut Window, arguments: &str| {
        x.input(arguments);
        (0..4).for_each(|_| assert!(window.draw().unwrap()));
    };
    let hidden = |window: &mut Window| {
        let session = window.session();
        (0..30).filter(|n| !session.object(&format!("ball {n}")).unwrap().is_visible).collect::<Vec<_>>()
    };
    input(&mut window, "search --name cugraft windowfocus --sync");
    input(&mut window, "key h");
    input(&mut window, "mousemove 150 125 click 1");
    // None of these keys may act as a shortcut.
    input(&mut window, "key L space 2 7");
    input(&mut window, "mousemove 29 148 click 1");
    assert_eq!(hidden(&mut window), [27]);
    input(&mut window, "mousemove 130 349 click 1");
    let moved = window.session().params().into_iter().filter(|param| param.value != 0.25);
    assert_eq!(Vec::from_iter(moved.map(|param| param.name)), ["ball 27.radius"]);
    input(&mut window, "mousemove 150 125 click 1");
    input(&mut window, "key End BackSpace");
    input(&mut window, "mousemove 305 103 click 1");
    assert_eq!(hidden(&mut window), Vec::from_iter([2].into_iter().chain(20..30)));
}

/// Makes this process's own windows open on `x`.
fn become_the_display(x: &Xvfb) {
    // SAFETY: the test has its process to itself, and no other thread reads the environment.
    unsafe {
        std::env::remove_var("WAYLAND_DISPLAY");
        std::env::set_var("DISPLAY", &x.display);
    }
}
