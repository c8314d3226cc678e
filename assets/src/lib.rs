//! cugraft's built-in scenes. They are ordinary scene files and kernels, held in the program.

/// The built-in scenes' names. The scene `name` is the file `name.toml`.
pub const SCENES: &[&str] = &["ocean", "galaxy", "isosurface", "cloth", "pool", "wave", "chain"];

/// The scene that opens when none is named.
pub const DEFAULT_SCENE: &str = "ocean";

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../scenes/", $name)))),*] };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = files![
    "maths.cuh",
    "chain.toml", "chain.cu",
    "cloth.toml", "cloth.cuh", "cloth.cu", "cloth_stage.cu",
    "galaxy.toml", "galaxy.cu",
    "isosurface.toml", "isosurface.cu",
    "ocean.toml", "ocean.cuh", "ocean_waves.cu", "ocean_surface.cu",
    "pool.toml", "pool.cuh", "pool.cu", "pool_deck.cu", "pool_rain.cu",
    "wave.toml", "wave.cu",
];

/// The text of a scene file, kernel file or header.
pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)
}

/// Every file's name and text.
pub fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().copied()
}

macro_rules! step_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../steps/", $name, ".cu")))),*] };
}

/// The kernels of the reusable steps. The file `name` has those in the namespace `cugraft::name`.
pub fn step_files() -> impl Iterator<Item = (&'static str, &'static str)> {
    step_files!["bloom", "fft", "marching_cubes", "memory", "normals", "picture", "prefix"].into_iter()
}
