//! NVRTC, signatures and the cache. None of it needs a GPU.

use std::{fs, path::Path};

use cugraft_kernels::{Cache, Compiler, Program, Request, Sources};

use crate::{
    register,
    support::{Need, Suite, data, folder_with},
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Nvrtc]):
        every_kernel_compiles_for_sm_90_with_the_signature_that_the_cpu_sees,
        every_reusable_step_compiles_for_sm_90,
        only_variables_that_can_change_count_as_hidden_state,
        the_cache_keeps_targets_apart,
    );
    register!(suite.test(&[]):
        the_cache_follows_sources_headers_and_options,
        a_damaged_or_unwritable_cache_only_costs_time
    );
}

fn nvrtc(architecture: u32) -> Compiler {
    Compiler::for_gpu(architecture, u32::MAX).unwrap().with_cache(Cache::disabled())
}

fn gather(path: &Path) -> Sources {
    Sources::gather(&[path.into()], |path| fs::read_to_string(path)).unwrap()
}

fn compile_all(compiler: &Compiler, sources: &Sources, block_threads: u32) -> Program {
    let mut request = Request::new();
    let is_nbody = sources.words().any(|word| word == "softening");
    let name = |name: String| if is_nbody && name == "accelerate" { name + "<double>" } else { name };
    sources.kernel_names().into_iter().for_each(|it| _ = request.kernel(&name(it), block_threads));
    compiler.compile(sources, &request).unwrap_or_else(|error| panic!("{error}"))
}

fn every_kernel_compiles_for_sm_90_with_the_signature_that_the_cpu_sees() {
    let built_in = folder_with(&cugraft_assets::files().collect::<Vec<_>>());
    let (gpu, cpu) = (nvrtc(90), Compiler::for_cpu().unwrap());
    for folder in [built_in.path(), &data("scenes"), &data("kernels")] {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let paths: Vec<_> = paths.filter(|path| path.extension().unwrap() == "cu").collect();
        // It calls functions of another file.
        let paths: Vec<_> = paths.into_iter().filter(|path| !path.ends_with("collisions.cu")).collect();
        assert!(!paths.is_empty());
        for path in paths {
            let [on_gpu, on_cpu] = [&gpu, &cpu].map(|compiler| compile_all(compiler, &gather(&path), 256));
            assert_eq!(
                on_gpu.kernels().len(),
                fs::read_to_string(&path).unwrap().matches("__global__").count()
            );
            assert!(on_gpu.compiler().starts_with("NVRTC"), "{}", path.display());
            assert_eq!(on_gpu.images()[0][18], 190, "a cubin is an ELF file for machine 190");
            assert!(!on_gpu.has_mutable_globals() && !on_cpu.has_mutable_globals(), "{}", path.display());
            for (a, b) in on_gpu.kernels().iter().zip(on_cpu.kernels()) {
                assert_eq!(a.parameters, b.parameters, "{}", a.name);
            }
        }
    }
}

/// Asks for each kernel of a file of reusable steps.
fn request_steps(request: &mut Request, file: &str, text: &str) {
    let arguments = |kernel: &str| match kernel {
        "fill" => "<short, 3>",
        "clear" | "copy" | "exchange" | "add_faces" => "<float3>",
        "of_grid" | "finish" => "<float3, float4>",
        "fold_tiles" => "<cugraft::prefix::Greatest<double>>",
        "join_tiles" => "<cugraft::prefix::Least<unsigned>>",
        "scan" | "scan_exactly" | "join_exactly" | "set_flags" => "<long long>",
        "compact" => "<float3, bool>",
        "check_and_count" => "<unsigned>",
        "count_digits" => "<double>",
        "place_keys" => "<int, float3, true>",
        "draw" => "<double, 3, true>",
        _ => "",
    };
    for kernel in Sources::from_text(file, text).kernel_names() {
        request.kernel(&format!("cugraft::{file}::{kernel}{}", arguments(&kernel)), 256);
    }
}

/// `source` after all of those files, and a request for all their kernels.
pub fn every_reusable_step(source: &str) -> (Sources, Request) {
    let mut request = Request::new();
    let mut all = String::new();
    for (file, text) in cugraft_assets::step_files() {
        request_steps(&mut request, file, text);
        all += text;
    }
    (Sources::from_text("k.cu", source).after("steps.cu", &all), request)
}

