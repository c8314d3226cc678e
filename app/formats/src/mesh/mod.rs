//! Meshes as files hold them: what the readers build, and what the writers take.

mod builder;
pub(crate) mod colours;
pub(crate) mod columns;
pub(crate) mod flaws;
mod polygon;
pub(crate) mod precision;
mod split;
mod sweep;
mod view;

pub use builder::Mesh;
pub(crate) use {split::with_vertex_colours, view::MeshView};
