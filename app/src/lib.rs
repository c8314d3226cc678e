//! See what CUDA computes: one graph launch a frame, drawn by Vulkan.
//!
//! This is the library under the `cugraft` command and the Python package. A [`Session`] draws a world of
//! named objects: [`Points`], [`Lines`], [`Arrows`], a [`Mesh`], an [`Isosurface`], an [`Image`], a [`Volume`] or
//! [`Splats`]. Their arrays are slices, or any [`Source`] on the host or a GPU.
//!
//! ```no_run
//! use cugraft::{Mesh, Options, Points, Properties, Session};
//!
//! let corners = [[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]];
//! let mut session = Session::empty(&Options::default().resolution(800, 450))?;
//! session.insert("floor", Mesh::new(&corners, &[[0, 1, 2, 3]]).colour([0.8, 0.8, 0.8]))?;
//! session.insert("balls", Points::new(&corners).radius(0.2).scalars(&[1, 2, 3, 4]))?;
//! session.render()?.save_png("four.png")?;
//!
//! session.update("balls", Properties::new().vertices(&[[0.0, 0.5, 0.0]]))?;
//! session.render()?.save_png("one.png")?;
//! # Ok::<(), cugraft::Error>(())
//! ```
//!
//! Your kernels can also write an object's buffers [in place](Session::lend). A picture can stay
//! [on the device](Session::capture_on_device), or be shown in a [`Window`].
//!
//! A session can also run a [`Scene`], whose kernels fill the buffers that it draws:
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
//! # A scene is a program
//!
//! Starting or reloading one compiles its kernels and runs them in your process, with no checks on their
//! memory. That is not marked `unsafe`, just as running any other program is not. Run only scenes that you
//! trust.

mod cli;
mod console;
mod supervisor;

#[doc(hidden)]
pub use cli::{main as run_command_line, main_with as run_command_line_with};
pub use cugraft_error::{Error, ErrorKind, Result};
pub use cugraft_formats::{Array, Geometry, Number, Picture, Video};
pub use cugraft_interop::{self as interop, Calls, LaunchMode};
pub use cugraft_render::Raster;
pub use cugraft_scene::Scene;
pub use cugraft_session::{
    Arrows, Attribute, Backend, Camera, Cameras, CaptureOptions, ClipPlane, ColourMap, Context, DeviceArray,
    DevicePicture, FrameStats, HostElement, Image, Isosurface, Lines, Mesh, Mouse, Object, ObjectInfo,
    ObjectKind, Options, Param, Points, Properties, Session, Sky, Source, Splats, Up, Volume, VolumeMode,
    parse_colour,
};
#[doc(hidden)]
pub use cugraft_session::{
    ColourHistory, Group, Keyword, Projection, Reduction, Spelling, Statement, check_clip_planes,
    listed_colours_to_unit,
};
pub use cugraft_viewer::EmbeddedWindow as Window;
#[doc(hidden)]
pub use cugraft_viewer::{
    Address, Entrance, Sender, Serving, SliderScale, WIDGET_SCRIPT, Watcher, Widgets, display_name,
};
