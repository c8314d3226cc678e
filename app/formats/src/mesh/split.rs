//! Moves faces' colours to their vertices, for the formats that have none on faces.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};

use super::view::MeshView;
use crate::memory;

/// Calls `write` with a mesh that looks the same, and has no colours on its faces. The vertices keep their
/// places, and one whose faces differ in colour gets a copy at the end for each further colour.
pub(crate) fn with_vertex_colours<T>(mesh: MeshView, write: impl FnOnce(MeshView) -> Result<T>) -> Result<T> {
    let Some(face_colours) = mesh.face_colours else { return write(mesh) };
    let mut splitter = Splitter {
        claimed: memory::filled(None, mesh.positions.len())?,
        copies: Vec::new(),
        places: HashMap::new(),
    };
    let (of_triangles, of_lines) = face_colours.split_at(mesh.triangles.len());
    let triangles = splitter.split(mesh.triangles, of_triangles)?;
    let lines = splitter.split(mesh.lines, of_lines)?;
    let Splitter { claimed, copies, .. } = splitter;
    let count = claimed.len() + copies.len();
    let sources = (0..claimed.len()).chain(copies.iter().map(|&(vertex, _)| vertex as usize));
    let own_colour = |vertex: usize| mesh.colours.map_or([255; 3], |all| all[vertex]);
    let colours = claimed.iter().enumerate().map(|(vertex, colour)| colour.unwrap_or(own_colour(vertex)));
    let colours = collect(count, colours.chain(copies.iter().map(|&(_, colour)| colour)))?;
    let positions = collect(count, sources.clone().map(|vertex| mesh.positions[vertex]))?;
    let doubles = sources.clone().map(|vertex| mesh.precise_position(vertex));
    let doubles = mesh.precise_positions.map(|_| collect(count, doubles)).transpose()?;
    let normals = mesh.normals.map(|all| collect(count, sources.map(|vertex| all[vertex]))).transpose()?;
    write(MeshView {
        positions: &positions,
        precise_positions: doubles.as_deref(),
        normals: normals.as_deref(),
        colours: Some(&colours),
        face_colours: None,
        triangles: &triangles,
        lines: &lines,
        points: mesh.points,
    })
}

fn collect<T>(count: usize, items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    memory::reserve(&mut all, count)?;
    all.extend(items);
    Ok(all)
}

struct Splitter {
    /// For each vertex, the colour of the first face that has it.
    claimed: Vec<Option<[u8; 3]>>,
    /// The further vertices: which each is a copy of, and its colour.
    copies: Vec<(u32, [u8; 3])>,
    /// The index of each of those.
    places: HashMap<(u32, [u8; 3]), u32>,
}

impl Splitter {
    fn split<const N: usize>(&mut self, faces: &[[u32; N]], colours: &[[u8; 3]]) -> Result<Vec<[u32; N]>> {
        let mut faces = collect(faces.len(), faces.iter().copied())?;
        for (face, &colour) in faces.iter_mut().zip(colours) {
            for corner in face {
                *corner = self.vertex_with(*corner, colour)?;
            }
        }
        Ok(faces)
    }

    fn vertex_with(&mut self, vertex: u32, colour: [u8; 3]) -> Result<u32> {
        if *self.claimed[vertex as usize].get_or_insert(colour) == colour {
            return Ok(vertex);
        }
        let too_large = || Error::input("a vertex for each face's colour makes too large a mesh");
        let next = i32::try_from(self.claimed.len() + self.copies.len()).map_err(|_| too_large())? as u32;
        self.places.try_reserve(1).map_err(|_| too_large())?;
        let place = *self.places.entry((vertex, colour)).or_insert(next);
        if place == next {
            memory::push(&mut self.copies, (vertex, colour))?;
        }
        Ok(place)
    }
}
