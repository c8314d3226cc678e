//! Frames that are too much work to draw. Each must end at once, with an error that names the draw.

use std::fs;

use cugraft::{Backend, CaptureOptions, Options, Raster, Scene, Session};

use crate::{
    register,
    support::{
        CHANCE, Need, RASTERS, Suite, after, assert_contains, folder_with,
        image::Image,
        names_in, options,
        process::{backend_flag, cugraft, expect},
        scene_from,
        xvfb::{self, Xvfb},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::SpareGpu]):
        each_kind_of_shape_is_refused_and_the_session_goes_on,
        every_way_of_drawing_reports_it,
        a_run_keeps_the_pictures_before_the_refused_frame,
    );
    register!(suite.on_each_backend(&[Need::SpareGpu, Need::Xvfb]): a_window_says_so_and_goes_on);
    register!(suite.test(&[Need::Lavapipe]):
        draws_that_are_harmless_alone_add_up,
        shapes_out_of_view_are_no_work,
        a_batch_of_heavy_frames_is_split_or_reported,
        one_sphere_among_many_fills_a_large_picture,
    );
}

/// A million vertices in front of the camera. `spread` throws them about, as an explosion would.
fn files(draws: &str, spread: &str) -> (String, String) {
    let toml = format!(
        "params.size = {{ default = 0, min = 0, max = 1 }}
         buffers = {{ p = {{ type = 'float3', count = 1048576 }}, one = {{ type = 'float3', count = 1 }},
                      n = {{ type = 'uint', count = 1 }} }}
         steps = {{ kernel = 'make', threads = 1048576, args = ['p', 'n', 'size', '{spread}'] }}
         draw = [{{ primitive = 'points', positions = 'one', colour = '#ffffff' }}, {draws}]
         camera = {{ position = [0, 0, 4], target = [0, 0, 0] }}"
    );
    let source = "__global__ void make(float3* p, unsigned* n, float size, float spread) {
        const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i == 0) *n = size > 0 ? ~0u : 9;
        p[i] = make_float3(spread * chance(i, 0), spread * chance(i, 1), spread * chance(i, 2));
    }";
    (toml, [CHANCE, source].concat())
}

fn scene(draws: &str, spread: &str) -> Scene {
    let (toml, source) = files(draws, spread);
    scene_from(&toml, &source)
}

const SPHERES: &str =
    "{ primitive = 'spheres', positions = 'p', count = 'n', radius = '0.05 + 2 * size', colour = '#40b0c0' }";

fn on_lavapipe() -> Options {
    options(Backend::Cpu).device(xvfb::lavapipe().unwrap().to_string())
}

