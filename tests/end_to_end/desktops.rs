//! What desktops do to a window. None of it may hang it or draw a word from the validation layer.

use std::{
    fs,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use cugraft::{Backend, Scene, Session};
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, Suite, after, assert_contains, folder_with,
        image::Image,
        library_path, options,
        process::{Running, backend_flag, cugraft, expect},
        read, vulkan_stand_in,
        xvfb::{self, Xvfb},
    },
};

/// Its name, what else it needs, and its body.
type Test = (&'static str, &'static [Need], fn(Route));

pub fn add(suite: &mut Suite) {
    for (route, needs) in [
        (Route::Swapchain, Need::Lavapipe),
        (Route::Host(Backend::Cpu), Need::Xvfb),
        (Route::Host(Backend::Cuda), Need::Gpu),
    ] {
        let tests: [Test; _] = [
            ("a_storm_of_resizes_passes", &[], a_storm_of_resizes_passes),
            ("it_closes_in_mid_frame", &[], it_closes_in_mid_frame),
            ("scenes_switch_in_quick_succession", &[], scenes_switch_in_quick_succession),
            (
                "it_minimises_restores_and_fills_the_screen",
                &[Need::Openbox],
                it_minimises_restores_and_fills_the_screen,
            ),
            ("it_runs_on_headless_wayland", &[Need::Weston], it_runs_on_headless_wayland),
            ("it_goes_on_while_minimised_on_wayland", &[Need::Weston], it_goes_on_while_minimised_on_wayland),
            ("it_takes_keys_and_resizes_on_wayland", &[Need::Weston], it_takes_keys_and_resizes_on_wayland),
        ];
        for (name, more, test) in tests {
            suite.test(
                &format!("desktops::{name}::{}", route.name()),
                &[&[needs, Need::Xvfb], more].concat(),
                move || test(route),
            );
        }
    }
    register!(suite.test(&[Need::Xvfb, Need::Lavapipe]):
        it_outlasts_no_size_and_a_lost_surface,
        a_data_centre_gpu_gets_no_graphics_pipeline_unasked,
        a_lost_device_ends_it_with_an_error,
    );
    register!(suite.test(&[Need::Xvfb, Need::Lavapipe, Need::Weston]):
        a_failed_present_does_not_freeze_it_on_wayland);
}

#[derive(Clone, Copy)]
enum Route {
    Swapchain,
    Host(Backend),
}

/// A scene that stands still, and has post steps, whose buffers follow the window's size.
struct Still {
    folder: TempDir,
    route: Route,
}

impl Route {
    fn name(self) -> &'static str {
        match self {
            Self::Swapchain => "swapchain",
            Self::Host(Backend::Cuda) => "cuda",
            Self::Host(_) => "cpu",
        }
    }

    fn still(self) -> Still {
        let toml =
            format!("post = {{ use = 'bloom' }}\n{}", read("scenes/tuned.toml").replace("\"time\"", "0"));
        Still {
            folder: folder_with(&[("s.toml", &toml), ("ripple.cu", &read("scenes/ripple.cu"))]),
            route: self,
        }
    }
}

impl Still {
    fn command(&self) -> Command {
        let mut command = cugraft(self.folder.path(), "s.toml --resolution 500x300 --validate");
        match self.route {
            Route::Swapchain => {
                command.args(["--backend=cpu", "--device", &xvfb::lavapipe().unwrap().to_string()])
            }
            Route::Host(backend) => command.args([backend_flag(backend), "--present=host"]),
        };
        command
    }

    fn picture(&self, width: u32, height: u32) -> Image {
        let options = match self.route {
            Route::Swapchain => options(Backend::Cpu).device(xvfb::lavapipe().unwrap().to_string()),
            Route::Host(backend) => options(backend),
        };
        let scene = Scene::load(self.folder.path().join("s.toml")).unwrap();
        after(0, &scene, &options.resolution(width, height), Session::capture).into()
    }
}

