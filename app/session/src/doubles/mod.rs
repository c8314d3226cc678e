//! Keeps the detail of the doubles that a scene draws.
//!
//! The host chooses an offset and a scale for each drawn array, and a kernel takes them out before it rounds to
//! floats. For a buffer of doubles that kernel is a step of the frame. For a buffer of floats that was filled
//! from doubles, it reads a precise copy between two frames, and only when something has changed.
//!
//! - `copies`: the precise copies, and when they end;
//! - `state`: what is known of each array;
//! - `choice`: the offsets and scales;
//! - `placing`: the work before a frame;
//! - `transfers`: writes into the scene's buffers, and exports.

mod choice;
mod copies;
mod placing;
mod state;
mod transfers;

pub(crate) use {
    copies::Workspace,
    placing::{Placed, doubt_samples, place},
    state::SceneDoubles,
    transfers::{originals, read_if_far, write},
};
