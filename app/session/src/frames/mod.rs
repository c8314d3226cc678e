//! Runs frames.

mod frame_loop;
mod kind;
mod launched;
pub(crate) mod recording;

pub use {frame_loop::FrameLoop, kind::Advance, launched::LaunchedFrame};
pub(crate) use {
    frame_loop::{Agreement, no_scene},
    kind::FrameKind,
};
