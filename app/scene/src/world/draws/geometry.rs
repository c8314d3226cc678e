//! A draw's shape.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::{
    Arrows, BufferView, Count, Geometry, Grid, Heights, Indices, Lines, Points, Spheres, Triangles, Tubes,
    Vertices,
};

use super::{
    context::DrawContext,
    image::{corners, image},
    primitive::Primitive,
    splats::splats,
    volume::volume,
};
use crate::{
    bounded::MAX_VALUE, buffers::SceneBuffer, file::DrawSpec, location::Name, world::bindings::ObjectProperty,
};

pub(super) fn geometry(draw: &DrawSpec, context: &mut DrawContext) -> Result<Geometry> {
    let primitive = Primitive::of(draw)?;
    Ok(match primitive {
        Primitive::Image => {
            let image = image(draw, context.scope)?;
            check_limit(draw, u64::from(image.size[0]) * u64::from(image.size[1]))?;
            Geometry::Image(image)
        }
        Primitive::Volume => Geometry::Volume(volume(draw, context)?),
        Primitive::Splats => Geometry::Splats(splats(draw, vertices(draw, primitive, context)?, context)?),
        Primitive::Grid => Geometry::Grid(grid(draw, context)?),
        Primitive::Points => {
            let vertices = vertices(draw, primitive, context)?;
            let width = width(draw, Points::default_width(vertices.primitives.max.into()), context)?;
            Geometry::Points(Points { vertices, width, is_additive: draw.additive })
        }
        Primitive::Spheres => Geometry::Spheres(spheres(draw, context)?),
        Primitive::Arrows => Geometry::Arrows(arrows(draw, context)?),
        Primitive::Lines if draw.radius.is_some() => Geometry::Tubes(Tubes {
            vertices: vertices(draw, primitive, context)?,
            radius: radius(draw, 1.0, context)?,
        }),
        Primitive::Lines => {
            let vertices = vertices(draw, primitive, context)?;
            Geometry::Lines(Lines { vertices, width: width(draw, Lines::DEFAULT_WIDTH, context)? })
        }
        Primitive::Triangles | Primitive::Quads => {
            let vertices = vertices(draw, primitive, context)?;
            let normals = normals(draw, vertices.len.max.into(), context)?;
            Geometry::Triangles(Triangles { vertices, normals, uses_all_vertices: false })
        }
    })
}

fn grid(draw: &DrawSpec, context: &DrawContext) -> Result<Grid> {
    let Some([columns, rows]) = draw.size.as_deref() else {
        return Err(Error::scene("a grid needs `size = [columns, rows]`").at(&draw.primitive.location));
    };
    let columns: u32 = context.scope.count(columns, 2, "a grid's width")?;
    let rows: u32 = context.scope.count(rows, 2, "a grid's height")?;
    let vertex_count = u64::from(columns) * u64::from(rows);
    let (name, positions) = match &draw.heights {
        Some(name) => (name, context.buffer(name, "heights", &["float"])?),
        None => positions(draw, context)?,
    };
    let corners = corners(draw, "a grid", context.scope)?;
    let heights = draw.heights.as_ref().map(|_| Heights::new([columns, rows], corners));
    context.check_length(name, vertex_count, "vertices")?;
    check_limit(draw, vertex_count)?;
    Ok(Grid {
        positions: positions.view(),
        heights,
        columns,
        rows,
        normals: normals(draw, vertex_count, context)?,
    })
}

fn spheres(draw: &DrawSpec, context: &mut DrawContext) -> Result<Spheres> {
    let vertices = vertices(draw, Primitive::Spheres, context)?;
    let mut radii = None;
    if let Some(name) = &draw.radii {
        radii = Some(context.buffer(name, "radii", &["float"])?.handle);
        context.check_length(name, vertices.len.max.into(), "vertices")?;
    }
    Ok(Spheres { vertices, radius: radius(draw, 1.0, context)?, radii })
}

