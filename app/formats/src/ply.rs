//! Binary PLY.

use std::{
    io::{self, Write},
    path::Path,
};

use cugraft_error::Result;

use super::{Geometry, file::write_whole};

impl Geometry {
    /// Saves it as little-endian binary PLY, with a `face` for each triangle and an `edge` for each
    /// line. A file already there is replaced only once the new one is whole.
    pub fn save_ply(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        write_whole(path.as_ref(), &self.inputs, |file| {
            self.write_header(file).and_then(|()| self.write_body(file))
        })
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        writeln!(file, "ply\nformat binary_little_endian 1.0\ncomment made by cugraft")?;
        writeln!(
            file,
            "element vertex {}\nproperty float x\nproperty float y\nproperty float z",
            self.positions.len()
        )?;
        if self.normals.is_some() {
            writeln!(file, "property float nx\nproperty float ny\nproperty float nz")?;
        }
        if self.colours.is_some() {
            writeln!(file, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
        }
        if !self.triangles.is_empty() {
            writeln!(file, "element face {}\nproperty list uchar int vertex_indices", self.triangles.len())?;
        }
        if !self.lines.is_empty() {
            writeln!(file, "element edge {}\nproperty int vertex1\nproperty int vertex2", self.lines.len())?;
        }
        writeln!(file, "end_header")
    }

    fn write_body(&self, file: &mut dyn Write) -> io::Result<()> {
        for (vertex, position) in self.positions.iter().enumerate() {
            file.write_all(position.map(f32::to_le_bytes).as_flattened())?;
            if let Some(normals) = &self.normals {
                file.write_all(normals[vertex].map(f32::to_le_bytes).as_flattened())?;
            }
            if let Some(colours) = &self.colours {
                file.write_all(&colours[vertex])?;
            }
        }
        for triangle in &self.triangles {
            file.write_all(&[3])?;
            file.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
        }
        self.lines.iter().try_for_each(|line| file.write_all(line.map(u32::to_le_bytes).as_flattened()))
    }
}
