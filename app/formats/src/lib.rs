//! Reads and writes meshes, arrays, pictures and video, and reads volumes and Gaussian splats. It knows
//! nothing of devices or scenes.
//!
//! [`Geometry`], [`Array`] and [`Picture`] are the data in host memory, and each format has a module of its
//! own. Every file is written through [`mod@file`], so that a failure never leaves half of one.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod aligned;
mod array;
mod array_file;
pub mod csv;
pub mod file;
pub mod frame_folder;
mod geometry;
mod gltf;
mod input;
mod input_files;
mod las;
mod layout;
pub mod limits;
mod lines;
mod log;
pub mod memory;
mod mesh;
mod mesh_file;
mod model;
mod npy;
mod number;
mod obj;
mod picture;
mod picture_file;
mod ply;
mod raw;
mod rows;
pub mod sequence;
mod sniff;
mod splats;
mod spool;
mod stl;
mod stored;
mod table;
#[cfg(test)]
mod test_files;
pub mod trace;
pub mod unfinished;
pub mod video;
mod volume;

pub use array::{Array, ArrayExt};
pub use array_file::{ArrayFile, VectorType, read_array};
pub use file::check_writable;
pub use geometry::{Geometry, GeometryExt, MeshFormat};
pub use input::Input;
pub use input_files::InputFiles;
pub use layout::{Column, Items};
pub use mesh::Mesh;
pub use mesh_file::{has_z_up, is_mesh_file, load_model, load_whole_model, read_model};
pub use model::{Model, Part};
pub use number::{Number, NumberExt};
pub use picture::{Picture, PictureExt, PixelMemory, swap_red_and_blue};
pub use picture_file::{PictureFormat, write_png};
pub use raw::RawOptions;
pub use rows::{Lane, RowLayout};
pub use splats::SplatFile;
pub use spool::Spool;
pub use stored::Stored;
pub use video::Video;
pub use volume::{Placement, VolumeFile, is_volume_file, load_volume, read_volume};
