//! Cuts a polygon in space into triangles that keep its winding and its area.

use cugraft_error::Result;
use glam::{DVec2, DVec3};

use super::sweep;
use crate::memory;

/// Ear cutting makes better triangles than the sweep, but its time grows with the square of the corners.
const MAX_CORNERS_FOR_EARS: usize = 256;
/// Each crossing can cost ear cutting a search of every pair of corners, so a polygon with more is not given
/// to it.
const MAX_CROSSINGS: usize = 16;
/// About what `earcutr` or the sweep, and the lists here, take.
const BYTES_PER_CORNER: u64 = 256;

/// Adds to `triangles`, and says whether they cover the polygon exactly, as they do unless it crosses itself.
/// There are at least three corners, and `at` gives the position of each.
pub(crate) fn triangulate(
    corners: &[u32],
    at: impl Fn(u32) -> DVec3,
    triangles: &mut Vec<[u32; 3]>,
) -> Result<bool> {
    memory::grow(triangles, corners.len() - 2)?;
    let fan = corners[1..].windows(2).map(|it| [corners[0], it[0], it[1]]);
    if corners.len() == 3 {
        triangles.extend(fan);
        return Ok(true);
    }
    let area = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
    let normal: DVec3 = fan.clone().map(area).sum();
    if !normal.is_finite() || fan.clone().all(|it| area(it).dot(normal) >= 0.0) {
        // The two halves of a bow tie can cancel.
        let cancels = normal == DVec3::ZERO && fan.clone().any(|it| area(it) != DVec3::ZERO);
        triangles.extend(fan);
        return Ok(!cancels);
    }
    memory::check_room(corners.len() as u64 * BYTES_PER_CORNER)?;
    // Dropping an axis rounds nothing, so corners that are in line or in one place stay so.
    let axis = normal.abs().max_position();
    let flat = |point: DVec3| DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3]);
    let outline = Vec::from_iter(corners.iter().map(|&corner| flat(at(corner) - at(corners[0]))));
    let in_space = |triangle: &[usize; 3]| triangle.map(|place| corners[place]);
    let is_exact = |cut: &[[usize; 3]]| {
        let covered: f64 = cut.iter().map(|it| area(in_space(it))[axis].abs()).sum();
        (covered / normal[axis].abs() - 1.0).abs() < 1e-6
    };
    let by_sweep = || {
        let mirror = DVec2::new(normal[axis].signum(), 1.0);
        sweep::triangulate(&Vec::from_iter(outline.iter().map(|&it| it * mirror))).filter(|it| is_exact(it))
    };
    let swept = if corners.len() > MAX_CORNERS_FOR_EARS { by_sweep() } else { None };
    let Some(mut cut) = swept.or_else(|| cut_ears(&outline)) else {
        triangles.extend(fan);
        return Ok(false);
    };
    if cut.iter().map(|it| area(in_space(it))[axis]).sum::<f64>() * normal[axis] < 0.0 {
        cut.iter_mut().for_each(|triangle| triangle.reverse());
    }
    restore_corners(&mut cut, corners.len());
    memory::grow(triangles, cut.len())?;
    triangles.extend(cut.iter().map(in_space));
    Ok(is_exact(&cut))
}

fn cut_ears(outline: &[DVec2]) -> Option<Vec<[usize; 3]>> {
    if is_tangled(outline) {
        return None;
    }
    let cut = earcutr::earcut(bytemuck::cast_slice::<_, f64>(outline), &[], 2).ok()?;
    Some(cut.as_chunks::<3>().0.to_vec())
}

/// `earcutr` may drop a corner that is in line with its neighbours. That would open a crack beside the next
/// face, and the corner may be out of line along the axis that was dropped. So each gets a triangle with its
/// neighbours.
fn restore_corners(cut: &mut Vec<[usize; 3]>, corners: usize) {
    let mut is_used = vec![false; corners];
    cut.iter().flatten().for_each(|&place| is_used[place] = true);
    let start = is_used.iter().position(|&it| it).unwrap_or(0);
    let mut previous = start;
    for place in (start + 1..corners).chain(0..start) {
        let next = (place + 1) % corners;
        if is_used[place] {
            previous = place;
        } else if next != previous {
            cut.push([previous, place, next]);
        }
    }
}

/// Whether its edges cross more than [`MAX_CROSSINGS`] times. Edges that only touch, as those of a cut do, do
/// not cross.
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
