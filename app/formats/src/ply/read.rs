//! Reads PLY, as text or as binary of either byte order. Unknown elements are passed over.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    body::{Binary, Body, Text},
    header::{Element, Header, Property},
};
use crate::{
    input::{Input, io_error},
    memory,
    mesh::{
        Mesh,
        colours::{Colours, is_finite},
    },
    stored::Stored,
};

/// `is_wanted` says which of the vertices' properties are kept by their names.
pub(crate) fn read(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Mesh> {
    let header = Header::read(input)?;
    if header.is_text {
        read_body::<Text>(input, &header, is_wanted)
    } else {
        read_body::<Binary>(input, &header, is_wanted)
    }
}

fn read_body<'a, B: Body<'a>>(
    input: &'a Input,
    header: &Header,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Mesh> {
    let mut mesh = Mesh::default();
    let file_bytes = input.file.metadata().map_err(io_error)?.len() as usize;
    let elements = Vec::from_iter(header.stored_elements());
    let place = elements
        .iter()
        .position(|it| it.name == "vertex")
        .ok_or_else(|| Error::file("it has no vertices"))?;
    let is_surface = |element: &Element| ["face", "tristrips"].contains(&&*element.name);
    if let Some(element) = header.elements.iter().find(|it| is_surface(it) && it.corners().is_none()) {
        return Err(Error::file(format!("its `{}` element has no list `vertex_indices`", element.name)));
    }
    let mut body = B::open(input, header)?;
    elements[..place].iter().try_for_each(|element| skip_rows(&mut body, element))?;
    read_vertices(&mut body, elements[place], file_bytes, is_wanted, &mut mesh)?;
    // Faces are cut into triangles as they are read, so any that come before the vertices take a second pass.
    let mut first = place + 1;
    if elements[..place].iter().any(|it| is_surface(it) || it.name == "edge") {
        body = B::open(input, header)?;
        first = 0;
    }
    for &element in &elements[first..] {
        match (&*element.name, element.corners(), element.find(&[["vertex1", "vertex2"]])) {
            ("face", Some(list), _) => read_faces(&mut body, element, list, &mut mesh),
            ("tristrips", Some(list), _) => read_strips(&mut body, element, list, &mut mesh),
            ("edge", _, Some(ends)) => read_edges(&mut body, element, ends, &mut mesh),
            _ => skip_rows(&mut body, element),
        }?;
    }
    body.finish(&mut mesh.flaws)?;
    Ok(mesh)
}

/// Calls `read` for each row, and says in which one it failed.
fn for_each_row<'a, B: Body<'a>>(
    body: &mut B,
    element: &Element,
    mut read: impl FnMut(&mut B) -> Result<()>,
) -> Result<()> {
    (0..element.count).try_for_each(|row| {
        let in_row = |cause: &str| format!("in {} {} of {}, {cause}", element.name, row + 1, element.count);
        read(body).and_then(|()| body.end_row(element, row)).map_err(|error| error.reworded(in_row))
    })
}

/// How many values the property has in this row.
fn length<'a>(body: &mut impl Body<'a>, property: &Property) -> Result<usize> {
    let Some(stored) = property.length else { return Ok(1) };
    let length = body.required(stored)?;
    let whole = length as usize;
    if whole as f64 == length {
        Ok(whole)
    } else {
        Err(body.error(format!("a list has the length {length}")))
    }
}

fn skip<'a>(body: &mut impl Body<'a>, properties: &[Property]) -> Result<()> {
    for property in properties {
        (0..length(body, property)?).try_for_each(|_| body.skip(property.stored))?;
    }
    Ok(())
}

fn skip_rows<'a>(body: &mut impl Body<'a>, element: &Element) -> Result<()> {
    for_each_row(body, element, |body| skip(body, &element.properties))
}

/// What becomes of one of the vertices' properties.
#[derive(Clone, Copy)]
enum Role {
    Position,
    Normal,
    Colour,
    Named,
    Unused,
}

