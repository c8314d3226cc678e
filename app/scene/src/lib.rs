//! Scene files, and the plan and the world that they describe.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

pub mod blueprint;
pub mod colour;
pub mod scene;
mod template;

pub use blueprint::{
    Attached as AttachedGraph, Blueprint, Growing as GrowingSize, Param, Setting as BuildTarget,
    buffers::Buffer as SceneBuffer,
};
pub use scene::{
    Scene,
    expression::{Inputs, ViewInputs},
    lookup::{BUILT_IN_PREFIX, built_in, built_in_name},
    param::Kind as ParamKind,
    text::Stamp as FileStamp,
    tuning::save as save_params,
};
pub use template::copy_built_in;