fn arrows(draw: &DrawSpec, context: &mut DrawContext) -> Result<Arrows> {
    let vertices = vertices(draw, Primitive::Arrows, context)?;
    let missing = || Error::scene("arrows need `vectors`").at(&draw.primitive.location);
    let name = draw.vectors.as_ref().ok_or_else(missing)?;
    let vectors = context.buffer(name, "vectors", &["float2", "float3", "float4"])?.view();
    context.check_length(name, vertices.len.max.into(), "arrows")?;
    let scale =
        context.bind_double(ObjectProperty::Scale, draw.scale.as_ref(), 1.0, -MAX_VALUE..=MAX_VALUE)?;
    Ok(Arrows { vertices, vectors, scale, radius: radius(draw, 0.0, context)? })
}

fn radius(draw: &DrawSpec, default: f64, context: &mut DrawContext) -> Result<f64> {
    context.bind_double(ObjectProperty::Radius, draw.radius.as_ref(), default, 0.0..=MAX_VALUE)
}

fn vertices(draw: &DrawSpec, primitive: Primitive, context: &DrawContext) -> Result<Vertices> {
    let (positions_name, positions) = positions(draw, context)?;
    // Points and lines do not use normals, but a wrong name is still a mistake.
    normals(draw, positions.count, context)?;
    let index_buffer = draw.indices.as_ref().map(|name| indices(name, primitive, context)).transpose()?;
    let corners = index_buffer.map_or(positions.count, |it| it.count * u64::from(it.element.lanes));
    check_limit(draw, positions.count.max(corners))?;
    let each = primitive.corners();
    let capacity = corners as u32 / each;
    let things = &draw.primitive.value;
    let primitives = match &draw.count {
        Some(count) => context.count(count, capacity, things)?,
        None if corners.is_multiple_of(each.into()) => Count::fixed(capacity),
        None => {
            let name = draw.indices.as_ref().unwrap_or(positions_name);
            let message =
                format!("{things} take {each} values each, but buffer `{}` holds {corners}", name.value);
            let help = "change its count, or give the draw a `count`";
            return Err(Error::scene(message).at(&name.location).with_help(help));
        }
    };
    let vertex_count = draw.vertex_count.as_ref().map(|name| context.buffers.count(name)).transpose()?;
    Ok(Vertices {
        positions: positions.view(),
        len: Count { max: positions.count as u32, on_device: vertex_count.map(|buffer| buffer.handle) },
        indices: match index_buffer {
            None => Indices::Sequential,
            Some(buffer) if primitive == Primitive::Quads => Indices::Quads(buffer.handle),
            Some(buffer) => Indices::List(buffer.handle),
        },
        primitives,
    })
}

fn positions<'a>(draw: &'a DrawSpec, context: &DrawContext<'a>) -> Result<(&'a Name, &'a SceneBuffer)> {
    let missing = || Error::scene("a draw needs `positions`").at(&draw.primitive.location);
    let name = draw.positions.as_ref().ok_or_else(missing)?;
    Ok((name, context.buffer(name, "positions", &["float2", "float3", "float4"])?))
}

fn indices<'a>(name: &Name, primitive: Primitive, context: &DrawContext<'a>) -> Result<&'a SceneBuffer> {
    let of_quads = context.buffer(name, "indices", &["uint", "uint4", "int", "int4"]);
    if primitive == Primitive::Quads {
        return of_quads;
    }
    let types = ["uint", "uint2", "uint3", "int", "int2", "int3"];
    context.buffer(name, "indices", &types).map_err(|error| {
        if of_quads.is_ok() {
            error.with_help("for four corners, give `primitive = \"quads\"`")
        } else {
            error
        }
    })
}

fn normals(draw: &DrawSpec, vertex_count: u64, context: &DrawContext) -> Result<Option<BufferView>> {
    let Some(name) = &draw.normals else { return Ok(None) };
    let buffer = context.buffer(name, "normals", &["float3", "float4"])?;
    context.check_length(name, vertex_count, "vertices")?;
    Ok(Some(buffer.view()))
}

fn width(draw: &DrawSpec, default: f32, context: &mut DrawContext) -> Result<f32> {
    context.bind(ObjectProperty::Width, draw.width.as_ref(), default, 0.0..=1080.0)
}

/// `count` is of its vertices or its indices.
fn check_limit(draw: &DrawSpec, count: u64) -> Result<()> {
    if count > Geometry::MAX_VERTICES {
        let message = format!("a draw has at most {} vertices and as many indices", Geometry::MAX_VERTICES);
        return Err(Error::scene(message).at(&draw.primitive.location));
    }
    Ok(())
}
