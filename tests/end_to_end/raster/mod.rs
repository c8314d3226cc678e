//! The compute rasteriser, on Vulkan and as kernels, with awkward geometry: against the graphics pipeline, and against what must hold of any picture.

mod hardware;
mod workload;
mod worlds;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use cugraft::{Backend, Raster, Scene, Session};

use crate::{
    register,
    support::{CHANCE, Need, Suite, after, drawn_by, image::Image, options, scene_from, xvfb},
};

pub fn add(suite: &mut Suite) {
    hardware::add(suite);
    workload::add(suite);
    worlds::add(suite);
    let tests: [(&str, Test); 8] = [
        (
            "shapes_of_every_size_round_the_camera_match_the_graphics_pipeline",
            shapes_of_every_size_round_the_camera_match_the_graphics_pipeline,
        ),
        ("a_mesh_has_no_cracks", a_mesh_has_no_cracks),
        (
            "a_sample_on_a_shared_edge_belongs_to_one_triangle",
            a_sample_on_a_shared_edge_belongs_to_one_triangle,
        ),
        (
            "colours_follow_perspective_across_the_near_plane",
            colours_follow_perspective_across_the_near_plane,
        ),
        (
            "shapes_that_are_not_finite_or_have_no_area_draw_nothing",
            shapes_that_are_not_finite_or_have_no_area_draw_nothing,
        ),
        ("a_full_queue_loses_nothing", a_full_queue_loses_nothing),
        ("a_dense_cloud_is_the_same_in_stretches", a_dense_cloud_is_the_same_in_stretches),
        ("additive_points_are_hidden_by_surfaces", additive_points_are_hidden_by_surfaces),
    ];
    for (name, test) in tests {
        for raster in [Raster::Compute, Raster::Cuda] {
            let name = format!("raster::{name}::by_{}", raster.name());
            suite.on_each_backend(&name, &[], move |backend| test(Path { backend, raster }));
        }
    }
    register!(suite.test(&[Need::Lavapipe]): indices_that_change_between_the_passes_are_clamped);
    register!(suite.test(&[Need::Gpu]): vertices_past_four_gigabytes_are_drawn, a_full_queue_of_whole_triangles_loses_nothing);
}

/// Where a test's kernels run, and what runs the compute passes.
#[derive(Clone, Copy)]
struct Path {
    backend: Backend,
    raster: Raster,
}

type Test = fn(Path);

const ON_A_GPU: Path = Path { backend: Backend::Cuda, raster: Raster::Compute };

/// `vertex` sets `p` and `c` from `i`, for each of `count` vertices. The camera is at the origin and looks along -z.
fn scene(count: u64, draws: &str, vertex: &str) -> Scene {
    let toml = format!(
        "buffers = {{ p = {{ type = 'float3', count = {count} }}, c = {{ type = 'uchar4', count = {count} }} }}
         steps = {{ kernel = 'make', once = true, threads = {count}, args = ['p', 'c'] }}
         draw = [{}]
         camera = {{ position = [0, 0, 0], target = [0, 0, -1], fov = 90 }}
         sky = 'studio'",
        draws.replace("GLOW", "positions = 'p', colours = 'c', glow = 1, roughness = 1")
    );
    let source = format!(
        "{CHANCE}
        __device__ uchar4 any_colour(unsigned i) {{ return make_uchar4(140 + 99 * chance(i, 7), 140 + 99 * chance(i, 8), 140 + 99 * chance(i, 9), 0); }}
        __global__ void make(float3* positions, uchar4* colours) {{
            const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i >= {count}) return;
            float3 p;
            uchar4 c = make_uchar4(0, 255, 0, 0);
            {vertex}
            positions[i] = p, colours[i] = c;
        }}"
    );
    scene_from(&toml, &source)
}

fn computed(scene: &Scene, path: Path) -> Image {
    after(0, scene, &drawn_by(path.backend, path.raster), Session::capture).into()
}

