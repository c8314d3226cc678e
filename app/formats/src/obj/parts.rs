//! Cuts an OBJ file's faces into a part for each material. A vertex is copied for each texture coordinate and normal
//! that its corners name, so seams and hard edges stay.

use std::collections::HashMap;

use cugraft_error::Result;
use glam::Vec2;

use super::{
    materials::{Materials, Surface},
    normals::Normals,
    statements::{for_each_statement, index},
};
use crate::{
    input::Input,
    lines::real,
    memory,
    mesh::{Mesh, flaws::Flaws},
    model::Part,
};

/// What a face's corner names, counted from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    vertex: u32,
    coordinate: Option<u32>,
    normal: Option<u32>,
}

/// Gathers the faces of one material that have a texture, or those that have none.
struct Builder<'a> {
    part: Part,
    surface: &'a Surface,
    has_colours: bool,
    vertices: HashMap<Corner, u32>,
}

/// `whole` has all the file's vertices, and its faces have been checked.
pub(super) fn read(
    input: &Input,
    whole: &Mesh,
    normals: &mut Normals,
    materials: &Materials,
    flaws: &mut Flaws,
) -> Result<Vec<Part>> {
    let coordinates = read_coordinates(input)?;
    let has_colours = whole.colours.iter().any(|&colour| colour != whole.colours[0]);
    let mut builders: Vec<Builder> = Vec::new();
    let mut places = HashMap::new();
    let [mut vertices_so_far, mut coordinates_so_far, mut normals_so_far] = [0; 3];
    let mut material = 0;
    let mut corners = Vec::new();
    let mut face = Vec::new();
    for_each_statement(input, |statement| {
        match statement.key {
            "v" => vertices_so_far += 1,
            "vt" => coordinates_so_far += 1,
            "vn" => normals_so_far += 1,
            "usemtl" => material = materials.named_by(&statement),
            _ => {}
        }
        if statement.key != "f" {
            return Ok(());
        }
        corners.clear();
        for word in statement.words.clone() {
            let mut numbers = word.as_bytes().split(|&byte| byte == b'/');
            let mut next = |so_far: usize, count: usize| {
                let number = numbers.next().and_then(|it| index(it, so_far));
                number.filter(|&it| it < count).map(|it| it as u32)
            };
            let vertex = next(vertices_so_far, whole.positions.len());
            let vertex = vertex.ok_or_else(|| statement.is_not("as it was a moment ago", word))?;
            let coordinate = next(coordinates_so_far, coordinates.len());
            let coordinate = coordinate.filter(|&it| coordinates[it as usize].is_finite());
            let normal = next(normals_so_far, normals.count);
            memory::push(&mut corners, Corner { vertex, coordinate, normal })?;
        }
        if corners.len() < 3 {
            return Ok(());
        }
        let surface = &materials.surfaces[material];
        let is_textured = surface.texture.is_some() && corners.iter().all(|it| it.coordinate.is_some());
        flaws.untextured_faces += u64::from(surface.texture.is_some() && !is_textured);
        let place = *places.entry((material, is_textured)).or_insert(builders.len());
        if place == builders.len() {
            builders.push(Builder::new(surface, is_textured, has_colours));
        }
        let builder = &mut builders[place];
        face.clear();
        for &corner in &corners {
            memory::push(&mut face, builder.vertex(corner, whole, &coordinates, normals)?)?;
        }
        builder.part.mesh.add_face(&face)
    })?;
    Ok(builders.into_iter().map(|builder| builder.finish(flaws)).collect())
}

/// The `vt` lines. One that is no number is NaN.
fn read_coordinates(input: &Input) -> Result<Vec<Vec2>> {
    let mut coordinates = Vec::new();
    for_each_statement(input, |mut statement| {
        if statement.key != "vt" {
            return Ok(());
        }
        let mut next = |default| statement.words.next().map_or(default, |it| real(it).unwrap_or(f32::NAN));
        memory::push(&mut coordinates, Vec2::new(next(f32::NAN), next(0.0)))
    })?;
    Ok(coordinates)
}

impl<'a> Builder<'a> {
    /// A picture's colours come before the vertices', and those before the material's.
    fn new(surface: &'a Surface, is_textured: bool, has_colours: bool) -> Self {
        let has_colours = has_colours && !(is_textured && surface.has_colour_map());
        let mut material = surface.material(is_textured);
        material.colour.take_if(|_| has_colours);
        let texture = surface.texture.as_ref().filter(|_| is_textured).map(|it| it.0);
        let part = Part { name: surface.name.clone(), material, texture, ..Part::default() };
        Self { part, surface, has_colours, vertices: HashMap::new() }
    }

    /// The part's vertex for a corner, which is added if it is new.
    fn vertex(
        &mut self,
        mut corner: Corner,
        whole: &Mesh,
        coordinates: &[Vec2],
        normals: &mut Normals,
    ) -> Result<u32> {
        let Part { mesh, uv, texture, .. } = &mut self.part;
        corner.coordinate.take_if(|_| texture.is_none());
        if let Some(&known) = self.vertices.get(&corner) {
            return Ok(known);
        }
        let number = mesh.positions.len() as u32;
        memory::insert(&mut self.vertices, corner, number)?;
        let vertex = corner.vertex as usize;
        memory::push(&mut mesh.positions, whole.positions[vertex])?;
        if let Some(&precise) = whole.precise_positions.get(vertex) {
            memory::push(&mut mesh.precise_positions, precise)?;
        }
        if self.has_colours {
            memory::push(&mut mesh.colours, whole.colours[vertex])?;
        }
        if normals.count > 0 {
            let normal = corner.normal.map(|it| normals.get(it as usize)).transpose()?.flatten();
            memory::push(&mut mesh.normals, normal.unwrap_or_default().normalize_or_zero().into())?;
        }
        if let Some((coordinate, (_, map))) = corner.coordinate.zip(self.surface.texture.as_ref()) {
            let place = coordinates[coordinate as usize] * Vec2::from(map.scale) + Vec2::from(map.offset);
            memory::push(uv, place.into())?;
        }
        Ok(number)
    }

    fn finish(mut self, flaws: &mut Flaws) -> Part {
        let is_clamped = self.surface.texture.as_ref().is_some_and(|(_, map)| map.is_clamped);
        let is_outside = |place: &f32| !(-0.001..=1.001).contains(place);
        flaws.repeated_textures +=
            u64::from(is_clamped && self.part.uv.as_flattened().iter().any(is_outside));
        if self.part.mesh.normals.iter().all(|normal| *normal == [0.0; 3]) {
            self.part.mesh.normals = Vec::new();
        }
        self.part
    }
}
