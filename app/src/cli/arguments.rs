//! The command line's grammar.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{
    Args, CommandFactory, Parser, Subcommand, ValueEnum,
    builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
};
use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::video::Format;
use cugraft_interop::LaunchMode;
use cugraft_kernels::home;
use cugraft_render::Raster;
use cugraft_scene::{Scene, SceneInternals, built_in};
use cugraft_session::{Backend, LogPaths, Options, Up};

use super::outputs::extension;
use crate::console;

/// See what CUDA computes: one graph launch a frame, drawn by Vulkan.
///
/// With no command, it opens SCENE in a window, or in a browser. A scene is a program, and runs with your rights.
#[derive(Parser)]
#[command(name = "cugraft", version, args_conflicts_with_subcommands = true)]
pub(super) struct CommandLine {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) window: Window,
}

#[derive(Args)]
pub(super) struct Window {
    /// A built-in scene's name, or the path of a .toml file or of a .ply, .obj, .gltf, .glb, .stl, .las, .laz, .xyz, .csv, .tsv, .splat, .npy, .nii or .nii.gz file
    #[arg(default_value_os_t = built_in(cugraft_assets::DEFAULT_SCENE))]
    pub(super) scene: PathBuf,
    /// Start without pacing to --fps
    #[arg(long)]
    pub(super) flat_out: bool,
    /// How pictures reach the window: by a swapchain where one works, or through host memory
    #[arg(long, value_enum, default_value_t = Present::Auto)]
    pub(super) present: Present,
    /// Show the window in a browser, and print its URL. This is the default in a terminal with no display
    #[arg(long, conflicts_with = "present")]
    pub(super) serve: bool,
    /// The port to serve on; 0 takes any [default: 8765, or any if that is taken]
    #[arg(long, value_name = "N", requires = "serve")]
    pub(super) port: Option<u16>,
    /// The address to listen on, such as 0.0.0.0. The link is not encrypted [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS", requires = "serve")]
    pub(super) host: Option<String>,
    /// The origin of a proxy that the page comes through, such as `https://hub.example.org`; may be repeated
    #[arg(long, value_name = "ORIGIN", requires = "serve")]
    pub(super) allow_origin: Vec<String>,
    #[command(flatten)]
    pub(super) run: Run,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Draw a scene to PNG files or a video, with no display
    Capture(Capture),
    /// Save the last frame's geometry or one of its buffers, or every frame's plots
    Export(Export),
    /// Print the graph that each frame launches
    Graph {
        /// A built-in scene's name, or the path of a .toml file or of a mesh, points, splats or a volume
        scene: PathBuf,
        /// Graphviz's language, or JSON
        #[arg(long, value_enum, default_value_t = GraphFormat::Dot)]
        format: GraphFormat,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        devices: Devices,
    },
    /// Time a scene in each launch mode, side by side
    Bench(Bench),
    /// Report the devices, the path that will be used, and how to get what is missing
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        devices: Devices,
    },
    /// List the built-in scenes
    List,
    /// Write a working scene to start from, in a new folder
    New {
        /// The folder. Its last part also names the scene
        #[arg(value_parser = output_path())]
        name: PathBuf,
        /// Copy this built-in scene
        #[arg(long, value_name = "SCENE")]
        from: Option<String>,
    },
    /// Compile a scene and find its mistakes, without running it
    Check {
        /// A built-in scene's name, or the path of a .toml file or of a mesh, points, splats or a volume
        scene: PathBuf,
        /// Compile for a GPU of this architecture, such as 90 for an H100. It needs NVRTC, and no GPU
        #[arg(long, value_name = "N", conflicts_with_all = ["backend", "device"])]
        sm: Option<u32>,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        devices: Devices,
    },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Run a scene until a step fails, and name that step
    #[command(hide = true)]
    FindStep {
        scene: PathBuf,
        #[command(flatten)]
        run: Run,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum GraphFormat {
    Dot,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Present {
    Auto,
    Host,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    Auto,
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum RasterName {
    Auto,
    Hardware,
    Compute,
    Cuda,
}

#[derive(Args)]
pub(super) struct Capture {
    /// A built-in scene's name, or the path of a .toml file or of a mesh, points, splats or a volume
    pub(super) scene: PathBuf,
    /// FILE.png, .jpg or .exr for the last frame; FOLDER/, FILE.mp4 or FILE.gif for every frame
    #[arg(long, value_name = "PATH", value_parser = output_path())]
    pub(super) out: PathBuf,
    /// Turn the camera once round its target in the course of the frames
    #[arg(long)]
    pub(super) turntable: bool,
    /// Draw the window's overlay on the pictures, with this run's times
    #[arg(long)]
    pub(super) overlay: bool,
    /// Pictures in a second of the video [default: 60; 50 for a GIF]
    #[arg(long, value_name = "F", value_parser = video_rate)]
    pub(super) video_fps: Option<f64>,
    #[command(flatten)]
    pub(super) arrays: PixelArrays,
    #[command(flatten)]
    pub(super) skips: Skips,
    #[command(flatten)]
    pub(super) run: Run,
}

#[derive(Args)]
pub(super) struct PixelArrays {
    /// Also save FILE.npy: how far ahead of the camera each pixel's surface is
    #[arg(long, value_name = "PATH", value_parser = output_path(), conflicts_with = "overlay")]
    pub(super) depth: Option<PathBuf>,
    /// Also save FILE.npy: each pixel's normal, in the world's axes
    #[arg(long, value_name = "PATH", value_parser = output_path(), conflicts_with = "overlay")]
    pub(super) normals: Option<PathBuf>,
    /// Also save FILE.npy: the number of each pixel's draw, or -1
    #[arg(long, value_name = "PATH", value_parser = output_path(), conflicts_with = "overlay")]
    pub(super) ids: Option<PathBuf>,
}

impl PixelArrays {
    pub(super) fn by_flag(&self) -> [(&'static str, Option<&Path>); 3] {
        [
            ("--depth", self.depth.as_deref()),
            ("--normals", self.normals.as_deref()),
            ("--ids", self.ids.as_deref()),
        ]
    }
}

#[derive(Args)]
pub(super) struct Export {
    /// A built-in scene's name, or the path of a .toml file or of a mesh, points, splats or a volume
    pub(super) scene: PathBuf,
    /// FILE.ply, FILE.obj or FILE.glb for the geometry; FILE.npy for a buffer; FILE.csv for the plots
    #[arg(long, value_name = "PATH", value_parser = output_path())]
    pub(super) out: PathBuf,
    /// The buffer to save as FILE.npy
    #[arg(long, value_name = "NAME")]
    pub(super) buffer: Option<String>,
    #[command(flatten)]
    pub(super) skips: Skips,
    #[command(flatten)]
    pub(super) run: Run,
}

#[derive(Args)]
pub(super) struct Bench {
    /// A built-in scene's name, or the path of a .toml file or of a mesh, points, splats or a volume
    #[arg(default_value_os_t = built_in("chain"))]
    pub(super) scene: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
    /// The fewest frames to time in each mode [default: about a second's worth]
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub(super) frames: Option<u64>,
    /// The modes to time, with commas between [default: all]
    #[arg(long, value_name = "MODES", value_delimiter = ',', value_parser = launch_mode())]
    pub(super) launch: Vec<LaunchMode>,
    /// Wait for each frame's picture in host memory
    #[arg(long, conflicts_with = "batch")]
    pub(super) read_back: bool,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = resolution)]
    pub(super) resolution: [u32; 2],
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Args)]
pub(super) struct Run {
    /// Frames to run, besides those skipped [default: 1; a window runs until it is closed]
    #[arg(long, value_name = "N", value_parser = frame_count)]
    pub(super) frames: Option<u64>,
    /// The picture's size in pixels [default: 1280x720, times the display's scale in a window]
    #[arg(long, value_name = "WxH", value_parser = resolution)]
    pub(super) resolution: Option<[u32; 2]>,
    /// How each frame's kernels are launched
    #[arg(long, value_name = "MODE", default_value = "graph", value_parser = launch_mode())]
    launch: LaunchMode,
    /// Also write the scene's plots, with a row for each frame
    #[arg(long, value_name = "FILE.csv", value_parser = log_path("json"))]
    csv: Option<PathBuf>,
    /// Also write a timeline of the host, the kernels and Vulkan, which Perfetto opens
    #[arg(long, value_name = "FILE.json", value_parser = log_path("csv"))]
    trace: Option<PathBuf>,
    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Args)]
