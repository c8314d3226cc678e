//! Device code as CUDA programs write it, and what a scene can give to it. Each scene also compiles for a GPU where there is none.

mod pointers;

use std::path::Path;

use cugraft::{Backend, LaunchMode, Scene, Session};
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{Running, backend_flag, cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    pointers::add(suite);
    register!(suite.on_each_backend(&[Need::Nvrtc]):
        files_headers_defines_and_options_reach_the_compiler,
        structs_vectors_casts_offsets_and_null_reach_a_kernel,
        pointers_in_structs_and_constants_order_the_steps,
        constants_follow_each_frame,
        textures_filter_as_the_formula_says,
        cooperative_groups_match_serial_loops,
        parameters_have_types,
        printf_shows_while_the_scene_runs,
    );
    register!(suite.on_each_backend(&[]):
        srgb_floats_show_as_their_bytes,
        a_member_of_two_floats_is_seen_face_on,
    );
    register!(suite.test(&[Need::Nvrtc]): each_mistake_is_named_by_both_compilers);
}

fn write(toml: &str, source: &str) -> TempDir {
    folder_with(&[("s.toml", &format!("source = 'k.cu'\n{ANY_DRAW}{toml}")), ("k.cu", source)])
}

fn load(folder: &Path) -> Scene {
    expect(0, &mut cugraft(folder, "check s.toml --sm 90"));
    Scene::load(folder.join("s.toml")).unwrap()
}

fn stepped(scene: &Scene, backend: Backend) -> Session {
    let mut session = Session::new(scene, &options(backend)).unwrap();
    session.step().unwrap();
    session
}

fn files_headers_defines_and_options_reach_the_compiler(backend: Backend) {
    let toml = format!(
        "source = ['src/first.cu', 'src/second.cu']\ninclude = 'headers'\noptions = ['-O3', '-DEXTRA=5', '--fmad=false', '-std=c++20']
         {ANY_DRAW}sizes.n = 3\nbuffers.out = {{ type = 'double', count = 7 }}
         defines = {{ LENGTH = '2 * n', SCALE = '1.5 / n', REAL = {{ text = 'double' }} }}
         steps = [{{ kernel = 'sim::step<REAL, -2>', threads = 1, block = 1, args = ['out', 0.1] }},
                  {{ kernel = 'plain', threads = 1, block = 1, args = ['out + 5', '1 + 1.0 / 4096'] }}]"
    );
    let first = "#include <cuda_runtime.h>\n#include <vector_types.h>\n#include <math.h>\n#include <math_constants.h>
        #include <stdint.h>\n#include <stdio.h>\n#include <cmath>\n#include <shared/things.h>
        namespace sim { template <class T, int K> __global__ void __launch_bounds__(64, 2) step(T* __restrict__ out, const T x) {
            int32_t array[LENGTH];
            out[0] = sizeof array, out[1] = SCALE + EXTRA, out[2] = later(x) * K, out[3] = std::sqrt(CUDART_PI), out[4] = __cplusplus > 201703;
        } }
        #ifndef __CUDACC_RTC__\n#include <iostream>\nint main() { std::cout << 1; }\n#endif";
    let second = "#include \"shared/things.h\"\n__device__ double later(double x) { return 3 * x; }
        extern \"C\" __global__ void plain(double* out, float x) { out[0] = x * x - (2 * x - 1), out[1] = CUDART_INF_F; }";
    let folder = folder_with(&[
        ("s.toml", &toml),
        ("src/first.cu", first),
        ("src/second.cu", second),
        ("headers/shared/things.h", "#pragma once\n__device__ double later(double x);"),
    ]);
    let mut scene = load(folder.path());
    for n in [3.0, 12.0] {
        scene.set("n", &n.to_string()).unwrap();
        // A fused multiply and add would leave 2⁻²⁴ in place of the 0.
        let wanted =
            [8.0 * n, 1.5 / n + 5.0, 3.0 * 0.1 * -2.0, std::f64::consts::PI.sqrt(), 1.0, 0.0, f64::INFINITY];
        assert_eq!(values::<f64>(&mut stepped(&scene, backend), "out"), wanted);
    }
}

