//! A frame as a list of named passes, each of which declares what it reads and writes.
//!
//! It is plain data, and nothing here knows of Vulkan. A back end runs the list, and takes its barriers from
//! [`with_waits`].

mod annotating;
mod batching;
mod builder;
mod hazards;
mod media;
mod pass;
mod programs;
mod rasterising;
mod schedule;
#[cfg(test)]
mod tests;

pub(crate) use builder::ScheduleInput;
pub(crate) use hazards::{Wait, with_waits};
pub(crate) use pass::{Dispatch, Pass, Program, SolidDraw, Workgroups};
pub(crate) use programs::Programs;
pub(crate) use schedule::Schedule;
