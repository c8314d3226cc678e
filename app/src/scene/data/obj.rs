//! Reads Wavefront OBJ. The usual libraries renumber vertices and drop those of no face, and a kernel needs them as written.

use glam::Vec3;

use super::mesh::{Mesh, channel};

/// The cosine of 45°. A vertex whose corners' normals differ by more is on a hard edge, which their mean would smear.
const CREASE: f32 = std::f32::consts::FRAC_1_SQRT_2;

pub(super) fn read(text: &str) -> Result<Mesh, String> {
    let (mut mesh, mut normals, mut colours) = (Mesh::default(), Vec::new(), Vec::new());
    // They wait for the end, since a face may come before its vertices.
    let (mut elements, mut joined) = (Vec::new(), String::new());
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        joined += line.strip_suffix('\\').unwrap_or(line);
        joined.push(' ');
        if line.ends_with('\\') {
            continue;
        }
        let line = std::mem::take(&mut joined);
        let mut words = line.split_whitespace();
        let (key, wrong) =
            (words.next(), |what: &str| format!("line {number} is not {what}: {:.80}", line.trim_end()));
        match key {
            Some("v" | "vn") => {
                match (key, words.map(str::parse).collect::<Result<Vec<f32>, _>>().as_deref()) {
                    (Some("vn"), Ok(&[x, y, z])) => normals.push(Vec3::new(x, y, z)),
                    (Some("v"), Ok(&[x, y, z, ref rest @ ..])) => {
                        mesh.positions.push([x, y, z]);
                        colours.push(rest.first_chunk::<3>().copied());
                    }
                    _ => return Err(wrong("three numbers")),
                }
            }
            Some("f" | "l") => {
                let corners: Option<Vec<_>> =
                    words.map(|word| corner(word, [mesh.positions.len(), normals.len()])).collect();
                let is_face = key == Some("f");
                let corners = corners.filter(|it| it.len() >= if is_face { 3 } else { 2 });
                elements.push((
                    number,
                    is_face,
                    corners
                        .ok_or_else(|| wrong("a list of enough vertices, counted from 1 or back from -1"))?,
                ));
            }
            _ => {}
        }
    }
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    let mut has_creases = false;
    for (number, is_face, corners) in elements {
        for &(vertex, normal) in &corners {
            let absent = |what, index: u32, all| {
                format!("line {number} has {what} {}, and the file has {all}", u64::from(index) + 1)
            };
            let sum = sums
                .get_mut(vertex as usize)
                .ok_or_else(|| absent("vertex", vertex, mesh.positions.len()))?;
            if let Some(normal) = normal {
                let normal =
                    *normals.get(normal as usize).ok_or_else(|| absent("normal", normal, normals.len()))?;
                has_creases |= sum.dot(normal) < CREASE * sum.length() * normal.length();
                *sum += normal;
            }
        }
        let corners: Vec<_> = corners.iter().map(|it| it.0).collect();
        match is_face {
            true => mesh.add_face(&corners),
            false => mesh.lines.extend(corners.windows(2).map(|it| [it[0], it[1]])),
        }
    }
    // A cloud of points pairs its normals with its vertices by their order.
    let is_paired = mesh.triangles.is_empty() && normals.len() == sums.len();
    if is_paired || !has_creases && sums.iter().any(|sum| *sum != Vec3::ZERO) {
        mesh.normals = if is_paired { normals } else { sums }
            .into_iter()
            .map(|it| it.normalize_or_zero().into())
            .collect();
    }
    if let Some(brightest) = colours.iter().flatten().flatten().copied().reduce(f32::max) {
        let full = if brightest > 1.001 { 255.0 } else { 1.0 };
        let bytes = |[red, green, blue]: [u8; 3]| [red, green, blue, 255];
        mesh.colours = colours
            .iter()
            .map(|it| bytes(it.map_or([255; 3], |it| it.map(|it| channel(it.into(), full)))))
            .collect();
    }
    Ok(mesh)
}

/// `v`, `v/t`, `v//n` or `v/t/n`, as a vertex and a normal counted from 0. `so_far` has how many of each have been read.
fn corner(word: &str, so_far: [usize; 2]) -> Option<(u32, Option<u32>)> {
    let index = |text: &str, so_far: usize| match text.parse::<i64>().ok()? {
        back @ ..0 => u32::try_from(so_far as i64 + back).ok(),
        forward => u32::try_from(forward - 1).ok(),
    };
    let mut parts = word.split('/');
    let vertex = index(parts.next()?, so_far[0])?;
    match parts.nth(1).filter(|it| !it.is_empty()) {
        Some(normal) => Some((vertex, Some(index(normal, so_far[1])?))),
        None => Some((vertex, None)),
    }
}