fn structs_vectors_casts_offsets_and_null_reach_a_kernel(backend: Backend) {
    let source = "struct Inner { char flag; double weights[3]; };
         struct Fixed { const int id; float* const __restrict__ to; __device__ Fixed(int id) : id(id), to(nullptr) {} };
         struct Outer { float3 way; Inner inner; float kept = 7; int unset; const float* absent; const float* present; int table[2][2]; };
         __global__ void take(double* out, Outer outer, dim3 size, const float* nothing, Fixed fixed) {
             const double all[] = {outer.way.y, 1.0 * outer.inner.flag, outer.inner.weights[1], outer.inner.weights[2], outer.kept, 1.0 * outer.unset,
                                   1.0 * !outer.absent, outer.present ? *outer.present : -1, 1.0 * outer.table[1][0], 1.0 * size.z, 1.0 * !nothing, 1.0 * fixed.id};
             for (int i = 0; i < 12; ++i) out[i] = all[i];
             *fixed.to = 9;
         }
         __global__ void put(float* to, float value) { *to = value; }";
    let toml = "buffers.out = { type = 'double', count = 12 }
        buffers.vectors = { type = 'float4', count = 3 }
        buffers.bytes = { type = 'uchar', count = 16 }
        structs.inner = { flag = -3, weights = [0.5, '1 + frame'] }
        steps = [
            { kernel = 'put', threads = 1, block = 1, args = ['(float*)vectors + 1', 1] },
            { kernel = 'put', threads = 1, block = 1, args = ['(float*)(vectors + 1)', 2] },
            { kernel = 'put', threads = 1, block = 1, args = ['&vectors[3 - 1]', 3] },
            { kernel = 'put', threads = 1, block = 1, args = ['(float *) &bytes[8]', 4] },
            { kernel = 'take', threads = 1, block = 1, args = ['out',
                { way = [1, 'time + 2', 3], inner = 'inner', absent = 'null', present = 'vectors + 2', table = [[1, 2], [5, 6]] },
                [4, 5, 6], 'nullptr', { id = 11, to = '(float*)bytes' }] }]";
    let folder = write(toml, source);
    let mut session = stepped(&load(folder.path()), backend);
    session.step().unwrap();
    let way = f64::from((2.0 + 1.0 / 60.0) as f32);
    assert_eq!(values::<f64>(&mut session, "out"), [way, -3., 2., 0., 7., 0., 1., 3., 5., 6., 1., 11.]);
    assert_eq!(values::<f32>(&mut session, "vectors"), [0., 1., 0., 0., 2., 0., 0., 0., 3., 0., 0., 0.]);
    assert_eq!(values::<f32>(&mut session, "bytes"), [9., 0., 4., 0.]);
}