fn a_storm_of_resizes_passes(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    let (mut window, number) = x.open(&mut still.command());
    for round in 0..120 {
        let [width, height] = [(round * 337) % 900, (round * 191) % 500]
            .map(|side| if round % 7 < 2 { 1 + side % 3 } else { 1 + side });
        let also = match round % 20 {
            5 => format!("windowunmap {number} sleep 0.1 windowmap --sync {number} windowfocus {number}"),
            9 => "key v key f".into(),
            _ => format!("sleep 0.0{}", round % 5),
        };
        x.input(&format!("windowsize {number} {width} {height} {also}"));
    }
    x.input(&format!("windowsize {number} 777 333 key h"));
    let wanted = still.picture(777, 333);
    window.wait_for("the scene at its last size", |_| x.shows(&wanted));
    x.input("key q");
    window.succeed();
}

/// By a key, by another program destroying the window, and by the display going away.
fn it_closes_in_mid_frame(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    for round in 0..6 {
        let (window, number) = x.open(still.command().arg("--flat-out"));
        let how = if round % 3 == 0 { "key q".into() } else { format!("windowclose {number}") };
        x.input(&format!("mousemove 40 60 sleep {} {how}", 0.17 * f64::from(round)));
        assert_contains(&window.succeed(), &["closed after"]);
    }
    let (window, _) = x.open(still.command().args(["--flat-out", "--trace=t.json"]));
    drop(x);
    let finished = window.finish();
    assert!(
        matches!(finished.status, Some(0 | 1)) && !finished.stderr.contains("panicked"),
        "{}",
        finished.stderr
    );
    assert!(crate::support::names_in(still.folder.path()).iter().all(|name| !name.starts_with('.')));
}

fn scenes_switch_in_quick_succession(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    let (mut window, _) = x.open(&mut still.command());
    // The list ends with `wave`, `chain` and this scene.
    for pause in [0.0, 0.01, 0.05, 0.2, 0.5] {
        x.input(&["Prior", "Prior", "Next", "Next"].map(|key| format!("key {key} sleep {pause}")).join(" "));
    }
    for (key, name) in [("Prior", "chain"), ("Prior", "wave"), ("Next key Next", "s")] {
        x.input(&format!("key {key}"));
        window.wait_for(name, |window| window.stderr().ends_with(&format!("opened {name}\n")));
    }
    let wanted = still.picture(500, 300);
    x.input("key h");
    window.wait_for("the first scene again", |_| x.shows(&wanted));
    x.input("key Prior key q");
    window.succeed();
}

fn it_minimises_restores_and_fills_the_screen(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    let mut openbox = Command::new("openbox");
    let mut manager = Running::start(
        openbox.args(["--startup", "echo ready"]).env("DISPLAY", &x.display).env("HOME", still.folder.path()),
    );
    manager.wait_for("the window manager", |manager| manager.stdout().contains("ready"));
    let ((mut window, number), whole) = (x.open(&mut still.command()), still.picture(1000, 600));
    x.input("key h key F11");
    for _ in 0..3 {
        window.wait_for("the scene on all of the screen", |_| x.shows(&whole));
        x.input(&format!("windowminimize --sync {number}"));
        window.wait_for("the window gone", |_| !x.shows(&whole));
        x.input(&format!("sleep 0.4 windowactivate --sync {number}"));
    }
    // A key that comes before the window is back would be lost.
    window.wait_for("the scene again", |_| x.shows(&whole));
    x.input("key Escape");
    window.wait_for("its old size", |_| x.input(&format!("getwindowgeometry {number}")).contains("500x300"));
    x.input("key alt+F4");
    assert_contains(&window.succeed(), &["closed after"]);
}

/// Starts it with these arguments, and has `command` use it.
fn weston(still: &Still, arguments: &str, display: &str, command: &mut Command) -> Running {
    let (folder, mut weston) = (still.folder.path(), Command::new("weston"));
    weston.args(arguments.split(' ')).args([
        "--no-config",
        "--socket=wayland-test",
        "--use-pixman",
        "--idle-time=0",
    ]);
    let mut weston = Running::start(weston.env("XDG_RUNTIME_DIR", folder).env("DISPLAY", display));
    weston.wait_for("its socket", |_| folder.join("wayland-test").exists());
    command.env("XDG_RUNTIME_DIR", folder).env("WAYLAND_DISPLAY", "wayland-test");
    weston
}