pub(super) struct Common {
    /// Frames in a second of the scene's time: frame k has time = k / F
    #[arg(long, value_name = "F", default_value = "60", value_parser = frame_rate)]
    fps: f64,
    #[command(flatten)]
    pub(super) settings: Settings,
    #[command(flatten)]
    devices: Devices,
    /// The most frames to hand to Vulkan at a time, with no window [default: 8 to 32 on a GPU, 1 on the CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=32))]
    batch: Option<u8>,
    /// Which rasteriser draws
    #[arg(long, value_enum, default_value_t = RasterName::Auto)]
    raster: RasterName,
    /// Draw the edges of triangles
    #[arg(long)]
    wireframe: bool,
    /// Give up on a frame whose kernels, or drawing on a GPU, take this long; 0 for never
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Run Vulkan's validation layer, and fail on any message from it
    #[arg(long)]
    validate: bool,
}

#[derive(Args)]
pub(super) struct Skips {
    /// Start at frame N, counted from 0; those before it are simulated and not drawn
    #[arg(long, value_name = "N", default_value = "0")]
    pub(super) start: u64,
    /// Take every Nth frame; those between are simulated and not drawn
    #[arg(long, value_name = "N", default_value = "1", value_parser = frame_count)]
    pub(super) every: u64,
}

