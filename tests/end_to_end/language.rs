//! CUDA's built-ins against results worked out in Rust. On a GPU the same tests check the expectations.

use std::f64::consts::PI;

use cugraft::{Backend, Session};

use crate::{
    register,
    support::{Suite, after, assert_contains, options, read, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): indices, static_shared, dynamic_shared, barrier_votes, shuffles, votes, atomics, bits, maths, layouts);
    register!(suite.test(&[]): the_cpu_names_what_it_lacks, the_cpu_reports_threads_that_wait_for_ever);
}

fn scene_of(kernel: &str, launch: &str, words: usize) -> String {
    format!(
        "buffers = {{ out = {{ type = 'float2', count = {} }} }}
         steps = [{{ kernel = '{kernel}', {launch}, args = ['out'] }}]
         draw = {{ primitive = 'points', positions = 'out' }}",
        words.div_ceil(2)
    )
}

fn run(backend: Backend, kernel: &str, launch: &str, words: usize) -> Vec<u32> {
    let scene = scene_from(&scene_of(kernel, launch, words), &read("kernels/language.cu"));
    let read = |session: &mut Session| session.step().map(|()| values::<u32>(session, "out"));
    after(0, &scene, &options(backend), read)[..words].to_vec()
}

/// Checks the `N` words that each of `threads` threads writes.
#[track_caller]
fn check<const N: usize>(
    backend: Backend,
    kernel: &str,
    launch: &str,
    threads: u32,
    wanted: impl Fn(u32) -> [u32; N],
) {
    let words = run(backend, kernel, launch, N * threads as usize);
    for (thread, got) in (0..).zip(words.as_chunks::<N>().0) {
        assert_eq!(*got, wanted(thread), "thread {thread}");
    }
}

fn scramble(i: u32) -> u32 {
    i.wrapping_mul(2_654_435_761)
}

fn indices(backend: Backend) {
    let packed = |i: u32, x: u32, y: u32| (i % x) | (i / x % y) << 4 | (i / (x * y)) << 8;
    check(backend, "indices", "blocks = [2, 3, 4], block = [5, 3, 2]", 24 * 30, |i| {
        [packed(i % 30, 5, 3), packed(i / 30, 2, 3)]
    });
}

fn static_shared(backend: Backend) {
    check(backend, "static_shared", "blocks = 5, block = 1024", 5120, |i| {
        [(i / 1024 * 1024..=i).map(scramble).fold(0, u32::wrapping_add)]
    });
}

fn dynamic_shared(backend: Backend) {
    check(backend, "dynamic_shared", "blocks = 9, block = 100, shared_bytes = '4 * 15000'", 900, |i| {
        [14_999 - i % 100 + i / 100]
    });
}

fn barrier_votes(backend: Backend) {
    check(backend, "barrier_votes", "blocks = 2, block = 128", 256, |i| {
        if i % 128 < 96 { [32, 1, 1] } else { [0; 3] }
    });
}

fn shuffles(backend: Backend) {
    check(backend, "shuffles", "blocks = 1, block = [16, 4]", 64, |t| {
        let warp = t & !31;
        [
            warp + 5,
            (t & !7) + 3,
            if t % 16 >= 2 { t - 2 } else { t },
            if t % 16 < 11 { t + 5 } else { t },
            // A lane may read from an earlier group, and not from a later one.
            if t & 8 != 0 { t ^ 9 } else { t },
            t ^ 1,
            warp + if t % 2 == 1 { 31 } else { 2 },
            (warp..warp + 32).sum(),
        ]
    });
}

fn votes(backend: Backend) {
    check(backend, "votes", "blocks = 1, block = 40", 40, |t| {
        let warp = || (0..40).filter(|other| other / 32 == t / 32);
        let lanes = |test: &dyn Fn(u32) -> bool| {
            warp().filter(|&other| test(other)).map(|other| 1 << (other % 32)).sum()
        };
        [
            lanes(&|other| other % 3 == 0),
            if t < 32 { 2 } else { 1 },
            lanes(&|other| other / 4 == t / 4),
            if t < 32 { u32::MAX } else { 0 },
            warp().sum(),
            if t % 4 == 1 { lanes(&|other| other % 4 == 1) } else { 0 },
        ]
    });
}

fn atomics(backend: Backend) {
    let n: u32 = 300 * 64;
    let (wide, double, all) = (u64::from(n) << 20, (0.5 * f64::from(n)).to_bits(), || (0..n).map(scramble));
    let wanted = [
        [wide as u32, (wide >> 32) as u32, double as u32, (double >> 32) as u32],
        [(n as f32).to_bits(), (2 * n).wrapping_neg(), (n - 1).wrapping_neg(), all().max().unwrap()],
        [(1 << 20) - 1, all().fold(0, |a, b| a ^ b), n % 1000, 1000 - n % 1000],
        [3 * 300, 1, 1, n],
    ];
    assert_eq!(run(backend, "atomics", "blocks = 300, block = 64", 16), wanted.as_flattened());
}

