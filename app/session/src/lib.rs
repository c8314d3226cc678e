//! Runs simulations and draws worlds. [`Session`] is the public front, and each module behind it has one job:
//!
//! - `context`: the devices, which sessions can share;
//! - `simulation`: a scene's plan, parameters and plots;
//! - `frames`: the frame loop, which launches a frame's kernels and submits its drawing;
//! - `replan`, `growth` and `reload`: replace the plan between frames;
//! - `readback`: brings pictures and geometry back;
//! - `store`: the buffers of objects, which outlive plans;
//! - `derived`: isosurfaces and smooth normals of those buffers;
//! - `arrays`: copies other libraries' arrays in and out.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

mod alarms;
mod arrays;
mod context;
pub mod derived;
pub mod devices;
mod frames;
mod growth;
mod logs;
mod mouse;
mod notes;
mod options;
mod readback;
mod reload;
mod replan;
mod session;
mod simulation;
mod stats;
pub mod store;

pub use arrays::{DeviceArray, DevicePicture, Source};
pub use context::{Context, check_validation};
pub use frames::{Advance, FrameLoop, LaunchedFrame};
pub use logs::LogPaths;
pub use mouse::Mouse;
pub use options::{Backend, Options, Turntable};
pub use readback::CaptureOptions;
pub use session::{Param, Session, SessionInternals};
pub use simulation::{Builder, Built, PlotRow, Simulation, rehearse};
pub use stats::{FrameStats, percentile};
