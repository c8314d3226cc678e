//! A mesh or a cloud of points, as a file gives it.

use std::collections::HashMap;

use cugraft_error::Result;
use glam::Vec3;

use super::{flaws::Flaws, polygon};
use crate::memory;

/// What a mesh file holds. Its normals, colours and properties are each empty, or have a value for each
/// position.
#[derive(Default)]
pub struct Mesh {
    /// In the file's order.
    pub positions: Vec<[f32; 3]>,
    /// The doubles that `positions` were rounded from. It is empty where the floats lose nothing.
    pub precise_positions: Vec<[f64; 3]>,
    /// Where a normal is zero, faces are drawn flat.
    pub normals: Vec<[f32; 3]>,
    /// The bytes red, green, blue and 255, in sRGB.
    pub colours: Vec<u32>,
    /// The vertices' further properties, by name.
    pub properties: Vec<(String, Vec<f32>)>,
    /// The doubles of those properties whose floats lose something.
    pub precise_properties: HashMap<String, Vec<f64>>,
    /// Its faces, cut up.
    pub triangles: Vec<[u32; 3]>,
    /// Lines are kept only while there are no triangles.
    pub lines: Vec<[u32; 2]>,
    /// Like `colours`, but one for each triangle or line.
    pub face_colours: Vec<u32>,
    pub(crate) flaws: Flaws,
}

impl Mesh {
    /// A sentence for each kind of flaw that its file had. They call the file `path`.
    pub fn notes(&self, path: &str) -> Vec<String> {
        self.flaws.notes(&cugraft_error::printable(path))
    }

    /// Whether the faces' colours are the ones to draw. Some tools write both kinds, and fill the one that
    /// the mesh lacked with a single colour.
    pub fn is_coloured_by_face(&self) -> bool {
        let varies = |colours: &[u32]| colours.iter().any(|&it| it != colours[0]);
        if self.colours.is_empty() {
            !self.face_colours.is_empty()
        } else {
            varies(&self.face_colours) && !varies(&self.colours)
        }
    }

    #[inline]
    pub(crate) fn add_position(&mut self, position: [f64; 3]) -> Result<()> {
        self.flaws.positions += u64::from(!position.iter().all(|it| it.is_finite()));
        memory::push(&mut self.positions, position.map(|it| it as f32))
    }

    /// All its corners must be among the positions.
    pub(crate) fn add_face(&mut self, corners: &[u32]) -> Result<()> {
        if corners.len() < 3 {
            self.flaws.short_elements += 1;
            return Ok(());
        }
        self.lines = Vec::new();
        let at = |corner: u32| match self.precise_positions.get(corner as usize) {
            Some(&precise) => precise.into(),
            None => Vec3::from(self.positions[corner as usize]).as_dvec3(),
        };
        let is_exact = polygon::triangulate(corners, at, &mut self.triangles)?;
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
