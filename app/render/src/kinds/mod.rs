//! The kinds of primitive. Each has a module here and a file in `shaders/glsl/kinds`, or else is one of the
//! [media](crate::media).

mod grid;
mod image;
mod kind;
mod lines;
mod mesh;
pub(crate) mod points;
mod rods;
pub(crate) mod spheres;
mod vertices;

use cugraft_shaders::Draw;
use cugraft_world::{Geometry, Object, Up};

use crate::{addresses::Addresses, media, space::corner_coordinates};
pub(crate) use kind::{Kind, Variant, VariantSet};
pub(crate) use vertices::corners_of;

/// Fills in a draw's geometry, for a picture `height` pixels high.
pub(crate) fn describe(draw: &mut Draw, object: &Object, addresses: Addresses, height: u32, up: Up) {
    match &object.geometry {
        Geometry::Points(points) => points::describe(draw, points, addresses, height),
        Geometry::Spheres(spheres) => spheres::describe(draw, spheres, addresses),
        Geometry::Lines(lines) => lines::describe(draw, lines, addresses, height),
        Geometry::Tubes(tubes) => rods::describe_tubes(draw, tubes, addresses),
        Geometry::Arrows(arrows) => rods::describe_arrows(draw, arrows, addresses),
        Geometry::Triangles(mesh) => mesh::describe(draw, mesh, addresses),
        Geometry::Grid(grid) => grid::describe(draw, grid, addresses, &corner_coordinates(object, up), up),
        Geometry::Image(image) => image::describe(draw, image, &corner_coordinates(object, up)),
        Geometry::Splats(splats) => vertices::describe(draw, &splats.vertices, addresses),
        Geometry::Volume(_) => {
            draw.max_vertices = 8;
            draw.max_primitives = 8;
        }
    }
}

/// What messages call a kind, and how they say to make it less work.
pub(crate) fn noun_and_remedy(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Points | Kind::AdditivePoints => ("points", points::REMEDY),
        Kind::Spheres => ("spheres", spheres::REMEDY),
        Kind::Lines => ("lines", lines::REMEDY),
        Kind::Tubes => ("tubes", rods::REMEDY),
        Kind::Arrows => ("arrows", rods::REMEDY),
        Kind::Triangles => ("triangles", mesh::REMEDY),
        Kind::Quads => ("quads", mesh::REMEDY),
        Kind::Grid => ("grid", grid::REMEDY),
        Kind::Image => ("image", image::REMEDY),
        Kind::Splats => ("splats", media::SPLATS_REMEDY),
        Kind::Volume => ("volume", media::VOLUME_REMEDY),
    }
}
