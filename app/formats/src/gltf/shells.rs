//! Finds a room or a sky dome. It hides what is inside it, unless the backs of its single-sided triangles are culled.

use glam::DVec3;

use crate::{mesh::precision::extent, model::Part};

/// A shell holds at least this share of the cube on its longest side. A dent or a groove holds less.
const MIN_ENCLOSED_SHARE: f64 = 0.05;

/// Whether the fronts of these parts' triangles enclose much of their bounds. Instances are not counted.
pub(super) fn face_inwards<'a>(parts: impl Iterator<Item = &'a Part> + Clone) -> bool {
    let triangles = || {
        parts.clone().filter(|part| part.poses.len() <= 1).flat_map(|part| {
            let matrix = part.matrices().next().unwrap_or_default();
            let order = if matrix.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
            let place = move |vertex: u32| matrix.transform_point3(part.mesh.position(vertex as usize));
            part.mesh.triangles.iter().map(move |corners| order.map(|corner| place(corners[corner])))
        })
    };
    let (sum, count) = triangles().fold((DVec3::ZERO, 0.0), |(sum, count), [a, ..]| (sum + a, count + 1.0));
    let centre = sum / count;
    let cones = triangles().map(|[a, b, c]| (a - centre).dot((b - a).cross(c - a)) / 6.0);
    -cones.sum::<f64>() > MIN_ENCLOSED_SHARE * extent(triangles().flatten()).max_element().powi(3)
}
