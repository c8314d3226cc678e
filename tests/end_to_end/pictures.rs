//! Captures against golden pictures, and invariants of the renderer.

use std::{env, fs};

use cugraft::{Backend, LaunchMode, Raster, Scene, Session};

use crate::{
    register,
    support::{
        ALL_RASTERS, Suite, after, data, drawn_by, folder_with, image::Image, options, read, scene_from,
        scene_with, small_sizes,
    },
};

/// Each golden picture's scene and frame.
const GOLDEN: [(&str, u64); 14] = [
    ("wave", 30),
    ("pool", 59),
    ("ripple", 10),
    ("shapes", 8),
    ("cloth", 20),
    ("galaxy", 10),
    ("isosurface", 10),
    ("ocean", 10),
    ("chain", 10),
    ("nbody", 20),
    ("collisions", 12),
    ("fluid", 20),
    ("flock", 12),
    ("smoke", 16),
];

pub fn add(suite: &mut Suite) {
    for (name, frame) in GOLDEN {
        for raster in ALL_RASTERS {
            let test = format!("pictures::{name}_matches_its_golden_picture::{raster:?}").to_lowercase();
            suite.on_each_backend(&test, &[], move |backend| golden(name, frame, backend, raster));
        }
    }
    register!(suite.on_each_backend(&[]):
        a_missing_draw_exceeds_the_tolerance,
        every_launch_mode_draws_the_same_picture,
        skipping_frames_does_not_change_a_picture,
        counts_and_indices_past_their_buffers_draw_nothing_more,
        colours_are_linear_inside_and_srgb_outside,
        the_fitted_view_holds_every_corner_of_a_growing_box,
    );
}

fn load(name: &str) -> Scene {
    scene_with(name, small_sizes(name))
}

fn picture(scene: &Scene, frame: u64, backend: Backend) -> Image {
    after(frame, scene, &options(backend), Session::capture).into()
}

/// The frames on either side must fail the same comparison that the right one passes.
fn golden(name: &str, frame: u64, backend: Backend, raster: Raster) {
    let take_three = |session: &mut Session| Ok([session.capture()?, session.capture()?, session.capture()?]);
    let [before, actual, next] =
        after(frame - 1, &load(name), &drawn_by(backend, raster), take_three).map(Image::from);
    let path = data(&format!("golden/{name}.png"));
    if env::var_os("CUGRAFT_BLESS").is_some() && (backend, raster) == (Backend::Cpu, Raster::Hardware) {
        actual.save(&path);
        panic!("wrote {}: look at it, then run again without CUGRAFT_BLESS", path.display());
    }
    let golden = Image::load(&path);
    let [before, difference, next] = [&before, &actual, &next].map(|image| image.difference(&golden));
    eprintln!(
        "{name} on {backend:?}, {raster:?}: {difference:.2?}; frame before {before:.2?}; frame after {next:.2?}"
    );
    actual.assert_like(&golden, &format!("{name}-{backend:?}-{raster:?}"));
    assert!(!before.is_tolerable() && !next.is_tolerable(), "the tolerance lets a wrong frame pass");
}

fn a_missing_draw_exceeds_the_tolerance(backend: Backend) {
    let mut files: Vec<_> = cugraft_assets::files().map(|(name, text)| (name, text.to_owned())).collect();
    files.extend([("shapes.toml", read("scenes/shapes.toml")), ("shapes.cu", read("scenes/shapes.cu"))]);
    let folder = folder_with(&files.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>());
    for (name, frame) in [GOLDEN[1], GOLDEN[3]] {
        let golden = Image::load(&data(&format!("golden/{name}.png")));
        let text = fs::read_to_string(folder.path().join(format!("{name}.toml"))).unwrap();
        let paragraphs: Vec<_> = text.split("\n\n").collect();
        let draws: Vec<_> = paragraphs.iter().filter(|paragraph| paragraph.starts_with("[[draw]]")).collect();
        assert!(draws.len() >= 3);
        for draw in draws {
            let path = folder.path().join("without.toml");
            fs::write(&path, text.replace(draw, "")).unwrap();
            let difference = picture(&Scene::load(path).unwrap(), frame, backend).difference(&golden);
            assert!(!difference.is_tolerable(), "{name} passes with {difference:?} without:\n{draw}");
        }
    }
}

fn every_launch_mode_draws_the_same_picture(backend: Backend) {
    let scene = load("shapes");
    let mut switching = Session::new(&scene, &options(backend)).unwrap();
    let mut steady = Session::new(&scene, &options(backend)).unwrap();
    for &mode in LaunchMode::ALL.iter().rev() {
        switching.set_launch_mode(mode).unwrap();
        for _ in 0..2 {
            assert!(switching.capture().unwrap() == steady.capture().unwrap(), "{mode}");
        }
    }
    switching.close().unwrap();
}

/// The spiral outgrows its first view, so this holds only if undrawn frames fit the view too.
fn skipping_frames_does_not_change_a_picture(backend: Backend) {
    let draw_all =
        |session: &mut Session| (0..14).try_for_each(|_| session.draw()).and_then(|()| session.capture());
    let scene = load("shapes");
    assert!(Image::from(after(0, &scene, &options(backend), draw_all)) == picture(&scene, 14, backend));
}

