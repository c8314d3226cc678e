//! A mesh that is to be written.

/// Every index names a vertex, and there are as many normals and colours as positions.
#[derive(Clone, Copy)]
pub(crate) struct MeshView<'a> {
    pub(crate) positions: &'a [[f32; 3]],
    pub(crate) normals: Option<&'a [[f32; 3]]>,
    /// In sRGB.
    pub(crate) colours: Option<&'a [[u8; 3]]>,
    pub(crate) triangles: &'a [[u32; 3]],
    pub(crate) lines: &'a [[u32; 2]],
    pub(crate) points: &'a [u32],
}
