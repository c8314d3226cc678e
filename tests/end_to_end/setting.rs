//! Which way is up, and a plain background.

use cugraft::{Backend, Mouse, Raster, Scene, Session};
use glam::{Mat3, Vec2, Vec3};

use crate::{
    register,
    support::{ALL_RASTERS, RASTERS, Suite, after, drawn_by, image::Image, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        turned_geometry_gives_the_same_picture_with_its_own_up,
        the_mouse_and_an_export_keep_the_scenes_axes,
        what_is_flat_is_faced_or_lies_on_the_floor,
        a_view_from_straight_above_is_not_tilted,
        a_reload_that_changes_up_fits_the_view_again,
        a_background_is_exact_and_changes_no_light,
        haze_fades_evenly_into_a_background,
    );
}

/// Each name, and the rotation that takes +y there and keeps x.
fn axes() -> [(&'static str, Mat3); 4] {
    [("y", Vec3::Y), ("z", Vec3::Z), ("-y", -Vec3::Y), ("-z", -Vec3::Z)]
        .map(|(name, up)| (name, Mat3::from_cols(Vec3::X, up, Vec3::X.cross(up))))
}

fn picture(scene: &Scene, backend: Backend, raster: Raster) -> Image {
    after(0, scene, &drawn_by(backend, raster).resolution(320, 180), Session::capture).into()
}

/// A lopsided hill, as a grid and as triangles with normals, under lines, points and spheres. It is made with y up, and then turned.
fn hill(rest: &str, turn: Mat3) -> Scene {
    let source = "__global__ void make(float3* ground, float3* above, float3* normals, float3* seen, float3 y, float3 z, float3 point, float3 eye) {
        const int i = threadIdx.x;
        auto turned = [=](float a, float b, float c) { return make_float3(a, b * y.y + c * z.y, b * y.z + c * z.z); };
        const float u = i % 12 / 4.f - 1, v = i / 12 / 8.f - 1;
        ground[i] = turned(u, 1 / (1 + 4 * u * u + 9 * v * v), v);
        above[i] = turned(sinf(i), 1.2f + i / 200.f, cosf(2 * i)), normals[i] = turned(0.3f, 1, u);
        if (i == 0) seen[0] = point, seen[1] = eye;
    }";
    let inputs = if rest.contains("camera") {
        "'mouse.point', ['camera.x', 'camera.y', 'camera.z']"
    } else {
        "[0, 0, 0], [0, 0, 0]"
    };
    let toml = format!(
        "{rest}
         buffers.ground = {{ type = 'float3', count = 144 }}\nbuffers.above = {{ type = 'float3', count = 144 }}
         buffers.normals = {{ type = 'float3', count = 144 }}\nbuffers.seen = {{ type = 'float3', count = 2 }}
         steps = {{ kernel = 'make', blocks = 1, block = 144, args = ['ground', 'above', 'normals', 'seen', {:?}, {:?}, {inputs}] }}
         draw = [{{ primitive = 'grid', size = [12, 12], positions = 'ground' }}, {{ primitive = 'lines', positions = 'above', count = 9 }},
                 {{ primitive = 'triangles', positions = 'above', normals = 'normals', count = 2, colour = '#ff8800', back_colour = '#0088ff' }},
                 {{ primitive = 'points', positions = 'above' }}, {{ primitive = 'spheres', positions = 'above', radius = 0.1, count = 20 }}]",
        turn.y_axis.to_array(),
        turn.z_axis.to_array()
    );
    scene_from(&toml, source)
}

fn with_camera(up: &str, turn: Mat3) -> Scene {
    let [position, target] =
        [Vec3::new(3.0, 2.0, 4.0), Vec3::new(0.0, 1.0, 0.5)].map(|it| (turn * it).to_array());
    hill(&format!("up = '{up}'\ncamera = {{ position = {position:?}, target = {target:?} }}"), turn)
}

fn turned_geometry_gives_the_same_picture_with_its_own_up(backend: Backend) {
    for raster in ALL_RASTERS {
        let fitted = axes().map(|(up, turn)| picture(&hill(&format!("up = '{up}'"), turn), backend, raster));
        let placed = axes().map(|(up, turn)| picture(&with_camera(up, turn), backend, raster));
        for pictures in [&fitted, &placed] {
            assert!(pictures.iter().all(|it| it.difference(&pictures[0]).is_within(0)), "{raster:?}");
        }
        let on_its_side = picture(&hill("", axes()[1].1), backend, raster);
        assert!(!on_its_side.difference(&fitted[0]).is_tolerable());
    }
}

