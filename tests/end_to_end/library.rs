//! The reusable steps, against the standard library, `rustfft` and formulas.

mod fourier;

use cugraft::{Backend, Session};
use glam::Vec3;
use rustfft::{FftDirection, FftPlanner, num_complex::Complex};

use crate::{
    register,
    support::{ANY_DRAW, Suite, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    fourier::add(suite);
    register!(suite.on_each_backend(&[]):
        scans_reductions_and_compaction_match_serial_loops,
        the_fft_matches_rustfft,
        the_sort_matches_a_stable_sort,
        random_numbers_are_philox_and_have_their_distributions,
        normals_are_those_of_a_torus,
    );
}

const SOURCE: &str = "
    __device__ float3 unit(float3 v) { return v; }
    struct Item { unsigned index; char padding[3]; };
    __device__ unsigned scramble(unsigned i) { return i = (i + 1) * 2654435761u, i = (i ^ i >> 15) * 2246822519u, i ^ i >> 13; }
    __global__ void make(int* whole, float* real, unsigned char* keep, Item* items, unsigned n, unsigned frame) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = scramble(i + frame * n);
        if (i < n) whole[i] = int(bits % 2001) - 1000, real[i] = -1 - bits % 1000 / 8.f, keep[i] = (i + 1 == n || bits % 3 == 0) * 7, items[i].index = i;
    }
    __global__ void make_waves(float2* values, unsigned n) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) values[i] = make_float2(scramble(i) / 2147483648.f - 1, scramble(i + n) / 2147483648.f - 1);
    }
    __global__ void make_torus(float4* points, uint3* triangles, unsigned* count) {
        unsigned i = threadIdx.x, j = blockIdx.x, here = j * 64 + i, right = j * 64 + (i + 1) % 64;
        float a = 2 * M_PI * i / 64, b = 2 * M_PI * j / 48, r = 3e-6f + 1e-6f * cosf(b);
        points[here] = make_float4(r * cosf(a), 1e-6f * sinf(b), r * sinf(a), 1);
        triangles[2 * here] = make_uint3(here, (here + 64) % 3072, right);
        triangles[2 * here + 1] = make_uint3(right, (here + 64) % 3072, (right + 64) % 3072);
        triangles[6144] = make_uint3(0, 500, 900), *count = 6144;
    }";

fn after_two_frames(backend: Backend, toml: &str) -> Session {
    let mut session =
        Session::new(&scene_from(&format!("{ANY_DRAW}{toml}"), SOURCE), &options(backend)).unwrap();
    (0..2).for_each(|_| session.step().unwrap());
    session
}

/// The lengths lie on both sides of a thread's share, of a tile, and of a tile for each thread of one block.
fn scans_reductions_and_compaction_match_serial_loops(backend: Backend) {
    for n in [1, 17, 4096, 4097, 4096 * 256 + 5] {
        let buffers = [
            ("whole", "int", n),
            ("sums", "int", n),
            ("total", "int", 1),
            ("least", "int", 1),
            ("real", "float", n),
            ("most", "float", 1),
            ("sum", "float", 1),
            ("keep", "uchar", n),
            ("items", "Item", n),
            ("kept", "Item", n),
            ("few", "Item", 2),
            ("count", "uint", 1),
        ];
        let buffers = buffers
            .map(|(name, kind, count)| format!("buffers.{name} = {{ type = '{kind}', count = {count} }}\n"))
            .concat();
        let steps = format!(
            "steps = [{{ kernel = 'make', threads = {n}, args = ['whole', 'real', 'keep', 'items', {n}, 'frame'] }},
                {{ use = 'scan', values = 'whole', to = 'sums', total = 'total' }},
                {{ use = 'reduce', values = 'whole', op = 'min', to = 'least' }},
                {{ use = 'reduce', values = 'real', op = 'max', to = 'most' }},
                {{ use = 'reduce', values = 'real', op = 'sum', to = 'sum' }},
                {{ use = 'compact', values = 'items', keep = 'keep', to = 'kept', count = 'count' }},
                {{ use = 'compact', values = 'items', keep = 'keep', to = 'few', count = 'count' }}]"
        );
        let session = &mut after_two_frames(backend, &(buffers + &steps));
        let (whole, real) = (values::<i32>(session, "whole"), values::<f32>(session, "real"));
        let sums: Vec<_> =
            whole.iter().scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value))).collect();
        assert!(values::<i32>(session, "sums") == sums, "{n}");
        assert_eq!(values::<i32>(session, "total"), [whole.iter().sum::<i32>()]);
        assert_eq!(values::<i32>(session, "least"), [*whole.iter().min().unwrap()]);
        assert_eq!(values::<f32>(session, "most"), [real.iter().copied().reduce(f32::max).unwrap()]);
        let sum: f64 = real.iter().copied().map(f64::from).sum();
        assert!((f64::from(values::<f32>(session, "sum")[0]) / sum - 1.0).abs() < 1e-6);
        let wanted: Vec<_> =
            (0..).zip(values::<u8>(session, "keep")).filter(|it| it.1 != 0).map(|it| [it.0, 0]).collect();
        assert_eq!(values::<u32>(session, "count"), [wanted.len() as u32]);
        assert!(values::<[u32; 2]>(session, "kept").starts_with(&wanted), "{n}");
        assert!(values::<[u32; 2]>(session, "few").starts_with(&wanted[..wanted.len().min(2)]));
    }
}

