//! Describes a draw to the shaders.

use cugraft_interop::{BufferId, Frame};
use cugraft_shaders as shaders;

use crate::{
    Result,
    blueprint::{
        draws::{Attribute, Draw, Primitive},
        varying::Real,
    },
    scene::expression::Inputs,
};

/// `height` is the picture's, and `widest_point` the device's limit, both in pixels. `map` is
/// the address of its colour map, and `own` the address that the description will have.
pub(super) fn describe(
    draw: &Draw,
    frame: &Frame,
    inputs: &Inputs,
    height: u32,
    widest_point: f32,
    (map, own): (u64, u64),
) -> Result<shaders::Draw> {
    let address = |id: Option<BufferId>| {
        shaders::address(id.and_then(|id| frame.buffer(id)).map_or(0, |buffer| buffer.address()))
    };
    let attribute = |attribute: Option<Attribute>| {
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
    let width = material.width.get(inputs)? * height as f32 / 1080.0;
    let (columns, width) = match draw.primitive {
        Primitive::Points => (0, width.max(1.0).min(widest_point - 2.0)),
        Primitive::Lines => (0, width.max(0.75)),
        Primitive::Triangles => (0, 0.0),
        Primitive::Grid { columns, .. } => (columns, 0.0),
    };
    Ok(shaders::Draw {
        positions,
        normals,
        colours,
        scalars: attribute(draw.scalars.as_ref().map(|it| it.0)).0,
        map: shaders::address(map),
        range: draw.scalars.as_ref().map_or(Ok([0.0; 2]), |(_, map)| map.range(inputs))?,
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
        tint: material.tint(inputs)?,
        back_tint: material
            .back_colour
            .as_ref()
            .map_or(material.tint(inputs), |it| Real::get_all(it, inputs))?,
        by_height: (!draw.has_colours()).into(),
        roughness: material.roughness.get(inputs)?,
        metallic: material.metallic.get(inputs)?,
        sheen: material.sheen.get(inputs)?,
        glow: material.glow.get(inputs)?,
        width,
        form: form(draw),
        radius: draw.radius.as_ref().map_or(Ok(0.0), |radius| radius.get(inputs))?,
        radii: attribute(draw.radii).0,
        cells: draw.image.map_or([0.0; 2], |image| image.size.map(|side| side as f32)),
        is_filtered: draw.image.is_some_and(|image| image.is_linear).into(),
        corners: bytemuck::cast([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner)),
    })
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
