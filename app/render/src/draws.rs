//! Flattens a world's visible objects into the draws that the rasterisers take.

use cugraft_world::{
    BufferHandle, BufferView, Geometry, Image, Lighting, Material, Object, Scalars, Spheres, Up, World,
};

pub(crate) struct Draws {
    pub(crate) draws: Vec<Draw>,
    pub(crate) up: Up,
    pub(crate) lighting: Lighting,
    pub(crate) is_wireframe: bool,
    pub(crate) is_orthographic: bool,
    pub(crate) has_post: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Points,
    Lines,
    Triangles,
    Grid { columns: u32, rows: u32 },
}

pub(crate) struct Draw {
    pub(crate) name: String,
    pub(crate) primitive: Primitive,
    pub(crate) positions: Option<BufferView>,
    pub(crate) image: Option<Image>,
    pub(crate) radius: Option<f32>,
    pub(crate) radii: Option<BufferHandle>,
    pub(crate) normals: Option<BufferView>,
    pub(crate) colours: Option<BufferView>,
    pub(crate) scalars: Option<Scalars>,
    pub(crate) indices: Option<BufferHandle>,
    pub(crate) count: Option<BufferHandle>,
    pub(crate) vertices: u32,
    pub(crate) capacity: u32,
    pub(crate) material: Material,
    pub(crate) has_colours: bool,
    pub(crate) is_additive: bool,
    pub(crate) width: f32,
}

impl Draws {
    pub(crate) fn of(world: &World, has_post: bool) -> Self {
        Self {
            draws: world.visible().map(Draw::of).collect(),
            up: world.up,
            lighting: world.lighting,
            is_wireframe: world.is_wireframe,
            is_orthographic: world.camera.is_some_and(|camera| camera.is_orthographic()),
            has_post,
        }
    }
}

impl Draw {
    fn of(object: &Object) -> Self {
        let geometry = &object.geometry;
        let (primitive, width) = match geometry {
            Geometry::Points(points) => (Primitive::Points, points.width),
            Geometry::Spheres(_) => (Primitive::Points, 0.0),
            Geometry::Lines(lines) => (Primitive::Lines, lines.width),
            Geometry::Triangles(_) => (Primitive::Triangles, 0.0),
            Geometry::Grid(grid) => (Primitive::Grid { columns: grid.columns, rows: grid.rows }, 0.0),
            Geometry::Image(_) => (Primitive::Grid { columns: 2, rows: 2 }, 0.0),
        };
        let in_grid = if let Primitive::Grid { columns, rows } = primitive { columns * rows } else { 0 };
        let spheres = if let Geometry::Spheres(spheres) = geometry { Some(spheres) } else { None };
        let vertices = geometry.vertices();
        Self {
            name: object.name.clone(),
            primitive,
            positions: geometry.positions(),
            image: geometry.as_image().copied(),
            radius: spheres.map(|Spheres { radius, .. }| *radius),
            radii: spheres.and_then(|spheres| spheres.radii),
            normals: geometry.normals(),
            colours: object.colours.map(|colours| colours.view),
            scalars: object.scalars.clone(),
            indices: vertices.and_then(|it| it.indices.buffer()),
            count: vertices.and_then(|it| it.primitives.on_device),
            vertices: vertices.map_or(in_grid, |it| it.len.max),
            capacity: vertices.map_or(in_grid, |it| it.primitives.max),
            material: object.material,
            has_colours: object.has_colours(),
            is_additive: matches!(geometry, Geometry::Points(points) if points.is_additive),
            width,
        }
    }
}
