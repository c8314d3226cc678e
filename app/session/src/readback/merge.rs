//! Joins a world's visible objects into one mesh, with a copy of an object for each of its instances.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Geometry, limits};
use cugraft_world::{Object, OffsetScale, Per, World, colour::to_srgb};
use glam::{DAffine3, DVec3, Vec3};

use super::{
    contents::Contents,
    object_mesh::{ObjectMesh, has_colours_per},
};
use crate::originals::Originals;

/// A position, a normal and a colour, and a position in doubles.
const VERTEX_BYTES: u64 = 27;
const PRECISE_BYTES: u64 = 24;

/// `originals` has an entry for each visible object.
pub(super) fn merge(world: &World, originals: &[Originals], contents: &Contents) -> Result<Geometry> {
    let has_normals = |object: &Object| {
        use cugraft_world::Geometry::{Grid, Image, Triangles};
        matches!(object.geometry, Triangles(_) | Grid(_) | Image(_))
    };
    let mut geometry = Geometry::default();
    geometry.normals = world.visible().any(has_normals).then(Vec::new);
    if is_coloured_by_face(world) {
        geometry.face_colours = Some(Vec::new());
    } else {
        geometry.colours = world.visible().any(Object::has_colours).then(Vec::new);
    }
    let mut line_colours = Vec::new();
    let objects = || world.visible().zip(originals);
    geometry.precise_positions =
        objects().any(|(object, originals)| originals.needs_doubles(object)).then(Vec::new);
    for (object, originals) in objects() {
        let earlier_triangles = geometry.triangles.len();
        add_object(&mut geometry, object, originals, contents)
            .map_err(|error| error.context(format!("cannot export `{}`", object.name)))?;
        if let Some(colours) =
            geometry.face_colours.as_mut().filter(|_| geometry.triangles.len() == earlier_triangles)
        {
            line_colours.extend(colours.drain(earlier_triangles..));
        }
    }
    if let Some(colours) = &mut geometry.face_colours {
        colours.extend(line_colours);
    }
    Ok(geometry)
}

/// Whether colours can stay on faces, so that those go on sharing their vertices. Readers show one kind of
/// colours, so no vertex may need any.
fn is_coloured_by_face(world: &World) -> bool {
    let needs_vertex_colours = |object: &Object| {
        use cugraft_world::Geometry::{Points, Spheres};
        let is_cloud = matches!(object.geometry, Points(_) | Spheres(_));
        has_colours_per(object, Per::Vertex) || is_cloud && object.has_colours()
    };
    world.visible().any(|object| has_colours_per(object, Per::Face))
        && !world.visible().any(needs_vertex_colours)
}

fn add_object(
    geometry: &mut Geometry,
    object: &Object,
    originals: &Originals,
    contents: &Contents,
) -> Result<()> {
    let count = match object.instances {
        Some(instances) => contents.count(instances.count, |count| format!("it has {count} instances"))?,
        None => 1,
    };
    let colours_per = if geometry.face_colours.is_some() { Per::Face } else { Per::Vertex };
    let mesh = ObjectMesh::read(object, originals, count, colours_per, contents)?;
    let coordinates = originals.coordinates(object);
    let vertices = u64::from(count) * mesh.positions.len() as u64;
    if geometry.positions.len() as u64 + vertices > i32::MAX as u64 {
        return Err(Error::input("a mesh has at most 2³¹ vertices"));
    }
    let Some(instances) = object.instances else {
        add_copy(geometry, &mesh, None, coordinates, Vec3::ONE);
        return Ok(());
    };
    let vertex_bytes = VERTEX_BYTES + if geometry.precise_positions.is_some() { PRECISE_BYTES } else { 0 };
    let bytes = vertex_bytes * vertices + 4 * u64::from(count) * mesh.corners.len() as u64;
    if count > 1 && bytes > 1 << 24 && bytes > limits::free_host_memory() / 2 {
        let size = limits::in_words(bytes);
        return Err(Error::out_of_memory(format!(
            "a copy for each of its {count} instances takes {size}, too much for the host"
        )));
    }
    for instance in 0..count {
        let pose = originals
            .pose(instances.poses.words, instance)
            .unwrap_or_else(|| contents.pose(instances.poses, instance));
        let own = instances.colours.map_or(Vec3::ONE, |colours| contents.colour(colours, instance));
        let mapped = mesh.mapped_colour(object, contents, |per| (per == Per::Instance).then_some(instance));
        if pose.is_finite() {
            add_copy(geometry, &mesh, Some(pose), coordinates, own * mapped);
        }
    }
    Ok(())
}

/// With no pose and no `coordinates`, the positions and the normals keep their exact bits.
fn add_copy(
    geometry: &mut Geometry,
    mesh: &ObjectMesh,
    pose: Option<DAffine3>,
    coordinates: Option<OffsetScale<3>>,
    tint: Vec3,
) {
    let first = geometry.positions.len() as u32;
    let place = |&position: &DVec3| {
        let posed = pose.map_or(position, |pose| pose.transform_point3(position)).to_array();
        coordinates.map_or(posed, |coordinates| coordinates.to_user(posed))
    };
    let placed = mesh.positions.iter().map(place);
    geometry.positions.extend(placed.clone().map(|position| position.map(|number| number as f32)));
    if let Some(precise) = &mut geometry.precise_positions {
        precise.extend(placed);
    }
    if let Some(normals) = &mut geometry.normals {
        let for_normals = pose.map(|pose| pose.matrix3.inverse().transpose());
        let turn = |&normal: &Vec3| {
            for_normals.map_or(normal, |it| (it * normal.as_dvec3()).normalize_or_zero().as_vec3()).to_array()
        };
        normals.extend(mesh.normals.iter().map(turn));
    }
    let face_colours = geometry.face_colours.as_mut().filter(|_| mesh.corners_each > 1);
    if let Some(colours) = geometry.colours.as_mut().or(face_colours) {
        colours.extend(mesh.colours.iter().map(|&colour| (colour * tint).to_array().map(to_srgb)));
    }
    let is_mirrored = pose.is_some_and(|pose| pose.matrix3.determinant() < 0.0);
    for corners in mesh.corners.chunks_exact(mesh.corners_each) {
        match *corners {
            [point] => geometry.points.push(first + point),
            [start, end] => geometry.lines.push([first + start, first + end]),
            // A mirror would turn the outside in.
            [a, b, c] if is_mirrored => geometry.triangles.push([first + a, first + c, first + b]),
            [a, b, c] => geometry.triangles.push([first + a, first + b, first + c]),
            _ => unreachable!("a primitive has one to three corners"),
        }
    }
}
