//! Reads Wavefront OBJ. The usual libraries renumber vertices and drop those of no face, and a kernel
//! needs them as written.
//!
//! A face may come before its vertices, and is cut into triangles as it is read. So the file is read once for
//! the vertices, once for the normals if it has any, and once for the faces. Textures and transparency take two more.

use std::{mem, ops::ControlFlow};

use cugraft_error::Result;
use glam::Vec3;

use super::{
    materials::{Materials, Mentions},
    normals::Normals,
    parts,
    statements::{for_each_statement, for_statements, index},
};
use crate::{
    input::{Input, Opener},
    lines::not_text,
    memory,
    mesh::{
        Mesh,
        colours::{Colours, is_finite},
        precision::{Pass, Precision},
    },
    model::Model,
};

/// The cosine of 45°. A vertex whose corners' normals differ by more is on a hard edge, which their mean
/// would smear.
const CREASE: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// The cosine of 172°. Normals that differ by more are a doubled face's, and not those of a sharp edge.
const OPPOSITE: f32 = -0.99;
/// Doubled faces give a vertex normals on both sides. Their mean is turned this way, whichever came first.
const PREFERRED_SIDE: Vec3 = Vec3::new(0.31, 0.83, 0.47);

pub(crate) fn read(input: &Input, open: Opener) -> Result<Model> {
    let (mut mesh, counts) = read_vertices(input, Pass::Floats)?;
    let mut normals = Normals::read(input, counts.normals, mesh.positions.len())?;
    let mut materials = None;
    if counts.elements > 0 {
        materials = Materials::read(input, open, counts.mentions, &mut mesh.flaws.remarks)?;
        read_elements(input, &mut mesh, &mut normals, materials.as_ref())?;
    }
    // A cloud of points pairs its normals with its vertices by their order.
    if mesh.triangles.is_empty() && counts.normals == mesh.positions.len() {
        mesh.normals = Vec::new();
        mesh.normals = normals.take_all()?;
        mesh.flaws.normals = mesh.normals.iter().filter(|it| !is_finite(it)).count() as u64;
    }
    for normal in &mut mesh.normals {
        *normal = Vec3::from(*normal).normalize_or_zero().into();
    }
    let needs_parts = |it: &Materials| it.surfaces.iter().any(|surface| surface.needs_a_part());
    let Some(materials) = materials.filter(|it| needs_parts(it) && !mesh.triangles.is_empty()) else {
        return Ok(mesh.into());
    };
    let mut flaws = mem::take(&mut mesh.flaws);
    let parts = parts::read(input, &mesh, &mut normals, &materials, &mut flaws)?;
    mesh.flaws = flaws;
    Model::from(mesh).with_parts(parts, materials.textures)
}

#[derive(Default)]
struct Counts {
    normals: usize,
    /// Faces and lines.
    elements: u64,
    mentions: Mentions,
}

