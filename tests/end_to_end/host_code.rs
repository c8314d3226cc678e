//! Files as people write them for `nvcc`, and what is said when they cannot be compiled.

use std::{fs, path::Path, process::Command};

use cugraft::{Backend, Scene, Session};
use cugraft_kernels::{Cache, Compiler, Request, Sources};
use tempfile::TempDir;

use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, data, folder_with, options,
        process::{Running, backend_flag, cugraft, expect},
        values,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[Need::Nvcc]): a_whole_program_runs_its_kernels_and_no_host_code);
    register!(suite.on_each_backend(&[Need::Nvcc, Need::Xvfb]): the_window_follows_a_file_with_host_code);
    register!(suite.test(&[Need::Nvcc]):
        a_whole_program_compiles_for_sm_90,
        every_compiler_tells_the_same_of_a_source,
        every_reusable_step_compiles_beside_host_code,
        the_cache_follows_the_systems_headers,
        each_mistake_is_named_truly,
        a_scenes_texture_is_kept_from_the_hardware,
        what_is_not_installed_is_named_with_its_remedy,
    );
    register!(suite.test(&[]): a_failed_assertion_beside_host_code_is_an_error);
}

const TARGETS: [&str; 2] = ["--sm 90", "--backend cpu"];

/// A scene that runs the kernel `k` of `source` on a buffer of floats.
fn scene_of(source: &str) -> TempDir {
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}buffers.out = {{ type = 'float', count = 1 }}
         steps = {{ kernel = 'k', threads = 1, args = 'out' }}"
    );
    folder_with(&[("s.toml", &toml), ("k.cu", source)])
}

fn check(folder: &Path, target: &str) -> Command {
    cugraft(folder, &format!("check s.toml {target}"))
}

fn compilers(cache: &Cache) -> [Compiler; 2] {
    [Compiler::for_gpu(90, u32::MAX), Compiler::for_cpu()].map(|it| it.unwrap().with_cache(cache.clone()))
}

fn a_whole_program_runs_its_kernels_and_no_host_code(backend: Backend) {
    let path = data("sources/springs.toml");
    let mut session = Session::new(&Scene::load(&path).unwrap(), &options(backend)).unwrap();
    (0..3).for_each(|_| session.step().unwrap());
    assert_eq!(values::<f32>(&mut session, "out"), [257.0, 5.25, 13.0, 1.0]);
    for (i, body) in (0u8..).zip(values::<[f32; 5]>(&mut session, "bodies")) {
        let speed = if i == 63 { -189.0 } else { 3.0 };
        assert_eq!((body[0], body[3], body[4].to_bits()), (i.into(), speed, i.into()));
    }
    let folder = folder_with(&[]);
    let mut export = cugraft(folder.path(), "export --out x.ply");
    assert_eq!(expect(0, export.arg(path).arg(backend_flag(backend))).stdout.find("host code"), None);
}

fn a_whole_program_compiles_for_sm_90() {
    let finished = expect(0, &mut cugraft(&data("sources"), "check springs.toml --sm 90"));
    assert_contains(&finished.stderr, &["compiled by nvcc"]);
    assert_eq!(finished.stdout, "springs: no mistakes found\n");
}