fn bits(backend: Backend) {
    check(backend, "bits", "threads = 512", 512, |i| {
        let a = scramble(i);
        let b = scramble(a ^ a >> 9);
        let (wide, joined) = (u64::from(a) << 32 | u64::from(b), u64::from(b) << 32 | u64::from(a));
        let (bytes, real, signed) =
            (joined.to_le_bytes(), a as i32 as f32 / 1e6, |x: u32| i64::from(x as i32));
        [
            a.count_ones(),
            a.leading_zeros(),
            if a == 0 { 0 } else { a.trailing_zeros() + 1 },
            a.reverse_bits(),
            wide.count_ones(),
            wide.leading_zeros(),
            u32::from_le_bytes([bytes[0], bytes[4], bytes[1], bytes[7]]),
            (joined >> 19) as u32,
            (joined >> 13) as u32,
            ((u64::from(a) * u64::from(b)) >> 32) as u32,
            ((signed(a) * signed(b)) >> 32) as u32,
            (u128::from(wide).pow(2) >> 64) as u32,
            (a % (1 << 24)).wrapping_mul(b % (1 << 24)),
            a.abs_diff(b) + 1,
            (signed(a) + signed(b)).div_euclid(2) as u32,
            a.min(b),
            signed(a).max(signed(b)) as u32,
            real.round_ties_even() as i32 as u32,
            real.floor() as i32 as u32,
            real as u32,
            (real * 1e7) as i32 as u32,
            a >> 2 | 1 << 31,
        ]
    });
}

fn maths(backend: Backend) {
    let words = run(backend, "maths", "blocks = 1, block = 60", 24 * 60);
    for (thread, got) in words.chunks(24).enumerate() {
        let x = f64::from(0.05 + thread as f32 / 20.0);
        let wanted = [
            [x.sin(), x.cos(), x.tanh(), x.exp(), x.log2(), x.powf(-0.5), x.cbrt(), x.powf(1.5)],
            [
                x.atan2(2.0),
                (PI * x).sin(),
                (PI * x).cos(),
                (x * x + 5.0).sqrt(),
                x % 0.77,
                (x - 1.0).clamp(0.0, 1.0),
                x.sin(),
                x.exp(),
            ],
            [1.0 / x, x * x + 1.0, x.sqrt(), x * x, x.exp(), x, x.min(1.0), (1.0 - x).abs()],
        ];
        for (index, (&got, wanted)) in got.iter().zip(wanted.as_flattened()).enumerate() {
            let got = f64::from(f32::from_bits(got));
            assert!(
                (got - wanted).abs() < 2e-6 * wanted.abs().max(1.0),
                "function {index} of {x} is {got}, not {wanted}"
            );
        }
    }
}

/// Sizes and alignments as the CUDA programming guide gives them.
fn layouts(backend: Backend) {
    let wanted = [
        (3, 1),
        (4, 4),
        (4, 4),
        (8, 8),
        (8, 8),
        (12, 4),
        (16, 16),
        (16, 16),
        (24, 8),
        (16, 16),
        (12, 4),
        (48, 16),
    ];
    check(backend, "layouts", "blocks = 1, block = 1", 1, |_| wanted.map(|(size, align)| size << 8 | align));
}

fn cpu_error(source: &str) -> String {
    let scene = scene_from(&scene_of("k", "blocks = 1, block = 64", 2), source);
    Session::new(&scene, &options(Backend::Cpu))
        .and_then(|mut session| session.export())
        .unwrap_err()
        .to_string()
}

fn the_cpu_names_what_it_lacks() {
    for (body, name) in [
        ("*out = surf2Dread<float>(0, 1, 2);", "`surf2Dread`"),
        ("asm volatile(\"trap;\");", "inline PTX"),
        ("*out = __fadd_rz(1, 2);", "`__fadd_rz`"),
    ] {
        let error = cpu_error(&format!("__global__ void k(float* out) {{ {body} }}"));
        assert_contains(&error, &[&format!("the CPU back end does not have {name}"), "scene.cu:"]);
    }
}

fn the_cpu_reports_threads_that_wait_for_ever() {
    let error = cpu_error(
        "__global__ void k(float* out) { if (threadIdx.x == 33) __syncwarp(); else __syncthreads(); }",
    );
    assert_contains(&error, &["step `k` failed", "thread 33 waits in a warp operation"]);
}
