//! Writes little-endian binary PLY.

use std::io::{self, Write};

use crate::mesh::MeshView;

pub(crate) fn write(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    write_header(mesh, file)?;
    write_body(mesh, file)
}

fn write_header(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\ncomment made by cugraft")?;
    writeln!(
        file,
        "element vertex {}\nproperty float x\nproperty float y\nproperty float z",
        mesh.positions.len()
    )?;
    if mesh.normals.is_some() {
        writeln!(file, "property float nx\nproperty float ny\nproperty float nz")?;
    }
    if mesh.colours.is_some() {
        writeln!(file, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
    }
    if !mesh.triangles.is_empty() {
        writeln!(file, "element face {}\nproperty list uchar int vertex_indices", mesh.triangles.len())?;
    }
    if !mesh.lines.is_empty() {
        writeln!(file, "element edge {}\nproperty int vertex1\nproperty int vertex2", mesh.lines.len())?;
    }
    writeln!(file, "end_header")
}

fn write_body(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    for (vertex, position) in mesh.positions.iter().enumerate() {
        file.write_all(position.map(f32::to_le_bytes).as_flattened())?;
        if let Some(normals) = &mesh.normals {
            file.write_all(normals[vertex].map(f32::to_le_bytes).as_flattened())?;
        }
        if let Some(colours) = &mesh.colours {
            file.write_all(&colours[vertex])?;
        }
    }
    for triangle in mesh.triangles {
        file.write_all(&[3])?;
        file.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
    }
    mesh.lines.iter().try_for_each(|line| file.write_all(line.map(u32::to_le_bytes).as_flattened()))
}
