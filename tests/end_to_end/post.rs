//! Post steps, additive points and colour maps.

use cugraft::{Backend, LaunchMode, Scene, Session};

use crate::{
    register,
    support::{Suite, after, image::Image, options, read, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_kernel_of_ones_own_works_on_the_frame_that_was_asked_for,
        a_stream_of_frames_is_one_launch_each_and_posts_every_picture,
        additive_points_sum_their_light_and_bloom_spreads_it,
        scalars_take_their_colours_from_the_map,
    );
}

const KERNELS: &str = "
    __global__ void mirror(float4* picture, int width, int height, float4* log, int frame) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        if (2 * x >= width || y >= height) return;
        float4 left = picture[y * width + x];
        if (x + 1 == width / 2 && y == height / 2) log[frame] = left;
        picture[y * width + x] = picture[y * width + width - 1 - x], picture[y * width + width - 1 - x] = left;
    }";

/// The manual's ripple, matt so that no highlight is brighter than an edge can average. It has a camera and a
/// colour, since a live frame's bounds are a frame late.
fn ripple(is_mirrored: bool) -> Scene {
    let toml = read("scenes/ripple.toml").replace("source =", "# ").replace("n = 256", "n = 48")
        + "roughness = 1\ncolour = '#40b0c0'\n[camera]\nposition = [1.5, 1.5, 2.5]\n";
    let post = "[buffers.log]\ntype = 'float4'\ncount = 64\n[[post]]\nkernel = 'mirror'\nthreads = ['picture.width', 'picture.height']
        args = ['picture', 'picture.width', 'picture.height', 'log', 'frame']";
    scene_from(&(toml + if is_mirrored { post } else { "" }), &(read("scenes/ripple.cu") + KERNELS))
}

/// This also holds the tone curves of the shaders and of the last post step to each other.
fn a_kernel_of_ones_own_works_on_the_frame_that_was_asked_for(backend: Backend) {
    let options = options(backend).resolution(501, 277).fps(10.0);
    let take = |session: &mut Session| {
        (0..3).try_for_each(|_| session.draw())?;
        Ok([session.capture()?, session.capture()?].map(Image::from))
    };
    let plain = after(2, &ripple(false), &options, take);
    for &mode in LaunchMode::ALL {
        let mut mirrored = after(2, &ripple(true), &options.clone().launch(mode), take);
        mirrored.iter_mut().for_each(|image| image.pixels.chunks_mut(501).for_each(<[_]>::reverse));
        for (frame, image) in mirrored.iter().enumerate() {
            let [right, wrong] = [frame, 1 - frame].map(|other| image.difference(&plain[other]));
            assert!(
                right.mean < 1.0 && right.strong < 10 && wrong.strong > 1000,
                "{mode}: {right:?}, {wrong:?}"
            );
        }
    }
}

/// A picture that the next frame's graph works on is the one that a capture's own launch would see.
fn a_stream_of_frames_is_one_launch_each_and_posts_every_picture(backend: Backend) {
    let options = options(backend).resolution(160, 90).fps(10.0);
    let mut captured = Session::new(&ripple(true), &options).unwrap();
    (0..40).for_each(|_| drop(captured.capture().unwrap()));
    let wanted = values::<[f32; 4]>(&mut captured, "log");
    assert!(wanted[..40].windows(2).all(|pair| pair[0] != pair[1]));
    for &mode in LaunchMode::ALL {
        let mut session = Session::new(&ripple(true), &options.clone().launch(mode)).unwrap();
        for frame in 0..41 {
            session.draw().unwrap();
            let calls = session.stats().calls;
            if mode == LaunchMode::Graph && frame > 0 {
                assert_eq!(
                    [calls.graph_launches, calls.kernel_launches, calls.allocations, calls.read_backs],
                    [1, 0, 0, 0]
                );
            }
        }
        assert_eq!(values::<[f32; 4]>(&mut session, "log"), wanted, "{mode}");
        session.close().unwrap();
    }
}

