//! Cuts a polygon in space into triangles that keep its winding and its area.

use glam::{DVec2, DVec3, Vec3};

use super::memory;

/// Each crossing can cost ear cutting a search of every pair of corners, so a polygon with more is not given to it.
const MAX_CROSSINGS: usize = 16;
/// About what `earcutr` and the lists here take.
const BYTES_PER_CORNER: u64 = 256;

/// Adds to `triangles`, and says whether they cover the polygon exactly, as they do unless it crosses itself.
/// There are at least three corners, all among the positions.
pub(super) fn triangulate(
    corners: &[u32],
    positions: &[[f32; 3]],
    triangles: &mut Vec<[u32; 3]>,
) -> Result<bool, String> {
    memory::grow(triangles, corners.len() - 2)?;
    let fan = corners[1..].windows(2).map(|it| [corners[0], it[0], it[1]]);
    if corners.len() == 3 {
        triangles.extend(fan);
        return Ok(true);
    }
    let at = |corner: u32| Vec3::from(positions[corner as usize]).as_dvec3();
    let area = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
    let normal: DVec3 = fan.clone().map(area).sum();
    if !normal.is_finite() || fan.clone().all(|it| area(it).dot(normal) >= 0.0) {
        triangles.extend(fan);
        return Ok(true);
    }
    memory::check_room(corners.len() as u64 * BYTES_PER_CORNER)?;
    // Dropping an axis rounds nothing, so corners that are in line or in one place stay so.
    let axis = normal.abs().max_position();
    let flat = |point: DVec3| DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3]);
    let outline = Vec::from_iter(corners.iter().map(|&corner| flat(at(corner) - at(corners[0]))));
    let cut =
        (!is_tangled(&outline)).then(|| earcutr::earcut(bytemuck::cast_slice::<_, f64>(&outline), &[], 2));
    let Some(Ok(cut)) = cut else {
        triangles.extend(fan);
        return Ok(false);
    };
    let cut = cut.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|place| corners[place]));
    let is_reversed = cut.clone().map(|it| area(it)[axis]).sum::<f64>() * normal[axis] < 0.0;
    let covered: f64 = cut.clone().map(|it| area(it)[axis].abs()).sum();
    triangles.extend(cut.map(|[a, b, c]| if is_reversed { [c, b, a] } else { [a, b, c] }));
    Ok((covered / normal[axis].abs() - 1.0).abs() < 1e-6)
}

/// Whether its edges cross more than [`MAX_CROSSINGS`] times. Edges that only touch, as those of a cut do, do not cross.
fn is_tangled(outline: &[DVec2]) -> bool {
    let ends = outline.iter().zip(outline.iter().cycle().skip(1));
    let mut edges = Vec::from_iter(ends.map(|(&a, &b)| if a.x <= b.x { [a, b] } else { [b, a] }));
    edges.sort_unstable_by(|a, b| a[0].x.total_cmp(&b[0].x));
    let parts =
        |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) < 0.0;
    let mut crossings = edges.iter().enumerate().flat_map(|(index, &edge)| {
        let beside = edges[index + 1..].iter().take_while(move |other| other[0].x < edge[1].x);
        beside.filter(move |&&other| parts(edge, other) && parts(other, edge))
    });
    crossings.nth(MAX_CROSSINGS).is_some()
}
