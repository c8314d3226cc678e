//! A glTF primitive's triangles, lines or points, and the vertices that they use.

use cugraft_error::{Error, ErrorExt, Result};
use gltf::json::{
    self, Index,
    mesh::{Mode, Semantic},
    validation::Checked,
};

use super::{
    accessor::Accessor,
    document::{unsupported_encoding, valid},
    resources::Resources,
};
use crate::{
    memory,
    mesh::{Mesh, flaws::Flaws},
};

/// Primitives may share their accessors, so each takes only the rows that it uses, in their order.
pub(super) struct Vertices<'a> {
    pub(super) resources: &'a Resources<'a>,
    pub(super) primitive: &'a json::mesh::Primitive,
    /// The rows of each of its accessors.
    rows: usize,
    used: Vec<u32>,
}

impl Vertices<'_> {
    /// The values of an attribute, if the primitive has it. Each row has `N` numbers.
    pub(super) fn attribute<const N: usize, T>(
        &self,
        semantic: Semantic,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Option<Vec<T>>> {
        let is_colour = matches!(semantic, Semantic::Colors(_));
        let role = semantic.to_string();
        let Some(&index) = self.primitive.attributes.get(&Checked::Valid(semantic)) else { return Ok(None) };
        if is_colour {
            let accessor = Accessor::new(self.resources, index, &role, &[3, 4])?;
            return self.gather(&accessor.normalised(), &role, convert).map(Some);
        }
        self.values(index, &role, convert).map(Some)
    }

    /// The values of any accessor that has a row of `N` numbers for each vertex.
    pub(super) fn values<const N: usize, T>(
        &self,
        index: Index<json::Accessor>,
        role: &str,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        self.gather(&Accessor::new(self.resources, index, role, &[N])?, role, convert)
    }

    fn gather<const N: usize, T>(
        &self,
        accessor: &Accessor,
        role: &str,
        convert: impl Fn([f64; N]) -> T,
    ) -> Result<Vec<T>> {
        if accessor.count != self.rows {
            return Err(Error::file(format!(
                "it has {} positions and {} of {role}",
                self.rows, accessor.count
            )));
        }
        memory::collect(self.used.len(), self.used.iter().map(|&row| convert(accessor.row(row as usize))))
    }
}

/// A mesh with no vertices yet, and the way to read those. `None` if there is nothing to draw.
pub(super) fn read<'a>(
    resources: &'a Resources,
    primitive: &'a json::mesh::Primitive,
    flaws: &mut Flaws,
) -> Result<Option<(Mesh, Vertices<'a>)>> {
    let Some(&positions) = primitive.attributes.get(&Checked::Valid(Semantic::Positions)) else {
        return Ok(None);
    };
    let positions = Accessor::new(resources, positions, "POSITION", &[3])?;
    let indices = primitive.indices.map(|it| Accessor::new(resources, it, "indices", &[1])).transpose()?;
    if positions.is_blank() || indices.as_ref().is_some_and(Accessor::is_blank) {
        let extensions = primitive.extensions.iter().flat_map(|it| it.others.keys());
        let encoded = unsupported_encoding(extensions.map(String::as_str));
        return Err(encoded.unwrap_or_else(|| Error::file("its positions or its indices have no data")));
    }
    let rows = positions.count;
    let mut corners = match &indices {
        Some(indices) if !indices.is_unsigned() => {
            return Err(Error::file("its indices are not unsigned integers"));
        }
        Some(indices) => {
            memory::collect(indices.count, (0..indices.count).map(|it| indices.row::<1>(it)[0] as u32))?
        }
        None => memory::collect(rows, 0..rows as u32)?,
    };
    if let Some(stray) = corners.iter().find(|&&corner| corner as usize >= rows) {
        return Err(Error::file(format!("it has the index {stray}, and only {rows} vertices")));
    }
    let used = renumber(&mut corners)?;
    let mesh = assemble(valid("mode", primitive.mode)?, corners, flaws)?;
    let is_empty = mesh.triangles.is_empty() && mesh.lines.is_empty() && mesh.points.is_empty();
    Ok((!is_empty).then_some((mesh, Vertices { resources, primitive, rows, used })))
}

/// Returns the rows that `corners` name, in order, and makes the corners places in that list.
fn renumber(corners: &mut [u32]) -> Result<Vec<u32>> {
    let mut used = memory::collect(corners.len(), corners.iter().copied())?;
    used.sort_unstable();
    used.dedup();
    used.shrink_to_fit();
    if used.last().is_some_and(|&last| last as usize >= used.len()) {
        corners.iter_mut().for_each(|corner| *corner = used.partition_point(|row| row < corner) as u32);
    }
    Ok(used)
}

fn assemble(mode: Mode, corners: Vec<u32>, flaws: &mut Flaws) -> Result<Mesh> {
    let count = corners.len();
    let mut mesh = Mesh::default();
    let is_short = match mode {
        Mode::Points => {
            mesh.points = corners;
            false
        }
        Mode::Lines => {
            mesh.lines = memory::collect(count / 2, corners.as_chunks().0.iter().copied())?;
            !count.is_multiple_of(2)
        }
        Mode::LineStrip | Mode::LineLoop => {
            let closing = (mode == Mode::LineLoop && count > 1).then(|| [corners[count - 1], corners[0]]);
            mesh.lines = memory::collect(count, corners.array_windows().copied().chain(closing))?;
            count < 2
        }
        Mode::Triangles => {
            mesh.triangles = memory::collect(count / 3, corners.as_chunks().0.iter().copied())?;
            !count.is_multiple_of(3)
        }
        Mode::TriangleStrip => {
            let wound =
                |(place, &[a, b, c]): (usize, &[u32; 3])| if place % 2 == 0 { [a, b, c] } else { [a, c, b] };
            mesh.triangles = memory::collect(count, corners.array_windows().enumerate().map(wound))?;
            count < 3
        }
        Mode::TriangleFan => {
            let fan = corners.array_windows().skip(1).map(|&[a, b]| [a, b, corners[0]]);
            mesh.triangles = memory::collect(count, fan)?;
            count < 3
        }
    };
    flaws.short_elements += u64::from(is_short);
    Ok(mesh)
}
