//! Turns what frames have left out into notes, each given once.
//!
//! - `cause`: why shapes are left out;
//! - `counts`: shapes that were dropped or are out of view, which are noted as soon as their count arrives;
//! - `suspicions`: blank or black pictures, which a run may start with for good reason, so they must last;
//! - `watch`: chooses what each frame checks, and hands its findings to those two;
//! - `wording`: the sentences.

mod cause;
mod counts;
mod suspicions;
mod watch;
mod wording;

pub(crate) use watch::{FrameNumbers, Omissions, Run};