fn it_runs_on_headless_wayland(route: Route) {
    let still = route.still();
    let mut command = still.command();
    let _weston = weston(&still, "--backend=headless-backend.so", "", &mut command);
    let way = if let Route::Swapchain = route { "through a swapchain" } else { "through host memory" };
    assert_contains(&expect(0, command.arg("--frames=40")).stderr, &[way, "closed after 40 frames"]);
}

/// A headless Weston has no keyboard, so this one is a window on a virtual X display.
fn it_takes_keys_and_resizes_on_wayland(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    let mut command = still.command();
    let _weston =
        weston(&still, "--backend=x11-backend.so --width=1000 --height=600", &x.display, &mut command);
    let (mut window, whole) = (Running::start(&mut command), still.picture(1000, 600));
    let has_overlay = || x.screenshot().pixels.iter().filter(|&&pixel| pixel == [14, 17, 24]).count() > 3000;
    window.wait_for("the overlay", |_| has_overlay());
    // X sends keys to the window under the mouse. Giving it the focus too can make Weston take the keyboard away for good.
    x.input("mousemove 5 300 key h");
    // On a machine that stalls, not every key gets through X and Weston, so one that has no effect is pressed again.
    let mut insist = |key: &str, what, is_done: &dyn Fn() -> bool| {
        let mut pressed = Instant::now();
        window.wait_for(what, |_| {
            let is_done = is_done();
            if !is_done && pressed.elapsed() > Duration::from_secs(8) {
                x.input(key);
                pressed = Instant::now();
            }
            is_done
        });
    };
    insist("key h", "the overlay hidden", &|| !has_overlay());
    (0..21).for_each(|round| _ = x.input(&format!("key F11 sleep 0.{:02}", round * 7 % 20)));
    insist("key F11", "the scene on all of the screen, beside Weston's pointer", &|| {
        let beside = |image: &Image| image.crop(50..whole.width, 0..whole.height());
        beside(&x.screenshot()) == beside(&whole)
    });
    x.input("key Prior");
    window.hear("opened chain", 1);
    x.input("key Next key q");
    window.succeed();
}

/// The compositor then sends no frame callbacks. The scene prints a line in each frame.
fn it_goes_on_while_minimised_on_wayland(route: Route) {
    let (still, x) = (route.still(), Xvfb::start());
    let toml = "source = 'ripple.cu'
        buffers.p = { type = 'float3', count = 1 }
        steps = { kernel = 'tick', blocks = 1, block = 1, args = ['p'] }
        draw = { primitive = 'points', positions = 'p' }
        sky = 'space'";
    fs::write(still.folder.path().join("s.toml"), toml).unwrap();
    let source = r#"__global__ void tick(float3*) { printf("tick\n"); }"#;
    fs::write(still.folder.path().join("ripple.cu"), source).unwrap();
    let mut command = still.command();
    let _weston =
        weston(&still, "--backend=x11-backend.so --width=1000 --height=600", &x.display, &mut command);
    let mut window = Running::start(&mut command);
    // The right end of the title bar's last row. The bar is the only long run of light pixels.
    let title_bar = || {
        let screen = x.screenshot();
        let is_light = |pixel: &[u8; 3]| pixel.iter().all(|&channel| channel > 225);
        let mut rows = screen.pixels.chunks(screen.width).enumerate();
        let (y, row) = rows.rfind(|(_, row)| row.iter().filter(|pixel| is_light(pixel)).count() > 400)?;
        Some((row.iter().rposition(is_light)?, y))
    };
    window.wait_for("the title bar", |_| title_bar().is_some());
    window.wait_for("the window minimised", |_| {
        let Some((right, bottom)) = title_bar() else { return true };
        let [column, row] = [right - 92, bottom - 16];
        // Weston follows the pointer's moves, so its own is first pushed into a corner.
        x.input("mousemove 999 599 sleep 0.1 mousemove 0 0 sleep 0.1");
        x.input(&format!(
            "mousemove {} {row} sleep 0.4 mousemove {column} {row} sleep 0.3 click 1 sleep 1",
            column - 1
        ));
        false
    });
    let before = window.stdout().lines().count();
    window.wait_for("more frames", |window| window.stdout().lines().count() > before + 12);
    window.signal(libc::SIGINT);
    assert_contains(&window.finish().stderr, &["closed after"]);
}

