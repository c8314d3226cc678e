//! Draws a [`World`](cugraft_world::World), with the graphics pipeline or with compute shaders.
//!
//! In each frame, the [`Renderer`]:
//!
//! 1. flattens the world into a table of draws, one for each visible object (`description`, `kinds`);
//! 2. says what each draw costs (`workload`);
//! 3. lists the frame's passes, as plain data (`passes`);
//! 4. writes the table to a slot of the ring (`slot`);
//! 5. records the passes, if they differ from those that the slot last had (`executor`).
//!
//! Counts that kernels write stay on the GPU.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

mod addresses;
pub mod camera;
mod choice;
mod depth_bias;
mod description;
mod executor;
pub mod findings;
mod fit;
mod hardware;
pub mod host_painter;
mod kinds;
pub mod legend;
mod passes;
mod pipelines;
mod pyramid;
mod raster;
pub mod refusals;
mod renderer;
mod scratch;
mod slot;
pub mod space;
pub mod target;
pub mod vulkan;
mod workload;

pub use choice::RasterChoice;
pub use executor::Resized;
pub use raster::Raster;
pub use renderer::{Commands, FrameInput, Renderer, Settings, Submitted};