fn pointers_in_structs_and_constants_order_the_steps(backend: Backend) {
    let source = "struct Pair { const int* from; int* to; };
        __constant__ Pair shared;
        __global__ void first(Pair pair) { *pair.to = *pair.from + 1; }
        __global__ void second(Pair pair) { *pair.to = *pair.from + 1; }
        __global__ void third(Pair pair) { *pair.to = *pair.from + 1; }";
    let toml = "buffers.a = { type = 'int', count = 1 }\nbuffers.b = { type = 'int', count = 1 }
        buffers.c = { type = 'int', count = 1 }\nbuffers.d = { type = 'int', count = 1 }
        steps = [{ kernel = 'first', threads = 1, args = [{ from = 'a', to = 'b' }] },
                 { kernel = 'second', threads = 1, args = [{ from = 'a', to = 'c' }] },
                 { kernel = 'third', threads = 1, args = [{ from = 'b', to = 'd' }] }]\n";
    let edges = |toml: &str| {
        let folder = write(toml, source);
        let graph =
            expect(0, cugraft(folder.path(), "graph s.toml --format json").arg(backend_flag(backend))).stdout;
        let graph: Value = serde_json::from_str(&graph).unwrap();
        let name =
            |id: &Value| graph["nodes"][id.as_u64().unwrap() as usize]["name"].as_str().unwrap().to_owned();
        let all =
            graph["edges"].as_array().unwrap().iter().map(|edge| [name(&edge["from"]), name(&edge["to"])]);
        all.filter(|ends| ends.iter().all(|it| ["first", "second", "third"].contains(&it.as_str())))
            .map(|it| it.join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(edges(toml), ["first third"]);
    assert_eq!(edges(&format!("{toml}constants.shared.from = 'a'")), ["first third"]);
    assert_eq!(edges(&format!("{toml}constants.shared.to = 'a'")), ["first second", "second third"]);
}

/// The kernel keeps what it saw in each frame, so a value that came late or from a stale cache would show.
fn constants_follow_each_frame(backend: Backend) {
    const FRAMES: usize = 300;
    let folder = write(
        &format!(
            "buffers.seen = {{ type = 'int4', count = {FRAMES} }}\nbuffers.start = {{ type = 'int', count = 1 }}
             buffers.table = {{ type = 'int', count = 2 }}\ntextures.lookup = {{ buffer = 'table' }}
             constants = {{ state = {{ frame = 'frame', to = 'seen', lookup = 'lookup' }}, 'sim::steps' = [0, '3 * frame'], copied = 'table', scale = 10 }}
             steps = [{{ kernel = 'begin', threads = 1, args = 'start', once = true }}, {{ kernel = 'note', blocks = 64, block = 1 }},
                      {{ fill = 'table', value = 'frame + 1' }}]"
        ),
        "struct State { int frame, untouched; int4* to; cudaTextureObject_t lookup; };
         __constant__ State state = {0, 1000};
         namespace sim { __constant__ int steps[4]; }
         static __constant__ int copied[8];
         __device__ int scale;
         __global__ void begin(int* start) { *start = scale + state.untouched; }
         __global__ void note() {
             if (blockIdx.x == state.frame % 64)
                 state.to[state.frame] = make_int4(state.frame + state.untouched, sim::steps[1], copied[1] * scale, tex1Dfetch<int>(state.lookup, 1));
         }",
    );
    let scene = load(folder.path());
    for mode in [LaunchMode::Graph, LaunchMode::Stream] {
        let mut session = Session::new(&scene, &options(backend).launch(mode)).unwrap();
        (0..FRAMES).for_each(|_| session.step().unwrap());
        let wanted: Vec<_> =
            (0..FRAMES as i32).map(|frame| [frame + 1000, 3 * frame, 10 * frame, frame]).collect();
        assert_eq!(
            (values::<[i32; 4]>(&mut session, "seen"), values::<i32>(&mut session, "start")),
            (wanted, vec![1010])
        );
    }
}

/// The formula is that of CUDA's programming guide.
fn textures_filter_as_the_formula_says(backend: Backend) {
    const SIZE: [i32; 3] = [5, 4, 3];
    let source = "__global__ void make(float2* texels, uchar4* bytes) {
            int i = threadIdx.x;
            texels[i] = make_float2(i * i % 17, -i), bytes[i] = make_uchar4(4 * i, 0, 0, 255);
        }
        __global__ void sample(float4* out, const float3* places, cudaTextureObject_t flat, cudaTextureObject_t deep, cudaTextureObject_t bytes, float3 scale) {
            float3 p = places[threadIdx.x];
            float2 third;
            tex3D(&third, deep, p.x * scale.x, p.y * scale.y, p.z * scale.z);
            out[threadIdx.x] = make_float4(tex2D<float2>(flat, p.x, p.y).x, third.x, tex2D<float4>(bytes, p.x, p.y).x, tex2D<uchar4>(bytes, p.x, p.y).x);
        }";
    for (address, filter) in [
        ("clamp", "linear"),
        ("wrap", "linear"),
        ("mirror", "linear"),
        ("border", "linear"),
        ("wrap", "point"),
    ] {
        let modes = format!("address = '{address}', filter = '{filter}'");
        let toml = format!(
            "buffers.texels = {{ type = 'float2', count = 60 }}\nbuffers.bytes = {{ type = 'uchar4', count = 60 }}
             buffers.places = {{ type = 'float3', count = 256 }}\nbuffers.out = {{ type = 'float4', count = 256 }}
             textures.flat = {{ buffer = 'texels', size = [5, 4], {modes} }}\ntextures.small = {{ buffer = 'bytes', size = [5, 4], {modes} }}
             textures.deep = {{ buffer = 'texels', size = [5, 4, 3], normalized = true, {modes} }}
             steps = [{{ kernel = 'make', blocks = 1, block = 60, args = ['texels', 'bytes'] }}, {{ use = 'random', to = 'places', low = -7, high = 11 }},
                      {{ kernel = 'sample', threads = 256, args = ['out', 'places', 'flat', 'deep', 'small', ['1 / 5', '1 / 4', '1 / 3']] }}]"
        );
        let mut session = stepped(&load(write(&toml, source).path()), backend);
        // Only `deep` has normalised coordinates, and CUDA repeats and mirrors no others.
        let inside = |at: i32, size: i32, is_normalised: bool| match address {
            "clamp" => Some(at.clamp(0, size - 1)),
            "wrap" | "mirror" if !is_normalised => Some(at.clamp(0, size - 1)),
            "wrap" => Some(at.rem_euclid(size)),
            "mirror" => Some(at.rem_euclid(2 * size).min((-1 - at).rem_euclid(2 * size))),
            _ => (0..size).contains(&at).then_some(at),
        };
        let sample = |place: &[f32], is_linear: bool, texel: fn(i32) -> i32| -> f32 {
            let shifted = |axis: usize| place[axis] - if is_linear { 0.5 } else { 0.0 };
            let corner = |corner: i32| {
                let (index, weight) =
                    (0..place.len()).rev().try_fold((0, 1.0), |(index, weight), axis| {
                        let (up, share) =
                            (corner >> axis & 1, if is_linear { shifted(axis).rem_euclid(1.0) } else { 0.0 });
                        Some((
                            index * SIZE[axis]
                                + inside(shifted(axis).floor() as i32 + up, SIZE[axis], place.len() == 3)?,
                            weight * if up == 1 { share } else { 1.0 - share },
                        ))
                    })?;
                Some(weight * texel(index) as f32)
            };
            (0..1 << place.len()).filter_map(corner).sum()
        };
        let is_linear = filter == "linear";
        for (place, got) in
            values::<[f32; 3]>(&mut session, "places").iter().zip(values::<[f32; 4]>(&mut session, "out"))
        {
            let (flat, square) = (&place[..2], |i| i * i % 17);
            let wanted = [
                sample(flat, is_linear, square),
                sample(place, is_linear, square),
                sample(flat, is_linear, |i| 4 * i) / 255.0,
                sample(flat, false, |i| 4 * i),
            ];
            assert!(
                got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-4),
                "{modes} at {place:?}: {got:?}, not {wanted:?}"
            );
        }
    }
}