#[derive(Args)]
pub(super) struct Settings {
    /// Change a size or a parameter of the scene; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub(super) set: Vec<(String, String)>,
    /// The axis that points up [default: the scene's; z for .stl, .las, .laz and NIfTI files, -y for splats, and y for others]
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, value_parser = Up::NAMED.map(|(name, _)| name))]
    pub(super) up: Option<String>,
}

#[derive(Args)]
pub(super) struct Devices {
    /// Where kernels run; auto takes the CPU only where no CUDA device is visible
    #[arg(long, value_enum, default_value_t = BackendName::Auto)]
    backend: BackendName,
    /// The CUDA device as `doctor` lists it; on the CPU back end, the Vulkan device
    #[arg(long, value_name = "N|UUID")]
    device: Option<String>,
}

impl CommandLine {
    /// Parses the process's arguments, and ends it with status 2 if they are wrong.
    pub(super) fn read(arguments: &[OsString]) -> Self {
        let parsed = Self::try_parse_from([&"cugraft".into()].into_iter().chain(arguments));
        let words = Vec::from_iter(arguments.iter().map(|word| word.to_string_lossy().into_owned()));
        let is_suspect = parsed.as_ref().map_or_else(clap::Error::use_stderr, |line| line.command.is_none());
        if is_suspect && let Some(mistake) = mistaken_command(&words, parsed.as_ref().err()) {
            console::log_error(&mistake);
            std::process::exit(2);
        }
        parsed.unwrap_or_else(|error| error.exit())
    }
}

/// A command that is misspelt, or does not come first, is parsed as a scene, and clap then blames what
/// follows it.
fn mistaken_command(words: &[String], error: Option<&clap::Error>) -> Option<Error> {
    let grammar = CommandLine::command();
    let shown = grammar.get_subcommands().filter(|command| !command.is_hide_set());
    let commands = Vec::from_iter(shown.map(clap::Command::get_name).chain(["help"]));
    let first = words.first().filter(|first| grammar.find_subcommand(first).is_none() && *first != "help")?;
    let is_rejected =
        |it: &clap::Error| matches!(it.kind(), ErrorKind::ArgumentConflict | ErrorKind::UnknownArgument);
    if error.is_some_and(is_rejected)
        && let Some(late) = words.iter().find(|word| commands.contains(&word.as_str()))
    {
        let error = Error::input(format!("the command `{late}` must come first"));
        return Some(error.with_help(format!("`cugraft {late} --help` shows what follows it")));
    }
    let is_scene = Path::new(first).exists() || Scene::built_in().contains(&first.as_str());
    if is_scene || first.starts_with('-') || first.contains(['.', '/']) {
        return None;
    }
    let error = Error::input(format!("there is no command `{first}`")).or_nearest(first, commands);
    error.help().is_some().then_some(error)
}

