//! A scene's automatic legends, in a run of captures and in the window, against those of a given range.

use cugraft::Backend;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        Need, Suite, folder_with,
        image::Image,
        process::{backend_flag, cugraft, expect},
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): each_picture_of_a_run_has_its_own_range);
    register!(suite.test(&[Need::Xvfb]): the_window_has_a_captures_legend_clear_of_the_overlay);
}

/// `found.toml` and `given.toml` show an image whose values run from `low` to `low + 24`.
fn ramps(low: &str, more: &str) -> TempDir {
    let scene = |range: &str| {
        format!(
            "source = 'k.cu'
             buffers.heat = {{ type = 'float', count = 4 }}
             steps = {{ kernel = 'ramp', blocks = 1, block = 4, args = ['heat', '{low}'] }}
             sky.background = '#ffffff'
             draw = {{ primitive = 'image', size = [4, 1], scalars = 'heat', map = 'coolwarm_r'{range} }}
             {more}"
        )
    };
    folder_with(&[
        ("found.toml", &scene("")),
        ("given.toml", &scene(&format!(", range = ['{low}', '{low} + 24']"))),
        (
            "k.cu",
            "__global__ void ramp(float* heat, float low) { heat[threadIdx.x] = low + 8 * threadIdx.x; }",
        ),
    ])
}

/// There are more frames than the ring has slots, and post steps make each picture a frame late.
fn each_picture_of_a_run_has_its_own_range(backend: Backend) {
    for post in ["", "post = { use = 'bloom', strength = 0 }"] {
        let folder = ramps("7 * frame", post);
        let [found, given] = ["found", "given"].map(|name| {
            let arguments =
                format!("capture {name}.toml --frames 24 --every 3 --resolution 160x96 --out {name}/");
            expect(0, cugraft(folder.path(), &arguments).arg("--validate").arg(backend_flag(backend)));
            let load = |index| Image::load(&folder.path().join(format!("{name}/frame-{index:05}.png")));
            Vec::from_iter((0..24).map(|index| load(index).crop(100..160, 0..96)))
        });
        for index in 1..found.len() {
            assert!(found[index] == given[index], "picture {index} with `{post}`");
            assert!(found[index] != found[index - 1]);
        }
    }
}

/// The graph's card and the plots would lie where the legend is.
fn the_window_has_a_captures_legend_clear_of_the_overlay() {
    let folder = ramps("100", "plots.first = 'heat[0]'");
    expect(0, &mut cugraft(folder.path(), "capture given.toml --resolution 1000x400 --out given.png"));
    let legend = |image: &Image| image.crop(922..1000, 0..400);
    let wanted = legend(&Image::load(&folder.path().join("given.png")));
    let x = Xvfb::start();
    let (mut window, _) = x.open(&mut cugraft(folder.path(), "found.toml --resolution 1000x400 --validate"));
    x.input("key g");
    window.wait_for("the legend beside a card", |_| {
        let screen = x.screenshot();
        let has_card = screen.crop(800..922, 0..100).pixels.contains(&[14, 17, 24]);
        let is_near = |(a, b): (&u8, &u8)| a.abs_diff(*b) <= 8;
        has_card
            && legend(&screen).pixels.as_flattened().iter().zip(wanted.pixels.as_flattened()).all(is_near)
    });
    x.input("key q");
    window.succeed();
}
