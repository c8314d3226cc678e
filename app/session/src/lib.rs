//! Runs simulations and draws worlds. [`Session`] is the public front, and each module behind it has one job:
//!
//! - `context`: the devices, which sessions can share;
//! - `simulation`: a scene's plan, parameters and plots;
//! - `frames`: the frame loop, which launches a frame's kernels and submits its drawing;
//! - `replan`, `growth` and `reload`: replace the plan between frames;
//! - `diagnostics`: the alarms, notes and logs of finished frames;
//! - `omissions`: the notes on what frames have left out;
//! - `readback`: brings pictures and geometry back;
//! - `objects`: the objects that a program adds, and all the rules for their arrays;
//! - `cameras`: the cameras that a program sets, alone or in a batch;
//! - `params`: the sliders of the scene and of those objects;
//! - `store`: the buffers of objects, which outlive plans;
//! - `derived`: isosurfaces and smooth normals of those buffers;
//! - `doubles`: keeps the detail of a scene's doubles;
//! - `narrower`: turns doubles into the floats that are drawn;
//! - `arrays`: copies other libraries' arrays in and out.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

mod alarms;
mod arrays;
mod cameras;
mod context;
pub mod derived;
pub mod devices;
mod diagnostics;
mod doubles;
mod frames;
mod growth;
mod logs;
mod mouse;
mod narrower;
mod notes;
mod numbers;
mod objects;
mod omissions;
mod options;
mod originals;
mod overflow;
mod params;
mod readback;
mod reload;
mod replan;
mod ring_options;
mod session;
pub mod sight;
mod simulation;
pub mod snapshot;
mod stats;
pub mod store;

pub use arrays::{DeviceArray, DevicePicture, HostElement, Source};
pub use cameras::{Camera, Cameras};
pub use context::{Context, check_validation};
pub use cugraft_world::{ClipPlane, ColourHistory, Projection, Sky, Up, VolumeMode, listed_colours_to_unit};
pub use frames::{Advance, FrameLoop, LaunchedFrame};
pub use logs::{LANES, LogPaths};
pub use mouse::Mouse;
pub use objects::{
    Arrows, Attribute, ColourMap, Image, Isosurface, Keyword, Lines, Mesh, Object, ObjectInfo, ObjectKind,
    Objects, Points, Properties, Slider, Spelling, Splats, Volume, check_clip_planes, parse_colour,
};
pub use options::{Backend, Options, OptionsInternals, Turntable};
pub use params::Param;
pub use readback::{CaptureOptions, Group, Reduction, Statement};
pub use session::{Session, SessionInternals};
pub use simulation::{Builder, Built, PlotRow, Simulation, rehearse};
pub use stats::{FrameStats, percentile};
