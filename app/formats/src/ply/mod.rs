//! The PLY format.

mod body;
mod header;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