fn cooperative_groups_match_serial_loops(backend: Backend) {
    let folder = write(
        "buffers.out = { type = 'int', count = '128 * 9' }\nsteps = { kernel = 'groups', blocks = 2, block = [16, 4], args = 'out' }",
        "#include <cooperative_groups.h>\n#include <cooperative_groups/scan.h>
         using namespace cooperative_groups;
         __device__ int sum(thread_group group, int* scratch, int value) {
             for (int apart = group.size() / 2; apart > 0; apart /= 2) {
                 scratch[group.thread_rank()] = value;
                 group.sync();
                 value += scratch[group.thread_rank() ^ apart];
                 sync(group);
             }
             return value;
         }
         __global__ void groups(int* all) {
             __shared__ int scratch[64];
             thread_block block = this_thread_block();
             const int i = this_grid().thread_rank(), rank = block.thread_rank();
             int* out = all + 9 * i;
             thread_block_tile<8> eight = tiled_partition<8>(block);
             out[0] = sum(block, scratch, i);
             out[1] = sum(tiled_partition(block, 16), scratch + (rank & ~15), i);
             out[2] = reduce(eight, i * i % 11, greater<int>());
             out[3] = exclusive_scan(eight, i);
             out[4] = eight.shfl_xor(make_double3(0, 0, i), 5).z;
             out[5] = eight.ballot(i % 3 == 0);
             out[6] = 100 * eight.meta_group_rank() + eight.meta_group_size();
             out[7] = tiled_partition<32>(block).shfl_down(i, 3);
             if (i % 5 == 0) {
                 coalesced_group active = coalesced_threads();
                 out[8] = active.shfl(i, active.thread_rank()) + (reduce(active, 1, plus<int>()) - active.size()) + (active.ballot(1) + 1 - (1 << active.size()));
             }
         }",
    );
    for (i, got) in (0..).zip(values::<[i32; 9]>(&mut stepped(&load(folder.path()), backend), "out")) {
        let run = |size: i32| i / size * size..(i / size + 1) * size;
        let wanted = [
            run(64).sum(),
            run(16).sum(),
            run(8).map(|i| i * i % 11).max().unwrap(),
            (i / 8 * 8..i).sum(),
            i ^ 5,
            run(8).filter(|i| i % 3 == 0).map(|i| 1 << (i % 8)).sum(),
            100 * (i % 64 / 8) + 8,
            if i % 32 < 29 { i + 3 } else { i },
            if i % 5 == 0 { i } else { 0 },
        ];
        assert_eq!(got, wanted, "thread {i}");
    }
}

