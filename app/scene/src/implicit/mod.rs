//! Adds to a scene file the sizes, buffers and steps that it has without declaring them.

mod conversions;
mod draws;
mod meshes;
mod picture;
mod plots;

use cugraft_error::Result;

use crate::{drawn_arrays::ArraySpec, file::SceneFile, location::Location, rows::CompiledTypes};

/// A scene file with all that it implies.
pub(crate) struct Declared {
    pub(crate) file: SceneFile,
    /// What makes the scene post-processed, if anything does.
    pub(crate) post_processing: Option<Location>,
    pub(crate) arrays: Vec<ArraySpec>,
}

/// `picture` is a width and a height. A member of a struct that is not among `types` is taken to be floats.
pub(crate) fn declare(written: &SceneFile, picture: [u32; 2], types: &CompiledTypes) -> Result<Declared> {
    let mut file = written.clone();
    meshes::declare(&mut file)?;
    let post_processing = picture::declare(&mut file, picture)?;
    let mut indices = file.buffers.iter().map(|(name, _)| name.value.clone()).zip(0..).collect();
    let arrays = draws::declare(&mut file, &mut indices, types);
    plots::declare(&mut file, &indices)?;
    Ok(Declared { file, post_processing, arrays })
}
