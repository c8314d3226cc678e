//! A mesh or a cloud of points, as a file gives it.

use super::{colours::is_finite, flaws::Flaws, memory, polygon};

#[derive(Default)]
pub(super) struct Mesh {
    pub(super) positions: Vec<[f32; 3]>,
    /// Each of these is empty, or has a value for each position. Where a normal is zero, faces are drawn
    /// flat.
    pub(super) normals: Vec<[f32; 3]>,
    pub(super) colours: Vec<u32>,
    pub(super) others: Vec<(String, Vec<f32>)>,
    pub(super) triangles: Vec<[u32; 3]>,
    /// Lines are kept only while there are no triangles.
    pub(super) lines: Vec<[u32; 2]>,
    pub(super) flaws: Flaws,
}

impl Mesh {
    pub(super) fn add_position(&mut self, position: [f32; 3]) -> Result<(), String> {
        self.flaws.positions += u64::from(!is_finite(&position));
        memory::push(&mut self.positions, position)
    }

    /// All its corners must be among the positions.
    pub(super) fn add_face(&mut self, corners: &[u32]) -> Result<(), String> {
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
    pub(super) fn add_polyline(&mut self, corners: &[u32]) -> Result<(), String> {
        self.flaws.short_elements += u64::from(corners.len() < 2);
        if !self.triangles.is_empty() {
            return Ok(());
        }
        corners.windows(2).try_for_each(|it| memory::push(&mut self.lines, [it[0], it[1]]))
    }
}
