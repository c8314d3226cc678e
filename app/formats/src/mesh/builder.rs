//! A mesh or a cloud of points, as a file gives it.

use std::collections::HashMap;

use cugraft_error::Result;
use glam::{DVec3, Vec3};

use super::{
    flaws::Flaws,
    polygon,
    precision::{extent, is_visible_error},
};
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
    /// Beside triangles, only a glTF file's lines are kept.
    pub lines: Vec<[u32; 2]>,
    /// The vertices that a glTF file draws as points.
    pub(crate) points: Vec<u32>,
    /// Like `colours`, but one for each triangle or line.
    pub face_colours: Vec<u32>,
    pub(crate) flaws: Flaws,
}

impl Mesh {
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

    /// A vertex's position, with all the digits that the mesh has.
    #[inline]
    pub(crate) fn position(&self, vertex: usize) -> DVec3 {
        match self.precise_positions.get(vertex) {
            Some(&precise) => precise.into(),
            None => Vec3::from(self.positions[vertex]).as_dvec3(),
        }
    }

    /// Takes positions that were worked out in doubles, and keeps those where floats would change its shape.
    pub(crate) fn set_positions(&mut self, positions: Vec<DVec3>) -> Result<()> {
        self.positions = memory::collect(positions.len(), positions.iter().map(|it| it.as_vec3().into()))?;
        let size = extent(positions.iter().copied()).length();
        let needs_doubles = positions.iter().any(|&position| is_visible_error(position, size));
        self.precise_positions = if needs_doubles { bytemuck::cast_vec(positions) } else { Vec::new() };
        Ok(())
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
        let mut triangles = std::mem::take(&mut self.triangles);
        let is_exact = polygon::triangulate(corners, |it| self.position(it as usize), &mut triangles)?;
        self.triangles = triangles;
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
