//! Measures of a triangle mesh.

use std::collections::HashMap;

use cugraft::Geometry;
use glam::{DVec3, Vec3};

pub fn corners(geometry: &Geometry) -> impl Iterator<Item = [DVec3; 3]> {
    geometry
        .triangles
        .iter()
        .map(|three| three.map(|it| Vec3::from(geometry.positions[it as usize]).as_dvec3()))
}

pub fn area(geometry: &Geometry) -> f64 {
    corners(geometry).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// By the divergence theorem. It is positive where the corners run anticlockwise, seen from outside.
pub fn volume(geometry: &Geometry) -> f64 {
    corners(geometry).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

/// The edges that no other triangle runs back along. It fails if two run along one the same way, which
/// is wrong winding or a surface that branches.
pub fn open_edges(geometry: &Geometry) -> Vec<[u32; 2]> {
    let mut edges = HashMap::new();
    for (triangle, &[a, b, c]) in geometry.triangles.iter().enumerate() {
        for edge in [[a, b], [b, c], [c, a]] {
            assert_eq!(edges.insert(edge, triangle), None, "triangle {triangle} repeats the edge {edge:?}");
        }
    }
    edges.keys().filter(|&&[a, b]| !edges.contains_key(&[b, a])).copied().collect()
}