fn the_mouse_and_an_export_keep_the_scenes_axes(backend: Backend) {
    let points = axes().map(|(up, turn)| {
        let mut session = Session::new(&with_camera(up, turn), &options(backend)).unwrap();
        session.set_mouse(Mouse::at(0.2, 0.9));
        let first = session.export().unwrap().positions[0];
        let seen = values::<[f32; 3]>(&mut session, "seen");
        let [first, point, eye] = [first, seen[0], seen[1]].map(|it| turn.transpose() * Vec3::from(it));
        assert!(first.abs_diff_eq(Vec3::new(-1.0, 1.0 / 14.0, -1.0), 1e-6), "{up}: {first}");
        assert!(eye.abs_diff_eq(Vec3::new(3.0, 2.0, 4.0), 1e-5), "{up}: {eye}");
        point
    });
    assert!(points.iter().all(|it| it.abs_diff_eq(points[0], 1e-5) && it.y > 2.0), "{points:?}");
}

/// The first row is red and green, and the second blue and white. Four points have the same places and colours.
fn what_is_flat_is_faced_or_lies_on_the_floor(backend: Backend) {
    let source = "__global__ void paint(float2* places, float3* colours) {
        const int i = threadIdx.x;
        places[i] = make_float2(i % 2, i / 2), colours[i] = make_float3(i == 0 || i == 3, i % 2, i / 2);
    }";
    let image = "draw = { primitive = 'image', size = [2, 2], colours = 'colours', filter = 'point' }";
    let points = "draw = { primitive = 'points', positions = 'places', colours = 'colours', width = 200, glow = 1, roughness = 1 }";
    let from_the_south = format!("{image}\ncamera.position = [0, -3, 3]");
    let from_the_north = from_the_south.replace("-3", "3");
    for raster in ALL_RASTERS {
        // Which way x runs across the picture, and which way y runs down it.
        for (up, draw, ways) in [
            ("z", image, [1.0, -1.0]),
            ("-y", image, [1.0, 1.0]),
            ("z", points, [1.0, -1.0]),
            ("-z", points, [1.0, 1.0]),
            ("z", &from_the_south, [1.0, -1.0]),
            ("z", &from_the_north, [-1.0, 1.0]),
        ] {
            let toml = format!(
                "up = '{up}'\nsky = 'space'\n{draw}\nsteps = {{ kernel = 'paint', blocks = 1, block = 4, args = ['places', 'colours'] }}
                 buffers = {{ places = {{ type = 'float2', count = 4 }}, colours = {{ type = 'float3', count = 4 }} }}"
            );
            let shown = picture(&scene_from(&toml, source), backend, raster);
            let [red, green, blue] = [0, 1, 2].map(|channel| middle_of(&shown, channel));
            let is_right = (green[0] - red[0]) * ways[0] > 20.0 && (green[1] - red[1]).abs() < 1.0;
            let down = (blue[1] - red[1]) * ways[1];
            assert!(is_right && down > 20.0, "{raster:?}, {toml}: {red:?} {green:?} {blue:?}");
        }
    }
}

/// A unit is 45 pixels. The balls are at heights 0, 100 and -100.
fn a_view_from_straight_above_is_not_tilted(backend: Backend) {
    let source = "__global__ void place(float3* p, float3* colours) {
        p[0] = make_float3(0, 0, 0), p[1] = make_float3(1, 0, 100), p[2] = make_float3(0, 1, -100);
        colours[0].x = colours[1].y = colours[2].z = 9;
    }";
    let toml = "up = 'z'\nsky = 'space'\ncamera = { position = [0, 0, 200], orthographic = 4 }
        buffers = { p = { type = 'float3', count = 3 }, colours = { type = 'float3', count = 3 } }
        steps = { kernel = 'place', blocks = 1, block = 1, args = ['p', 'colours'] }
        draw = { primitive = 'spheres', positions = 'p', radius = 0.3, colours = 'colours', glow = 1, roughness = 1 }";
    for raster in ALL_RASTERS {
        let shown = picture(&scene_from(toml, source), backend, raster);
        for (channel, wanted) in [[159.5, 89.5], [204.5, 89.5], [159.5, 44.5]].into_iter().enumerate() {
            let found = middle_of(&shown, channel);
            assert!(
                Vec2::from(found).abs_diff_eq(wanted.into(), 0.3),
                "{raster:?}: {found:?}, not {wanted:?}"
            );
        }
    }
}