fn a_failed_present_does_not_freeze_it_on_wayland() {
    let (still, loader) = (Route::Swapchain.still(), vulkan_stand_in());
    let mut command = still.command();
    let _weston = weston(&still, "--backend=headless-backend.so", "", &mut command);
    fs::write(still.folder.path().join("present-fails"), "").unwrap();
    let said = expect(0, command.env("LD_LIBRARY_PATH", library_path(&loader)).arg("--frames=6")).stderr;
    assert_contains(&said, &["making the window's surface again", "closed after 6 frames"]);
}

fn a_lost_device_ends_it_with_an_error() {
    let (still, x, loader) = (Route::Swapchain.still(), Xvfb::start(), vulkan_stand_in());
    for name in ["device-lost", "idle-hangs"] {
        fs::write(still.folder.path().join(name), "").unwrap();
        let mut command = still.command();
        let said =
            expect(1, command.env("LD_LIBRARY_PATH", library_path(&loader)).env("DISPLAY", &x.display))
                .stderr;
        assert_eq!(
            said.lines().filter(|line| line.starts_with("error") && line.contains("lost")).count(),
            1,
            "{said}"
        );
    }
}

/// The stand-in poses as an H200, and counts the graphics pipelines.
fn a_data_centre_gpu_gets_no_graphics_pipeline_unasked() {
    let (still, x, loader) = (Route::Swapchain.still(), Xvfb::start(), vulkan_stand_in());
    let toml = "source = 'ripple.cu'
        buffers = { p = { type = 'float3', count = 3 }, s = { type = 'float', count = 3 } }
        steps = [{ fill = 'p' }, { fill = 's' }]
        draw = { primitive = 'triangles', positions = 'p', scalars = 's', range = [0, 1], legend = 'speed' }";
    fs::write(still.folder.path().join("s.toml"), toml).unwrap();
    let counter = still.folder.path().join("data-centre");
    fs::write(&counter, "").unwrap();
    let open = |flag: &str| x.open(still.command().arg(flag).env("LD_LIBRARY_PATH", library_path(&loader))).0;
    for flag in ["--present=host", "--raster=compute", "--wireframe"] {
        let mut window = open(flag);
        let has_overlay = || x.screenshot().pixels.contains(&[14, 17, 24]);
        window.wait_for("the overlay", |_| has_overlay());
        x.input("key x");
        window.hear("start with `--raster hardware`", 1);
        x.input("key w");
        window.hear("compute rasteriser, ", 3);
        x.input("key p key q");
        assert_contains(&window.succeed(), &["Vulkan on NVIDIA H200, compute rasteriser"]);
        assert_eq!(fs::read(&counter).unwrap().len(), 0, "{flag}");
    }
    let mut window = open("--raster=hardware");
    for raster in ["compute", "hardware"] {
        x.input("key x");
        window.hear(&format!("{raster} rasteriser, solid"), 1);
    }
    x.input("key q");
    window.succeed();
    // The triangles', twice.
    assert_eq!(fs::read(&counter).unwrap().len(), 2);
}

/// An X server allows neither, so a stand-in for the loader brings them about.
fn it_outlasts_no_size_and_a_lost_surface() {
    let (still, x) = (Route::Swapchain.still(), Xvfb::start());
    let (wanted, loader) = (still.picture(500, 300), vulkan_stand_in());
    let (mut window, _) = x.open(still.command().env("LD_LIBRARY_PATH", library_path(&loader)));
    let path = |name| still.folder.path().join(name);
    let answers = |window: &mut Running| {
        for is_hidden in [true, false] {
            x.input("key h");
            window.wait_for("the overlay hidden, or shown", |_| x.shows(&wanted) == is_hidden);
        }
    };
    for round in 1..=5 {
        ["no-size-unseen", "no-size"].into_iter().for_each(|name| fs::write(path(name), "").unwrap());
        window.wait_for("it to ask for the size", |_| !path("no-size-unseen").exists());
        thread::sleep(Duration::from_millis(200));
        fs::remove_file(path("no-size")).unwrap();
        answers(&mut window);
        fs::write(path("lost"), "").unwrap();
        window.hear("making the window's surface again", round);
        answers(&mut window);
    }
    fs::write(path("no-size"), "").unwrap();
    x.input("sleep 0.3 key q");
    window.succeed();
}
