//! Joins the two sides. This is the only module that uses both `cuda` and `vulkan`.

mod link;
mod pictures;
mod storage;

pub use link::{Link, SharedBuffer, SharedImage, SharedTimeline};
pub(crate) use pictures::{Route, Way};
pub(crate) use storage::{Bridge, Sides, zeros};
