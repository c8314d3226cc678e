//! What a blueprint depends on besides its scene.

use std::{collections::HashMap, sync::Arc};

use cugraft_interop::cuda::Work;

/// The device and the picture that a scene is built for.
#[derive(Clone, PartialEq)]
pub struct BuildTarget {
    /// Whether kernels run on a GPU, rather than on the CPU back end.
    pub is_gpu: bool,
    /// The bytes that the device has.
    pub memory: u64,
    /// The picture's width and height.
    pub picture: [u32; 2],
    /// The sizes that have grown, by name.
    pub grown: HashMap<String, i64>,
    /// What opens each frame.
    pub attached: Option<AttachedGraph>,
}

/// Another library's graph. Only clones are equal.
#[derive(Clone)]
pub struct AttachedGraph(Arc<Work>);

impl AttachedGraph {
    /// Takes the graph.
    pub fn new(graph: Work) -> Self {
        Self(Arc::new(graph))
    }

    pub(crate) fn work(&self) -> Work {
        Work::clone(&self.0)
    }
}

impl PartialEq for AttachedGraph {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
