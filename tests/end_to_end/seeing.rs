//! Images, spheres, the orthographic camera, the mouse and plots, against formulas.

mod legends;

use std::{f64::consts::PI, fs};

use cugraft::{Backend, Mouse, Raster, Session};
use glam::Vec3;

use crate::{
    register,
    support::{
        ALL_RASTERS, ANY_DRAW, RASTERS, Suite, after, drawn_by, folder_with,
        image::Image,
        options,
        process::{backend_flag, cugraft, expect},
        read, scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    legends::add(suite);
    register!(suite.on_each_backend(&[]):
        an_image_shows_the_colours_of_its_map_in_their_places,
        a_cell_that_is_nan_is_magenta,
        spheres_have_their_size_in_space_and_cut_each_other,
        both_rasterisers_agree_under_an_orthographic_camera,
        the_mouse_points_at_what_is_under_it,
        members_and_doubles_can_be_drawn,
        plots_have_every_frame_once_and_cost_no_wait,
    );
}

fn picture(toml: &str, source: &str, backend: Backend, raster: Raster) -> Image {
    after(0, &scene_from(toml, source), &drawn_by(backend, raster), Session::capture).into()
}

/// The middles of the pixels that are far more of one channel than of the others.
fn coloured(image: &Image, channel: usize) -> Vec<[f64; 2]> {
    let is = |pixel: &[u8; 3]| {
        pixel[channel] > pixel[(channel + 1) % 3].max(pixel[(channel + 2) % 3]).saturating_add(100)
    };
    let found = image.pixels.iter().enumerate().filter(|(_, pixel)| is(pixel));
    found.map(|(index, _)| [(index % image.width) as f64 + 0.5, (index / image.width) as f64 + 0.5]).collect()
}

fn a_cell_that_is_nan_is_magenta(backend: Backend) {
    let toml = "buffers.field = { type = 'float', count = 2 }\nsteps = { kernel = 'spoil', threads = 1, args = 'field' }
        draw = { primitive = 'image', size = [2, 1], scalars = 'field', range = [0, 1], map = ['#00ff00', '#0000ff'], legend = false }";
    let source = "__global__ void spoil(float* field) { field[1] = sqrtf(field[0] - 1); }";
    for raster in ALL_RASTERS {
        let row = &picture(toml, source, backend, raster).pixels[100 * 640..];
        assert_eq!([row[300], row[340]], [[0, 255, 0], [255, 0, 255]], "{raster:?}");
    }
}

/// Four cells by two fill the picture's width, so each is 160 pixels square.
fn an_image_shows_the_colours_of_its_map_in_their_places(backend: Backend) {
    let source = "__global__ void ramp(double* field) { field[threadIdx.x] = threadIdx.x; }";
    for (raster, post) in RASTERS
        .into_iter()
        .flat_map(|raster| [(raster, ""), (raster, "post = { use = 'bloom', strength = 0 }")])
    {
        let pixel = |filter: &str| {
            let toml = format!(
                "buffers.field = {{ type = 'double', count = 8 }}\nsteps = {{ kernel = 'ramp', blocks = 1, block = 8, args = 'field' }}\n{post}
                 draw = {{ primitive = 'image', size = [4, 2], scalars = 'field', range = [0, 7], map = ['#00ff40', '#fc0340'], legend = false, filter = '{filter}' }}"
            );
            let image = picture(&toml, source, backend, raster);
            move |x: usize, y: usize, value: f32| {
                let (got, wanted) = (image.pixels[y * 640 + x], [36.0 * value, 255.0 - 36.0 * value, 64.0]);
                assert!(
                    got.iter().zip(wanted).all(|(&got, wanted)| (f32::from(got) - wanted).abs() < 1.6),
                    "{raster:?} {post} at {x}, {y}: {got:?}, not {wanted:?}"
                );
            }
        };
        let (sharp, smooth) = (pixel("point"), pixel("linear"));
        for (x, y, value) in
            [(0, 339, 0.0), (159, 180, 0.0), (160, 180, 1.0), (159, 179, 4.0), (639, 20, 7.0)]
        {
            sharp(x, y, value);
        }
        for (x, y, value) in [(0, 339, 0.0), (200, 300, 0.753), (320, 140, 4.49)] {
            smooth(x, y, value);
        }
    }
}

fn spheres_have_their_size_in_space_and_cut_each_other(backend: Backend) {
    let source = "__global__ void place(float4* balls, float3* colours, float4 red, float4 green) {
        balls[0] = red, balls[1] = green, colours[0].x = colours[1].y = 9;
    }";
    for raster in ALL_RASTERS {
        let areas = |balls: &str, camera: &str| {
            let toml = format!(
                "buffers = {{ balls = {{ type = 'float4', count = 2 }}, colours = {{ type = 'float3', count = 2 }} }}
                 steps = {{ kernel = 'place', threads = 1, args = ['balls', 'colours', {balls}] }}\nsky = 'space'
                 draw = {{ primitive = 'spheres', positions = 'balls', radii = 'balls.w', radius = 0.5, colours = 'colours', glow = 1, roughness = 1 }}
                 camera = {{ position = [0, 0, 5], {camera} }}"
            );
            let image = picture(&toml, source, backend, raster);
            [0, 1].map(|channel| coloured(&image, channel).len() as f64)
        };
        let assert_near = |got: [f64; 2], wanted: [f64; 2]| {
            assert!(
                got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() <= 0.02 * wanted),
                "{raster:?}: {got:?}, not {wanted:?}"
            );
        };
        // From 5 away, a radius of 3 spans a half angle whose tangent is 3/4. The green one is behind the eye.
        assert_near(areas("[0, 0, 0, 6], [0, 0, 9, 2]", "fov = 90"), [PI * 135.0f64.powi(2), 0.0]);
        // A unit is 60 pixels at any depth.
        assert_near(
            areas("[-3, 0, 2, 2], [2, 0, -50, 4]", "orthographic = 6"),
            [PI * 3600.0, PI * 4.0 * 3600.0],
        );
        // The small one sticks out in front. They cut in a circle at z = 2.0026, whose radius squared is 2.2394.
        assert_near(
            areas("[0, 0, 1.9, 3], [0, 0, 0, 5]", "orthographic = 6").map(|it| it / (PI * 3600.0)),
            [2.2394, 6.25 - 2.2394],
        );
    }
}