fn every_reusable_step_compiles_for_sm_90() {
    for (file, text) in cugraft_assets::step_files() {
        let uses = |other| matches!((file, other), ("colours", "arrays") | ("sort", "prefix"));
        let before = cugraft_assets::step_files().find(|&(name, _)| uses(name));
        let sources = Sources::from_text(file, &[before.map_or("", |(_, text)| text), text].concat());
        let mut request = Request::new();
        request_steps(&mut request, file, text);
        let program = nvrtc(90).compile(&sources, &request).unwrap_or_else(|error| panic!("{error}"));
        assert!(
            program.compiler().starts_with("NVRTC")
                && program.kernels().len() == text.matches("__global__").count()
                && !program.has_mutable_globals(),
            "{file}"
        );
    }
}

fn only_variables_that_can_change_count_as_hidden_state() {
    for (before, body, hidden) in [
        ("constexpr float K = 2; const int N = 3;", "*out = K * N * sinf(*out); printf(\"x\");", false),
        ("__device__ float total;", "total += *out;", true),
        ("namespace a { static __device__ int next = 4; }", "*out = a::next++;", true),
        ("", "static int calls; *out = ++calls;", true),
    ] {
        let sources =
            Sources::from_text("k.cu", &format!("{before}\n__global__ void k(float* out) {{ {body} }}"));
        for compiler in [nvrtc(90), Compiler::for_cpu().unwrap()] {
            assert_eq!(
                compile_all(&compiler, &sources, 1).has_mutable_globals(),
                hidden,
                "{}: {body}",
                compiler.version()
            );
        }
    }
}

fn the_cache_keeps_targets_apart() {
    let (cache, sources) = (tempfile::tempdir().unwrap(), gather(&data("scenes/ripple.cu")));
    let was_cached = |compiler: Compiler| {
        compile_all(&compiler.with_cache(Cache::in_folder(cache.path())), &sources, 256).was_cached()
    };
    assert_eq!(
        [nvrtc(90), nvrtc(80), Compiler::for_cpu().unwrap(), nvrtc(90)].map(was_cached),
        [false, false, false, true]
    );
}

fn the_cache_follows_sources_headers_and_options() {
    let folder = folder_with(&[
        ("k.cu", "#include \"inner/a.h\"\n#include \"b.h\"\n__global__ void k(Real* out) {}"),
        ("inner/a.h", "#include \"../b.h\""),
        ("b.h", "#pragma once\nstruct Real { float value; };"),
    ]);
    let compiler = Compiler::for_cpu().unwrap().with_cache(Cache::in_folder(folder.path().join("cache")));
    let compile = |block_threads| {
        let program = compile_all(&compiler, &gather(&folder.path().join("k.cu")), block_threads);
        (program.was_cached(), program.kernels()[0].parameters[0].element.bytes)
    };
    assert_eq!([compile(32), compile(32), compile(64)], [(false, 4), (true, 4), (false, 4)]);
    fs::write(folder.path().join("b.h"), "#pragma once\nstruct Real { double value; };").unwrap();
    assert_eq!([compile(32), compile(32)], [(false, 8), (true, 8)]);
    fs::write(folder.path().join("k.cu"), "__global__ void k(char* out) {}").unwrap();
    assert_eq!(compile(32), (false, 1));
}

fn a_damaged_or_unwritable_cache_only_costs_time() {
    let (folder, sources) = (folder_with(&[("file", "")]), gather(&data("scenes/ripple.cu")));
    let was_cached = |name: &str| {
        compile_all(
            &Compiler::for_cpu().unwrap().with_cache(Cache::in_folder(folder.path().join(name))),
            &sources,
            256,
        )
        .was_cached()
    };
    assert_eq!(["file/cache", "file/cache", "cache"].map(was_cached), [false; 3]);
    let entry = fs::read_dir(folder.path().join("cache")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&entry).unwrap();
    bytes[1000] ^= 1;
    fs::write(entry, bytes).unwrap();
    assert_eq!(["cache", "cache"].map(was_cached), [false, true]);
}