fn the_fft_matches_rustfft(backend: Backend) {
    for (size, batches) in
        [(&[2][..], 3), (&[4096], 2), (&[256, 256], 3), (&[8, 1, 32], 1), (&[16, 4, 64], 2)]
    {
        let count = size.iter().product::<usize>() * batches;
        let buffers = ["input", "forward", "back"]
            .map(|name| format!("buffers.{name} = {{ type = 'float2', count = {count} }}\n"));
        let steps = format!(
            "steps = [{{ kernel = 'make_waves', threads = {count}, args = ['input', {count}] }},
                {{ copy = 'input', to = 'forward' }}, {{ use = 'fft', values = 'forward', size = {size:?} }},
                {{ copy = 'input', to = 'back' }}, {{ use = 'fft', values = 'back', size = {size:?}, inverse = true }}]"
        );
        let session = &mut after_two_frames(backend, &(buffers.concat() + &steps));
        let mut read = |name| {
            Vec::from_iter(
                values::<[f32; 2]>(session, name)
                    .iter()
                    .map(|it| Complex::<f64>::new(it[0].into(), it[1].into())),
            )
        };
        for (name, direction) in [("forward", FftDirection::Forward), ("back", FftDirection::Inverse)] {
            let (mut wanted, mut stride) = (read("input"), 1);
            for &side in size {
                let (fft, scale) = (
                    FftPlanner::new().plan_fft(side, direction),
                    if name == "back" { side as f64 } else { 1.0 },
                );
                for first in (0..count).filter(|first| first / stride % side == 0) {
                    let mut line: Vec<_> = (0..side).map(|i| wanted[first + i * stride]).collect();
                    fft.process(&mut line);
                    (0..side).for_each(|i| wanted[first + i * stride] = line[i] / scale);
                }
                stride *= side;
            }
            let error: f64 =
                read(name).iter().zip(&wanted).map(|(got, wanted)| (got - wanted).norm_sqr()).sum();
            let error = (error / wanted.iter().map(Complex::norm_sqr).sum::<f64>()).sqrt();
            assert!(error < 3e-7, "{name} {size:?} is off by {error:e}");
        }
    }
}

/// It is tiny, which no weight may depend on. The triangle past the count is not a part of it.
fn normals_are_those_of_a_torus(backend: Backend) {
    let toml = "buffers.points = { type = 'float4', count = 3072 }
        buffers.triangles = { type = 'uint3', count = 6145 }
        buffers.count = { type = 'uint', count = 1 }
        buffers.of_mesh = { type = 'float3', count = 3072 }
        buffers.of_grid = { type = 'float3', count = 3072 }
        steps = [{ kernel = 'make_torus', blocks = 48, block = 64, args = ['points', 'triangles', 'count'] },
                 { use = 'normals', positions = 'points', indices = 'triangles', count = 'count', to = 'of_mesh' },
                 { use = 'normals', positions = 'points', size = [64, 48], to = 'of_grid' }]";
    let session = &mut after_two_frames(backend, toml);
    let (of_mesh, of_grid) = (values::<[f32; 3]>(session, "of_mesh"), values::<[f32; 3]>(session, "of_grid"));
    for (vertex, [x, y, z, _]) in values::<[f32; 4]>(session, "points").into_iter().enumerate() {
        let wanted = Vec3::new(x, y, z) * 1e6 - 3.0 * Vec3::new(x, 0.0, z).normalize();
        let is_on_edge = vertex % 64 % 63 == 0 || vertex / 64 % 47 == 0;
        assert!(wanted.distance(of_mesh[vertex].into()) < 0.005, "{vertex}");
        assert!(wanted.distance(of_grid[vertex].into()) < if is_on_edge { 0.09 } else { 1e-4 }, "{vertex}");
    }
}

