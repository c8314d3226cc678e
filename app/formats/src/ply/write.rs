//! Writes little-endian binary PLY.

use std::io::{self, Write};

use crate::mesh::MeshView;

const COLOUR: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";

pub(crate) fn write(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    write_header(mesh, file)?;
    write_body(mesh, file)
}

fn write_header(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\ncomment made by cugraft")?;
    writeln!(file, "element vertex {}", mesh.positions.len())?;
    let real = if mesh.precise_positions.is_some() { "double" } else { "float" };
    writeln!(file, "property {real} x\nproperty {real} y\nproperty {real} z")?;
    if mesh.normals.is_some() {
        writeln!(file, "property float nx\nproperty float ny\nproperty float nz")?;
    }
    if mesh.colours.is_some() {
        write!(file, "{COLOUR}")?;
    }
    let face_colour = mesh.face_colours.map_or("", |_| COLOUR);
    if !mesh.triangles.is_empty() {
        writeln!(file, "element face {}\nproperty list uchar int vertex_indices", mesh.triangles.len())?;
        write!(file, "{face_colour}")?;
    }
    if !mesh.lines.is_empty() {
        writeln!(file, "element edge {}\nproperty int vertex1\nproperty int vertex2", mesh.lines.len())?;
        write!(file, "{face_colour}")?;
    }
    writeln!(file, "end_header")
}

fn write_body(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    for (vertex, position) in mesh.positions.iter().enumerate() {
        if mesh.precise_positions.is_some() {
            file.write_all(mesh.precise_position(vertex).map(f64::to_le_bytes).as_flattened())?;
        } else {
            file.write_all(position.map(f32::to_le_bytes).as_flattened())?;
        }
        if let Some(normals) = &mesh.normals {
            file.write_all(normals[vertex].map(f32::to_le_bytes).as_flattened())?;
        }
        if let Some(colours) = &mesh.colours {
            file.write_all(&colours[vertex])?;
        }
    }
    let mut face_colours = mesh.face_colours.into_iter().flatten();
    for triangle in mesh.triangles {
        file.write_all(&[3])?;
        file.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
        face_colours.next().map_or(Ok(()), |colour| file.write_all(colour))?;
    }
    for line in mesh.lines {
        file.write_all(line.map(u32::to_le_bytes).as_flattened())?;
        face_colours.next().map_or(Ok(()), |colour| file.write_all(colour))?;
    }
    Ok(())
}
