//! Writes OBJ, with each vertex's colour after its position.

use std::io::{self, Write};

use crate::mesh::MeshView;

pub(crate) fn write(mesh: MeshView, file: &mut dyn Write) -> io::Result<()> {
    writeln!(file, "# made by cugraft")?;
    for (vertex, [x, y, z]) in mesh.positions.iter().enumerate() {
        if mesh.precise_positions.is_some() {
            let [x, y, z] = mesh.precise_position(vertex);
            write!(file, "v {x:?} {y:?} {z:?}")?;
        } else {
            write!(file, "v {x:?} {y:?} {z:?}")?;
        }
        for &channel in mesh.colours.iter().flat_map(|colours| &colours[vertex]) {
            write!(file, " {:.4}", f32::from(channel) / 255.0)?;
        }
        writeln!(file)?;
    }
    mesh.normals.into_iter().flatten().try_for_each(|[x, y, z]| writeln!(file, "vn {x:?} {y:?} {z:?}"))?;
    for [a, b, c] in mesh.triangles.iter().map(|corners| corners.map(|corner| corner + 1)) {
        match mesh.normals {
            Some(_) => writeln!(file, "f {a}//{a} {b}//{b} {c}//{c}")?,
            None => writeln!(file, "f {a} {b} {c}")?,
        }
    }
    mesh.lines.iter().try_for_each(|[a, b]| writeln!(file, "l {} {}", a + 1, b + 1))?;
    mesh.points.iter().try_for_each(|point| writeln!(file, "p {}", point + 1))
}
