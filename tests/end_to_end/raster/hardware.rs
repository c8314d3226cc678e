//! What the hardware rasteriser promises of fixed-function hardware. Lavapipe draws, so no test here touches a GPU.

use std::{fs, process::Command};

use cugraft::{Backend, Session};
use glam::Vec4;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        CHANCE, Need, RASTERS, Suite, after, assert_contains, folder_with,
        image::Image,
        library_path, options,
        process::{cugraft, expect},
        scene_from, vulkan_stand_in,
        xvfb::{lavapipe, only_lavapipe},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Lavapipe]):
        only_whole_and_bounded_triangles_are_emitted,
        wild_poses_emit_nothing_wild,
        draws_share_pipelines_and_bind_no_buffer,
        a_device_without_64_bit_integers_draws_the_same_picture,
        huge_corners_and_those_behind_the_eye_are_drawn_where_they_belong,
        of_two_triangles_at_one_depth_the_later_is_seen_though_one_is_clipped,
    );
}

const CAMERA: &str = "camera = { position = [0, 0, 0], target = [0, 0, -1], fov = 90 }\n";

/// A scene to capture through the stand-in for Vulkan's loader.
struct Run {
    folder: TempDir,
    loader: TempDir,
}

impl Run {
    /// `switch` is the file that tells the stand-in what to do.
    fn new(toml: &str, source: &str, switch: &str) -> Self {
        let toml = format!("source = 's.cu'\n{toml}");
        let source = [CHANCE, source].concat();
        let folder = folder_with(&[("s.toml", &toml), ("s.cu", &source), (switch, "")]);
        Self { folder, loader: vulkan_stand_in() }
    }

