//! Reads PLY, as text or as binary of either byte order. Unknown elements are passed over.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    body::{Binary, Body, Text},
    faces::{read_edges, read_faces, read_strips},
    header::{Element, Header},
    packed_splats,
    rows::skip_rows,
    vertices::Vertices,
};
use crate::{
    input::{Input, io_error},
    memory,
    mesh::{Mesh, colours::WHITE, precision::Pass},
    model::Model,
};

/// `is_wanted` says which of the vertices' properties are kept by their names.
pub(crate) fn read(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Model> {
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
) -> Result<Model> {
    let file_bytes = input.file.metadata().map_err(io_error)?.len() as usize;
    let elements = Vec::from_iter(header.stored_elements());
    let place = elements
        .iter()
        .position(|it| it.name == "vertex")
        .ok_or_else(|| Error::file("it has no vertices"))?;
    if packed_splats::is_packed(elements[place]) {
        return packed_splats::read(B::open(input, header)?, &elements, file_bytes);
    }
    let is_surface = |element: &Element| ["face", "tristrips"].contains(&&*element.name);
    if let Some(element) = header.elements.iter().find(|it| is_surface(it) && it.corners().is_none()) {
        return Err(Error::file(format!("its `{}` element has no list `vertex_indices`", element.name)));
    }
    let vertices = Vertices::new(elements[place], file_bytes, is_wanted)?;
    let mut body = B::open(input, header)?;
    let mut pass = Pass::Floats;
    let (mut mesh, splats) = loop {
        elements[..place].iter().try_for_each(|element| skip_rows(&mut body, element))?;
        if let Some(read) = vertices.read(&mut body, pass)? {
            break read;
        }
        body = body.rewind(input, header)?;
        pass = Pass::Doubles;
    };
    // Faces are cut into triangles as they are read, so any that come before the vertices take a further pass.
    let mut first = place + 1;
    if elements[..place].iter().any(|it| is_surface(it) || it.name == "edge") {
        body = body.rewind(input, header)?;
        first = 0;
    }
    read_primitives(&mut body, &elements[first..], &mut mesh)?;
    body.finish(&mut mesh.flaws)?;
    Ok(Model::from(mesh).with_splats(splats))
}

fn read_primitives<'a>(body: &mut impl Body<'a>, elements: &[&Element], mesh: &mut Mesh) -> Result<()> {
    let mut of_triangles = Vec::new();
    let mut of_lines = Vec::new();
    for &element in elements {
        match (&*element.name, element.corners(), element.find(&[["vertex1", "vertex2"]])) {
            ("face", Some(list), _) => of_triangles.push(read_faces(body, element, list, mesh)?),
            ("tristrips", Some(list), _) => of_triangles.push(read_strips(body, element, list, mesh)?),
            ("edge", _, Some(ends)) => of_lines.push(read_edges(body, element, ends, mesh)?),
            _ => skip_rows(body, element)?,
        }
    }
    let kept = if mesh.triangles.is_empty() { of_lines } else { of_triangles };
    kept.into_iter().try_for_each(|colours| colours.add_to(mesh))?;
    if !mesh.face_colours.is_empty() {
        let primitives = mesh.triangles.len() + mesh.lines.len();
        let lacking = primitives - mesh.face_colours.len();
        memory::reserve(&mut mesh.face_colours, lacking)?;
        mesh.face_colours.resize(primitives, WHITE);
    }
    Ok(())
}
