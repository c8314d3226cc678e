//! Headers that kernels include: NVIDIA's own, and those of cugraft's that stand for C++'s and for half
//! precision.

use std::{fs, os::unix::fs::symlink, path::Path};

use cugraft::{Backend, Scene, Session};
use cugraft_kernels::Compiler;
use tempfile::TempDir;

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect},
        read, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::Nvcc]):
        limits_and_traits_are_those_of_the_standard_library,
        halves_round_as_ieee_754_says,
        curand_gives_philoxs_published_numbers,
    );
    register!(suite.on_each_backend(&[Need::Nvrtc]): a_source_may_declare_int64_t_as_long_long);
    register!(suite.test(&[Need::Nvcc]):
        nvrtc_takes_cub_and_libcudacxx_with_no_nvcc,
        the_cpu_names_the_headers_it_lacks,
    );
    register!(suite.test(&[Need::Nvcc, Need::Gpu]): cub_sums_a_block_under_either_compiler);
}

fn write(source: &str, kernel: &str, threads: u32, (element, count): (&str, u32)) -> TempDir {
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}buffers.out = {{ type = '{element}', count = {count} }}
         steps = {{ kernel = '{kernel}', threads = {threads}, block = {}, args = 'out' }}",
        threads.min(64)
    );
    folder_with(&[("s.toml", &toml), ("k.cu", source)])
}

fn output<T: bytemuck::Pod>(folder: &Path, backend: Backend) -> Vec<T> {
    let mut session = Session::new(&Scene::load(folder.join("s.toml")).unwrap(), &options(backend)).unwrap();
    session.step().unwrap();
    values(&mut session, "out")
}

/// `nvcc` would hide a failure of NVRTC's, by taking its place.
#[track_caller]
fn assert_nvrtc_compiles(folder: &Path) {
    let said = expect(0, &mut cugraft(folder, "check s.toml --sm 90")).stderr;
    assert!(!said.contains("compiled by"), "{said}");
}

fn limits_and_traits_are_those_of_the_standard_library(backend: Backend) {
    let integer = |least: f64, most: f64, digits: f64| {
        let sign = f64::from(u8::from(least < 0.0));
        [least, least, most, 0.0, 0.0, 0.0, digits, (digits * 2f64.log10()).floor(), sign, 0.0]
    };
    let single = [f32::MIN, f32::MIN_POSITIVE, f32::MAX, f32::EPSILON, f32::INFINITY, f32::from_bits(1)];
    let double = [f64::MIN, f64::MIN_POSITIVE, f64::MAX, f64::EPSILON, f64::INFINITY, f64::from_bits(1)];
    let wanted = [
        &single.map(f64::from)[..],
        &[f32::MANTISSA_DIGITS.into(), f32::DIGITS.into(), 1.0, 1.0],
        &double,
        &[f64::MANTISSA_DIGITS.into(), f64::DIGITS.into(), 1.0, 1.0],
        &integer(-128.0, 127.0, 7.0),
        &integer(0.0, 65535.0, 16.0),
        &integer(i32::MIN.into(), i32::MAX.into(), 31.0),
        &integer(i64::MIN as f64, i64::MAX as f64, 63.0),
        &integer(0.0, u64::MAX as f64, 64.0),
    ];
    let source = read("sources/traits.cu");
    // The first has cugraft's headers or fails, and the second has the system's.
    let own = format!("#ifndef __CUDACC_RTC__\n#error\n#endif\n{source}");
    for source in [own, format!("#include <vector>\n{source}")] {
        let folder = write(&source, "limits", 1, ("double", 70));
        expect(0, &mut cugraft(folder.path(), "check s.toml --sm 90"));
        assert_eq!(output::<f64>(folder.path(), backend), wanted.concat());
    }
}

/// The value of a half's bits. Infinity counts as the next power of two, as it does in rounding.
fn magnitude(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    if exponent == 0 { fraction * 2f64.powi(-24) } else { (1024.0 + fraction) * 2f64.powi(exponent - 25) }
}

