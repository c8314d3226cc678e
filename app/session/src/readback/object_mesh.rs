//! Reads one object's buffers on the host, as one copy of it before any pose.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{BufferHandle, BufferView, Geometry, Indices, Object, Per, Range, Vertices};
use glam::{DVec3, Vec3};

use super::contents::Contents;
use crate::originals::Originals;

/// An object's vertices and primitives.
#[derive(Default)]
pub(super) struct ObjectMesh {
    pub(super) positions: Vec<DVec3>,
    /// Zeros for points and lines that were given none.
    pub(super) normals: Vec<Vec3>,
    /// For each vertex or each primitive, in linear light, without the instances' share.
    pub(super) colours: Vec<Vec3>,
    /// The vertices in a primitive: 1, 2 or 3.
    pub(super) corners_each: usize,
    /// Each primitive's vertices in turn.
    pub(super) corners: Vec<u32>,
    /// The stored values at the two ends of the colour map.
    range: [f64; 2],
}

/// Which vertices an object's primitives have.
struct Topology {
    vertex_count: u32,
    corners_each: usize,
    corners: Vec<u32>,
    /// How many corners in a row share a value for each face.
    corners_in_face: usize,
}

impl ObjectMesh {
    /// Fails where the picture would silently leave something out, since a mesh must be complete. Its
    /// colours are `colours_per` vertex, or face if the object has none for its vertices.
    pub(super) fn read(
        object: &Object,
        originals: &Originals,
        instances: u32,
        colours_per: Per,
        contents: &Contents,
    ) -> Result<Self> {
        let topology = Topology::of(&object.geometry, contents)?;
        let mut mesh = Self { corners_each: topology.corners_each, ..Self::default() };
        mesh.range = scalar_range(object, &topology, instances, contents);
        let given_normals = object.geometry.normals();
        let smooth_normals = (given_normals.is_none() && topology.corners_each == 3)
            .then(|| topology.smooth_normals(|vertex| contents.position(&object.geometry, vertex)));
        let is_split = colours_per == Per::Vertex && has_colours_per(object, Per::Face);
        let is_indexed = object.geometry.vertices().is_none_or(|it| it.indices != Indices::Sequential);
        // Indices need every vertex in its place. Nothing refers to a point, and a face's colour can only go
        // on vertices that no other face has.
        let (sources, corners) = if is_indexed && topology.corners_each > 1 && !is_split {
            ((0..topology.exported_vertices(&object.geometry, contents)).collect(), topology.corners)
        } else {
            let in_order = (0..topology.corners.len() as u32).collect();
            (topology.corners, in_order)
        };
        mesh.corners = corners;
        for &vertex in &sources {
            let position = originals.position(object, vertex);
            mesh.positions.push(position.unwrap_or_else(|| contents.position(&object.geometry, vertex)));
            mesh.normals.push(match (given_normals, &smooth_normals) {
                (Some(view), _) => contents.vector(view, vertex),
                (None, Some(normals)) => normals[vertex as usize],
                (None, None) => Vec3::ZERO,
            });
        }
        let colour_at = |(corner, &vertex): (usize, &u32)| {
            let index =
                |per| if per == Per::Face { (corner / topology.corners_in_face) as u32 } else { vertex };
            let own =
                object.colours.map_or(Vec3::ONE, |colours| contents.colour(colours, index(colours.per)));
            let mapped =
                mesh.mapped_colour(object, contents, |per| (per != Per::Instance).then(|| index(per)));
            let texel = object.texture.map_or(Vec3::ONE, |texture| contents.texel_at(texture, vertex));
            own * texel * Vec3::from(object.material.tint()) * mapped
        };
        mesh.colours = match colours_per {
            Per::Face => mesh.corners.iter().enumerate().step_by(mesh.corners_each).map(colour_at).collect(),
            _ => sources.iter().enumerate().map(colour_at).collect(),
        };
        Ok(mesh)
    }

    /// The colour of the scalar that `index` picks, or white if it picks none.
    pub(super) fn mapped_colour(
        &self,
        object: &Object,
        contents: &Contents,
        index: impl Fn(Per) -> Option<u32>,
    ) -> Vec3 {
        let Some((scalars, index)) = object.scalars.as_ref().and_then(|it| Some((it, index(it.per)?))) else {
            return Vec3::ONE;
        };
        let value = contents.float(scalars.buffer, index);
        let [low, high] = self.range;
        if scalars.range == Range::Automatic && low >= high && value.is_finite() {
            return scalars.map.colour(0.5, [0.0, 1.0]).into();
        }
        let fraction = (f64::from(value) - low) / (high - low);
        // Only the value's own NaN is shown as one.
        let fraction = if fraction.is_nan() && !value.is_nan() { 0.0 } else { fraction as f32 };
        scalars.map.colour(fraction, [0.0, 1.0]).into()
    }
}

/// Whether its colours or its scalars are for each of these.
pub(super) fn has_colours_per(object: &Object, per: Per) -> bool {
    object.colours.is_some_and(|it| it.per == per) || object.scalars.as_ref().is_some_and(|it| it.per == per)
}

fn scalar_range(object: &Object, topology: &Topology, instances: u32, contents: &Contents) -> [f64; 2] {
    let Some(scalars) = &object.scalars else { return [0.0; 2] };
    if let Range::Given(range) = scalars.range {
        return range.map(|end| scalars.values.to_stored([end])[0]);
    }
    let is_sequential = object.geometry.vertices().is_some_and(|it| it.indices == Indices::Sequential);
    let used = match scalars.per {
        Per::Vertex if is_sequential => topology.corners.len() as u32,
        Per::Vertex => topology.vertex_count,
        Per::Face => topology.corners.len().div_ceil(topology.corners_in_face) as u32,
        Per::Instance => instances,
    };
    let values =
        (0..used).map(|index| contents.float(scalars.buffer, index)).filter(|value| value.is_finite());
    values.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)]).map(f64::from)
}

