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

mod arrays;
mod blueprint;
mod cli;
mod colour;
mod devices;
mod error;
mod limits;
mod options;
mod output;
mod overlay;
mod render;
mod scene;
mod session;
mod supervisor;
mod window;

pub use arrays::{DeviceArray, DevicePicture, Number, Source};
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use cugraft_interop::{self as interop, Calls, LaunchMode};
use cugraft_kernels::home;
pub use error::{Error, Result};
pub use options::{Backend, Options, Raster};
pub use output::{Array, Geometry, Picture, Video};
pub use scene::Scene;
pub use session::{CaptureOptions, FrameStats, Mouse, Param, Session};
pub use window::Window;
