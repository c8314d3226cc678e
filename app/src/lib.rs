//! See what CUDA computes: one graph launch a frame, drawn by Vulkan.
//!
//! This is the library under the `cugraft` command. Load a [`Scene`], start a [`Session`], and take
//! pictures or geometry from it:
//!
//! ```no_run
//! use cugraft::{Options, Scene, Session};
//!
//! let mut scene = Scene::load("wave")?;
//! scene.set("n", "128")?;
//! let mut session = Session::new(&scene, &Options::default().resolution(800, 450))?;
//! for _ in 0..59 {
//!     session.step()?;
//! }
//! session.capture()?.save_png("wave.png")?;
//! # Ok::<(), cugraft::Error>(())
//! ```
//!
//! To draw your own arrays, [write](Session::write_buffer) or [share](Session::share_buffer) a scene's buffers, and take the picture
//! [on the device](Session::capture_on_device) or show it in a [`Window`]. The Python package is built on these.
//!
//! # A scene is a program
//!
//! Starting or reloading one compiles its kernels and runs them in your process, with no checks on their memory. That is not marked
//! `unsafe`, just as running any other program is not. Run only scenes that you trust.

mod cli;
mod console;
mod supervisor;

#[doc(hidden)]
pub use cli::main as run_command_line;
pub use cugraft_error::{Error, ErrorKind, Result};
pub use cugraft_formats::{Array, Geometry, Number, Picture, Video};
pub use cugraft_interop::{self as interop, Calls, LaunchMode};
pub use cugraft_render::Raster;
pub use cugraft_scene::Scene;
pub use cugraft_session::{
    Attribute, Backend, Camera, CaptureOptions, ColourMap, Context, DeviceArray, DevicePicture, FrameStats,
    HostElement, Image, Isosurface, Lines, Mesh, Mouse, Object, ObjectInfo, ObjectKind, Options, Param,
    Points, Properties, Session, Sky, Source, Spelling, Up, parse_colour,
};
pub use cugraft_viewer::EmbeddedWindow as Window;