fn widened(bits: u16) -> f64 {
    let size = match bits & 0x7fff {
        0x7c00 => f64::INFINITY,
        0x7c01.. => f64::NAN,
        finite => magnitude(finite),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// The halves next to `x` towards zero and away from it, and the nearest, by a search of all `sizes`.
fn neighbours(x: f64, sizes: &[f64]) -> [u16; 3] {
    if x.is_nan() {
        return [0x7fff; 3];
    }
    let inner = sizes[..0x7c00].partition_point(|&size| size <= x.abs()) - 1;
    let outer = inner + usize::from(sizes[inner] < x.abs());
    let middle = (sizes[inner] + sizes[outer]) / 2.0;
    let is_outer = x.abs() > middle || x.abs() == middle && inner % 2 == 1;
    [inner, outer, if is_outer { outer } else { inner }]
        .map(|it| it as u16 | u16::from(x.is_sign_negative()) << 15)
}

fn halves_round_as_ieee_754_says(backend: Backend) {
    let folder = write(&read("sources/halves.cu"), "halves", 65536, ("ushort", 12 * 65536));
    assert_nvrtc_compiles(folder.path());
    let sizes = Vec::from_iter((0..=0x7c00).map(magnitude));
    let nearest = |x| neighbours(x, &sizes)[2];
    for (i, got) in (0u32..).zip(output::<[u16; 12]>(folder.path(), backend)) {
        let [a, b, c] =
            [i, i.wrapping_mul(40503), i.wrapping_mul(2_654_435_761) >> 16].map(|it| widened(it as u16));
        let wide = f64::from(f32::from_bits((i & 0x8000) << 16 | (0x3200_0000 + (i & 0x7fff) * 0x3000)));
        let [inner, outer, near] = neighbours(wide, &sizes);
        let (up, down) = if wide < 0.0 { (inner, outer) } else { (outer, inner) };
        let is_less = a < b;
        let tests = u16::from(is_less) + 2 * u16::from(a != b) + 4 * u16::from(!is_less);
        let arithmetic = [a + b, a * b, a * b + c, a.max(b), a.floor()].map(nearest);
        let rest = [near, inner, up, down, i as u16 ^ 1, a.round_ties_even() as i16 as u16, tests];
        assert_eq!(got[..], [&arithmetic[..], &rest].concat(), "{a}, {b}, {c} and {wide}");
    }
}

fn curand_gives_philoxs_published_numbers(backend: Backend) {
    let source = "#include <curand_kernel.h>
        __global__ void k(uint4* out) {
            curandStatePhilox4_32_10_t philox;
            curand_init(0, 0, 0, &philox);
            out[0] = curand4(&philox);
            curandState state;
            curand_init(1, 2, 3, &state);
            float squares = 0;
            for (int i = 0; i < 10000; ++i) squares += powf(curand_normal(&state), 2);
            out[1].x = squares;
        }";
    let folder = write(source, "k", 1, ("uint4", 2));
    assert_nvrtc_compiles(folder.path());
    let out = output::<u32>(folder.path(), backend);
    assert_eq!(out[..4], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    // Four standard deviations.
    assert!(out[4].abs_diff(10_000) < 566, "{}", out[4]);
}

fn a_source_may_declare_int64_t_as_long_long(backend: Backend) {
    let source = "typedef long long int64_t;\nusing uint64_t = unsigned long long;
        __global__ void k(int64_t* out) { *out = min(int64_t(5), INT64_MAX); atomicAdd((uint64_t*)out, 1); }";
    let folder = write(source, "k", 1, ("longlong", 1));
    assert_nvrtc_compiles(folder.path());
    assert_eq!(output::<i64>(folder.path(), backend), [6]);
}

const BLOCK_SUM: &str = "#include <cub/block/block_reduce.cuh>\n#include <cuda/std/array>\n#include <cstdint>
    __global__ void k(int64_t* out) {
        using Reduce = cub::BlockReduce<int64_t, 64>;
        __shared__ typename Reduce::TempStorage storage;
        const cuda::std::array<cuda::std::int64_t, 2> own = {threadIdx.x, 1};
        const int64_t sum = Reduce(storage).Sum(own[0] + own[1]);
        if (threadIdx.x == 0) *out = sum;
    }";

fn nvrtc_takes_cub_and_libcudacxx_with_no_nvcc() {
    let headers = Compiler::for_cpu().unwrap().host_code_support().unwrap();
    let folder = write(BLOCK_SUM, "k", 64, ("longlong", 1));
    fs::create_dir(folder.path().join("toolkit")).unwrap();
    symlink(headers.split_once(", at ").unwrap().1, folder.path().join("toolkit/include")).unwrap();
    let mut check = cugraft(folder.path(), "check s.toml --sm 90");
    assert!(!expect(0, check.env("CUGRAFT_TOOLKIT", folder.path().join("toolkit"))).stderr.contains("nvcc"));
}

fn cub_sums_a_block_under_either_compiler() {
    // `nvcc` is the quicker with CUB, and only NVRTC takes a function with no `__device__`.
    for more in ["", "int one() { return 1; }\n__global__ void other(int* p) { *p = one(); }"] {
        let folder = write(&format!("{BLOCK_SUM}\n{more}"), "k", 64, ("longlong", 1));
        assert_eq!(output::<i64>(folder.path(), Backend::Cuda), [64 * 65 / 2]);
    }
}

fn the_cpu_names_the_headers_it_lacks() {
    let kernel = |body| format!("__global__ void k(float* p) {{\n{body} }}");
    let sobol = kernel("curandStateSobol32 s{}; *p = curand_normal(&s);");
    for (source, name, line) in [
        (format!("#include <cub/cub.cuh>\n{}", kernel("")), "`cub/cub.cuh`", "k.cu:1"),
        (format!("#include <vector>\n#include <cuda/barrier>\n{}", kernel("")), "`cuda/barrier`", "k.cu:2"),
        (format!("#include <vector>\n{}", kernel("asm(\"trap;\");")), "inline PTX", "k.cu:3"),
        (format!("#include <vector>\n{}", kernel("*p = erfinvf(*p);")), "`erfinvf`", "k.cu:3"),
        (format!("#include <curand_kernel.h>\n{sobol}"), "`erfcinvf`", ""),
    ] {
        let folder = write(&source, "k", 1, ("float", 1));
        let said = expect(1, &mut cugraft(folder.path(), "check s.toml --backend cpu")).stderr;
        assert_contains(&said, &[&format!("the CPU back end does not have {name}"), line]);
    }
}
