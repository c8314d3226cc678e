//! Neutral light, plain colours and light backgrounds in scene files, with and without post steps.

use cugraft::{Backend, Session};

use crate::{
    register,
    support::{Suite, after, image::Image, options, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_scene_with_no_sky_keeps_grey_grey_through_haze_and_post_steps,
        every_unlit_byte_is_exact,
        bright_light_keeps_its_hue,
        bloom_changes_no_thin_line_on_white,
        a_clearcoat_reflects_over_a_glow,
        additive_points_show_on_white,
    );
}

const IDLE_POST: &str = "post = { use = 'bloom', strength = 0 }";

const SOURCE: &str = "
    __global__ void row(float3* p, uchar4* c) {
        int i = threadIdx.x;
        p[i] = make_float3(i % 16 * 4 - 30, 30 - i / 16 * 4, 0);
        c[i] = make_uchar4(i, 255 - i, i * 7, 255);
    }";

/// A picture 64 pixels a side, in which a unit is a pixel. `p` has the middles of its blocks of 4 by 4 pixels,
/// `c` has a colour for each, and `origin` has one point.
fn picture(backend: Backend, rest: &str) -> Image {
    let toml = format!(
        "buffers.p = {{ type = 'float3', count = 256 }}
         buffers.c = {{ type = 'uchar4', count = 256 }}
         buffers.origin = {{ type = 'float3', count = 1 }}
         steps = {{ kernel = 'row', blocks = 1, block = 256, args = ['p', 'c'] }}
         camera = {{ position = [0, 0, 100], orthographic = 64 }}
         {rest}"
    );
    after(0, &scene_from(&toml, SOURCE), &options(backend).resolution(64, 64), Session::capture).into()
}

/// The inside of a ball that fills the picture.
fn ball(backend: Backend, keys: &str, rest: &str) -> Vec<[u8; 3]> {
    let draw = format!("draw = {{ primitive = 'spheres', positions = 'origin', radius = 32, {keys} }}");
    picture(backend, &format!("{draw}\n{rest}")).crop(11..53, 11..53).pixels
}

fn largest_difference(first: &[[u8; 3]], second: &[[u8; 3]]) -> u8 {
    first.as_flattened().iter().zip(second.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

fn a_scene_with_no_sky_keeps_grey_grey_through_haze_and_post_steps(backend: Backend) {
    let grey = |rest| ball(backend, "colour = '#c0c0c0'", rest);
    let [plain, posted, hazy] = ["", IDLE_POST, "sky.haze = [0, 170]"].map(grey);
    for pixels in [&plain, &posted, &hazy] {
        assert!(pixels.iter().all(|&[red, green, blue]| red == green && green == blue));
    }
    assert!(largest_difference(&plain, &posted) <= 1 && largest_difference(&plain, &hazy) > 10);
}

fn every_unlit_byte_is_exact(backend: Backend) {
    let draw = "draw = { primitive = 'spheres', positions = 'p', radius = 1.99, colours = 'c', lit = false }";
    let wanted = Vec::from_iter((0..=255u8).map(|i| [i, 255 - i, i.wrapping_mul(7)]));
    for (sky, post) in [("studio", IDLE_POST), ("sunset", IDLE_POST), ("sunset", "")] {
        let image = picture(backend, &format!("{draw}\nsky = {{ kind = '{sky}', haze = [0, 200] }}\n{post}"));
        for corner in [65, 66, 129, 130] {
            let found = Vec::from_iter((0..256).map(|i| image.pixels[i / 16 * 256 + i % 16 * 4 + corner]));
            assert_eq!(found, wanted, "{sky} {post}");
        }
    }
}

/// A colour's hue is where its middle channel lies between the other two.
fn bright_light_keeps_its_hue(backend: Backend) {
    for post in ["", IDLE_POST] {
        let pixel = ball(backend, "colour = [9, 3, 1], glow = 1", post)[0];
        let [red, green, blue] = pixel.map(|byte| ((f32::from(byte) / 255.0 + 0.055) / 1.055).powf(2.4));
        assert!(((green - blue) / (red - blue) - 0.25).abs() < 0.02, "{pixel:?} {post}");
    }
}

/// The lines are under a pixel wide.
fn bloom_changes_no_thin_line_on_white(backend: Backend) {
    for sky in ["studio", "evening"] {
        let scene = format!(
            "draw = {{ primitive = 'lines', positions = 'p', colour = '#102040' }}
             sky = {{ kind = '{sky}', background = '#ffffff' }}"
        );
        let plain = picture(backend, &scene).pixels;
        let bloomed = picture(backend, &format!("{scene}\npost = {{ use = 'bloom', strength = 1 }}")).pixels;
        assert!(plain.iter().filter(|pixel| pixel[0] < 220).count() > 500);
        assert!(largest_difference(&plain, &bloomed) <= 1, "{sky}");
    }
}

fn a_clearcoat_reflects_over_a_glow(backend: Backend) {
    for sky in ["sky = 'studio'", "sky = 'stage'"] {
        let brightest = |clearcoat| {
            let pixels =
                ball(backend, &format!("colour = [0, 0, 0], glow = 1, clearcoat = {clearcoat}"), sky);
            pixels.into_iter().flatten().max().unwrap()
        };
        assert!(brightest(0) == 0 && brightest(1) > 100, "{sky}");
    }
}

fn additive_points_show_on_white(backend: Backend) {
    let image = picture(
        backend,
        "draw = { primitive = 'points', positions = 'origin', additive = true, colour = [0, 0, 9000], width = 200 }
         sky = { kind = 'space', background = '#ffffff' }
         post = { use = 'bloom' }",
    );
    let [red, green, blue] = image.pixels[32 * 64 + 32];
    assert!(red == green && green < 100 && blue > 200, "{red} {green} {blue}");
    assert_eq!(image.pixels[0], [255; 3]);
}