/// A mesh of the vertices alone.
fn read_vertices(input: &Input, pass: Pass) -> Result<(Mesh, Counts)> {
    let mut mesh = Mesh::default();
    let mut precision = Precision::new(pass, 0)?;
    let mut counts = Counts::default();
    let mut colours = Colours::default();
    for_statements(input, |mut statement| {
        match statement.key {
            "v" => {
                let position = [statement.coordinate()?, statement.coordinate()?, statement.coordinate()?];
                // One further number is a weight.
                if statement.words.clone().nth(1).is_some() {
                    let rgb = statement.optional_vector();
                    mesh.flaws.colours += u64::from(!is_finite(&rgb));
                    colours.set(mesh.positions.len(), rgb)?;
                }
                precision.add(position)?;
                mesh.add_position(position.map(|(value, _)| value))?;
            }
            "vn" => counts.normals += 1,
            "f" | "l" => counts.elements += 1,
            "mtllib" | "usemtl" => counts.mentions.add(&statement),
            "curv" | "surf" => mesh.flaws.free_forms += 1,
            key if key.contains('\0') && !key.trim_matches('\0').is_empty() => {
                return Err(not_text());
            }
            key if is_misspelt(key) => return Err(statement.is_not("a keyword, a space and its values", key)),
            _ => {}
        }
        let is_futile = pass == Pass::Floats && precision.has_lost_digits();
        Ok(if is_futile { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    if pass == Pass::Floats && precision.needs_doubles() {
        drop((mesh, colours));
        return read_vertices(input, Pass::Doubles);
    }
    mesh.precise_positions = precision.into_doubles();
    mesh.colours = colours.finish(mesh.positions.len(), None, "colours", &mut mesh.flaws)?;
    Ok((mesh, counts))
}

/// Whether it is a vertex's or a face's keyword run into a value. To pass over that line would shift every
/// later index.
fn is_misspelt(key: &str) -> bool {
    let is_joint = |c: char| c.is_ascii_digit() || ",;-.".contains(c) || c.is_whitespace();
    key.strip_prefix(['v', 'f']).is_some_and(|rest| rest.starts_with(is_joint))
}

/// Reads the faces and lines, and leaves the sum of its corners' normals for each vertex. With `materials`, each gets
/// the colour of its own.
fn read_elements(
    input: &Input,
    mesh: &mut Mesh,
    normals: &mut Normals,
    materials: Option<&Materials>,
) -> Result<()> {
    let vertices = mesh.positions.len();
    mesh.normals = memory::filled([0.0; 3], if normals.count > 0 { vertices } else { 0 })?;
    let [mut vertices_so_far, mut normals_so_far] = [0; 2];
    let mut corners = Vec::new();
    // For each vertex, once any has corners whose normals are on opposite sides.
    let mut is_two_sided = Vec::new();
    let mut colour = materials.map(|materials| materials.surfaces[0].bytes());
    for_each_statement(input, |statement| {
        if let Some(materials) = materials.filter(|_| statement.key == "usemtl") {
            colour = Some(materials.surfaces[materials.named_by(&statement)].bytes());
        }
        vertices_so_far += usize::from(statement.key == "v");
        normals_so_far += usize::from(statement.key == "vn");
        if !matches!(statement.key, "f" | "l") {
            return Ok(());
        }
        corners.clear();
        // A corner is `v`, `v/t`, `v//n` or `v/t/n`.
        for word in statement.words.clone() {
            let mut parts = word.as_bytes().split(|&byte| byte == b'/');
            let vertex = parts.next().and_then(|it| index(it, vertices_so_far));
            let vertex = vertex.ok_or_else(|| {
                statement.is_not("a list of vertices, counted from 1 or back from -1", word)
            })?;
            if vertex >= vertices {
                let line = statement.lines.number;
                let message = format!("line {line} has vertex {}, and the file has {vertices}", vertex + 1);
                return Err(statement.lines.error(message, word));
            }
            memory::push(&mut corners, vertex as u32)?;
            // The sums are given up at the first crease.
            let is_wanted = !mesh.normals.is_empty() || normals.count == 0;
            let Some(named) = parts.nth(1).filter(|it| is_wanted && !it.is_empty()) else { continue };
            let Some(mut normal) = normals.get(index(named, normals_so_far).unwrap_or(usize::MAX))? else {
                mesh.flaws.normals += 1;
                continue;
            };
            let sum = Vec3::from(mesh.normals[vertex]);
            if sum.dot(normal) < OPPOSITE * sum.length() * normal.length() {
                if is_two_sided.is_empty() {
                    is_two_sided = memory::filled(false, vertices)?;
                }
                is_two_sided[vertex] = true;
                normal = -normal;
            }
            mesh.normals[vertex] = (sum + normal).into();
            if sum.dot(normal) < CREASE * sum.length() * normal.length() {
                mesh.normals = Vec::new();
            }
        }
        let had_triangles = !mesh.triangles.is_empty();
        if statement.key == "f" { mesh.add_face(&corners) } else { mesh.add_polyline(&corners) }?;
        let Some(colour) = colour else { return Ok(()) };
        // The first face takes the place of all lines.
        if !had_triangles && !mesh.triangles.is_empty() {
            mesh.face_colours.clear();
        }
        let count = mesh.triangles.len() + mesh.lines.len();
        let more = count - mesh.face_colours.len();
        memory::grow(&mut mesh.face_colours, more)?;
        mesh.face_colours.resize(count, colour);
        Ok(())
    })?;
    for (sum, is_two_sided) in mesh.normals.iter_mut().zip(is_two_sided) {
        if is_two_sided && Vec3::from(*sum).dot(PREFERRED_SIDE) < 0.0 {
            *sum = sum.map(|part| -part);
        }
    }
    if mesh.normals.iter().all(|sum| *sum == [0.0; 3]) {
        mesh.normals = Vec::new();
    }
    Ok(())
}
