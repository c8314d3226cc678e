//! Joins a frame's draws into one mesh.

use std::collections::HashMap;

use cugraft_interop::BufferId;
use glam::Vec3;

use crate::{
    Error, Geometry, Result,
    blueprint::{
        draws::{Attribute, Draw, Primitive},
        image::Image,
    },
    colour::{to_linear, to_srgb},
    scene::expression::Inputs,
};

/// The words of each drawn buffer.
type Contents<'a> = HashMap<BufferId, &'a [u32]>;

impl Geometry {
    /// Fails where the picture would silently leave something out, since a mesh must be complete.
    pub(crate) fn gather(draws: &[Draw], contents: &Contents, inputs: &Inputs) -> Result<Self> {
        let mut geometry = Self {
            normals: draws.iter().any(|draw| draw.normals.is_some() || is_surface(draw)).then(Vec::new),
            colours: draws.iter().any(Draw::has_colours).then(Vec::new),
            ..Self::default()
        };
        for (index, draw) in draws.iter().enumerate() {
            let tint = draw.material.tint(inputs)?;
            let range = draw.scalars.as_ref().map_or(Ok([0.0; 2]), |(_, map)| map.range(inputs))?;
            // An image is a grid with a vertex in the middle of each cell.
            let as_grid = draw.image.map(|Image { size: [columns, rows], .. }| Draw {
                primitive: Primitive::Grid { columns, rows },
                vertices: columns * rows,
                capacity: columns * rows,
                ..draw.clone()
            });
            geometry
                .add(as_grid.as_ref().unwrap_or(draw), contents, tint, range)
                .map_err(|cause| Error::new(format!("cannot export draw {}: {cause}", index + 1)))?;
        }
        Ok(geometry)
    }

    fn add(
        &mut self,
        draw: &Draw,
        contents: &Contents,
        tint: [f32; 3],
        range: [f32; 2],
    ) -> std::result::Result<(), String> {
        let count = draw.count.map_or(draw.capacity, |id| contents[&id][0]);
        if count > draw.capacity {
            return Err(format!("its count is {count}, and its buffers hold {}", draw.capacity));
        }
        let corner_count = count * draw.primitive.corners();
        let corners = match draw.indices {
            Some(id) => contents[&id][..corner_count as usize].to_vec(),
            None => (0..corner_count).collect(),
        };
        let vertices = draw.vertex_count.map_or(draw.vertices, |id| contents[&id][0]);
        if vertices > draw.vertices {
            return Err(format!("it has {vertices} vertices, and its buffers hold {}", draw.vertices));
        }
        if let Some(stray) = corners.iter().find(|&&vertex| vertex >= vertices) {
            return Err(format!("it has the index {stray}, and {vertices} vertices"));
        }
        let first_triangle = self.triangles.len();
        let first =
            u32::try_from(self.positions.len()).ok().filter(|first| first + draw.vertices <= i32::MAX as u32);
        let first = first.ok_or("a mesh has at most 2³¹ vertices")?;
        match draw.primitive {
            Primitive::Points => self.points.extend(first..first + count),
            Primitive::Lines => {
                self.lines.extend(corners.as_chunks::<2>().0.iter().map(|ends| ends.map(|end| first + end)))
            }
            Primitive::Triangles => self
                .triangles
                .extend(corners.as_chunks::<3>().0.iter().map(|three| three.map(|corner| first + corner))),
            Primitive::Grid { columns, rows } => {
                for here in (0..rows - 1)
                    .flat_map(|row| (0..columns - 1).map(move |column| first + row * columns + column))
                {
                    self.triangles.extend([
                        [here, here + columns, here + 1],
                        [here + 1, here + columns, here + columns + 1],
                    ]);
                }
            }
        }
        // Indices into a mesh need all of its vertices in place. Points have nothing that refers to them.
        let keeps_all = draw.indices.is_some() && draw.primitive != Primitive::Points;
        for vertex in if keeps_all { (0..vertices).collect() } else { corners } {
            let words = |Attribute { buffer, words }| {
                &contents[&buffer][vertex as usize * words as usize..][..words as usize]
            };
            let in_image = |image: Image| {
                let [x, y] = image.at([0, 1].map(|axis| {
                    ([vertex % image.size[0], vertex / image.size[0]][axis] as f32 + 0.5)
                        / image.size[axis] as f32
                }));
                [x, y, 0.0]
            };
            self.positions.extend(draw.positions.map(words).map(vector).or(draw.image.map(in_image)));
            if let Some(normals) = &mut self.normals {
                normals.push(draw.normals.map(words).map_or([0.0; 3], vector));
            }
            if let Some(colours) = &mut self.colours {
                let own = Vec3::from(draw.colours.map(words).map_or([1.0; 3], linear_colour));
                let mapped = draw
                    .scalars
                    .as_ref()
                    .map(|(scalars, map)| map.colour(f32::from_bits(words(*scalars)[0]), range));
                colours.push(
                    (own * Vec3::from(tint) * mapped.map_or(Vec3::ONE, Vec3::from)).to_array().map(to_srgb),
                );
            }
        }
        if is_surface(draw) && draw.normals.is_none() {
            self.smooth(first as usize, first_triangle);
        }
        Ok(())
    }

    /// Gives the vertices from `first` on the normals of their triangles, weighted by area.
    fn smooth(&mut self, first: usize, first_triangle: usize) {
        let mut sums = vec![glam::DVec3::ZERO; self.positions.len() - first];
        for corners in &self.triangles[first_triangle..] {
            let [a, b, c] = corners.map(|corner| Vec3::from(self.positions[corner as usize]).as_dvec3());
            let area = Some((b - a).cross(c - a)).filter(|area| area.is_finite()).unwrap_or_default();
            corners.iter().for_each(|&corner| sums[corner as usize - first] += area);
        }
        for (normal, sum) in self.normals.iter_mut().flatten().skip(first).zip(sums) {
            *normal = sum.normalize_or_zero().as_vec3().into();
        }
    }
}

fn is_surface(draw: &Draw) -> bool {
    matches!(draw.primitive, Primitive::Triangles | Primitive::Grid { .. })
}

fn vector(words: &[u32]) -> [f32; 3] {
    std::array::from_fn(|axis| words.get(axis).copied().map_or(0.0, f32::from_bits))
}

fn linear_colour(words: &[u32]) -> [f32; 3] {
    let [packed] = words else { return vector(words) };
    std::array::from_fn(|channel| to_linear(f32::from(packed.to_le_bytes()[channel]) / 255.0))
}
