//! Geometry that is derived from an object's arrays: isosurfaces and smooth normals.
//!
//! The kernels are those of the scene steps, launched on the ring's stream between two frames. They take
//! every size as an argument, so each program is compiled once in a session.

mod deriver;
mod isosurface;
mod normals;

pub use deriver::{DerivedKernels, Deriver};
pub use isosurface::{BlankField, Field, Isosurface};
pub use normals::SmoothNormals;
