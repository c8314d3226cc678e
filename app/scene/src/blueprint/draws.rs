//! Turns a scene's draws into objects, and checks them against their buffers.

use cugraft_error::{Error, Result};
use cugraft_kernels::Family;
use cugraft_world::{
    BufferHandle, BufferView, ColourEncoding, Colours, Count, Geometry, Grid, Image, Indices, Lines, Object,
    Per, Points, Spheres, Triangles, Vertices,
};

use super::{
    bindings::ObjectProperty as Property,
    buffers::{Buffer, Buffers},
    image::image,
    material::{self, Bind},
    scope::Scope,
};
use crate::scene::{draw as file, file::Name};

const MOST_VERTICES: u64 = Geometry::MAX_VERTICES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Primitive {
    Points,
    Lines,
    Triangles,
    Grid { columns: u32, rows: u32 },
}

impl Primitive {
    /// The vertices or indices that one of them takes. A grid is counted in vertices.
    fn corners(self) -> u32 {
        match self {
            Self::Points | Self::Grid { .. } => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

pub(super) fn object(
    name: String,
    written: &file::Draw,
    scope: &Scope,
    buffers: &Buffers,
    bind: &mut Bind,
) -> Result<Object> {
    let (primitive, image) = primitive(written, scope)?;
    let place = &written.primitive.place;
    if written.positions.is_none() && image.is_none() {
        return Err(Error::new("a draw needs `positions`").at(place));
    }
    let find = |name: &Name, role: &str, types: &[&str]| of_type(buffers.get(name)?, name, role, types);
    let optional =
        |name: &Option<Name>, role, types| name.as_ref().map(|name| find(name, role, types)).transpose();
    let positions = optional(&written.positions, "positions", &["float2", "float3", "float4"])?;
    let radii = optional(&written.radii, "radii", &["float"])?;
    let normals = optional(&written.normals, "normals", &["float3", "float4"])?;
    let colours = optional(&written.colours, "colours", &["float3", "float4", "uchar4"])?;
    let scalars_name = written.scalars.as_ref().map(|scalars| scalars.buffer.clone());
    let scalars = optional(&scalars_name, "scalars", &["float"])?;
    let indices = optional(&written.indices, "indices", &["uint", "uint2", "uint3", "int", "int2", "int3"])?;

    let vertices = match primitive {
        Primitive::Grid { columns, rows } => u64::from(columns) * u64::from(rows),
        _ => positions.map_or(0, |it| it.count),
    };
    let (values, what) =
        image.map_or((vertices, "vertices"), |it| (u64::from(it.size[0]) * u64::from(it.size[1]), "cells"));
    for (buffer, name) in [
        (positions, written.positions.as_ref()),
        (radii, written.radii.as_ref()),
        (normals, written.normals.as_ref()),
        (colours, written.colours.as_ref()),
        (scalars, scalars_name.as_ref()),
    ] {
        if let Some((short, name)) = buffer.filter(|buffer| buffer.count < values).zip(name) {
            return Err(Error::new(format!(
                "the draw has {values} {what}, but buffer `{}` holds {}",
                name.value, short.count
            ))
            .at(&name.place));
        }
    }
    let corners = indices.map_or(vertices, |indices| indices.count * u64::from(indices.element.lanes));
    if values.max(corners) > MOST_VERTICES {
        return Err(
            Error::new(format!("a draw has at most {MOST_VERTICES} vertices and as many indices")).at(place)
        );
    }
    let (count, capacity) = count(written, corners as u32, primitive, scope, buffers)?;
    if let Some(name) = written.vertex_count.as_ref().filter(|_| indices.is_none()) {
        return Err(Error::new("`vertex_count` needs `indices`")
            .at(&name.place)
            .with_help("`count` says how many to draw"));
    }
    if written.additive && written.primitive.value != "points" {
        return Err(Error::new("only points can be `additive`").at(&written.primitive.place));
    }
    let view = |buffer: &Buffer| BufferView { buffer: buffer.handle, words: buffer.element.bytes / 4 };
    let vertex_count = written.vertex_count.as_ref().map(|name| buffers.count(name)).transpose()?;
    let vertices = |positions| Vertices {
        positions,
        len: Count { max: vertices as u32, on_device: vertex_count.map(|buffer| buffer.handle) },
        indices: indices.map_or(Indices::Sequential, |indices| Indices::List(indices.handle)),
        primitives: Count { max: capacity, on_device: count },
    };
    let default_width = if primitive == Primitive::Points {
        Points::default_width(capacity.into())
    } else {
        Lines::DEFAULT_WIDTH
    };
    let width =
        bind(Property::Width, scope.real_in(written.width.as_ref(), default_width.into(), 0.0..=1080.0)?);
    let normals = normals.map(view);
    let geometry = match (image, positions.map(view), primitive) {
        (Some(image), ..) => Geometry::Image(image),
        (None, None, _) => unreachable!("a draw with neither was refused above"),
        (None, Some(positions), Primitive::Points) if written.primitive.value == "spheres" => {
            Geometry::Spheres(Spheres {
                vertices: vertices(positions),
                radius: bind(Property::Radius, scope.real_in(written.radius.as_ref(), 1.0, 0.0..=1e18)?),
                radii: radii.map(|radii| radii.handle),
            })
        }
        (None, Some(positions), Primitive::Points) => {
            Geometry::Points(Points { vertices: vertices(positions), width, is_additive: written.additive })
        }
        (None, Some(positions), Primitive::Lines) => {
            Geometry::Lines(Lines { vertices: vertices(positions), width })
        }
        (None, Some(positions), Primitive::Triangles) => {
            Geometry::Triangles(Triangles { vertices: vertices(positions), normals })
        }
        (None, Some(positions), Primitive::Grid { columns, rows }) => {
            Geometry::Grid(Grid { positions, columns, rows, normals })
        }
    };
    let colours = colours.map(view).map(|view| Colours {
        view,
        encoding: if view.words == 1 { ColourEncoding::SrgbBytes } else { ColourEncoding::LinearFloats },
        per: Per::Vertex,
    });
    let scalars = written.scalars.as_ref().zip(scalars);
    Ok(Object {
        colours,
        scalars: scalars
            .map(|(written, buffer)| material::scalars(written, buffer.handle, scope, bind))
            .transpose()?,
        material: material::material(written, scope, bind)?,
        ..Object::new(name, geometry)
    })
}

fn primitive(written: &file::Draw, scope: &Scope) -> Result<(Primitive, Option<Image>)> {
    let Name { value: name, place } = &written.primitive;
    let error = |message: &str| Error::new(message).at(place);
    let file::Draw { radius, radii, low, high, filter, positions, normals, indices, count, .. } = written;
    let is_lit = written.colour.is_some()
        || written.back_colour.is_some()
        || [&written.roughness, &written.metallic, &written.sheen, &written.glow]
            .iter()
            .any(|it| it.is_some());
    let primitive = match (name.as_str(), written.size.as_deref()) {
        ("points" | "lines" | "triangles" | "grid" | "image", _) if radius.is_some() || radii.is_some() => {
            return Err(error("only `spheres` take `radius` and `radii`"));
        }
        ("points" | "lines" | "triangles" | "grid" | "spheres", _)
            if low.is_some() || high.is_some() || filter.is_some() =>
        {
            return Err(error("only an `image` takes `low`, `high` and `filter`"));
        }
        ("image", _)
            if is_lit || count.is_some() || [positions, normals, indices].iter().any(|it| it.is_some()) =>
        {
            return Err(error("an image has no vertices and is not lit")
                .with_help("it takes `size`, `scalars` or `colours`, `low`, `high` and `filter`"));
        }
        ("image", _) => {
            return Ok((Primitive::Grid { columns: 2, rows: 2 }, Some(image(written, scope)?)));
        }
        ("spheres", _) if radius.is_none() && radii.is_none() || written.width.is_some() => {
            return Err(error("spheres need a `radius`, or a buffer of `radii`, and take no `width`"));
        }
        ("points" | "spheres", _) => Primitive::Points,
        ("lines", _) => Primitive::Lines,
        ("triangles", _) => Primitive::Triangles,
        ("grid", _) if written.indices.is_some() || written.count.is_some() => {
            return Err(error("a grid takes no `indices` or `count`")
                .with_help("draw `triangles` to choose what is joined"));
        }
        ("grid", Some([columns, rows])) => {
            return Ok((
                Primitive::Grid {
                    columns: scope.count(columns, 2, "a grid's width")?,
                    rows: scope.count(rows, 2, "a grid's height")?,
                },
                None,
            ));
        }
        ("grid", _) => return Err(error("a grid needs `size = [columns, rows]`")),
        _ => {
            return Err(error(&format!("there is no primitive `{name}`"))
                .suggesting(name, ["grid", "points", "lines", "triangles", "spheres", "image"]));
        }
    };
    match &written.size {
        Some(size) => Err(Error::new("only a grid or an image takes `size`")
            .at(&size[0].place)
            .with_help("`count` says how many to draw, and `width` how wide a point or line is")),
        None => Ok((primitive, None)),
    }
}

fn of_type<'a>(buffer: &'a Buffer, name: &Name, role: &str, types: &[&str]) -> Result<&'a Buffer> {
    let element = &buffer.element;
    match element.family != Family::Other && types.contains(&element.to_string().as_str()) {
        true => Ok(buffer),
        false => Err(Error::new(format!(
            "buffer `{}` holds {element}, which cannot be a draw's {role}",
            name.value
        ))
        .at(&name.place)
        .with_help(format!("use one of {}", types.join(", ")))),
    }
}

/// The buffer that has the count, if it is in one, and the most primitives that are drawn.
fn count(
    written: &file::Draw,
    corners: u32,
    primitive: Primitive,
    scope: &Scope,
    buffers: &Buffers,
) -> Result<(Option<BufferHandle>, u32)> {
    let (room, what) = (corners / primitive.corners(), &written.primitive.value);
    let Some(count) = &written.count else {
        if corners.is_multiple_of(primitive.corners()) {
            return Ok((None, room));
        }
        let name = written.indices.as_ref().or(written.positions.as_ref()).unwrap_or(&written.primitive);
        let message = format!(
            "{what} take {} values each, but buffer `{}` holds {corners}",
            primitive.corners(),
            name.value
        );
        return Err(Error::new(message)
            .at(&name.place)
            .with_help("change its count, or give the draw a `count`"));
    };
    match buffers.named_by(&count.value) {
        Some(buffer) => Ok((Some(buffers.count(&count.place.with(buffer.name.value.clone()))?.handle), room)),
        None => match scope.count(count, 0, "a draw's count")? {
            fixed if fixed <= room => Ok((None, fixed)),
            fixed => Err(Error::new(format!("the draw has {fixed} {what}, but its buffers hold {room}"))
                .at(&count.place)),
        },
    }
}
