//! Runs frames.

mod fits;
mod frame_loop;
mod kind;
mod launched;
pub(crate) mod recording;

pub(crate) use {
    fits::Fit,
    frame_loop::{Agreement, no_scene},
    kind::FrameKind,
};
pub use {frame_loop::FrameLoop, kind::Advance, launched::LaunchedFrame};