/// The lengths lie on both sides of a warp and of a tile. Nine bits take two passes, and 17 an odd number.
fn the_sort_matches_a_stable_sort(backend: Backend) {
    fn check<K: bytemuck::Pod + PartialOrd>(
        backend: Backend,
        n: usize,
        kind: &str,
        (range, bits): (&str, &str),
    ) {
        let toml = format!(
            "buffers.keys = {{ type = '{kind}', count = {n} }}\nbuffers.alone = {{ type = '{kind}', count = {n} }}
             buffers.first = {{ type = '{kind}', count = {n} }}
             buffers.values = {{ type = 'float3', count = {n} }}\nbuffers.carried = {{ type = 'float3', count = {n} }}
             steps = [{{ use = 'random', to = 'keys', {range} }}, {{ use = 'random', to = 'values' }},
                      {{ copy = 'keys', to = 'first' }}, {{ copy = 'keys', to = 'alone' }}, {{ copy = 'values', to = 'carried' }},
                      {{ use = 'sort', keys = 'keys', values = 'carried' {bits} }}, {{ use = 'sort', keys = 'alone' {bits} }}]"
        );
        let mut session = after_two_frames(backend, &toml);
        let mut wanted: Vec<(K, [f32; 3])> =
            values(&mut session, "first").into_iter().zip(values(&mut session, "values")).collect();
        wanted.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap());
        let (keys, carried): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        assert!(
            values::<K>(&mut session, "keys") == keys && values::<K>(&mut session, "alone") == keys,
            "{n} {kind} {bits}"
        );
        assert!(values::<[f32; 3]>(&mut session, "carried") == carried, "{n} {kind} {bits}");
    }
    for n in [1, 33, 2048, 70_001] {
        check::<u32>(backend, n, "uint", ("high = 512", ", bits = 9"));
    }
    check::<u32>(backend, 5000, "uint", ("high = 131072", ", bits = 17"));
    check::<u32>(backend, 5000, "uint", ("seed = 1", ""));
    check::<i32>(backend, 5000, "int", ("low = -2e9, high = 2e9", ""));
    check::<f32>(backend, 5000, "float", ("deviation = 100", ""));
    check::<f64>(backend, 5000, "double", ("deviation = 1e100", ""));
}

fn random_numbers_are_philox_and_have_their_distributions(backend: Backend) {
    const N: f64 = 50_000.0;
    let toml = format!(
        "buffers.bits = {{ type = 'uint', count = 4 }}\nbuffers.dice = {{ type = 'int', count = {N} }}
         buffers.even = {{ type = 'float3', count = {N} }}\nbuffers.bell = {{ type = 'double', count = {N} }}\nbuffers.other = {{ type = 'float', count = {N} }}
         steps = [{{ use = 'random', to = 'dice', low = 1, high = 7 }}, {{ use = 'random', to = 'bits', once = true }},
                  {{ use = 'random', to = 'even', low = [0, -3, 0], high = [1, 9, 1] }},
                  {{ use = 'random', to = 'bell', mean = 2, deviation = 3 }}, {{ use = 'random', to = 'other', mean = 2, deviation = 3 }}]"
    );
    let mut session = after_two_frames(backend, &toml);
    // Its authors' published result for a counter and a key of zeros. The step that is listed before it does not count.
    assert_eq!(values::<u32>(&mut session, "bits"), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    let dice = values::<i32>(&mut session, "dice");
    assert!((0..8).all(|side| {
        (dice.iter().filter(|it| **it == side).count() as f64 / N - f64::from(side % 7 > 0) / 6.0).abs()
            < 0.007
    }));
    let standard = |all: Vec<f64>, mean: f64, deviation: f64| {
        all.iter().map(|it| (it - mean) / deviation).collect::<Vec<_>>()
    };
    let even = standard(
        values::<[f32; 3]>(&mut session, "even").iter().map(|it| it[1].into()).collect(),
        3.0,
        12f64.sqrt(),
    );
    let other = standard(values::<f32>(&mut session, "other").into_iter().map(f64::from).collect(), 2.0, 3.0);
    let bell = standard(values(&mut session, "bell"), 2.0, 3.0);
    session.step().unwrap();
    let later = standard(values(&mut session, "bell"), 2.0, 3.0);
    for (all, fourth) in [(&even, 1.8), (&bell, 3.0), (&other, 3.0)] {
        let moment = |power| all.iter().map(|it| it.powi(power)).sum::<f64>() / N;
        assert!(moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.03 && (moment(4) - fourth).abs() < 0.2);
    }
    // Neighbours, steps and frames are independent.
    for (a, b) in [(&bell[..], &bell[1..]), (&other, &other[1..]), (&bell, &other), (&bell, &later)] {
        assert!((a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / N).abs() < 0.02);
    }
}