#[track_caller]
fn assert_both_agree(scene: &Scene, path: Path) -> Image {
    let [hardware, compute] = [Raster::Hardware, path.raster]
        .map(|raster| Image::from(after(0, scene, &drawn_by(path.backend, raster), Session::capture)));
    let difference = compute.difference(&hardware);
    eprintln!("the rasterisers differ by {difference:.2?}");
    compute.assert_like(&hardware, &format!("compute-{}", std::process::id()));
    compute
}

fn green_pixels(image: &Image) -> usize {
    image.pixels.iter().filter(|&&[red, green, _]| green > red.saturating_add(100)).count()
}

/// They run from a thousandth of their distance to several times it, so many cross the near plane.
fn shapes_of_every_size_round_the_camera_match_the_graphics_pipeline(path: Path) {
    for (draw, corners, count) in
        [("primitive = 'triangles'", 3, 6000), ("primitive = 'lines', width = 5", 2, 2400)]
    {
        let vertex = format!(
            "unsigned shape = i / {corners};
            float size = powf(10, shape % 40 ? 1.2f * chance(shape, 0) - 1.5f : 1);
            p = make_float3(4 * chance(shape, 1) + size * chance(i, 4), 3 * chance(shape, 2) + size * chance(i, 5), 3 * chance(shape, 3) + size * chance(i, 6));
            c = any_colour(i);"
        );
        let image = assert_both_agree(&scene(count, &format!("{{ {draw}, GLOW }}"), &vertex), path);
        assert!(image.pixels.iter().filter(|pixel| pixel[1] > 100).count() > 8000);
    }
}

/// The camera is inside a lumpy green globe. Its cells are far larger than the picture, or a few pixels, or slivers.
fn a_mesh_has_no_cracks(path: Path) {
    for (columns, rows) in [(4, 4), (23, 13), (301, 201), (3001, 7)] {
        let vertex = format!(
            "unsigned column = i % {columns} % ({columns} - 1), row = i / {columns}, own = row * {columns} + column;
            float around = 6.2831853f * (column + 0.3f * chance(own, 0)) / ({columns} - 1), down = 3.1415927f * row / ({rows} - 1);
            float reach = row % ({rows} - 1) ? sinf(down) * (3 + chance(own, 1)) : 0;
            p = make_float3(reach * cosf(around), reach * sinf(around), 3 * cosf(down));"
        );
        let draw =
            format!("{{ primitive = 'grid', size = [{columns}, {rows}], colour = [0, 1e4, 0], GLOW }}");
        // One sample of the dark sky would take a pixel to 225.
        let darkest =
            computed(&scene(columns * rows, &draw, &vertex), path).pixels.iter().map(|pixel| pixel[1]).min();
        assert_eq!(darkest, Some(255), "{columns}×{rows}");
    }
}

/// Each triangle of a fan has its own colour, and every spoke runs through samples. Of two triangles that both took one, the
/// later would keep it, so the order would show.
fn a_sample_on_a_shared_edge_belongs_to_one_triangle(path: Path) {
    for radius in [4, 150] {
        let [forwards, backwards] = ["i / 3", "7 - i / 3"].map(|triangle| {
            let vertex = format!(
                "const int xs[] = {{1, 1, 0, -1, -1, -1, 0, 1}};
                int triangle = {triangle}, spoke = triangle + i % 3, reach = i % 3 < 2 ? {radius} : 0;
                p = make_float3(0.375f + reach * xs[spoke % 8], -0.125f + reach * xs[(spoke + 6) % 8], -180);
                c = any_colour(triangle);"
            );
            assert_both_agree(&scene(24, "{ primitive = 'triangles', GLOW }", &vertex), path)
        });
        assert!(forwards == backwards, "radius {radius}");
    }
}