fn parameters_have_types(backend: Backend) {
    let folder = write(
        "params = { turns = { default = 7, type = 'int' }, on = true, wind = [1, 2], tint = '#ff8000', rate = { default = 0.1, log = true } }
         buffers.out = { type = 'float', count = 6 }
         steps = { kernel = 'take', threads = 1, args = ['out', 'turns / 2 * 2', 'on', 'wind', 'tint', 'tint.b + rate'] }",
        "__global__ void take(float* out, int even, bool on, float2 wind, float3 tint, float last) {
             out[0] = even, out[1] = on, out[2] = wind.y, out[3] = tint.x, out[4] = roundf(1000 * tint.y), out[5] = last;
         }",
    );
    let mut scene = load(folder.path());
    // A byte of 128 in sRGB is 21.6% of full light.
    assert_eq!(values::<f32>(&mut stepped(&scene, backend), "out"), [6.0, 1.0, 2.0, 1.0, 216.0, 0.1]);
    for (name, value) in
        [("turns", "9"), ("on", "false"), ("wind", "3, -4"), ("tint", "#0000ff"), ("rate", "2")]
    {
        scene.set(name, value).unwrap();
    }
    let mut session = stepped(&scene, backend);
    assert_eq!(values::<f32>(&mut session, "out"), [8.0, 0.0, -4.0, 0.0, 0.0, 3.0]);
    session.set_param("wind.y", 5.0).and_then(|()| session.step()).unwrap();
    assert_eq!(values::<f32>(&mut session, "out")[2], 5.0);
    assert_contains(
        &session.set_param("turns", 1.5).unwrap_err().to_string(),
        &["`turns` cannot be 1.5", "whole"],
    );
    assert_contains(&scene.set("wind", "1").unwrap_err().to_string(), &["takes 2 numbers"]);
}

fn printf_shows_while_the_scene_runs(backend: Backend) {
    let folder = write(
        "steps = { kernel = 'talk', threads = 1, block = 1, args = 'frame' }",
        "#include <stdio.h>\n__global__ void talk(long long frame) { if (frame == 3) printf(\"frame %lld: %.2f %s\\n\", frame, 0.5, \"said\"); }",
    );
    load(folder.path());
    let mut endless = cugraft(folder.path(), "export s.toml --start 1000000000000 --out x.ply");
    Running::start(endless.arg(backend_flag(backend)))
        .wait_for("the text", |it| it.stdout() == "frame 3: 0.50 said\n");
    let mut bench =
        cugraft(folder.path(), "bench s.toml --json --launch graph --frames 8 --resolution 64x64");
    let finished = expect(0, bench.arg(backend_flag(backend)));
    serde_json::from_str::<serde_json::Value>(&finished.stdout).unwrap();
    assert_contains(&finished.stderr, &["frame 3: 0.50 said"]);
}

