//! The PLY format.

mod body;
mod faces;
mod header;
mod read;
mod rows;
mod vertices;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
