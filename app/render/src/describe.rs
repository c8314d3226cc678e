//! Describes a draw to the shaders.

use cugraft_shaders as shaders;
use cugraft_world::{BufferHandle, BufferView, Range};

use crate::draws::{Draw, Primitive};

/// `height` is the picture's, in pixels. `map` is
/// the address of its colour map, and `own` the address that the description will have.
pub(super) fn describe(
    draw: &Draw,
    buffers: &crate::Buffers,
    height: u32,
    (map, own): (u64, u64),
) -> shaders::Draw {
    let address = |id: Option<BufferHandle>| shaders::address(id.map_or(0, buffers));
    let attribute = |attribute: Option<BufferView>| {
        (address(attribute.map(|it| it.buffer)), attribute.map_or(0, |it| it.words))
    };
    let (positions, position_words) = match draw.image {
        Some(_) => (shaders::address(own + std::mem::offset_of!(shaders::Draw, corners) as u64), 4),
        None => attribute(draw.positions),
    };
    let corner =
        |shares| draw.image.map(|image| image.at(shares)).map_or([0.0; 4], |[x, y]| [x, y, 0.0, 0.0]);
    let (normals, normal_words) = attribute(draw.normals);
    let (colours, colour_words) = attribute(draw.colours);
    let material = &draw.material;
    // Below a pixel a point or a line would flicker as it passed between the samples.
    let width = draw.width * height as f32 / 1080.0;
    let (columns, width) = match draw.primitive {
        Primitive::Points => (0, width.max(1.0)),
        Primitive::Lines => (0, width.max(0.75)),
        Primitive::Triangles => (0, 0.0),
        Primitive::Grid { columns, .. } => (columns, 0.0),
    };
    shaders::Draw {
        positions,
        normals,
        colours,
        scalars: address(draw.scalars.as_ref().map(|it| it.buffer)),
        map: shaders::address(map),
        range: match draw.scalars.as_ref().map(|it| it.range) {
            Some(Range::Given(range)) => range,
            _ => [0.0; 2],
        },
        indices: address(draw.indices),
        count: if draw.count.is_some() { address(draw.count) } else { shaders::address(own) },
        is_counted: draw.count.is_some().into(),
        position_words,
        normal_words,
        colour_words,
        primitive: kind(draw),
        first_shape: 0,
        primitive_work: 0.0,
        vertices: draw.vertices,
        capacity: draw.capacity,
        columns,
        tint: material.tint(),
        back_tint: material.back_colour.unwrap_or(material.tint()),
        by_height: (!draw.has_colours).into(),
        roughness: material.roughness,
        metallic: material.metallic,
        sheen: material.sheen,
        glow: material.glow,
        width,
        form: form(draw),
        radius: draw.radius.unwrap_or(0.0),
        radii: address(draw.radii),
        cells: draw.image.map_or([0.0; 2], |image| image.size.map(|side| side as f32)),
        is_filtered: draw.image.is_some_and(|image| image.is_filtered).into(),
        corners: bytemuck::cast([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner)),
    }
}

/// Its primitive, as the shaders number them.
pub(super) fn kind(draw: &Draw) -> u32 {
    match draw.primitive {
        Primitive::Points => shaders::POINTS,
        Primitive::Lines => shaders::LINES,
        Primitive::Triangles => shaders::TRIANGLES,
        Primitive::Grid { .. } => shaders::GRID,
    }
}

pub(super) fn form(draw: &Draw) -> u32 {
    match (&draw.radius, draw.image) {
        (Some(_), _) => shaders::SPHERES,
        (_, Some(_)) => shaders::IMAGE,
        _ => 0,
    }
}

/// The most points or triangles that it can be drawn as.
pub(super) fn shapes(draw: &Draw) -> u64 {
    match draw.primitive {
        Primitive::Points | Primitive::Triangles => draw.capacity.into(),
        Primitive::Lines => 2 * u64::from(draw.capacity),
        Primitive::Grid { columns, .. } => 2 * u64::from(draw.vertices - columns),
    }
}