    fn capture(&self, flags: &str) -> Command {
        let arguments = format!("capture s.toml --backend cpu --resolution 128x64 --out o.png {flags}");
        let mut command = cugraft(self.folder.path(), &arguments);
        command.env("LD_LIBRARY_PATH", library_path(&self.loader)).envs(only_lavapipe());
        command
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    /// The triangles of each draw, as the rasteriser received them.
    fn emitted(&self) -> Vec<Vec<[Vec4; 3]>> {
        let mut draws = vec![Vec::new()];
        for line in self.text("positions").lines() {
            let numbers: Vec<f32> = line.split_whitespace().map(|number| number.parse().unwrap()).collect();
            if numbers.is_empty() {
                draws.push(Vec::new());
            } else {
                draws.last_mut().unwrap().push(Vec4::from_slice(&numbers));
            }
        }
        draws.pop();
        draws.iter().map(|vertices| vertices.as_chunks().0.to_vec()).collect()
    }
}

/// The vertices come in twelves, which is a whole number of every kind of shape. Those of the first twelve are in
/// view. After that one corner of each shape is spoilt, in the way that `flaw` says.
const SPOILT: &str = "
    enum { NOT_FINITE, BAD_INDEX, BEHIND, HUGE_CORNER };
    __global__ void make(float3* p, unsigned* indices, int corners, int flaw) {
        const unsigned i = threadIdx.x, shape = i / corners;
        p[i] = make_float3(chance(i, 0), chance(i, 1), -3 + chance(i, 2));
        indices[i] = i;
        if (i < 12) return;
        if (flaw == BEHIND) p[i].z = shape % 2 ? 0 : 2 + p[i].z * p[i].z;
        if (i % corners != shape % corners) return;
        float& part = shape % 7 < 2 ? p[i].x : shape % 7 < 4 ? p[i].y : p[i].z;
        const float odd[] = {NAN, INFINITY, -INFINITY};
        const float huge[] = {3e38f, -3e38f, 1e30f, -1e19f, 1e12f, -1e6f, 0, 1e-30f};
        const unsigned past[] = {240, 241, 1u << 24, 4000000000u, 0xffffffffu};
        if (flaw == NOT_FINITE) part = odd[shape / 7 % 3];
        if (flaw == HUGE_CORNER) part = huge[shape % 8];
        if (flaw == BAD_INDEX) indices[i] = past[shape % 5];
    }";

/// The guard band reaches 8,193 pixels past the picture, whose half-height is 32.
fn is_safe(position: &Vec4) -> bool {
    position.w == 1.0
        && position.x.abs() < 260.0
        && position.y.abs() < 260.0
        && (0.0..=1.0).contains(&position.z)
}

/// A dropped triangle has all its corners in one place.
fn count_kept(triangles: &[[Vec4; 3]]) -> usize {
    triangles.iter().filter(|[a, b, c]| a != b || a != c).count()
}

fn only_whole_and_bounded_triangles_are_emitted() {
    const FLAWS: usize = 4;
    const HUGE_CORNER: usize = 3;
    // Each kind's corners, and the triangles that its first twelve vertices make.
    let kinds = [
        ("'triangles'", 3, 4),
        ("'lines', width = 40", 2, 12),
        ("'points', width = 90", 1, 12),
        ("'spheres', radius = 0.001", 1, 12),
    ];
    let mut toml = String::from(CAMERA);
    let mut steps = String::new();
    let mut draws = String::new();
    for (number, (kind, corners, _)) in kinds.into_iter().flat_map(|kind| [kind; FLAWS]).enumerate() {
        let flaw = number % FLAWS;
        toml += &format!("buffers.p{number} = {{ type = 'float3', count = 240 }}\n");
        toml += &format!("buffers.i{number} = {{ type = 'uint', count = 240 }}\n");
        let args = format!("['p{number}', 'i{number}', {corners}, {flaw}]");
        steps += &format!("{{ kernel = 'make', blocks = 1, block = 240, args = {args} }},");
        draws += &format!("{{ positions = 'p{number}', indices = 'i{number}', primitive = {kind} }},");
    }
    let run = Run::new(&format!("{toml}steps = [{steps}]\ndraw = [{draws}]"), SPOILT, "positions");
    expect(0, &mut run.capture("--raster hardware"));

    let emitted = run.emitted();
    assert_eq!(emitted.len(), kinds.len() * FLAWS);
    for (number, triangles) in emitted.iter().enumerate() {
        let (kind, corners, sound) = kinds[number / FLAWS];
        let flaw = number % FLAWS;
        assert!(triangles.len() >= 240 / corners, "{kind}, flaw {flaw}: {} triangles", triangles.len());
        assert_eq!(triangles.as_flattened().iter().find(|v| !is_safe(v)), None, "{kind}, flaw {flaw}");
        let kept = count_kept(triangles);
        if flaw == HUGE_CORNER {
            assert!(kept > sound, "{kind}: every shape with a huge corner is dropped");
        } else {
            assert_eq!(kept, sound, "{kind}, flaw {flaw}");
        }
    }
}

/// Each of a matrix's twelve numbers is spoilt in turn, in three ways. One more instance is sound.
fn wild_poses_emit_nothing_wild() {
    let source = "__global__ void make(float3* p, float* not_finite, float* huge) {
        const unsigned i = threadIdx.x;
        if (i < 3) p[i] = make_float3(1 + (i == 1), 1 + (i == 2), -4);
        const float odd[] = {NAN, INFINITY, -INFINITY}, large[] = {3e38f, -1e19f, 1e9f};
        for (int k = 0; k < 16; ++k) {
            const bool is_spoilt = i < 36 && k == i % 12;
            not_finite[16 * i + k] = is_spoilt ? odd[i / 12] : k % 5 == 0;
            huge[16 * i + k] = is_spoilt ? large[i / 12] : k % 5 == 0;
        }
    }";
    let toml = format!(
        "{CAMERA}buffers.p = {{ type = 'float3', count = 3 }}
         buffers.not_finite = {{ type = 'float', count = '16 * 37' }}
         buffers.huge = {{ type = 'float', count = '16 * 37' }}
         steps = {{ kernel = 'make', blocks = 1, block = 37, args = ['p', 'not_finite', 'huge'] }}
         draw = [
             {{ primitive = 'triangles', positions = 'p', poses = 'not_finite', pose_format = 'matrix' }},
             {{ primitive = 'triangles', positions = 'p', poses = 'huge', pose_format = 'matrix' }},
         ]"
    );
    let run = Run::new(&toml, source, "positions");
    expect(0, &mut run.capture("--raster hardware"));
    let [not_finite, huge] = <[_; 2]>::try_from(run.emitted()).unwrap();
    assert!(not_finite.len() == 37 && huge.len() >= 37);
    assert_eq!(count_kept(&not_finite), 1);
    assert_eq!([not_finite, huge].concat().as_flattened().iter().find(|it| !is_safe(it)), None);
}