/// A floor from behind the camera to far ahead, as two triangles and as thousands, is coloured by a linear function of z.
fn colours_follow_perspective_across_the_near_plane(path: Path) {
    let [coarse, fine] = [2, 200].map(|side| {
        let toml = format!(
            "buffers = {{ p = {{ type = 'float3', count = {0} }}, c = {{ type = 'float3', count = {0} }} }}
             steps = {{ kernel = 'floor_', blocks = {side}, block = {side}, args = ['p', 'c'] }}
             draw = {{ primitive = 'grid', size = [{side}, {side}], positions = 'p', colours = 'c', glow = 1, roughness = 1 }}
             camera = {{ position = [0, 0, 0], target = [0, 0, -1], fov = 90 }}",
            side * side
        );
        let source = "__global__ void floor_(float3* p, float3* c) {
            float u = threadIdx.x / (blockDim.x - 1.f), v = blockIdx.x / (blockDim.x - 1.f);
            p[blockIdx.x * blockDim.x + threadIdx.x] = make_float3(40 * u - 20, -1, 2 - 22 * v);
            c[blockIdx.x * blockDim.x + threadIdx.x] = make_float3(v, 1 - v, u);
        }";
        computed(&scene_from(&toml, source), path)
    });
    let [near, far] = [355, 192].map(|row| coarse.pixels[row * 640 + 320]);
    assert!(
        coarse.difference(&fine).is_within(0) && far[0] > near[0] + 60,
        "{:?}, {near:?}, {far:?}",
        coarse.difference(&fine)
    );
}

fn shapes_that_are_not_finite_or_have_no_area_draw_nothing(path: Path) {
    let draws = |count: &str| {
        ["'triangles'", "'lines'", "'points'", "'points', additive = true"]
            .map(|kind| format!("{{ primitive = {kind}, {count} GLOW }}"))
            .join(", ")
    };
    let vertex = "const float odd[] = {NAN, INFINITY, -INFINITY};
        p = make_float3(chance(i, 0), chance(i, 1), -2);
        (i / 6 % 3 == 0 ? p.x : i / 6 % 3 == 1 ? p.y : p.z) = odd[i / 18 % 3];";
    assert!(
        computed(&scene(108, &draws(""), vertex), path)
            == computed(&scene(108, &draws("count = 0,"), vertex), path)
    );
    // Each triangle has two corners alike, or one that is not finite.
    let vertex = "unsigned like = i % 3 == 2 && i % 2 ? i - 1 : i;
        p = make_float3(chance(like, 0), chance(like, 1), -2 + chance(like, 2));
        if (i % 6 == 2) p.x = i % 4 ? NAN : -INFINITY;";
    assert_eq!(green_pixels(&computed(&scene(600, "{ primitive = 'triangles', GLOW }", vertex), path)), 0);
}

/// Each sliver crosses the near plane, so it is queued as 256 shares, and 8192 of those fill the queue. Copies of
/// the first hundred add nothing to the picture.
fn a_full_queue_loses_nothing(path: Path) {
    let vertex = "unsigned shape = i / 3 % 100;
        float x = chance(shape, 0) + 0.02f * (i % 3), y = chance(shape, 1);
        p = make_float3(x, y, i % 3 == 1 && shape % 10 ? 1 : -3 - 2.f * (i % 3));";
    let [few, many] = [100, 9500]
        .map(|count| computed(&scene(3 * count, "{ primitive = 'triangles', GLOW }", vertex), path));
    assert!(few.difference(&many).is_within(0) && green_pixels(&few) > 2000, "{:?}", few.difference(&many));
}

fn a_full_queue_of_whole_triangles_loses_nothing() {
    let vertex = "unsigned shape = i / 3 % 100;
        p = make_float3(chance(shape, 0) + 0.2f * (i % 3 == 1), chance(shape, 1) + 0.2f * (i % 3 == 2), -2);";
    let [few, many] = [100, 4_500_000]
        .map(|count| computed(&scene(3 * count, "{ primitive = 'triangles', GLOW }", vertex), ON_A_GPU));
    assert!(few == many && green_pixels(&few) > 2000);
}

