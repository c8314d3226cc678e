//! Draws a [`World`](cugraft_world::World), with the graphics pipeline, with compute shaders or with kernels.
//!
//! In each frame, the [`Renderer`]:
//!
//! 1. flattens the world into a table of draws, one for each visible object (`description`, `kinds`);
//! 2. says what each draw costs (`workload`);
//! 3. lists the frame's passes, as plain data (`passes`);
//! 4. writes the table to a slot of the ring (`slot`);
//! 5. records the passes for Vulkan, or makes them kernels' launches (`executors`).
//!
//! Counts that kernels write stay on the GPU.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

mod addresses;
pub mod annotations;
mod bloom;
pub mod camera;
mod choice;
mod depth_bias;
mod description;
pub mod device;
mod effects;
mod executors;
pub mod findings;
mod fit;
mod hardware;
pub mod histograms;
mod kinds;
mod media;
mod mipmaps;
mod passes;
mod pipelines;
mod planner;
mod pyramid;
mod raster;
mod recorded;
pub mod refusals;
mod renderer;
pub mod request;
mod scratch;
mod slot;
pub mod space;
mod surroundings;
pub mod target;
pub mod vulkan;
mod workload;

pub use addresses::Located;
pub use choice::RasterChoice;
pub use planner::Settings;
pub use raster::Raster;
pub use recorded::RecordedFrame;
pub use renderer::{FrameInput, Renderer, Resized, Submitted};
