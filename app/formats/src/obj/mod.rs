//! Wavefront OBJ, and its MTL files.

mod library;
mod maps;
mod materials;
mod normals;
mod parts;
mod read;
mod statements;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
