//! What the tests share.

pub mod image;
pub mod mesh;
pub mod process;
pub mod ring;
mod suite;
pub mod xvfb;

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use cugraft::{Backend, Options, Raster, Scene, Session};
pub use suite::{Need, Suite};
use tempfile::TempDir;

/// The folder that `scripts/bundle` made, if the tests are running from one.
fn bundle() -> Option<PathBuf> {
    env::var_os("CUGRAFT_BUNDLE").map(PathBuf::from)
}

/// A path under the tests' folder, such as `scenes/ripple.toml`.
pub fn data(path: &str) -> PathBuf {
    bundle().map_or(env!("CARGO_MANIFEST_DIR").into(), |bundle| bundle.join("tests")).join(path)
}

/// One of the workspace's examples, which `cargo test --workspace` builds.
pub fn example(name: &str) -> PathBuf {
    let programs = || env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = bundle().unwrap_or_else(programs).join("examples").join(name);
    assert!(path.exists(), "{} is missing: run `cargo test --workspace` with no `--test`", path.display());
    path
}

/// The C library, which Cargo builds beside these tests.
pub fn c_library() -> PathBuf {
    let beside = || env::current_exe().unwrap().with_file_name("libcugraft_capi.so");
    bundle().map_or_else(beside, |bundle| bundle.join("capi/libcugraft_capi.so"))
}

pub fn read(path: &str) -> String {
    fs::read_to_string(data(path)).unwrap()
}

pub const RASTERS: [Raster; 2] = [Raster::Hardware, Raster::Compute];

pub const ALL_RASTERS: [Raster; 3] = [Raster::Hardware, Raster::Compute, Raster::Cuda];

/// As [`options`], but kernels that draw have no Vulkan to validate.
pub fn drawn_by(backend: Backend, raster: Raster) -> Options {
    options(backend).raster(raster).validate(raster != Raster::Cuda)
}

/// Validation is always on, so any message from the layer fails the test.
pub fn options(backend: Backend) -> Options {
    Options::default().backend(backend).validate(true).resolution(640, 360)
}

/// Runs `frames` frames, takes a result from the next, and closes the session.
pub fn after<T>(
    frames: u64,
    scene: &Scene,
    options: &Options,
    take: fn(&mut Session) -> cugraft::Result<T>,
) -> T {
    let mut session = Session::new(scene, options).unwrap();
    (0..frames).for_each(|_| session.step().unwrap());
    let result = take(&mut session).unwrap();
    session.close().unwrap();
    result
}

/// A built-in scene, or one from `scenes/`, with these space-separated settings.
pub fn scene_with(name: &str, settings: &str) -> Scene {
    let is_built_in = Scene::built_in().contains(&name);
    let mut scene =
        Scene::load(if is_built_in { name.into() } else { data(&format!("scenes/{name}.toml")) }).unwrap();
    for (name, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
        scene.set(name, value).unwrap();
    }
    scene
}

/// A buffer's contents.
pub fn values<T: bytemuck::Pod>(session: &mut Session, name: &str) -> Vec<T> {
    bytemuck::pod_collect_to_vec(session.read_buffer(name).unwrap().as_bytes())
}

/// The rest of a scene whose test looks only at its buffers. It goes first, as it has no tables.
pub const ANY_DRAW: &str =
    "draw = { primitive = 'points', positions = 'any' }\nbuffers.any = { type = 'float3', count = 1 }\n";

/// Device code for item `i`'s `k`th random number, from -1 to 1.
pub const CHANCE: &str = "__device__ float chance(unsigned i, unsigned k) {
    return i = (i * 16 + k + 1) * 2654435761u, i = (i ^ i >> 15) * 2246822519u, ((i ^ i >> 13) >> 8) / 8388608.f - 1;
}\n";

/// Sizes at which each built-in scene is quick on a CPU, and the same on both back ends.
pub fn small_sizes(scene: &str) -> &'static str {
    match scene {
        "cloth" => "n=40 substeps=16 fine=120 tiles=96 round=56",
        "chain" => "n=96",
        "collisions" => "side=10",
        "flock" => "n=1000 columns=96 rows=48",
        "fluid" => "detail=3 fine=3",
        "nbody" => "half=400",
        "galaxy" => "n=100000",
        "isosurface" => "n=64",
        "ocean" => "n=64 columns=320 rows=192",
        "smoke" => "detail=2 wind=0.8 jets=2",
        _ => "",
    }
}

/// A temporary folder with these files in it.
pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// A scene from the rest of its file and its one source.
pub fn scene_from(toml: &str, source: &str) -> Scene {
    let folder =
        folder_with(&[("scene.toml", &format!("source = 'scene.cu'\n{toml}")), ("scene.cu", source)]);
    Scene::load(folder.path().join("scene.toml")).unwrap()
}

/// The names in a folder, hidden ones too, in order.
pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A folder with one of `stand_ins/`, built as the library `name`, for `LD_LIBRARY_PATH`.
pub fn stand_in(source: &str, name: &str, defines: &[String]) -> TempDir {
    let (folder, mut compiler) = (folder_with(&[]), std::process::Command::new("c++"));
    compiler.args(["-shared", "-fPIC", "-o"]).arg(folder.path().join(name)).args(defines);
    process::expect(0, compiler.arg(data(&format!("stand_ins/{source}"))).arg("-ldl"));
    folder
}

/// `LD_LIBRARY_PATH`, with a stand-in's folder first.
pub fn library_path(first: &TempDir) -> std::ffi::OsString {
    let rest = std::env::var_os("LD_LIBRARY_PATH");
    std::env::join_paths([first.path().into()].into_iter().chain(rest.iter().flat_map(std::env::split_paths)))
        .unwrap()
}

/// The stand-in for Vulkan's loader, in front of the real one.
pub fn vulkan_stand_in() -> TempDir {
    cugraft_interop::vulkan::Instance::new(&[], false).unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let real = maps.split_whitespace().find(|word| word.contains("/libvulkan.so")).unwrap();
    stand_in("vulkan.cpp", "libvulkan.so.1", &[format!("-DREAL={real:?}")])
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}
