//! Scene files, and the plan and the world that they describe.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

pub mod blueprint;
pub mod colour;
pub mod scene;

pub use scene::Scene;