fn read_vertices<'a>(
    body: &mut impl Body<'a>,
    element: &Element,
    file_bytes: usize,
    is_wanted: &dyn Fn(&str) -> bool,
    mesh: &mut Mesh,
) -> Result<()> {
    let properties = &element.properties;
    let position =
        element.find(&[["x", "y", "z"]]).ok_or_else(|| Error::file("its vertices have no x, y and z"))?;
    let normal = element.find(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
    let colour = element.find(&[
        ["red", "green", "blue"],
        ["r", "g", "b"],
        ["diffuse_red", "diffuse_green", "diffuse_blue"],
    ]);
    let is_named = |&place: &usize| properties[place].length.is_none() && is_wanted(&properties[place].name);
    let named = Vec::from_iter((0..properties.len()).filter(is_named));
    let mut roles = vec![Role::Unused; properties.len()];
    named.iter().for_each(|&place| roles[place] = Role::Named);
    for (places, role) in [(Some(position), Role::Position), (normal, Role::Normal), (colour, Role::Colour)] {
        places.into_iter().flatten().for_each(|place| roles[place] = role);
    }

    // Each value takes a byte at least, so a header cannot claim memory that the file could not fill.
    let count = element.count.min(file_bytes / properties.len());
    let floats = 3 * [Some(position), normal, colour].iter().flatten().count() + named.len();
    memory::check_room((count * floats * size_of::<f32>()) as u64)?;
    let mut colours = Colours::default();
    memory::reserve(&mut mesh.positions, count)?;
    memory::reserve(&mut mesh.normals, normal.map_or(0, |_| count))?;
    colours.reserve(colour.map_or(0, |_| count))?;
    mesh.properties = Vec::from_iter(named.iter().map(|&place| (properties[place].name.clone(), Vec::new())));
    mesh.properties.iter_mut().try_for_each(|(_, values)| memory::reserve(values, count))?;

    let mut row = vec![0f32; properties.len()];
    for_each_row(body, element, |body| {
        for ((property, role), value) in properties.iter().zip(&roles).zip(&mut row) {
            match role {
                Role::Position => *value = body.required(property.stored)? as f32,
                Role::Normal => *value = body.optional(property.stored)?.unwrap_or(f64::NAN) as f32,
                Role::Colour => *value = body.optional(unsigned(property.stored))?.unwrap_or(f64::NAN) as f32,
                Role::Named => {
                    let number = body.optional(property.stored)?;
                    mesh.flaws.properties += u64::from(number.is_none());
                    *value = number.unwrap_or(f64::NAN) as f32;
                }
                Role::Unused => skip(body, std::slice::from_ref(property))?,
            }
        }
        let three = |places: [usize; 3]| places.map(|place| row[place]);
        if let Some(normal) = normal.map(three) {
            mesh.flaws.normals += u64::from(!is_finite(&normal));
            mesh.normals.push(if is_finite(&normal) { normal } else { [0.0; 3] });
        }
        if let Some(rgb) = colour.map(three) {
            mesh.flaws.colours += u64::from(!is_finite(&rgb));
            colours.set(mesh.positions.len(), rgb)?;
        }
        mesh.properties.iter_mut().zip(&named).for_each(|((_, values), &place)| values.push(row[place]));
        mesh.add_position(three(position))
    })?;
    let declared = colour.map(|[red, ..]| properties[red].stored);
    mesh.colours = colours.finish(mesh.positions.len(), declared, &mut mesh.flaws)?;
    Ok(())
}

/// Tools that declare a colour as `char` still fill it from 0 to 255.
fn unsigned(stored: Stored) -> Stored {
    if stored.bytes == 1 { Stored::BYTE } else { stored }
}

/// The vertex that an index names, if there is one.
fn find_vertex(index: f64, mesh: &Mesh) -> Option<u32> {
    let whole = index as u32;
    (f64::from(whole) == index && (whole as usize) < mesh.positions.len()).then_some(whole)
}

/// Likewise, for an index that `body` has just given and that must name one.
fn vertex<'a>(index: f64, mesh: &Mesh, body: &impl Body<'a>) -> Result<u32> {
    let stray = || body.error(format!("it has the index {index}, and {} vertices", mesh.positions.len()));
    find_vertex(index, mesh).ok_or_else(stray)
}

fn read_faces<'a>(body: &mut impl Body<'a>, element: &Element, list: usize, mesh: &mut Mesh) -> Result<()> {
    let properties = &element.properties;
    let mut corners = Vec::new();
    for_each_row(body, element, |body| {
        skip(body, &properties[..list])?;
        corners.clear();
        for _ in 0..length(body, &properties[list])? {
            memory::push(&mut corners, vertex(body.required(properties[list].stored)?, mesh, body)?)?;
        }
        skip(body, &properties[list + 1..])?;
        mesh.add_face(&corners)
    })
}

/// In a strip each vertex makes a triangle with the two before it, and -1 starts another strip.
fn read_strips<'a>(body: &mut impl Body<'a>, element: &Element, list: usize, mesh: &mut Mesh) -> Result<()> {
    let properties = &element.properties;
    for_each_row(body, element, |body| {
        skip(body, &properties[..list])?;
        let mut last = [0; 3];
        let mut strip_length = 0u64;
        for _ in 0..length(body, &properties[list])? {
            let index = body.required(properties[list].stored)?;
            if index == -1.0 || index == f64::from(u32::MAX) {
                strip_length = 0;
                continue;
            }
            last = [last[1], last[2], vertex(index, mesh, body)?];
            strip_length += 1;
            // A repeated vertex joins two strips with triangles of no area. Every second triangle runs the
            // other way.
            let [a, b, c] = last;
            if strip_length >= 3 && a != b && b != c && a != c {
                mesh.add_face(&if strip_length % 2 == 1 { [a, b, c] } else { [b, a, c] })?;
            }
        }
        skip(body, &properties[list + 1..])
    })
}

fn read_edges<'a>(
    body: &mut impl Body<'a>,
    element: &Element,
    ends: [usize; 2],
    mesh: &mut Mesh,
) -> Result<()> {
    for_each_row(body, element, |body| {
        let mut edge = [None; 2];
        for (place, property) in element.properties.iter().enumerate() {
            match ends.iter().position(|&end| end == place) {
                Some(end) => edge[end] = body.optional(property.stored)?.and_then(|it| find_vertex(it, mesh)),
                None => skip(body, std::slice::from_ref(property))?,
            }
        }
        let [Some(from), Some(to)] = edge else {
            mesh.flaws.edges += 1;
            return Ok(());
        };
        mesh.add_polyline(&[from, to])
    })
}