/// Each draw has nine shapes, but the one that `guilty` picks has up to a million.
fn each_kind_of_shape_is_refused_and_the_session_goes_on(backend: Backend) {
    let kinds = [
        ("spheres", "radius = '0.05 + 2 * size'", "`radius`"),
        ("points", "width = '9 + 1e9 * size'", "`width`"),
        ("points", "width = '9 + 1e9 * size', additive = true", "`width`"),
        ("lines", "width = '9 + 1e3 * size'", "`width`"),
        ("triangles", "glow = 0", "positions"),
    ];
    let mut toml = "params.size = { default = 0, min = 0, max = 1 }
        params.spread = { default = 1, min = 1, max = 100 }
        params.guilty = { default = 0, min = 0, max = 5 }
        buffers.p = { type = 'float3', count = 1048575 }
        camera = { position = [0, 0, 4], target = [0, 0, 0] }
        "
    .to_owned();
    let mut tables = "[[steps]]\nkernel = 'place'\nthreads = 1048575\nargs = ['p', 'spread']\n".to_owned();
    for (number, (kind, keys, _)) in (1..).zip(kinds) {
        toml += &format!("buffers.n{number} = {{ type = 'uint', count = 1 }}\n");
        let keys = keys.replace(", ", "\n");
        tables += &format!(
            "[[steps]]\nkernel = 'choose'\nblocks = 1\nblock = 1\nargs = ['n{number}', {number}, 'guilty']
             [[draw]]\nname = 'case {number}'\nprimitive = '{kind}'\npositions = 'p'\ncount = 'n{number}'\ncolour = '#40b0c0'\n{keys}\n"
        );
    }
    let source = "__global__ void place(float3* p, float spread) {
            const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= 1048575) return;
            p[i] = make_float3(spread * chance(i, 0), spread * chance(i, 1), spread * chance(i, 2));
        }
        __global__ void choose(unsigned* n, int own, float guilty) { *n = own == guilty ? 1048575 : 9; }";
    let scene = scene_from(&(toml + &tables), &[CHANCE, source].concat());
    let set = |session: &mut Session, values: [f64; 3]| {
        for (name, value) in ["guilty", "size", "spread"].into_iter().zip(values) {
            session.set_param(name, value).unwrap();
        }
    };
    for raster in RASTERS {
        let mut session = Session::new(&scene, &options(backend).raster(raster)).unwrap();
        let before = Image::from(session.capture().unwrap());
        // A large GPU has a limit to match.
        if backend == Backend::Cuda {
            session.resize([7680, 4320]).unwrap();
        }
        // The last case throws the triangles all round the camera.
        for (number, spread) in [(1, 1.0), (2, 1.0), (3, 1.0), (4, 1.0), (5, 2.0), (5, 100.0)] {
            let (kind, _, remedy) = kinds[number - 1];
            set(&mut session, [number as f64, 1.0, spread]);
            let frame = format!("frame {} is not drawn", session.frame());
            let error = session.capture().map(drop).unwrap_err().to_string();
            assert_contains(&error, &[&frame, &format!("the {kind} of `case {number}`"), remedy]);
        }
        set(&mut session, [0.0, 0.0, 1.0]);
        session.resize([640, 360]).unwrap();
        assert!(Image::from(session.capture().unwrap()) == before, "{raster:?}");
        session.close().unwrap();
    }
}

fn every_way_of_drawing_reports_it(backend: Backend) {
    let ways: [fn(&mut Session) -> cugraft::Result<()>; 4] = [
        |session| session.draw().and_then(|()| session.finish()),
        |session| (0..100).try_for_each(|_| session.draw()),
        |session| session.capture_on_device(&CaptureOptions::default())?.to_host().map(drop),
        |session| session.capture_on_device(&CaptureOptions::default())?.rgb().to_host().map(drop),
    ];
    let (toml, source) = files(SPHERES, "1");
    for post in ["", "post = { use = 'bloom' }"] {
        let scene = scene_from(&format!("{post}\n{toml}"), &source);
        let mut session = Session::new(&scene, &options(backend)).unwrap();
        session.set_param("size", 1.0).unwrap();
        for way in ways {
            assert_contains(
                &way(&mut session).unwrap_err().to_string(),
                &["is not drawn", "the spheres of `p`"],
            );
            // It is reported once, and a frame that is not drawn is no work.
            session.step().unwrap();
            session.finish().unwrap();
        }
        session.close().unwrap();
    }
}

fn a_run_keeps_the_pictures_before_the_refused_frame(backend: Backend) {
    let (toml, source) = files(&SPHERES.replace("2 * size", "2 * floor(frame / 3)"), "1");
    let source = source.replace("size > 0", "spread > 1");
    let toml = format!("source = 'k.cu'\n{}", toml.replace("'size', '1'", "'size', '1 + floor(frame / 3)'"));
    let folder = folder_with(&[("s.toml", &toml), ("k.cu", &source)]);
    let mut command = cugraft(folder.path(), "capture s.toml --frames 6 --out out/ --resolution 640x360");
    let said = expect(1, command.arg(backend_flag(backend))).stderr;
    assert_contains(&said, &["frame 3 is not drawn", "the spheres of `p`"]);
    assert_eq!(names_in(&folder.path().join("out")).len(), 3);
}

