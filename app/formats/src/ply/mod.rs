//! The PLY format.

mod body;
mod faces;
mod header;
mod packed_splats;
mod read;
mod rows;
mod splats;
mod vertices;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
