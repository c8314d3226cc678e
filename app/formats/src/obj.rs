//! Wavefront OBJ.

use std::{
    io::{self, Write},
    path::Path,
};

use cugraft_error::Result;

use super::{Geometry, file::write_whole};

impl Geometry {
    /// Saves it as an OBJ file, with each vertex's sRGB colour after its position. A file already there is
    /// replaced only once the new one is whole.
    pub fn save_obj(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check()?;
        write_whole(path.as_ref(), &self.inputs, |file| self.write_obj(file))
    }

    fn write_obj(&self, file: &mut dyn Write) -> io::Result<()> {
        writeln!(file, "# made by cugraft")?;
        for (vertex, [x, y, z]) in self.positions.iter().enumerate() {
            write!(file, "v {x:?} {y:?} {z:?}")?;
            for &channel in self.colours.iter().flat_map(|colours| &colours[vertex]) {
                write!(file, " {:.4}", f32::from(channel) / 255.0)?;
            }
            writeln!(file)?;
        }
        self.normals.iter().flatten().try_for_each(|[x, y, z]| writeln!(file, "vn {x:?} {y:?} {z:?}"))?;
        for [a, b, c] in self.triangles.iter().map(|corners| corners.map(|corner| corner + 1)) {
            match self.normals {
                Some(_) => writeln!(file, "f {a}//{a} {b}//{b} {c}//{c}")?,
                None => writeln!(file, "f {a} {b} {c}")?,
            }
        }
        self.lines.iter().try_for_each(|[a, b]| writeln!(file, "l {} {}", a + 1, b + 1))?;
        self.points.iter().try_for_each(|point| writeln!(file, "p {}", point + 1))
    }
}
