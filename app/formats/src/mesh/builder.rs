//! A mesh or a cloud of points, as a file gives it.

use cugraft_error::Result;

use super::{colours::is_finite, flaws::Flaws, polygon};
use crate::memory;

/// What a mesh file holds. Its normals, colours and properties are each empty, or have a value for each
/// position.
#[derive(Default)]
pub struct Mesh {
    /// In the file's order.
    pub positions: Vec<[f32; 3]>,
    /// Where a normal is zero, faces are drawn flat.
    pub normals: Vec<[f32; 3]>,
    /// The bytes red, green, blue and 255, in sRGB.
    pub colours: Vec<u32>,
    /// The vertices' further properties, by name.
    pub properties: Vec<(String, Vec<f32>)>,
    /// Its faces, cut up.
    pub triangles: Vec<[u32; 3]>,
    /// Lines are kept only while there are no triangles.
    pub lines: Vec<[u32; 2]>,
    pub(crate) flaws: Flaws,
}

impl Mesh {
    /// A sentence for each kind of flaw that its file had. They call the file `path`.
    pub fn notes(&self, path: &str) -> Vec<String> {
        self.flaws.notes(&cugraft_error::printable(path))
    }

    pub(crate) fn add_position(&mut self, position: [f32; 3]) -> Result<()> {
        self.flaws.positions += u64::from(!is_finite(&position));
        memory::push(&mut self.positions, position)
    }

    /// All its corners must be among the positions.
    pub(crate) fn add_face(&mut self, corners: &[u32]) -> Result<()> {
        if corners.len() < 3 {
            self.flaws.short_elements += 1;
            return Ok(());
        }
        self.lines = Vec::new();
        let is_exact = polygon::triangulate(corners, &self.positions, &mut self.triangles)?;
        self.flaws.crossed_faces += u64::from(!is_exact);
        Ok(())
    }

    /// Joins each corner to the next.
    pub(crate) fn add_polyline(&mut self, corners: &[u32]) -> Result<()> {
        self.flaws.short_elements += u64::from(corners.len() < 2);
        if !self.triangles.is_empty() {
            return Ok(());
        }
        corners.windows(2).try_for_each(|it| memory::push(&mut self.lines, [it[0], it[1]]))
    }
}
