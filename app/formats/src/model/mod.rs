//! What a mesh file holds: one mesh, or parts that each have a material and a place.

mod contents;
mod join;
mod part;

pub(crate) use join::{normal_matrix, turned};
pub use {contents::Model, part::Part};
