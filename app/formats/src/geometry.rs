//! A frame's geometry.

use cugraft_error::{Error, ErrorExt, Result};

use super::InputFiles;

/// A frame's geometry: the vertices of each draw in turn, in the kernels' coordinates and order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// Every vertex. A `float2` has z = 0.
    pub positions: Vec<[f32; 3]>,
    /// Present if any draw has normals or is a surface. A surface without them gets the mean of the faces
    /// around each vertex, and other vertices get zeros.
    pub normals: Option<Vec<[f32; 3]>>,
    /// In sRGB. Present if any draw gives colours. The vertices of other draws are white.
    pub colours: Option<Vec<[u8; 3]>>,
    /// Indices into the vertices. A grid has two triangles for each cell.
    pub triangles: Vec<[u32; 3]>,
    /// Indices into the vertices.
    pub lines: Vec<[u32; 2]>,
    /// The vertices that are drawn as points.
    pub points: Vec<u32>,
    pub inputs: InputFiles,
}

impl Geometry {
    /// Its fields are public, so a program may have left them at odds.
    pub(super) fn check(&self) -> Result<()> {
        let lengths = [self.normals.as_ref().map(Vec::len), self.colours.as_ref().map(Vec::len)];
        let mut indices =
            self.triangles.as_flattened().iter().chain(self.lines.as_flattened()).chain(&self.points);
        let problem = if lengths.into_iter().flatten().any(|length| length != self.positions.len()) {
            "it needs as many normals and colours as positions"
        } else if indices.any(|&index| index as usize >= self.positions.len()) {
            "it has an index past its last vertex"
        } else {
            return Ok(());
        };
        Err(Error::input(format!("cannot save the geometry: {problem}")))
    }
}
