//! What comes out of a session, and the files that it is saved as.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

#![allow(missing_docs)]

mod array;
pub mod csv;
pub mod file;
pub mod frame_folder;
mod geometry;
mod glb;
mod input_files;
pub mod limits;
mod log;
mod number;
mod obj;
pub mod picture;
mod ply;
pub mod sequence;
pub mod trace;
pub mod unfinished;
pub mod video;

pub use array::Array;
pub use file::check_writable;
pub use geometry::Geometry;
pub use input_files::InputFiles;
pub use number::Number;
pub use picture::Picture;
pub use video::Video;