/// For a geometry that no mesh can hold.
pub(super) fn not_in_a_mesh(geometry: &Geometry) -> Error {
    let kind = if geometry.as_volume().is_some() { "volumes" } else { geometry.kind_name() };
    Error::input(format!("{kind} are not saved in a mesh")).with_help("hide them while the rest is saved")
}

impl Topology {
    fn of(geometry: &Geometry, contents: &Contents) -> Result<Self> {
        match geometry {
            Geometry::Points(points) => Self::of_vertices(&points.vertices, 1, contents),
            Geometry::Spheres(spheres) => Self::of_vertices(&spheres.vertices, 1, contents),
            Geometry::Lines(lines) => Self::of_vertices(&lines.vertices, 2, contents),
            Geometry::Tubes(tubes) => Self::of_vertices(&tubes.vertices, 2, contents),
            Geometry::Arrows(_) | Geometry::Volume(_) | Geometry::Splats(_) => Err(not_in_a_mesh(geometry)),
            Geometry::Triangles(triangles) => Self::of_vertices(&triangles.vertices, 3, contents),
            Geometry::Grid(grid) => Ok(Self::of_grid([grid.columns, grid.rows])),
            Geometry::Image(image) => Ok(Self::of_grid(image.size)),
        }
    }

    fn of_grid([columns, rows]: [u32; 2]) -> Self {
        let cells = (0..rows - 1).flat_map(|row| (0..columns - 1).map(move |column| row * columns + column));
        let corners = cells.flat_map(|at| [at, at + columns, at + 1, at + 1, at + columns, at + columns + 1]);
        Self { vertex_count: columns * rows, corners_each: 3, corners: corners.collect(), corners_in_face: 6 }
    }

    fn of_vertices(vertices: &Vertices, corners_each: usize, contents: &Contents) -> Result<Self> {
        let count = contents.count(vertices.primitives, |count| format!("its count is {count}"))?;
        let vertex_count = contents.count(vertices.len, |count| format!("it has {count} vertices"))?;
        let indices = |buffer, each| &contents.all(buffer)[..count as usize * each];
        let (corners, corners_in_face): (Vec<_>, _) = match vertices.indices {
            Indices::Sequential => ((0..count * corners_each as u32).collect(), corners_each),
            Indices::List(buffer) => (indices(buffer, corners_each).to_vec(), corners_each),
            Indices::Quads(buffer) => {
                let position = |vertex| {
                    if vertex < vertex_count {
                        contents.vector(vertices.positions, vertex)
                    } else {
                        Vec3::NAN
                    }
                };
                let quads = indices(buffer, 4).as_chunks().0.iter();
                (quads.flat_map(|&quad| split_quad(quad, position)).collect(), 6)
            }
            Indices::Paths(length) => {
                let starts = (0..count).map(|segment| segment + segment / (length - 1));
                (starts.flat_map(|start| [start, start + 1]).collect(), 2 * (length as usize - 1))
            }
        };
        if let Some(stray) = corners.iter().find(|&&vertex| vertex >= vertex_count) {
            return Err(Error::input(format!("it has the index {stray}, and {vertex_count} vertices")));
        }
        Ok(Self { vertex_count, corners_each, corners, corners_in_face })
    }

    /// All the vertices but the spare ones of a program's object: those at the end that are still NaN, and
    /// that no primitive has. A scene's buffers are not in the store, and keep their whole length.
    fn exported_vertices(&self, geometry: &Geometry, contents: &Contents) -> u32 {
        let is_stored = |view: &BufferView| matches!(view.buffer, BufferHandle::Stored(_));
        let Some(positions) = geometry.positions().filter(is_stored) else { return self.vertex_count };
        let used = self.corners.iter().max().map_or(0, |last| last + 1);
        let is_written = |&vertex: &u32| !contents.vector(positions, vertex).is_nan();
        (used..self.vertex_count).rfind(is_written).map_or(used, |last| last + 1)
    }

    /// Each vertex's normal: the mean of its triangles', weighted by area.
    fn smooth_normals(&self, position: impl Fn(u32) -> DVec3) -> Vec<Vec3> {
        let mut sums = vec![(DVec3::ZERO, DVec3::ZERO); self.vertex_count as usize];
        for corners in self.corners.as_chunks::<3>().0 {
            let [a, b, c] = corners.map(&position);
            let area = (b - a).cross(c - a);
            if area.is_finite() {
                for &corner in corners {
                    let (sum, aligned) = &mut sums[corner as usize];
                    *sum += area;
                    *aligned += area * aligned.dot(area).signum();
                }
            }
        }
        // Faces that are doubled, or wound both ways, cancel in the plain sum.
        let normal = |(sum, aligned): (DVec3, DVec3)| {
            if 2.0 * sum.length() > aligned.length() { sum } else { aligned * aligned.dot(sum).signum() }
        };
        sums.into_iter().map(|sums| normal(sums).normalize_or_zero().as_vec3()).collect()
    }
}

/// Cuts from the first corner to the third, unless the quad is concave and that diagonal lies outside it.
fn split_quad([a, b, c, d]: [u32; 4], position: impl Fn(u32) -> Vec3) -> [u32; 6] {
    let [to_b, to_c, to_d] = [b, c, d].map(|corner| (position(corner) - position(a)).as_dvec3());
    if to_b.cross(to_c).dot(to_c.cross(to_d)) < 0.0 { [b, c, d, b, d, a] } else { [a, b, c, a, c, d] }
}
