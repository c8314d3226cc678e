//! What comes out of a session, and the files that it is saved as.

mod array;
pub(crate) mod csv;
pub(crate) mod file;
pub(crate) mod frame_folder;
mod gather;
mod geometry;
mod glb;
mod input_files;
mod log;
mod obj;
pub(crate) mod picture;
mod ply;
pub(crate) mod sequence;
pub(crate) mod trace;
pub(crate) mod unfinished;
pub(crate) mod video;

pub use array::Array;
pub(crate) use file::check_writable;
pub use geometry::Geometry;
pub(crate) use input_files::InputFiles;
pub use picture::Picture;
pub use video::Video;