/// An unlit colour is exact, so each square must show 255 times its numbers, as OpenGL would.
fn srgb_floats_show_as_their_bytes(backend: Backend) {
    let square = "primitive = 'grid', size = [2, 2], positions = 'corners', lit = false, srgb = true";
    let cases = [
        ("colours = 'tints'", [51, 102, 204]),
        ("colours = 'texels', colour = [1, 1, 1]", [51, 102, 204]),
        ("texture = 'texels', texture_size = [2, 2], uv = 'corners'", [51, 102, 204]),
        ("poses = 'origin', instance_colours = 'tints'", [51, 102, 204]),
        ("colour = [0.2, 'level', 'level * 5']", [51, 102, 255]),
        ("colour = '#3366cc'", [51, 102, 204]),
        ("colour = 'picked'", [51, 102, 204]),
    ];
    let draws = cases
        .iter()
        .zip(0..)
        .map(|((keys, _), i)| format!("{{ name = '{i}', visible = false, {square}, {keys} }}"));
    let toml = format!(
        "params = {{ level = 0.4, picked = '#3366cc' }}
         buffers.corners = {{ type = 'float2', count = 4 }}\nbuffers.origin = {{ type = 'float3', count = 1 }}
         buffers.tints = {{ type = 'float3', count = 4 }}\nbuffers.texels = {{ type = 'float4', count = 4 }}
         steps = [{{ kernel = 'place', blocks = 1, block = 4, args = 'corners' }},
                  {{ fill = 'tints', value = [0.2, 0.4, 0.8] }},
                  {{ fill = 'texels', value = [0.2, 0.4, 0.8, 1] }}]
         camera = {{ position = [0.5, 0.5, 1], target = [0.5, 0.5, 0] }}\ndraw = [{}]",
        Vec::from_iter(draws).join(", ")
    );
    let source = "__global__ void place(float2* corners) {
            corners[threadIdx.x] = make_float2(threadIdx.x % 2, threadIdx.x / 2);
        }";
    let mut session = Session::new(&scene_from(&toml, source), &options(backend).resolution(32, 32)).unwrap();
    for (index, (keys, wanted)) in cases.into_iter().enumerate() {
        session.set_visible(&index.to_string(), true).unwrap();
        assert_eq!(session.capture().unwrap().rgb().as_chunks::<3>().0[16 * 32 + 16], wanted, "{keys}");
        session.set_visible(&index.to_string(), false).unwrap();
    }
    let bytes = "draw = { primitive = 'points', positions = 'p', srgb = true, colour = [255, 0, 0] }";
    assert_contains(&Scene::from_text("s.toml", bytes).unwrap_err().to_string(), &["one is 255", "#ff8800"]);
}

fn a_member_of_two_floats_is_seen_face_on(backend: Backend) {
    let source = "struct Body { float mass; float2 at; struct { float x, y; } own; float pair[2]; };
        __global__ void place(Body* bodies, float2* plain) {
            float x = threadIdx.x % 8, y = threadIdx.x / 8;
            bodies[threadIdx.x] = {1, {x, y}, {x, y}, {x, y}};
            plain[threadIdx.x] = {x, y};
        }";
    let names = ["plain", "bodies.at", "bodies.own", "bodies.pair"];
    let draws =
        names.map(|name| format!("{{ primitive = 'points', positions = '{name}', visible = false }}"));
    let toml = format!(
        "buffers = {{ bodies = {{ type = 'Body', count = 32 }}, plain = {{ type = 'float2', count = 32 }} }}
         steps = {{ kernel = 'place', blocks = 1, block = 32, args = ['bodies', 'plain'] }}\ndraw = [{}]",
        draws.join(", ")
    );
    let mut session = Session::new(&scene_from(&toml, source), &options(backend).resolution(64, 64)).unwrap();
    let pictures = names.map(|name| {
        session.set_visible(name, true).unwrap();
        session.reset_view();
        let picture = session.capture().unwrap();
        session.set_visible(name, false).unwrap();
        picture
    });
    assert!(pictures[0] != session.capture().unwrap());
    for (picture, name) in pictures.iter().zip(names) {
        assert!(*picture == pictures[0], "{name}");
    }
}

const RIGHT_SCENE: &str = "sizes.n = 4
defines.TILE = 'n'
options = []
buffers.values = { type = 'float', count = 8 }
textures.field = { buffer = 'values', size = [4, 2] }
constants.physics = { gravity = [0, 1, 0] }
plots.level = 'values[1]'
[[steps]]
kernel = 'run'
threads = 1
args = ['values + 1', { drag = 0.5, next = 'null' }, 'field']
";
const RIGHT_SOURCE: &str = "// more
struct Physics { float3 gravity; float drag; float* next; float few[2]; };
__constant__ Physics physics; static_assert(cudaReadModeNormalizedFloat + cudaAddressModeBorder == 4);
__global__ void run(float* values, Physics own, cudaTextureObject_t field) {}
";