fn additive_points_sum_their_light_and_bloom_spreads_it(backend: Backend) {
    let source = "__global__ void heap(float3* points) { points[threadIdx.x] = make_float3(threadIdx.x * 0.0013f, threadIdx.x * 0.0007f, 0); }";
    // The red light in all of the picture, and that over ten pixels from its middle, less the sky's.
    let light = |height: u32, width: u32, strength: f32| {
        let [sky, lit] = [0, 8].map(|count| {
            let toml = format!(
                "buffers.points = {{ type = 'float3', count = 8 }}
                 steps = {{ kernel = 'heap', blocks = 1, block = 8, args = ['points'] }}
                 draw = {{ primitive = 'points', positions = 'points', count = {count}, additive = true, colour = [900, 0, 0], width = {width} }}
                 post = [{{ use = 'bloom', strength = {strength} }}, {{ use = 'bloom', strength = 0 }}]
                 camera.position = [0, 0, 1]
                 sky = 'space'"
            );
            let take = |session: &mut Session| session.capture().map(|_| values::<[f32; 4]>(session, "picture"));
            after(0, &scene_from(&toml, source), &options(backend).resolution(2 * height, height), take)
        });
        let is_far =
            |at: u32| (at % (2 * height)).abs_diff(height).max((at / (2 * height)).abs_diff(height / 2)) > 10;
        let added = || (0..).zip(lit.iter().zip(&sky)).map(|(at, (lit, sky))| (at, lit[0] - sky[0]));
        let unit = 8.0 * 900.0 * (height as f32 / 1080.0).powi(2);
        [
            added().map(|it| it.1).sum::<f32>() / unit,
            added().filter(|it| is_far(it.0)).map(|it| it.1).sum::<f32>() / unit,
        ]
    };
    for (height, width) in [(135, 1), (270, 1), (270, 40)] {
        let [all, far] = light(height, width, 0.0);
        assert!((all - 1.0).abs() < 0.02 && far == 0.0, "{all} and {far} at {height} with width {width}");
    }
    let [all, far] = light(270, 1, 0.5);
    assert!((all - 1.5).abs() < 0.03 && (0.1..0.4).contains(&far), "{all} and {far}");
}

fn scalars_take_their_colours_from_the_map(backend: Backend) {
    let source = "__global__ void row(float3* points, float* values, uchar4* colours) {
        const float all[5] = {-7, 10, 15, 20, NAN};
        const uchar4 viridis[5] = {{68, 1, 84}, {68, 1, 84}, {33, 145, 140}, {253, 231, 37}, {255, 0, 255}};
        int i = threadIdx.x;
        points[i] = make_float3(i, 0, 0), values[i] = all[i], colours[i] = viridis[i];
    }";
    let take = |keys: &str| {
        let toml = format!(
            "buffers = {{ points = {{ type = 'float3', count = 5 }}, heat = {{ type = 'float', count = 5 }}, colours = {{ type = 'uchar4', count = 5 }} }}
             steps = {{ kernel = 'row', blocks = 1, block = 5, args = ['points', 'heat', 'colours'] }}
             draw = {{ primitive = 'points', positions = 'points', width = 60, {keys} }}"
        );
        let both =
            |session: &mut Session| Ok((Image::from(session.capture()?), session.export()?.colours.unwrap()));
        after(0, &scene_from(&toml, source), &options(backend), both)
    };
    let (direct, wanted) = take("colours = 'colours'");
    let (mapped, colours) = take("scalars = 'heat', range = [10, 20], legend = false");
    assert!(mapped.difference(&direct).is_tolerable());
    assert!(
        colours.as_flattened().iter().zip(wanted.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= 2),
        "{colours:?}"
    );

    let (with_legend, colours) = take("scalars = 'heat', range = [20, 10], map = ['#ff0000', '#0000ff']");
    assert_eq!((colours[1], colours[3]), ([0, 0, 255], [255, 0, 0]));
    let margin = with_legend.crop(568..640, 0..360).pixels;
    let count = |test: fn(&[u8; 3]) -> bool| margin.iter().filter(|pixel| test(pixel)).count();
    let found = [
        count(|it| it[0] > 220 && it[1] < 9),
        count(|it| it[2] > 220 && it[1] < 9),
        count(|it| it.iter().all(|&it| it > 130)),
    ];
    assert!(found.iter().all(|&pixels| pixels > 30), "the legend has {found:?} red, blue and text pixels");
}
