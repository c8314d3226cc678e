//! Sizes that follow a count which a kernel writes.

use std::collections::HashMap;

use cugraft_error::Result;
use cugraft_interop::BufferId;

use crate::{buffers::Buffers, scope::Scope};

/// A size that must be at least a count which a kernel writes.
pub struct GrowingSize {
    /// Its name.
    pub size: String,
    /// Its value in this blueprint.
    pub value: i64,
    /// The buffer whose first element is the count.
    pub count: BufferId,
    /// The buffers that have exactly that many elements.
    pub buffers: Vec<String>,
    /// The mesh whose triangles it counts, if marching cubes is sure to make that.
    pub surface: Option<String>,
}

pub(crate) fn growing_sizes(scope: &Scope, buffers: &Buffers, meshes: &[String]) -> Result<Vec<GrowingSize>> {
    let file = scope.file;
    let mut counted_by = HashMap::<_, Vec<_>>::new();
    for (name, buffer) in &file.buffers {
        if let Some(size) = buffer.count.as_ref().and_then(|count| count.value.name()) {
            counted_by.entry(size).or_default().push(name.value.clone());
        }
    }
    let mut growing = Vec::new();
    for ((name, size), &value) in file.sizes.iter().zip(&scope.sizes) {
        let Some(count) = &size.grows_to else { continue };
        growing.push(GrowingSize {
            size: name.value.clone(),
            value,
            count: buffers.count(count)?.id,
            buffers: counted_by.remove(name.value.as_str()).unwrap_or_default(),
            surface: meshes.iter().find(|mesh| name.value == format!("{mesh}.triangle_room")).cloned(),
        });
    }
    Ok(growing)
}