/// What to replace, with what, and what the message must say.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &[&str])] = &[
    ("drag = 0.5", "darg = 0.5", &["parameter 2 of kernel `run` has no field `darg`", "s.toml:14", "did you mean `drag`?"]),
    ("drag = 0.5", "drag = 'values'", &["field `drag` of parameter 2 of kernel `run` has type float, but `values` is a buffer"]),
    ("drag = 0.5", "drag = 'null'", &["field `drag`", "cannot be null"]),
    ("drag = 0.5", "few = 'values'", &["field `few`", "too short for the buffer's 8 values"]),
    ("drag = 0.5", "few = 1", &["field `few`", "is an array"]),
    ("[0, 1, 0]", "[0, 1]", &["field `gravity` of `physics` is neither a vector of 2", "s.toml:9"]),
    ("[0, 1, 0]", "1", &["field `gravity` of `physics` has type float3", "a vector as a list"]),
    ("constants.physics", "constants.phisics", &["no variable `phisics`", "did you mean `physics`?"]),
    ("__constant__ Physics physics", "__constant__ const Physics physics = {}", &["`physics` is `const`"]),
    (", 'field']", "]", &["takes 3 arguments, but the step gives 2", "s.toml:14", "its parameters are (float*, "]),
    (", 'field']", ", 'values']", &["`values` is a buffer", "[textures]"]),
    ("'values + 1'", "'field'", &["parameter 1 of kernel `run` is not a cudaTextureObject_t"]),
    ("'values + 1'", "'values + 8'", &["32 bytes into buffer `values`, which has 32"]),
    ("'values + 1'", "'values - 1'", &["an offset must be at least 0"]),
    ("'values + 1'", "'(int*)values'", &["`values` is cast to int*"]),
    ("'values + 1'", "'(float*)valeus'", &["no buffer `valeus`", "did you mean `values`?"]),
    ("'values + 1'", "'(void*)values + 2'", &["aligned to 4 bytes"]),
    ("[4, 2]", "[4, 3]", &["`values` holds 8, and the texture has 12 texels", "s.toml:8"]),
    ("size = [", "address = 'warp', size = [", &["no address mode `warp`", "did you mean `wrap`?"]),
    ("values[1]", "values[8]", &["has no element 8", "s.toml:10"]),
    ("values[1]", "values.x", &["float has no field `x`"]),
    ("TILE = 'n'", "TILE = 'double'", &["nothing named `double`", "{ text = "]),
    ("options = []", "options = ['--fast']", &["no compiler option `--fast`", "s.toml:6", "--use_fast_math"]),
    ("options = []", "include = 'gone'", &["no folder gone", "s.toml:6"]),
    ("options = []", "structs.own = { next = 'own' }\nconstants.other = 'own'", &["a struct holds itself"]),
    ("options = []", "params.rate = { default = 0, log = true }", &["`rate` is logarithmic"]),
    ("0.5", "'mouse.point.x'", &["`mouse.point.x` needs a [camera]"]),
    ("0.5", "'1 / frame'", &["divides by zero", "s.toml:14"]),
    ("// more", "#define TILE 16", &["defines `TILE` again", "k.cu:1", "#ifndef"]),
    ("// more", "__device__ int rand(int s) { return s; }\n__device__ int f() { return rand(1) * scael; }", &["do not compile", "scael"]),
    ("plots.level", "plots.time", &["cannot be called `time`", "s.toml:10"]),
    ("threads = 1", "threads = 1\nshared_bytes = 1e6", &["1000000 bytes of shared memory", "s.toml:14"]),
    ("// more", "static __device__ int twin() { return 1; }\nstatic __device__ int twin() { return 2; }", &["k.cu", "one translation unit"]),
];

fn each_mistake_is_named_by_both_compilers() {
    for target in ["--backend cpu", "--sm 90"] {
        let check = |status, toml: &str, source: &str| {
            expect(status, &mut cugraft(write(toml, source).path(), &format!("check s.toml {target}")))
        };
        assert_eq!(check(0, RIGHT_SCENE, RIGHT_SOURCE).stdout, "s: no mistakes found\n");
        let macros =
            ["A", "B", "F", "L", "N", "P", "S", "T", "SIZE"].map(|name| format!("#define {name} 4\n"));
        check(0, RIGHT_SCENE, &format!("{}#include <cooperative_groups.h>\n{RIGHT_SOURCE}", macros.concat()));
        for (right, wrong, message) in MISTAKES {
            assert_contains(
                &check(1, &RIGHT_SCENE.replacen(right, wrong, 1), &RIGHT_SOURCE.replacen(right, wrong, 1))
                    .stderr,
                message,
            );
        }
    }
}