fn a_window_says_so_and_goes_on(backend: Backend) {
    let (toml, source) = files(SPHERES, "1");
    let toml = format!("source = 'k.cu'\n{toml}");
    let folder = folder_with(&[("s.toml", &toml.replace("default = 0", "default = 1")), ("k.cu", &source)]);
    let x = Xvfb::start();
    let mut command = cugraft(folder.path(), "s.toml --resolution 640x360 --validate");
    let (mut window, _) = x.open(command.arg(backend_flag(backend)));
    window.hear("the scene is not drawn, because it is too much work to draw the spheres", 1);
    window.wait_for("the error", |_| {
        x.screenshot().pixels.iter().filter(|&&it| it == [96, 16, 24]).count() > 3000
    });
    x.input("key p key h");
    window.hear("error: frame", 1);
    fs::write(folder.path().join("s.toml"), toml).unwrap();
    let scene = Scene::load(folder.path().join("s.toml")).unwrap();
    let wanted = Image::from(after(0, &scene, &options(backend), Session::capture));
    window.wait_for("the mended scene, and no error", |_| x.shows(&wanted));
    x.input("key q");
    assert_eq!(window.succeed().matches("the scene is not drawn").count(), 1);
    assert_eq!(names_in(folder.path()), ["k.cu", "s.toml"]);
}

/// Lavapipe's limit is 2^30 pixels. Each draw is 300 spheres that fill the picture, or a fifteenth of that.
fn draws_that_are_harmless_alone_add_up() {
    let draw = "{ primitive = 'spheres', positions = 'p', count = 300, radius = 3 }";
    for raster in RASTERS {
        let mut session =
            Session::new(&scene(&[draw; 17].join(","), "0"), &on_lavapipe().raster(raster)).unwrap();
        assert_contains(&session.capture().map(drop).unwrap_err().to_string(), &["1073 million pixels"]);
    }
}

fn shapes_out_of_view_are_no_work() {
    let draws = ["'spheres', radius = 1", "'points', width = 240", "'triangles'"]
        .map(|kind| format!("{{ positions = 'p', count = 200000, primitive = {kind} }}"));
    let (toml, source) = files(&draws.join(","), "1");
    let scene = scene_from(&toml.replace("target = [0, 0, 0]", "target = [0, 0, 9]"), &source);
    for raster in RASTERS {
        after(0, &scene, &on_lavapipe().raster(raster), Session::capture);
    }
}

/// Its triangles are huge and just miss the picture. So they count for much, and take little time.
fn heavy_from(frame: u32) -> Scene {
    let toml = format!(
        "buffers = {{ p = {{ type = 'float3', count = 9000, rewritten = true }} }}
         steps = {{ kernel = 'make', blocks = 3000, block = 3, args = ['p', 'frame', {frame}] }}
         draw = {{ primitive = 'triangles', positions = 'p' }}
         camera = {{ position = [0, 0, 0], target = [0, 0, -1], orthographic = 2 }}"
    );
    let source = "__global__ void make(float3* p, unsigned frame, unsigned first) {
        const float3 corners[] = {{-900, 1000, -1}, {1000, -900, -1}, {1000, 1000, -1}};
        p[3 * blockIdx.x + threadIdx.x] = corners[frame < first ? 0 : threadIdx.x];
    }";
    scene_from(&toml, source)
}

/// Each heavy frame is two thirds of the limit, and a submission may have four times the limit.
fn a_batch_of_heavy_frames_is_split_or_reported() {
    let run = |scene: &Scene, batch: usize| {
        let mut session = Session::new(scene, &on_lavapipe().raster(Raster::Hardware).batch(batch))?;
        (0..56).try_for_each(|_| session.draw()).and_then(|()| session.close())
    };
    run(&heavy_from(0), 8).unwrap();
    run(&heavy_from(36), 1).unwrap();
    assert_contains(&run(&heavy_from(36), 8).unwrap_err().to_string(), &["its batch", "--batch 1"]);
}

fn one_sphere_among_many_fills_a_large_picture() {
    let toml = "buffers = { p = { type = 'float3', count = 20000 }, n = { type = 'uint', count = 1 } }
        steps = [{ fill = 'p' }, { fill = 'n', value = 1 }]
        draw = { primitive = 'spheres', positions = 'p', count = 'n', radius = 3.5,
                 colour = [0, 1e4, 0], glow = 1 }
        camera = { position = [0, 0, 4], target = [0, 0, 0] }
        sky = 'studio'";
    let options = on_lavapipe().raster(Raster::Compute).resolution(1280, 720);
    let image = Image::from(after(0, &scene_from(toml, ""), &options, Session::capture));
    assert_eq!(image.pixels.iter().filter(|pixel| pixel[1] < 200).count(), 0);
}