fn both_rasterisers_agree_under_an_orthographic_camera(backend: Backend) {
    let toml = read("scenes/shapes.toml").replace("source = \"shapes.cu\"", "");
    // The last is inside the geometry, so the near plane cuts it.
    for camera in
        ["position = [3, 2, 5]\northographic = 5", "position = [0.3, 0.2, 0.1]\northographic = [4, 1]"]
    {
        let [hardware, compute] = RASTERS.map(|raster| {
            picture(&format!("{toml}\n[camera]\n{camera}"), &read("scenes/shapes.cu"), backend, raster)
        });
        compute.assert_like(&hardware, "orthographic");
    }
}

/// A ball is drawn at the mouse's point, and another further along its ray. Both must be under the mouse.
fn the_mouse_points_at_what_is_under_it(backend: Backend) {
    let source = "__global__ void follow(float3* ball, float3* seen, float3 point, float3 origin, float3 way, float3 drag, float3 buttons, bool is_far) {
        *ball = is_far ? make_float3(origin.x + 7 * way.x, origin.y + 7 * way.y, origin.z + 7 * way.z) : point;
        seen[0] = point, seen[1] = drag, seen[2] = buttons;
    }";
    for lens in ["fov = 30", "orthographic = 4"] {
        let toml = format!(
            "buffers = {{ ball = {{ type = 'float3', count = 1 }}, seen = {{ type = 'float3', count = 3 }} }}\nsky = 'space'
             steps = {{ kernel = 'follow', threads = 1, args = ['ball', 'seen', 'mouse.point', 'mouse.origin', 'mouse.direction', 'mouse.drag',
                                                               ['mouse.left + 2 * mouse.middle + 4 * mouse.right', 'mouse.y', 'mouse.dx'], 'frame'] }}
             draw = {{ primitive = 'spheres', positions = 'ball', radius = 0.1, colour = [9, 0, 0], glow = 1, roughness = 1 }}
             camera = {{ position = [3, 2, 4], target = [0, 1, 0], {lens} }}"
        );
        let mut session = Session::new(&scene_from(&toml, source), &options(backend)).unwrap();
        let [first, second] = [
            (Mouse::at(0.25, 0.75).left(), [160.0, 90.0]),
            (Mouse::at(0.75, 0.5).middle().right(), [480.0, 180.0]),
        ]
        .map(|(mouse, pixel)| {
            session.set_mouse(mouse);
            let red = coloured(&session.capture().unwrap().into(), 0);
            assert!(
                [0, 1].iter().all(|&axis| (red.iter().map(|it| it[axis]).sum::<f64>() / red.len() as f64
                    - pixel[axis])
                    .abs()
                    < 0.5),
                "{lens}"
            );
            values::<[f32; 3]>(&mut session, "seen").into_iter().map(Vec3::from).collect::<Vec<_>>()
        });
        assert!(
            (first[0] - Vec3::Y).dot(Vec3::new(3.0, 1.0, 4.0)).abs() < 1e-4,
            "the point is in the target's plane"
        );
        assert!(first[1] == Vec3::ZERO && second[1].abs_diff_eq(second[0] - first[0], 1e-5));
        assert_eq!([first[2], second[2]], [Vec3::new(1.0, 0.75, 0.0), Vec3::new(6.0, 0.5, 0.5)]);
    }
}

