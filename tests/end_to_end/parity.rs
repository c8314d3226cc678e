//! Code whose meaning a CPU would not share with a GPU unless it were made to.

use cugraft::{Backend, Session};

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        casts_saturate_as_ptx_defines,
        the_classic_volatile_reduction_is_right,
        large_structs_and_rounding_functions_saturate_too,
        a_lock_around_volatile_data_is_released,
        version_macros_are_defined,
    );
    register!(suite.test(&[]):
        volatile_code_joins_again_after_a_branch,
        the_reduction_is_right_wherever_the_stacks_are_mapped,
        a_write_past_dynamic_shared_memory_is_an_error,
        a_cast_gives_the_gpus_result_or_names_its_line,
    );
    register!(suite.test(&[Need::Nvrtc]):
        check_knows_the_limits_of_shared_memory,
        an_unset_constant_is_mentioned_once,
    );
}

fn stepped(toml: &str, source: &str, backend: Backend) -> Session {
    let scene = scene_from(&format!("{ANY_DRAW}{toml}"), source);
    let mut session = Session::new(&scene, &options(backend)).unwrap_or_else(|error| panic!("{error}"));
    session.step().unwrap();
    session
}

fn folder(toml: &str, source: &str) -> tempfile::TempDir {
    let buffer = "buffers.out = { type = 'int', count = 256 }";
    folder_with(&[("s.toml", &format!("source = 'k.cu'\n{ANY_DRAW}{buffer}\n{toml}")), ("k.cu", source)])
}

/// Rust's casts saturate too. PTX differs for NaN, and takes a narrow type from the low bits of 32.
fn casts_saturate_as_ptx_defines(backend: Backend) {
    let source = "template <class T> __device__ void cast(T x, long long* out) {
            out[0] = (int)x, out[1] = (unsigned)x, out[2] = (long long)x, out[3] = (unsigned long long)x;
            out[4] = make_uchar1(x).x, out[5] = (short)x;
        }
        __global__ void k(double* given, long long* out, unsigned long long* whole, double* back) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            const double offsets[] = {0, -1, 0.75, 300};
            const double magnitude = ldexp(1.0, i / 8 - 2) + offsets[i / 2 % 4];
            given[i] = i < 2 ? (i ? NAN : INFINITY) : i % 2 ? -magnitude : magnitude;
            __syncthreads();  // so that no compiler knows the value
            cast((float)given[i], out + 14 * i), cast(given[i], out + 14 * i + 6);
            out[14 * i + 12] = __double2int_rz(given[i]), out[14 * i + 13] = __float2ull_rz((float)given[i]);
            // Beside the halfway points between floats, where rounding twice would show.
            whole[i] = ((i % 2 ? 0xffffff8000000000 : 0x8000008000000000) >> i / 10) + i / 2 % 5 - 2;
            back[4 * i] = (float)whole[i], back[4 * i + 1] = (double)whole[i];
            back[4 * i + 2] = (float)(unsigned)whole[i], back[4 * i + 3] = (double)(unsigned)whole[i];
        }";
    let toml = "buffers.given = { type = 'double', count = 576 }
        buffers.out = { type = 'longlong', count = '14 * 576' }
        buffers.whole = { type = 'ulonglong', count = 576 }
        buffers.back = { type = 'double', count = '4 * 576' }
        steps = { kernel = 'k', blocks = 9, block = 64, args = ['given', 'out', 'whole', 'back'] }";
    let mut session = stepped(toml, source, backend);
    let cast = |x: f64, is_double: bool| -> [i64; 6] {
        let (int, uint) = if x.is_nan() && is_double { (i32::MIN, 1 << 31) } else { (x as i32, x as u32) };
        let (long, ulong) = if x.is_nan() { (i64::MIN, 1 << 63) } else { (x as i64, x as u64) };
        [int.into(), uint.into(), long, ulong as i64, (uint as u8).into(), (int as i16).into()]
    };
    for (x, got) in
        values::<f64>(&mut session, "given").into_iter().zip(values::<[i64; 14]>(&mut session, "out"))
    {
        let (single, double) = (cast((x as f32).into(), false), cast(x, true));
        assert_eq!(got[..], [&single[..], &double, &[double[0], single[3]]].concat(), "{x}");
    }
    for (x, got) in
        values::<u64>(&mut session, "whole").into_iter().zip(values::<[f64; 4]>(&mut session, "back"))
    {
        assert_eq!(got, [(x as f32).into(), x as f64, (x as u32 as f32).into(), (x as u32).into()], "{x:#x}");
    }
}

