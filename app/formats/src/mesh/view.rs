//! A mesh that is to be written.

/// Every index names a vertex, there are as many normals and colours as positions, and there is a face's
/// colour for each triangle and then for each line.
#[derive(Clone, Copy)]
pub(crate) struct MeshView<'a> {
    pub(crate) positions: &'a [[f32; 3]],
    /// Read through [`Self::precise_position`].
    pub(crate) precise_positions: Option<&'a [[f64; 3]]>,
    pub(crate) normals: Option<&'a [[f32; 3]]>,
    /// In sRGB.
    pub(crate) colours: Option<&'a [[u8; 3]]>,
    pub(crate) face_colours: Option<&'a [[u8; 3]]>,
    pub(crate) triangles: &'a [[u32; 3]],
    pub(crate) lines: &'a [[u32; 2]],
    pub(crate) points: &'a [u32],
}

impl MeshView<'_> {
    /// A program may have changed the floats, so a double counts only while it rounds to its float.
    pub(crate) fn precise_position(&self, vertex: usize) -> [f64; 3] {
        let floats = self.positions[vertex];
        let doubles = self.precise_positions.and_then(|all| all.get(vertex));
        [0, 1, 2].map(|axis| {
            let double = doubles.map(|it| it[axis]).filter(|&it| it as f32 == floats[axis]);
            double.unwrap_or(floats[axis].into())
        })
    }
}