/// At frame 20 everything is shown. The last link then names a bead that does not exist.
fn counts_and_indices_past_their_buffers_draw_nothing_more(backend: Backend) {
    let source = read("scenes/shapes.cu");
    let toml =
        read("scenes/shapes.toml").replace("source = \"shapes.cu\"", "").replace("40 + 10 * frame", "beads");
    let mut scene = scene_from(&toml, &source);
    let within = picture(&scene, 0, backend);
    scene.set("extra_count", "4000000000").unwrap();
    assert!(picture(&scene, 0, backend) == within);
    let error = Session::new(&scene, &options(backend)).unwrap().export().unwrap_err().to_string();
    assert_eq!(error, "cannot export `spiral`: its count is 4000000199, and its buffers hold 200");
}

/// A glowing square on a far larger one. Its colour is given as sRGB bytes in one scene and as the
/// same light in floats in the other, and its edges fall between pixels.
fn colours_are_linear_inside_and_srgb_outside(backend: Backend) {
    let square = |kind: &str, colour: &str| {
        let toml = format!(
            "buffers = {{ p = {{ type = 'float3', count = 8 }}, c = {{ type = '{kind}', count = 8 }}, i = {{ type = 'uint', count = 12 }} }}
             steps = [{{ kernel = 'square', threads = 1, block = 1, args = ['p', 'c', 'i'] }}]
             draw = {{ primitive = 'triangles', positions = 'p', colors = 'c', indices = 'i', glow = 1, roughness = 1 }}
             camera = {{ position = [0, 0, 180], fov = 90 }}"
        );
        let source = format!(
            "__global__ void square(float3* p, {kind}* c, unsigned* i) {{
                for (int k = 0; k < 8; ++k) {{
                    float size = k < 4 ? 20.5f : 900;
                    p[k] = make_float3(k & 1 ? size : -size, k & 2 ? size : -size, k < 4 ? 0 : -1);
                    if (k < 4) c[k] = {colour};
                }}
                for (int k = 0; k < 12; ++k) i[k] = k / 6 * 4 + k % 3 + k / 3 % 2;
            }}"
        );
        picture(&scene_from(&toml, &source), 0, backend)
    };
    let linear = |byte: u8| ((f64::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4);
    let from_bytes = square("uchar4", "make_uchar4(200, 128, 60, 255)");
    let from_floats =
        square("float3", &format!("make_float3({}, {}, {})", linear(200), linear(128), linear(60)));
    let red = |image: &Image, column: usize| image.pixels[180 * 640 + column][0];
    assert!(
        from_bytes
            .pixels
            .iter()
            .flatten()
            .zip(from_floats.pixels.iter().flatten())
            .all(|(a, b)| a.abs_diff(*b) <= 1)
    );
    // One unit is one pixel, so column 340 is half covered, and must hold the mean of the light.
    let [inside, edge, outside] = [339, 340, 341].map(|column| linear(red(&from_bytes, column)));
    assert!(
        inside > 10.0 * outside && (edge - (inside + outside) / 2.0).abs() < 0.01,
        "{inside} {edge} {outside}"
    );
}

/// The corners glow pure green, which the sky never does. Each must show as a dot of its own.
fn the_fitted_view_holds_every_corner_of_a_growing_box(backend: Backend) {
    let source = "__global__ void corners(float3* p, float x, float y, float z, float growth) {
        int k = threadIdx.x;
        p[k] = make_float3(k & 1 ? x * growth : 0, k & 2 ? y * growth : 0, k & 4 ? z * growth : 0);
    }";
    for (sides, width, height) in
        [("1, 5, 1", 640, 360), ("5e6, 1e6, 1e6", 240, 400), ("1e-6, 1e-6, 5e-6", 360, 360)]
    {
        let toml = format!(
            "buffers = {{ p = {{ type = 'float3', count = 8 }} }}
             steps = [{{ kernel = 'corners', blocks = 1, block = 8, args = ['p', {sides}, '1 + frame'] }}]
             draw = {{ primitive = 'points', positions = 'p', colour = [0, 9, 0], glow = 1, roughness = 1, width = 9 }}"
        );
        let image = Image::from(after(
            9,
            &scene_from(&toml, source),
            &options(backend).resolution(width, height),
            Session::capture,
        ));
        let is_green = |&index: &usize| {
            image.pixels[index][1] > image.pixels[index][0].max(image.pixels[index][2]).saturating_add(90)
        };
        let mut dots: Vec<[usize; 2]> = Vec::new();
        for [x, y] in
            (0..image.pixels.len()).filter(is_green).map(|index| [index % image.width, index / image.width])
        {
            if dots.iter().all(|dot| dot[0].abs_diff(x).max(dot[1].abs_diff(y)) > 4) {
                dots.push([x, y]);
            }
        }
        assert_eq!(dots.len(), 8, "sides {sides}: {dots:?}");
    }
}