/// Four points for each pixel are drawn in stretches, and the later ones are first tested against the farthest depths.
fn a_dense_cloud_is_the_same_in_stretches(path: Path) {
    let vertex =
        "p = make_float3(0.8f * chance(i, 0), 0.6f * chance(i, 1), -2 + chance(i, 2)), c = any_colour(i);";
    for width in [1, 9] {
        let scene = scene(90_000, &format!("{{ primitive = 'points', width = {width}, GLOW }}"), vertex);
        let take = |raster| {
            Image::from(after(
                0,
                &scene,
                &drawn_by(path.backend, raster).resolution(120, 180),
                Session::capture,
            ))
        };
        let [hardware, compute] = [Raster::Hardware, path.raster].map(take);
        let middle = |image: &Image| image.crop(10..110, 10..170);
        let difference = middle(&compute).difference(&middle(&hardware));
        assert!(difference.is_tolerable(), "{difference:?} at width {width}");
    }
}

fn additive_points_are_hidden_by_surfaces(path: Path) {
    let vertex = "p = i < 3 ? make_float3(i ? 0 : -9, i == 1 ? 9 : -9, -2) : make_float3(chance(i, 0), chance(i, 1), -3);
        c = i < 3 ? make_uchar4(60, 0, 0, 0) : c;";
    let draws = "{ primitive = 'triangles', count = 1, GLOW }, { primitive = 'points', additive = true, colour = [0, 4000, 0], width = 40, GLOW }";
    let image = assert_both_agree(&scene(60, draws, vertex), path);
    assert!(green_pixels(&image.crop(0..320, 0..360)) == 0 && green_pixels(&image) > 1000);
}

/// Only the last thousand of 360 million points, at 12 bytes each, are in front of the camera.
fn vertices_past_four_gigabytes_are_drawn() {
    let [few, many] = [1000, 360_000_000].map(|count| {
        let vertex = format!("unsigned left = {count} - i; p = make_float3(chance(left, 0), chance(left, 1), left > 1000 ? 2 : -2);");
        assert_both_agree(&scene(count, "{ primitive = 'points', width = 9, GLOW }", &vertex), ON_A_GPU)
    });
    assert!(few == many && green_pixels(&few) > 2000);
}

/// Another thread keeps turning an index from a good one to one far past the vertices. A shader that
/// followed it would crash lavapipe.
fn indices_that_change_between_the_passes_are_clamped() {
    let toml = "buffers = { p = { type = 'float3', count = 3 }, i = { type = 'uint', count = 3 } }
        steps = { kernel = 'make', once = true, blocks = 1, block = 3, args = ['p', 'i'] }
        draw = [
            { primitive = 'triangles', positions = 'p', colours = 'p', indices = 'i' },
            { primitive = 'points', positions = 'p', colours = 'p', indices = 'i', width = 200 },
        ]
        camera.position = [0, 0, 3]";
    let source = "__global__ void make(float3* p, unsigned* i) {
        p[threadIdx.x] = make_float3(threadIdx.x - 1.f, threadIdx.x % 2, 0), i[threadIdx.x] = threadIdx.x;
    }";
    let options = options(Backend::Cpu).device(xvfb::lavapipe().unwrap().to_string());
    let options = options.raster(Raster::Compute).resolution(160, 90);
    let mut session = Session::new(&scene_from(toml, source), &options).unwrap();
    let undisturbed = Image::from(session.capture().unwrap());
    let indices = session.share_buffer("i").unwrap();
    // SAFETY: the buffer is in host memory and outlasts the thread, and no kernel runs again.
    let first = unsafe { AtomicU32::from_ptr(indices.address() as *mut u32) };
    let is_done = AtomicBool::new(false);
    let pictures: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                first.fetch_xor(4_000_000_000, Ordering::Relaxed);
                std::thread::sleep(std::time::Duration::from_micros(300));
            }
        });
        let pictures = (0..24).map(|_| session.capture().map(Image::from)).collect();
        is_done.store(true, Ordering::Relaxed);
        pictures
    });
    assert!(pictures.into_iter().any(|picture| picture.unwrap() != undisturbed));
}