fn draws_share_pipelines_and_bind_no_buffer() {
    let kinds = [
        "'triangles', indices = 'i', count = 'n'",
        "'lines', indices = 'i'",
        "'points', indices = 'i', count = 'n'",
        "'spheres', radius = 0.1, indices = 'i'",
        "'grid', size = [3, 2]",
    ];
    let draws = kinds.map(|kind| format!("{{ positions = 'p', primitive = {kind} }},")).concat().repeat(50);
    let toml = format!(
        "buffers.p = {{ type = 'float3', count = 6 }}
         buffers.i = {{ type = 'uint', count = 6 }}
         buffers.n = {{ type = 'uint', count = 1 }}
         steps = [{{ fill = 'p' }}, {{ fill = 'i' }}, {{ fill = 'n', value = 1 }}]
         draw = [{draws}]"
    );
    let run = Run::new(&toml, "", "calls");
    expect(0, &mut run.capture("--raster hardware --validate"));
    let calls = run.text("calls");
    let count = |call| calls.lines().filter(|line| *line == call).count();
    assert!(count("shared buffer") > 0);
    assert_eq!(count("graphics pipeline"), kinds.len());
    assert_eq!(count("draw"), 250);
    assert_eq!(count("draw from a shared buffer") + count("another drawing command"), 0);
}

/// The validation layer refuses a shader that needs what the device lacks. The glow is many faint points in each
/// pixel, whose sums pass 32 bits, and a few bright ones, each of which does. A post step dims it into view.
fn a_device_without_64_bit_integers_draws_the_same_picture() {
    let toml = format!(
        "{CAMERA}buffers.p = {{ type = 'float3', count = 900 }}
         sky = 'evening'
         steps = {{ kernel = 'make', blocks = 1, block = 900, args = ['p'] }}
         post = {{ kernel = 'dim', threads = 8192, args = ['picture'] }}
         draw = [
             {{ positions = 'p', primitive = 'triangles', count = 3, colour = [90, 0, 0] }},
             {{ positions = 'p', primitive = 'lines', count = 9, width = 30, colour = [90, 90, 0] }},
             {{ positions = 'p', primitive = 'spheres', count = 3, radius = 0.4, colour = [90, 0, 90] }},
             {{ positions = 'p', primitive = 'points', count = 20, width = 60, colour = [90, 90, 90] }},
             {{ positions = 'p', primitive = 'points', additive = true, width = 200, colour = [0, 1e5, 0] }},
             {{ positions = 'p', primitive = 'points', additive = true, count = 9, colour = [0, 0, 3e4] }},
         ]"
    );
    let source = "__global__ void make(float3* p) {
            const unsigned i = threadIdx.x;
            p[i] = make_float3(2 * chance(i, 0), 2 * chance(i, 1), -3 + chance(i, 2));
        }
        __global__ void dim(float4* picture) {
            float4& pixel = picture[blockIdx.x * blockDim.x + threadIdx.x];
            pixel = make_float4(pixel.x / 100, pixel.y / 100, pixel.z / 100, 1);
        }";
    let run = Run::new(&toml, source, "no-int64");
    let picture = |flags| {
        expect(0, &mut run.capture(flags));
        Image::load(&run.folder.path().join("o.png"))
    };
    assert_contains(&expect(1, &mut run.capture("--raster compute")).stderr, &["64-bit atomics"]);
    let without = picture("--validate");
    fs::remove_file(run.folder.path().join("no-int64")).unwrap();
    assert!(without == picture("--raster hardware"));
    without.assert_like(&picture("--raster compute"), "without-int64");
    // The low word of a sum holds 16 units of light, which the tone curve takes to under 125.
    for channel in [1, 2] {
        assert!(
            without.pixels.iter().any(|pixel| pixel[channel] > 160 && pixel[0] < 100),
            "channel {channel}"
        );
    }
}

