//! Adds to a scene file the sizes, buffers and steps that it has without declaring them.

mod members;
mod meshes;
mod picture;

use cugraft_error::Result;

use crate::{file::SceneFile, location::Location};

/// Returns what makes the scene post-processed, if anything does. `picture` is a width and a height.
pub(crate) fn declare(file: &mut SceneFile, picture: [u32; 2]) -> Result<Option<Location>> {
    meshes::declare(file)?;
    let post_processing = picture::declare(file, picture)?;
    members::declare(file)?;
    Ok(post_processing)
}