/// Which of the two happens depends on the compiler. The wrong number never does.
fn a_cast_gives_the_gpus_result_or_names_its_line() {
    // GCC needs more of AVX-512 for this vector than can be rewritten.
    let wide = "typedef float Wide __attribute__((vector_size(64))); *(Wide*)out *= x;";
    for (before, to, x, expected) in
        [(wide, "int", "3e9", i32::MAX), ("", "uchar", "-2", 0), ("", "uchar", "300", 44)]
    {
        let source =
            format!("__global__ void k(int* out, float x) {{ {before}\nprintf(\"got %d.\", ({to})x); }}");
        let folder =
            folder("params.x = 5.0\nsteps = { kernel = 'k', threads = 1, args = ['out', 'x'] }", &source);
        let export = "export s.toml --backend cpu --buffer out --out o.npy";
        assert_contains(&expect(0, &mut cugraft(folder.path(), export)).stdout, &["got 5."]);
        let output = cugraft(folder.path(), &format!("{export} --set x={x}")).output().unwrap();
        if output.status.success() {
            assert_contains(&String::from_utf8_lossy(&output.stdout), &[&format!("got {expected}.")]);
        } else {
            assert_contains(&String::from_utf8_lossy(&output.stderr), &["k.cu:2", "out of range"]);
        }
    }
}

const REDUCTION: &str = "__global__ void k(int* out) {
        __shared__ int s[256];
        const int t = threadIdx.x;
        s[t] = t, __syncthreads();
        for (int by = 128; by > 32; by /= 2, __syncthreads())
            if (t < by) s[t] += s[t + by];
        volatile int* v = s;
        if (t < 32) {
            v[t] += v[t + 32]; v[t] += v[t + 16]; v[t] += v[t + 8];
            v[t] += v[t + 4]; v[t] += v[t + 2]; v[t] += v[t + 1];
        }
        if (t == 0) out[blockIdx.x] = s[0];
    }";
const REDUCING: &str = "buffers.out = { type = 'int', count = 4 }
    steps = { kernel = 'k', blocks = 4, block = 256, args = 'out' }";

fn the_classic_volatile_reduction_is_right(backend: Backend) {
    assert_eq!(values::<i32>(&mut stepped(REDUCING, REDUCTION, backend), "out"), [255 * 128; 4]);
}

/// A thread's stack can lie just below the block's shared memory, and each process has another layout.
fn the_reduction_is_right_wherever_the_stacks_are_mapped() {
    let toml = format!("source = 'k.cu'\n{ANY_DRAW}{REDUCING}");
    let folder = folder_with(&[("s.toml", &toml), ("k.cu", REDUCTION)]);
    for _ in 0..16 {
        let export = "export s.toml --backend cpu --resolution 8x8 --buffer out --out out.npy";
        expect(0, &mut cugraft(folder.path(), export));
        let file = std::fs::read(folder.path().join("out.npy")).unwrap();
        assert!(file.ends_with(bytemuck::cast_slice(&[255 * 128; 4])));
    }
}

fn large_structs_and_rounding_functions_saturate_too(backend: Backend) {
    let source = "struct Matrix { float at[16]; };
        __global__ void k(long long* out, Matrix* all, float huge) {
            all[0] = all[1], all[2] = {};
            out[0] = (int)huge, out[1] = llrintf(huge), out[2] = llroundf(-huge), out[3] = lrint(2.5 + *all->at);
        }";
    let toml = "buffers.out = { type = 'longlong', count = 4 }
        buffers.all = { type = 'Matrix', count = 3 }
        steps = { kernel = 'k', blocks = 1, block = 1, args = ['out', 'all', 1e30] }";
    let expected = [i32::MAX.into(), i64::MAX, i64::MIN, 2];
    assert_eq!(values::<i64>(&mut stepped(toml, source, backend), "out"), expected);
}

/// GPUs before Volta did so. Later ones promise it only at `__syncwarp`, so this runs on the CPU alone.
fn volatile_code_joins_again_after_a_branch() {
    let backend = Backend::Cpu;
    let source = "template <class T> __device__ __noinline__ void fold(volatile T* s, int t) {
            s[t] += s[t + 32]; s[t] += s[t + 16]; s[t] += s[t + 8];
            s[t] += s[t + 4]; s[t] += s[t + 2]; s[t] += s[t + 1];
        }
        __device__ __noinline__ void add(volatile int* s, int t, int by) { s[t] += s[t + by]; }
        __global__ void k(int* out) {
            extern __shared__ double dynamic[];
            __shared__ volatile int guarded[64], strided[64], scanned[64];
            const int t = threadIdx.x, lane = t % 32, first = t - lane;
            dynamic[t] = guarded[t] = strided[t] = scanned[t] = t * t;
            __syncthreads();
            if (t < 32) fold(dynamic, t);
            if (t == 0) out[192] = dynamic[0];
            if (lane < 16) guarded[t] += guarded[t + 16];
            if (lane < 8) add(guarded, t, 8);
            if (lane < 4) guarded[t] += guarded[t + 4];
            if (lane < 2) guarded[t] += guarded[t + 2];
            if (lane < 1) add(guarded, t, 1);
            out[t] = guarded[first];
            for (int by = 1; by < 32; by *= 2)
                if (lane % (2 * by) == 2 * by - 1) add(strided, t, -by);
            out[64 + t] = strided[first + 31];
            for (int by = 1; by < 32; by *= 2) {
                const int own = scanned[t];
                if (lane >= by) scanned[t] = own + scanned[t - by];
            }
            out[128 + t] = scanned[t];
        }";
    let toml = "buffers.out = { type = 'int', count = 193 }
        steps = { kernel = 'k', blocks = 1, block = 64, shared_bytes = 512, args = 'out' }";
    let sum = |first: i32, last: i32| (first..=last).map(|t| t * t).sum::<i32>();
    let of_warp = || (0..64).map(|t| sum(t / 32 * 32, t | 31));
    let scan = (0..64).map(|t| sum(t / 32 * 32, t));
    let expected: Vec<_> = of_warp().chain(of_warp()).chain(scan).chain([sum(0, 63)]).collect();
    assert_eq!(values::<i32>(&mut stepped(toml, source, backend), "out"), expected);
}