impl Run {
    pub(super) fn options(&self) -> Options {
        let options = self.common.options().launch(self.launch);
        match self.resolution {
            Some([width, height]) => options.resolution(width, height),
            None => options,
        }
    }

    pub(super) fn logs(&self) -> LogPaths {
        LogPaths { csv: self.csv.clone(), trace: self.trace.clone() }
    }
}

impl Common {
    pub(super) fn timeout(&self) -> Option<Duration> {
        Some(self.timeout).filter(|timeout| !timeout.is_zero())
    }

    pub(super) fn options(&self) -> Options {
        let raster = match self.raster {
            RasterName::Auto => Raster::Auto,
            RasterName::Hardware => Raster::Hardware,
            RasterName::Compute => Raster::Compute,
            RasterName::Cuda => Raster::Cuda,
        };
        let options = self
            .devices
            .options()
            .raster(raster)
            .wireframe(self.wireframe)
            .fps(self.fps)
            .validate(self.validate);
        match self.batch {
            Some(frames) => options.batch(frames.into()),
            None => options,
        }
    }
}

impl Settings {
    pub(super) fn load(&self, scene: &Path) -> Result<Scene> {
        let mut scene = Scene::load(scene)?.with_up(self.up.as_deref());
        self.set.iter().try_for_each(|(name, value)| scene.set(name, value))?;
        Ok(scene)
    }
}

impl Devices {
    pub(super) fn options(&self) -> Options {
        let backend = match self.backend {
            BackendName::Auto => Backend::Auto,
            BackendName::Cuda => Backend::Cuda,
            BackendName::Cpu => Backend::Cpu,
        };
        let options = Options::default().backend(backend);
        match &self.device {
            Some(device) => options.device(device),
            None => options,
        }
    }
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn frame_count(text: &str) -> Parsed<u64> {
    text.parse().ok().filter(|&frames| frames > 0).ok_or("give a whole number from 1 up")
}

fn frame_rate(text: &str) -> Parsed<f64> {
    text.parse().ok().filter(|fps| (1e-3..=1e9).contains(fps)).ok_or("give a number from 0.001 to 1e9")
}

fn seconds(text: &str) -> Parsed<Duration> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds from 0 up")
}

fn video_rate(text: &str) -> Parsed<f64> {
    text.parse()
        .ok()
        .filter(|fps| (Format::SLOWEST..=Format::FASTEST).contains(fps))
        .ok_or("give a number from 0.01 to 1000")
}

fn resolution(text: &str) -> Parsed<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|&pixels| pixels > 0);
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("give a width and a height above 0, such as 1920x1080")
}

fn setting(text: &str) -> Parsed<(String, String)> {
    let (name, value) = text.split_once('=').ok_or("give a name and a value, such as n=128")?;
    Ok((name.trim().into(), value.into()))
}

fn output_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(home::expand)
}

/// `cugraft --trace mine.toml` must not replace the scene, nor one output another.
fn log_path(other_log: &'static str) -> impl TypedValueParser<Value = PathBuf> {
    let taken = [other_log, "toml", "cu", "cuh", "h", "ply", "obj", "glb", "npy", "raw", "png", "mp4", "gif"];
    output_path().try_map(move |path| {
        if taken.contains(&extension(&path).as_str()) {
            return Err("that names another kind of file, and this flag takes the file to write");
        }
        Ok(path)
    })
}

fn launch_mode() -> impl TypedValueParser<Value = LaunchMode> {
    let modes = || LaunchMode::ALL.iter().copied();
    PossibleValuesParser::new(modes().map(LaunchMode::name))
        .map(move |name| modes().find(|mode| mode.name() == name).unwrap_or_default())
}
