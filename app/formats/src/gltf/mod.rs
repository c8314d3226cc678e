//! glTF 2.0, as JSON or as GLB.
//!
//! The `gltf` crate parses the container and the document. Its readers are not used: they take no quantised
//! positions, and panic on an index or a range that a damaged file has wrong.

mod accessor;
mod deform;
mod document;
mod material;
mod nodes;
mod primitive;
mod read;
mod resources;
mod shells;
mod textures;
mod write;

pub(crate) use {read::read, write::Glb};
