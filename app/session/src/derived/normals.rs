//! Smooth normals for indexed triangles and quads: at each vertex, the mean of its faces' normals, weighted
//! by their angles there. Faces that are doubled or wound against their neighbours count as if they were not.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::Visibility;
use cugraft_world::{BufferHandle, BufferView, Indices, Vertices};

use super::deriver::{Deriver, Program};
use crate::store::BufferStore;

const ADD_POLYGONS: &str = "normals::add_polygons";
const FINISH: &str = "normals::finish_polygons";

const PROGRAM: Program = Program { name: "normals", files: &["normals"], kernels: &[ADD_POLYGONS, FINISH] };

/// The buffer of one object's normals. It keeps its handle from one computation to the next.
#[derive(Default)]
pub struct SmoothNormals {
    normals: Option<BufferHandle>,
}

impl SmoothNormals {
    /// Replaces the normals, after every frame so far and before the next. On a GPU the host does not wait.
    ///
    /// `mesh` is in stored buffers. A triangle with an index past the vertices adds nothing, and a vertex
    /// that no face uses gets zeros.
    pub fn compute(&mut self, deriver: &mut Deriver, mesh: &Vertices) -> Result<BufferView> {
        let (indices, sides) = match mesh.indices {
            Indices::List(buffer) => (buffer, 3),
            Indices::Quads(buffer) => (buffer, 4),
            _ => return Err(Error::input("smooth normals need faces that share their vertices by index")),
        };
        let words = u64::from(mesh.positions.words);
        if !(2..=4).contains(&words) {
            return Err(Error::input(format!("a position has 2 to 4 numbers, and these have {words}")));
        }
        let vertices = u64::from(mesh.len.max);
        let faces = u64::from(mesh.primitives.max);
        let positions = deriver.input("positions", mesh.positions.buffer, 4 * words * vertices)?;
        let indices = deriver.input("indices", indices, 4 * sides * faces)?;
        let count = mesh.primitives.on_device.map_or(Ok(0), |count| deriver.input("the count", count, 4))?;

        let normals = deriver.reserve(&mut self.normals, 12 * vertices, Visibility::Vulkan)?;
        if vertices > 0 {
            // The parts of the kernels' `Tallies`.
            let corners = 3 * (sides - 2) * faces;
            let sums = deriver.scratch(20 * vertices + 4 * corners, 20 * vertices)?.address();
            let heads = sums + 16 * vertices;
            let links = heads + 4 * vertices;
            let to = deriver.store.block(normals).address();
            let adding = [sums, heads, links, positions, words, vertices, indices, sides, faces, count];
            let finishing = [sums, heads, links, positions, words, vertices, indices, sides, to];
            // SAFETY: each buffer's size has been checked, and the kernel checks each index.
            unsafe {
                deriver.launch(&PROGRAM, ADD_POLYGONS, faces.max(1), &adding)?;
                deriver.launch(&PROGRAM, FINISH, vertices, &finishing)?;
            }
        }
        Ok(BufferView { buffer: normals, words: 3 })
    }

    /// Frees its buffer.
    pub fn free(self, store: &mut BufferStore) {
        self.normals.into_iter().for_each(|handle| store.free(handle));
    }
}