/// Each rasteriser's picture of glowing triangles, 64 pixels a side. The first is green, and the others are red.
fn pictures_of(triangles: &[[[f32; 3]; 3]]) -> [Image; 2] {
    let corners = triangles.as_flattened();
    let count = corners.len();
    let toml = format!(
        "{CAMERA}buffers.p = {{ type = 'float3', count = {count} }}
         buffers.c = {{ type = 'float3', count = {count} }}
         steps = {{ kernel = 'make', blocks = 1, block = {count}, args = ['p', 'c'] }}
         draw = {{ primitive = 'triangles', positions = 'p', colours = 'c', glow = 1, roughness = 1 }}
         sky = {{ kind = 'studio', background = [0, 0, 0] }}"
    );
    let listed: Vec<_> = corners.iter().map(|[x, y, z]| format!("{{{x:e}f, {y:e}f, {z:e}f}}")).collect();
    let source = format!(
        "__global__ void make(float3* p, float3* c) {{
            const float3 corners[] = {{{}}};
            p[threadIdx.x] = corners[threadIdx.x];
            c[threadIdx.x] = threadIdx.x < 3 ? make_float3(0, 99, 0) : make_float3(99, 0, 0);
        }}",
        listed.join(", ")
    );
    let scene = scene_from(&toml, &source);
    let options = options(Backend::Cpu).device(lavapipe().unwrap().to_string()).resolution(64, 64);
    RASTERS.map(|raster| after(0, &scene, &options.clone().raster(raster), Session::capture).into())
}

/// Checks that `channel` is lit in just the pixels for which `is_covered` holds, given their column and row.
#[track_caller]
fn assert_covers(pictures: &[Image; 2], channel: usize, is_covered: impl Fn(usize, usize) -> bool) {
    for (raster, picture) in RASTERS.iter().zip(pictures) {
        for (index, pixel) in picture.pixels.iter().enumerate() {
            let (column, row) = (index % picture.width, index / picture.width);
            let is_right = if is_covered(column, row) { pixel[channel] > 250 } else { pixel[channel] < 100 };
            assert!(is_right, "{raster:?} has {pixel:?} at {column}, {row}");
        }
    }
}

fn huge_corners_and_those_behind_the_eye_are_drawn_where_they_belong() {
    let quadrant = [[0.0, 0.0, -1.0], [1e9, 0.0, -1.0], [0.0, 1e9, -1.0]];
    assert_covers(&pictures_of(&[quadrant]), 1, |column, row| column >= 32 && row < 32);
    // A floor 1 below the eye ends 4 ahead, which is a quarter of the way from the middle to the bottom.
    let floor = [[-900.0, -1.0, -4.0], [900.0, -1.0, -4.0], [0.0, -1.0, 50.0]];
    assert_covers(&pictures_of(&[floor]), 1, |_, row| row >= 40);
}

fn of_two_triangles_at_one_depth_the_later_is_seen_though_one_is_clipped() {
    let wall = [[-1e4, -1e4, -1.0], [1e4, -1e4, -1.0], [0.0, 1e4, -1.0]];
    let quadrant = [[0.0, 0.0, -1.0], [4.0, 0.0, -1.0], [0.0, 4.0, -1.0]];
    assert_covers(&pictures_of(&[wall, quadrant]), 0, |column, row| column >= 32 && row < 32);
    assert_covers(&pictures_of(&[quadrant, wall]), 0, |_, _| true);
}
