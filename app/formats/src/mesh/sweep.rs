//! Triangulates a large polygon with a line that sweeps it from left to right, in time n log n.
//!
//! The corners are a linked list, and each one that the line reaches cuts off the ears that it completes
//! behind the line. A corner that splits a region is first joined to the last corner seen in that region.

use std::{cmp::Ordering, collections::BTreeMap};

use glam::DVec2;

/// How far corners move inwards, as a share of the polygon's size. That parts the two sides of a cut, and is
/// far below the precision of a position.
const INSET: f64 = 1e-11;

/// The outline runs anticlockwise. If it crosses itself, there are no triangles, or they overlap.
pub(crate) fn triangulate(outline: &[DVec2]) -> Option<Vec<[usize; 3]>> {
    let is_distinct = |&place: &usize| outline[place] != outline[(place + 1) % outline.len()];
    let places = Vec::from_iter((0..outline.len()).filter(is_distinct));
    let count = places.len();
    let inset = INSET * outline.iter().map(|it| it.abs().max_element()).fold(0.0, f64::max);
    let node = |index: usize| {
        let previous = (index + count - 1) % count;
        let next = (index + 1) % count;
        let [a, b, c] = [previous, index, next].map(|it| outline[places[it]]);
        let inwards = ((b - a).normalize() + (c - b).normalize()).perp().normalize_or_zero();
        Node { place: places[index], point: b + inset * inwards, previous, next, is_passed: false }
    };
    let mut sweep = Sweep { nodes: (0..count).map(node).collect(), ..Sweep::default() };
    let mut order = Vec::from_iter(0..count);
    order.sort_unstable_by(|&a, &b| along_sweep(sweep.nodes[a].point, sweep.nodes[b].point));
    for corner in order {
        sweep.pass(corner, count)?;
    }
    (sweep.triangles.len() + 2 == count).then_some(sweep.triangles)
}

fn along_sweep(a: DVec2, b: DVec2) -> Ordering {
    a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y))
}

/// Positive for a turn to the left.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

#[derive(Clone, Copy)]
struct Node {
    /// In the outline.
    place: usize,
    point: DVec2,
    previous: usize,
    next: usize,
    is_passed: bool,
}

/// The lower edge of a region that the line crosses. Edges are ordered from the lowest up.
#[derive(PartialEq)]
struct Edge {
    from: DVec2,
    to: DVec2,
}

impl Eq for Edge {}

impl Ord for Edge {
    fn cmp(&self, other: &Self) -> Ordering {
        match along_sweep(self.from, other.from) {
            Ordering::Equal => Ordering::Equal,
            Ordering::Greater => turn(other.from, other.to, self.from).total_cmp(&0.0),
            Ordering::Less => other.cmp(self).reverse(),
        }
    }
}

impl PartialOrd for Edge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Default)]
struct Sweep {
    /// The corners in order, and then the copies that splits make.
    nodes: Vec<Node>,
    /// The last node seen in each region.
    regions: BTreeMap<Edge, usize>,
    triangles: Vec<[usize; 3]>,
}

impl Sweep {
    /// Moves the line past one of the `count` corners.
    fn pass(&mut self, corner: usize, count: usize) -> Option<()> {
        let [before, point, after] = [count - 1, 0, 1].map(|step| self.nodes[(corner + step) % count].point);
        let ends_edge = along_sweep(before, point).is_lt();
        let starts_edge = along_sweep(point, after).is_lt();
        let is_convex = turn(before, point, after) > 0.0;
        let own = Edge { from: point, to: after };
        if ends_edge {
            self.regions.remove(&Edge { from: before, to: point })?;
        }
        let mut upper = corner;
        // Except on a lower edge and at a tip, there is a region just below the corner.
        let is_tip = is_convex && ends_edge != starts_edge;
        if !(is_tip || ends_edge && starts_edge) {
            let last = std::mem::replace(self.regions.range_mut(..&own).next_back()?.1, corner);
            if starts_edge {
                upper = self.split(corner, last);
            }
        }
        if starts_edge {
            self.regions.insert(own, upper);
        }
        let closes_region = is_tip && ends_edge;
        while self.cut_ear(self.nodes[upper].previous, closes_region) {}
        while self.cut_ear(self.nodes[corner].next, closes_region) {}
        self.nodes[corner].is_passed = true;
        self.nodes[upper].is_passed = true;
        Some(())
    }

    /// Joins `corner` to `last` by a diagonal, and returns the copy of `corner` on its upper side.
    fn split(&mut self, corner: usize, last: usize) -> usize {
        let corner_copy = self.nodes.len();
        let last_copy = corner_copy + 1;
        self.nodes.extend([self.nodes[corner], self.nodes[last]]);
        self.link(self.nodes[last].previous, last_copy);
        self.link(last_copy, corner_copy);
        self.link(corner_copy, self.nodes[corner].next);
        self.link(corner, last);
        corner_copy
    }

    fn link(&mut self, from: usize, to: usize) {
        self.nodes[from].next = to;
        self.nodes[to].previous = from;
    }

    /// Cuts off a neighbour of the current corner, if it is an ear behind the line, and says whether it was.
    fn cut_ear(&mut self, node: usize, closes_region: bool) -> bool {
        let ear = self.nodes[node];
        let [before, after] = [ear.previous, ear.next].map(|it| self.nodes[it]);
        let is_ear = ear.is_passed
            && (before.is_passed || after.is_passed)
            && (closes_region || turn(before.point, ear.point, after.point) > 0.0);
        if is_ear {
            self.triangles.push([before.place, ear.place, after.place]);
            self.link(ear.previous, ear.next);
            // No node is cut twice, even where crossings have spoilt the list.
            self.nodes[node].is_passed = false;
        }
        is_ear
    }
}
