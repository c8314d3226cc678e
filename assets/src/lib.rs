//! cugraft's built-in scenes. They are ordinary scene files and kernels, held in the program.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

/// The kernel that makes the views of a batch of cameras.
pub const CAMERAS: &str = include_str!("../cameras.cu");

/// The built-in scenes' names. The scene `name` is the file `name.toml`.
pub const SCENES: &[&str] = &[
    "ocean",
    "smoke",
    "flock",
    "galaxy",
    "isosurface",
    "cloth",
    "pool",
    "nbody",
    "collisions",
    "fluid",
    "wave",
    "chain",
];

/// The scene that opens when none is named.
pub const DEFAULT_SCENE: &str = "ocean";

/// The files of the scene that `cugraft new` writes have this name. It is not among the built-in scenes.
pub const STARTER: &str = "swarm";

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../scenes/", $name)))),*] };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = files![
    "maths.cuh",
    "chain.toml", "chain.cu",
    "cloth.toml", "cloth.cuh", "cloth.cu", "cloth_stage.cu",
    "collisions.toml", "collisions.cuh", "collisions_grid.cu", "collisions.cu",
    "flock.toml", "flock.cuh", "flock_grid.cu", "flock.cu", "flock_shapes.cu",
    "fluid.toml", "fluid.cu",
    "galaxy.toml", "galaxy.cu",
    "isosurface.toml", "isosurface.cu",
    "nbody.toml", "nbody.cu",
    "ocean.toml", "ocean.cuh", "ocean_waves.cu", "ocean_surface.cu",
    "pool.toml", "pool.cuh", "pool.cu", "pool_rain.cu", "pool_deck.cu", "pool_furniture.cu", "pool_garden.cu",
    "smoke.toml", "smoke.cuh", "smoke.cu", "smoke_pressure.cu",
    "swarm.toml", "swarm.cu",
    "wave.toml", "wave.cu",
];

/// The text of a scene file, kernel file or header.
pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// The names and texts of a scene's file, first, and of all that it or they name in quotes.
pub fn files_of(scene: &str) -> Vec<(&'static str, &'static str)> {
    let mut found: Vec<_> = files().filter(|(name, _)| name.strip_suffix(".toml") == Some(scene)).collect();
    while let Some(more) = files().find(|file| {
        !found.contains(file) && found.iter().any(|(_, text)| text.contains(&format!("\"{}\"", file.0)))
    }) {
        found.push(more);
    }
    found
}

/// Every file's name and text.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().copied()
}

macro_rules! step_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../steps/", $name, ".cu")))),*] };
}

/// The kernels of the reusable steps. The file `name` has those in the namespace `cugraft::name`. A file may use
/// an earlier one whose kernels its step also launches.
pub fn step_files() -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
    step_files![
        "arrays",
        "bloom",
        "colours",
        "fft",
        "marching_cubes",
        "memory",
        "narrow",
        "normals",
        "picture",
        "pointers",
        "prefix",
        "random",
        "sort"
    ]
    .into_iter()
}