fn a_lock_around_volatile_data_is_released(backend: Backend) {
    let source = "__global__ void k(int* out) {
            volatile int* count = out + 1;
            while (atomicCAS(out, 0, 1) != 0) {}
            *count = *count + 1;
            __threadfence();
            atomicExch(out, 0);
        }";
    let toml = "buffers.out = { type = 'int', count = 2 }
        steps = { kernel = 'k', blocks = 3, block = 64, args = 'out' }";
    assert_eq!(values::<i32>(&mut stepped(toml, source, backend), "out"), [0, 192]);
}

fn version_macros_are_defined(backend: Backend) {
    let source = "#include <cuda.h>
        __global__ void k(int* out) {
            out[0] = CUDART_VERSION, out[1] = CUDA_VERSION;
            out[2] = 1000 * __CUDACC_VER_MAJOR__ + 10 * __CUDACC_VER_MINOR__;
        }";
    let toml =
        "buffers.out = { type = 'int', count = 3 }\nsteps = { kernel = 'k', threads = 1, args = 'out' }";
    let versions = values::<i32>(&mut stepped(toml, source, backend), "out");
    assert!(versions[0] >= 12000 && versions == [versions[0]; 3], "{versions:?}");
}

const SHARED: &str = "template <int N> __device__ __noinline__ int swap(int x) {
        __shared__ int own[N];
        own[threadIdx.x] = x, __syncthreads();
        return own[x];
    }
    template <int N> __global__ void fixed(int* out) { *out = swap<N>(*out); }
    template <int N> __global__ void both(int* out) {
        extern __shared__ int dynamic[];
        dynamic[threadIdx.x] = swap<N>(*out), __syncthreads();
        *out = dynamic[0];
    }";

fn shared_scene(step: &str) -> tempfile::TempDir {
    folder(
        &format!(
            "steps = [{{ kernel = 'fixed<12288>', threads = 64, args = 'out' }},
                      {{ {step}, blocks = 1, block = 64, args = 'out' }}]"
        ),
        SHARED,
    )
}

fn check_knows_the_limits_of_shared_memory() {
    for target in ["--backend cpu", "--sm 90"] {
        let check = |status, step: &str| {
            expect(status, &mut cugraft(shared_scene(step).path(), &format!("check s.toml {target}"))).stderr
        };
        check(0, "kernel = 'both<256>', shared_bytes = '226 * 1024'");
        assert_contains(&check(1, "kernel = 'fixed<12289>'"), &["fixed", "shared"]);
        assert_contains(&check(1, "kernel = 'both<256>'"), &["`both<256>`", "no `shared_bytes`", "s.toml:"]);
        let too_much = check(1, "kernel = 'both<256>', shared_bytes = '226 * 1024 + 4'");
        assert_contains(&too_much, &["besides its own 1024", "s.toml:"]);
    }
}

fn a_write_past_dynamic_shared_memory_is_an_error() {
    let export = |status, bytes: u32| {
        let folder = shared_scene(&format!("kernel = 'both<64>', shared_bytes = {bytes}"));
        expect(status, &mut cugraft(folder.path(), "export s.toml --backend cpu --buffer out --out o.npy"))
            .stderr
    };
    export(0, 256);
    assert_contains(&export(1, 252), &["both<64>", "wrote 256 bytes", "`shared_bytes` is 252"]);
}

fn an_unset_constant_is_mentioned_once() {
    let source = "__constant__ float scale, zero = 0, table[2] = {}, given, unread;
        namespace sim { static __constant__ struct { int a, b; } pair; }
        __device__ int counter;
        __global__ void k(int* out) { *out = scale + zero + table[*out] + given + sim::pair.b + counter++; }
        __global__ void again(int* out) { *out = scale; }
        __global__ void unused(int* out) { *out = unread; }";
    let toml = "constants.given = 2
        steps = [{ kernel = 'k', threads = 1, args = 'out' },
                 { kernel = 'again', threads = 1, args = 'out' }]";
    for target in ["--backend cpu", "--sm 90"] {
        let said =
            expect(0, &mut cugraft(folder(toml, source).path(), &format!("check s.toml {target}"))).stderr;
        let notes =
            said.lines().filter_map(|line| line.strip_prefix("note: nothing sets the `__constant__` "));
        assert_eq!(
            Vec::from_iter(notes.filter_map(|it| it.split('`').nth(1))),
            ["scale", "sim::pair"],
            "{said}"
        );
    }
}