/// The mean column and row of the pixels that have this channel alone.
fn middle_of(image: &Image, channel: usize) -> [f32; 2] {
    let is = |pixel: &[u8; 3]| (0..3).all(|it| (pixel[it] > 150) == (it == channel));
    let found = Vec::from_iter((0..image.pixels.len()).filter(|&index| is(&image.pixels[index])));
    let sums = found.iter().fold([0, 0], |[x, y], index| [x + index % image.width, y + index / image.width]);
    sums.map(|sum| sum as f32 / found.len() as f32)
}

fn a_reload_that_changes_up_fits_the_view_again(backend: Backend) {
    let (wrong, right) = (hill("", axes()[1].1), hill("up = 'z'", axes()[1].1));
    let mut session = Session::new(&wrong, &options(backend)).unwrap();
    session.draw().and_then(|()| session.reload(&right)).unwrap();
    let fresh = Image::from(after(1, &right, &options(backend), Session::capture));
    assert!(Image::from(session.capture().unwrap()) == fresh);
}

/// A shiny ball fills the middle of the picture. A post step's result is dithered, by 1 at most.
fn a_background_is_exact_and_changes_no_light(backend: Backend) {
    for (raster, post) in
        RASTERS.into_iter().flat_map(|it| [(it, ""), (it, "post = { use = 'bloom', strength = 0 }")])
    {
        let with = |background: &str| {
            let toml = format!(
                "buffers.p = {{ type = 'float3', count = 1 }}\nsteps = []\ncamera.position = [0, 0, 4]\n{post}
                 draw = {{ primitive = 'spheres', positions = 'p', radius = 1, metallic = 1, roughness = 0.1 }}
                 sky = {{ kind = 'evening'{background} }}"
            );
            picture(&scene_from(&toml, ""), backend, raster)
        };
        let ball = with("").crop(125..195, 55..125);
        for (colour, bytes) in [("'#ffffff'", [255; 3]), ("'#0140c8'", [1, 64, 200]), ("[0, 0, 0]", [0; 3])] {
            let shown = with(&format!(", background = {colour}"));
            let side = shown.crop(0..90, 0..180).pixels;
            assert_eq!(side.iter().find(|&&pixel| pixel != bytes), None, "{raster:?} {post}");
            let lit = shown.crop(125..195, 55..125).pixels;
            let mut channels = lit.as_flattened().iter().zip(ball.pixels.as_flattened());
            assert!(channels.all(|(a, b)| a.abs_diff(*b) <= u8::from(!post.is_empty())), "{raster:?} {post}");
        }
    }
}

/// A black wall is 4 away. Half of white is 188 in sRGB.
fn haze_fades_evenly_into_a_background(backend: Backend) {
    let source = "__global__ void wall(float2* p) { p[threadIdx.x] = make_float2(threadIdx.x % 2 - 0.5f, threadIdx.x / 2 - 0.5f); }";
    for raster in ALL_RASTERS {
        let [clear, half, gone] = ["[5, 6]", "[2, 6]", "[1, 2]"].map(|haze| {
            let toml = format!(
                "buffers.p = {{ type = 'float2', count = 4 }}\nsteps = {{ kernel = 'wall', blocks = 1, block = 4, args = 'p' }}
                 draw = {{ primitive = 'grid', size = [2, 2], positions = 'p', colour = [0, 0, 0], metallic = 1, roughness = 1 }}
                 camera.position = [0, 0, 4]\nsky = {{ background = '#ffffff', haze = {haze} }}"
            );
            picture(&scene_from(&toml, source), backend, raster).pixels[90 * 320 + 160][1]
        });
        assert!(clear < 2 && half.abs_diff(188) < 2 && gone == 255, "{raster:?}: {clear}, {half}, {gone}");
    }
}