fn members_and_doubles_can_be_drawn(backend: Backend) {
    let toml = "buffers = { bodies = { type = 'Body', count = 2 }, flat = { type = 'double2', count = 1 } }
        steps = { kernel = 'make', threads = 1, args = ['bodies', 'flat', 'frame'] }
        draw = [{ primitive = 'points', positions = 'bodies.state.at', scalars = 'bodies.kind', range = [0, 1], map = ['#000000', '#ff0000'] },
                { primitive = 'points', positions = 'flat', colour = '#0000ff' }]";
    let source = "struct Body { char kind; struct { double at[3]; } state; };
        __global__ void make(Body* bodies, double2* flat, int frame) { bodies[1] = {1, {{1, 2, 1.0 * frame}}}, *flat = {4, 5}; }";
    let geometry = after(3, &scene_from(toml, source), &options(backend), Session::export);
    assert_eq!(geometry.positions, [[0.0; 3], [1.0, 2.0, 3.0], [4.0, 5.0, 0.0]]);
    assert_eq!(geometry.colours.unwrap(), [[0; 3], [255, 0, 0], [0, 0, 255]]);
}

/// The list outgrows its room twice, so early frames run three times. Only a whole frame has `kept` equal to its number.
fn plots_have_every_frame_once_and_cost_no_wait(backend: Backend) {
    let toml = format!(
        "{ANY_DRAW}sizes.room = {{ default = 30, grows_to = 'wanted' }}
         buffers.wanted = {{ type = 'uint', count = 1 }}\nbuffers.sums = {{ type = 'Sums', count = 2 }}
         steps = {{ kernel = 'count', threads = 1, args = ['sums', 'wanted', 'room', 'frame'] }}
         plots = {{ kept = 'sums[1].kept', third = 'sums.third' }}"
    );
    let source = "struct Sums { double third; long long kept; };
        __global__ void count(Sums* sums, unsigned* wanted, int room, int frame) { *wanted = frame, sums[1].kept = min(frame, room), sums->third = frame / 3.0; }";
    let mut scene = scene_from(&toml, source);
    let folder = folder_with(&[("s.toml", &format!("source = 'k.cu'\n{toml}")), ("k.cu", source)]);
    let rows: String =
        (0..100).map(f64::from).map(|k| format!("{k},{:?},{k:?},{:?}\n", k / 50.0, k / 3.0)).collect();
    for command in [
        "export s.toml --frames 100 --out a.csv",
        "capture s.toml --batch 4 --start 90 --every 3 --frames 4 --resolution 64x64 --out p/ --csv a.csv",
    ] {
        expect(0, cugraft(folder.path(), command).args(["--fps=50", backend_flag(backend)]));
        assert_eq!(
            fs::read_to_string(folder.path().join("a.csv")).unwrap(),
            format!("frame,time,kept,third\n{rows}"),
            "{command}"
        );
    }
    scene.set("room", "1000").unwrap();
    let mut session = Session::new(&scene, &options(backend)).unwrap();
    for frame in 0..200 {
        session.step().unwrap();
        let calls = session.stats().calls;
        assert!(frame == 0 || [calls.graph_launches, calls.read_backs, calls.allocations] == [1, 0, 0]);
    }
    assert_eq!(
        session.plotted("kept").unwrap(),
        (0..200).map(|frame| (frame, frame as f64)).collect::<Vec<_>>()
    );
}
