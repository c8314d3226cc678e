//! Joins a world's visible objects into one mesh, with a copy of an object for each of its instances.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Geometry, limits};
use cugraft_world::{BufferView, Object, Per, World, colour::to_srgb};
use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::object_mesh::{Contents, ObjectMesh};

/// A position, a normal and a colour.
const VERTEX_BYTES: u64 = 27;

pub(super) fn merge(world: &World, contents: &Contents) -> Result<Geometry> {
    let has_normals = |object: &Object| {
        use cugraft_world::Geometry::{Grid, Image, Triangles};
        matches!(object.geometry, Triangles(_) | Grid(_) | Image(_))
    };
    let mut geometry = Geometry::default();
    geometry.normals = world.visible().any(has_normals).then(Vec::new);
    geometry.colours = world.visible().any(Object::has_colours).then(Vec::new);
    for object in world.visible() {
        add_object(&mut geometry, object, contents)
            .map_err(|error| error.context(format!("cannot export `{}`", object.name)))?;
    }
    Ok(geometry)
}

fn add_object(geometry: &mut Geometry, object: &Object, contents: &Contents) -> Result<()> {
    let count = match object.instances {
        Some(instances) => contents.count(instances.count, |count| format!("it has {count} instances"))?,
        None => 1,
    };
    let mesh = ObjectMesh::read(object, count, contents)?;
    let vertices = u64::from(count) * mesh.positions.len() as u64;
    if geometry.positions.len() as u64 + vertices > i32::MAX as u64 {
        return Err(Error::input("a mesh has at most 2³¹ vertices"));
    }
    let Some(instances) = object.instances else {
        add_copy(geometry, &mesh, None, Vec3::ONE);
        return Ok(());
    };
    let bytes = VERTEX_BYTES * vertices + 4 * u64::from(count) * mesh.corners.len() as u64;
    if count > 1 && bytes > 1 << 24 && bytes > limits::free_host_memory() / 2 {
        let size = limits::in_words(bytes);
        return Err(Error::out_of_memory(format!(
            "a copy for each of its {count} instances takes {size}, too much for the host"
        )));
    }
    for instance in 0..count {
        let pose = pose_of(instances.poses, instance, contents);
        let own = instances.colours.map_or(Vec3::ONE, |colours| contents.colour(colours, instance));
        let mapped = mesh.mapped_colour(object, contents, |per| (per == Per::Instance).then_some(instance));
        if pose.is_finite() {
            add_copy(geometry, &mesh, Some(pose), own * mapped);
        }
    }
    Ok(())
}

fn pose_of(poses: BufferView, instance: u32, contents: &Contents) -> Affine3A {
    let floats: &[f32] = bytemuck::cast_slice(contents.element(poses, instance));
    match floats.len() {
        16 => Affine3A::from_mat4(Mat4::from_cols_slice(floats).transpose()),
        7 => {
            let rotation = Vec4::from_slice(&floats[3..]).as_dvec4().normalize().as_vec4();
            let matrix = Mat4::from_quat(Quat::from_vec4(rotation));
            Affine3A::from_translation(Vec3::from_slice(floats)) * Affine3A::from_mat4(matrix)
        }
        _ => Affine3A::from_translation(contents.vector(poses, instance)),
    }
}

/// With no pose, the positions and the normals keep their exact bits.
fn add_copy(geometry: &mut Geometry, mesh: &ObjectMesh, pose: Option<Affine3A>, tint: Vec3) {
    let first = geometry.positions.len() as u32;
    let place = |&position: &Vec3| pose.map_or(position, |pose| pose.transform_point3(position)).to_array();
    geometry.positions.extend(mesh.positions.iter().map(place));
    if let Some(normals) = &mut geometry.normals {
        let for_normals = pose.map(|pose| pose.matrix3.inverse().transpose());
        let turn =
            |&normal: &Vec3| for_normals.map_or(normal, |it| (it * normal).normalize_or_zero()).to_array();
        normals.extend(mesh.normals.iter().map(turn));
    }
    if let Some(colours) = &mut geometry.colours {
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