fn the_window_follows_a_file_with_host_code(backend: Backend) {
    let source = "#include <iostream>\n#include \"v.h\"
        __global__ void k(float* out) { if (*out != V) printf(\"value %g\\n\", *out = V); }
        int main() { k<<<1, 1>>>(nullptr); std::cout << V; }";
    let (folder, x) = (scene_of(source), Xvfb::start());
    let save = |text| fs::write(folder.path().join("v.h"), text).unwrap();
    save("#define V 1");
    let mut command = cugraft(folder.path(), "s.toml --resolution 200x200");
    let mut window = Running::start(command.arg(backend_flag(backend)).env("DISPLAY", &x.display));
    window.wait_for("the first value", |it| it.stdout().contains("value 1\n"));
    save("#define V 2\nint wrong = mispelt;");
    window.wait_for("the mistake", |it| it.stderr().contains("mispelt"));
    save("#define V 3");
    window.wait_for("the mended value", |it| it.stdout().contains("value 3\n"));
}

/// NVRTC, which the other tests check against the ABI, is the reference.
fn every_compiler_tells_the_same_of_a_source() {
    let device_code = "struct Inner { char flag; double2 d[2]; };
        struct Base { float q; __device__ virtual float f() const { return q; } };
        struct All : Base { Inner in; union { int i; float x; }; unsigned low : 3, high : 7; All* next; };
        __constant__ float unset, given = 2;
        namespace sim { __constant__ int set[4]; }
        __global__ void plain(const All* __restrict__ all, uint3* to, int64_t n, bool b) {
            __shared__ int s[5];
            s[n] = all->i;
            __syncthreads();
            to->x = s[b] * unset * given * sim::set[1];
        }
        __global__ void dynamic(int** p) { extern __shared__ int d[]; *p = new int(d[1]); }\n";
    let mut request = Request::new();
    request.type_named("All");
    request.kernel("plain", 64);
    request.kernel("dynamic", 64);
    request.variable("sim::set", cugraft_kernels::Form::Items(vec![cugraft_kernels::Form::Word]));
    let told = |compiler: &Compiler, rest: &str| {
        let sources = Sources::from_text("k.cu", &format!("{device_code}{rest}"));
        let program = compiler.compile(&sources, &request).unwrap_or_else(|error| panic!("{error}"));
        let kernels = program.kernels().iter().map(|it| {
            let shared = (it.static_shared_bytes(), it.has_dynamic_shared());
            format!("{:?} {shared:?} {}", it.parameters, it.may_store_own_addresses())
        });
        let (types, unset) = (program.types(), program.unset_constants());
        let facts = format!("{:#?} {types:?} {unset:?}", Vec::from_iter(kernels));
        assert!(!program.has_mutable_globals() && unset == ["unset"], "{}: {facts}", program.compiler());
        (facts, program)
    };
    let host_code = "#include <vector>\nstd::vector<int> v(3);\nint main() { dynamic<<<1, 1>>>(nullptr); }";
    let [gpu, cpu] = compilers(&Cache::disabled());
    let (reference, by_nvrtc) = told(&gpu, "");
    let (facts, by_nvcc) = told(&gpu, host_code);
    assert!(by_nvrtc.compiler().starts_with("NVRTC") && by_nvcc.compiler().starts_with("nvcc"));
    assert_eq!(facts, reference);
    assert_eq!(told(&cpu, host_code).0, reference);
    // The driver finds the variable by this name.
    let symbol = format!("\0{}\0", by_nvcc.kernels()[2].variable.as_ref().unwrap());
    assert!(symbol.contains("set"), "{symbol}");
    assert!(by_nvcc.images()[0].windows(symbol.len()).any(|it| it == symbol.as_bytes()), "{symbol}");
}

/// A step on the user's own struct is compiled with the user's sources, and `nvcc` wants every `__device__`.
fn every_reusable_step_compiles_beside_host_code() {
    let (sources, request) = crate::compiling::every_reusable_step("#include <vector>");
    let [gpu, _] = compilers(&Cache::from_environment());
    let program = gpu.compile(&sources, &request).unwrap_or_else(|error| panic!("{error}"));
    assert!(program.compiler().starts_with("nvcc"));
}

fn the_cache_follows_the_systems_headers() {
    let cache = tempfile::tempdir().unwrap();
    for compiler in compilers(&Cache::in_folder(cache.path())) {
        // No shell may see this name. The first file marks a folder that is left to the compiler.
        let system = "a b,$(false)'\"";
        let folder = folder_with(&[
            (&format!("{system}/thrust/version.h"), ""),
            (&format!("{system}/thrust/size.h"), "#include <mine.h>\n#define SIZE ONE"),
            ("own/mine.h", "#define ONE 1"),
            ("time.h", "#error the system has a header of this name"),
            ("near.h", "#define NEAR 10"),
            (
                "k.cu",
                "#include <thrust/size.h>\n#include <time.h>\n#include <near.h>\n#define OTHER <deque>
                 #include OTHER\n#if __has_include(<list>) && !__has_include(<absent>)
                 __global__ void k(char (*)[SIZE + NEAR]) {}\n#endif",
            ),
        ]);
        let compile = || {
            let paths = [folder.path().join("k.cu")];
            let folders = [system, "own"].map(|name| folder.path().join(name));
            let sources = Sources::gather_searching(&paths, &folders, |it| fs::read_to_string(it)).unwrap();
            let mut request = Request::new();
            request.kernel("k", 1);
            let program = compiler.compile(&sources, &request).unwrap_or_else(|error| panic!("{error}"));
            (program.kernels()[0].parameters[0].element.bytes, program.was_cached())
        };
        assert_eq!([compile(), compile()], [(11, false), (11, true)]);
        fs::write(folder.path().join(system).join("thrust/size.h"), "#define SIZE 20").unwrap();
        assert_eq!(compile(), (30, false));
    }
}

/// A source, and what the message must say on every back end.
const MISTAKES: &[(&str, &[&str])] = &[
    // NVRTC takes `twice` for device code, and nvcc does not.
    (
        "float twice(float x) { return 2 * x; }
         __global__ void k(float* p) { *p = twice(1);\n*p = halfway; }",
        &["do not compile", "k.cu:3", "halfway"],
    ),
    (
        "#include <vector>\nvoid f() { std::vector<int> v; }\n__global__ void k(float* p) { *p = nvals; }",
        &["do not compile", "k.cu:3", "nvals"],
    ),
    ("__global__ void k(float* p) { ssize_t n = 1;\n*p = n * cube; }", &["do not compile", "k.cu:2", "cube"]),
    ("#include <vector>\n#include <gone.h>", &["cannot find the header `gone.h`", "k.cu:2", "`include`"]),
    (
        "__global__ void child() {}\n__global__ void k(float* p) {\n  child<<<1, 1>>>();\n}",
        &["neither back end has launches from a kernel", "k.cu:3"],
    ),
    (
        "#include <cooperative_groups.h>
      __global__ void k(float* p) { cooperative_groups::this_grid().sync(); }",
        &["neither back end has a grid-wide sync", "k.cu:2"],
    ),
    (
        "__global__ void k(float* p) {}\ntexture<float, 2, cudaReadModeElementType> old;",
        &["neither back end has texture references", "k.cu:2", "[textures]"],
    ),
    (
        "namespace sim { struct A; __device__ float elsewhere(A*); }
      __global__ void k(float* p) { *p = sim::elsewhere(nullptr); }",
        &["`sim::elsewhere`, which is declared and never defined", "k.cu:1", "`source`"],
    ),
    (
        "#include <vector>\n__device__ float far(float);\n__global__ void k(float* p) { *p = far(1); }",
        &["`far`, which is declared and never defined", "k.cu:2"],
    ),
    (
        "extern __device__ float far[2];\n__global__ void k(float* p) { *p = far[1]; }",
        &["`far`, which is declared and never defined", "k.cu:1"],
    ),
    (
        "__global__ void k(float* p) {}\n__global__ void k() {}",
        &["`k` is not the whole name of exactly one kernel", "s.toml:", "Overloaded"],
    ),
    (
        "#include <vector>\nconst float root = rand();\n__global__ void k(float* p) { *p = root; }",
        &["do not compile", "root"],
    ),
];

fn each_mistake_is_named_truly() {
    for target in TARGETS {
        for (source, parts) in MISTAKES {
            let said =
                expect(1, &mut check(scene_of(source).path(), target)).stderr.replace("k.cu(", "k.cu:");
            assert_contains(&said, parts);
            assert!(!said.contains("does not have") && !said.contains("twice"), "{said}");
        }
        let right = "extern __device__ float near;\nvoid k();\n__global__ void k(float* p) { *p = near; }
            __device__ float near;";
        expect(0, &mut check(scene_of(right).path(), target));
    }
}

fn a_scenes_texture_is_kept_from_the_hardware() {
    let toml = format!(
        "source = 'k.cu'\n{ANY_DRAW}buffers.out = {{ type = 'float', count = 1 }}\ntextures.t.buffer = 'out'
         steps = {{ kernel = 'k', threads = 1, args = ['out', 't'] }}"
    );
    let kernel = "__global__ void k(float* p, cudaTextureObject_t t) {\n*p = tex1DLod<float>(t, 0, 0); }";
    for source in [kernel.into(), format!("{kernel}\n#include <vector>")] {
        let folder = folder_with(&[("s.toml", &toml), ("k.cu", &source)]);
        for target in TARGETS {
            assert_contains(&expect(1, &mut check(folder.path(), target)).stderr, &["`tex1DLod`", "k.cu:2"]);
        }
    }
}

fn what_is_not_installed_is_named_with_its_remedy() {
    let kernel = "__global__ void k(float* p) {}";
    let launch = format!("{kernel}\nint main() {{\n float* p; cudaMalloc(&p, 4);\n k<<<1, 1>>>(p);\n}}");
    let child = "__global__ void k(float* p) {\n k<<<1, 1>>>(p);\n}";
    let curand = format!("#include <curand_kernel.h>\n{kernel}");
    let [gpu, cpu] = TARGETS;
    let cases: [(&str, &str, &[&str]); 7] = [
        (gpu, &launch, &["host code needs nvcc", "CUGRAFT_TOOLKIT", "k.cu:", "cuda-toolkit[nvcc,cccl]=="]),
        (cpu, &launch, &["host code needs NVIDIA's headers", "k.cu:3", "pip install", "__CUDACC_RTC__"]),
        (gpu, "#include <iostream>", &["needs nvcc", "k.cu:1  #include <iostream>"]),
        (gpu, "#include <glm/glm.hpp>", &["cannot find the header `glm/glm.hpp`", "nvcc", "`include`"]),
        (gpu, child, &["neither back end has launches from a kernel", "k.cu:2"]),
        (gpu, &curand, &["`curand_kernel.h` is not installed", "k.cu:1", "curand]=="]),
        (cpu, &curand, &["`curand_kernel.h` is not installed", "k.cu:1", "curand]=="]),
    ];
    let without = |status, target, source: &str| {
        let folder = scene_of(source);
        let mut command = check(folder.path(), target);
        command.env_remove("CPATH").env_remove("CPLUS_INCLUDE_PATH");
        expect(status, command.env("CUGRAFT_TOOLKIT", folder.path())).stderr
    };
    for (target, source, parts) in cases {
        assert_contains(&without(1, target, source), parts);
    }
    // The CPU needs nothing of NVIDIA's for C++'s own library.
    without(0, cpu, &format!("#include <cuda_runtime.h>\n#include <iostream>\n{kernel}"));
}

fn a_failed_assertion_beside_host_code_is_an_error() {
    let folder =
        scene_of("#include <vector>\n#include <cassert>\n__global__ void k(float* p) { assert(*p > 7); }");
    let failed = expect(1, &mut cugraft(folder.path(), "export s.toml --backend cpu --out x.ply"));
    assert_contains(&failed.stderr, &["step `k` failed", "assertion `*p > 7` failed"]);
}
