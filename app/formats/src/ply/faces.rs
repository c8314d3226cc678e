//! Reads a PLY file's faces, strips and edges, and their colours.

use std::{iter, ops::Range};

use cugraft_error::Result;

use super::{
    body::Body,
    header::Element,
    rows::{channel, for_each_row, length, skip},
};
use crate::{
    memory,
    mesh::{
        Mesh,
        colours::{Colours, WHITE, is_finite},
    },
};

/// The colours of an element's rows. A row may make any number of triangles or lines.
pub(super) struct RowColours<'e> {
    element: &'e Element,
    places: Option<[usize; 3]>,
    current: [f32; 3],
    colours: Colours,
    /// How many primitives the mesh had before the first row, and after the last.
    primitives: Range<usize>,
    /// How many each row made.
    counts: Vec<u32>,
}

impl<'e> RowColours<'e> {
    fn new(element: &'e Element, primitives: usize) -> Self {
        Self {
            element,
            places: element.colour(),
            current: [0.0; 3],
            colours: Colours::default(),
            primitives: primitives..primitives,
            counts: Vec::new(),
        }
    }

    /// Passes over the properties at these places, and keeps those that are of the colour.
    #[inline]
    fn read<'a>(&mut self, body: &mut impl Body<'a>, places: Range<usize>) -> Result<()> {
        for place in places {
            let property = &self.element.properties[place];
            match self.places.and_then(|channels| channels.iter().position(|&it| it == place)) {
                Some(index) => self.current[index] = channel(body, property)? as f32,
                None => skip(body, std::slice::from_ref(property))?,
            }
        }
        Ok(())
    }

    /// `primitives` is how many the mesh has now.
    #[inline]
    fn end_row(&mut self, primitives: usize, mesh: &mut Mesh) -> Result<()> {
        if self.places.is_none() {
            return Ok(());
        }
        mesh.flaws.colours += u64::from(!is_finite(&self.current));
        self.colours.set(self.counts.len(), self.current)?;
        memory::push(&mut self.counts, (primitives - self.primitives.end) as u32)?;
        self.primitives.end = primitives;
        Ok(())
    }

    /// Adds a colour for each primitive, after white ones for any of earlier elements that have none.
    pub(super) fn add_to(self, mesh: &mut Mesh) -> Result<()> {
        let declared = self.places.map(|[red, ..]| self.element.properties[red].stored);
        let of_rows = self.colours.finish(self.counts.len(), declared, "faces' colours", &mut mesh.flaws)?;
        if of_rows.is_empty() {
            return Ok(());
        }
        let all = &mut mesh.face_colours;
        memory::reserve(all, self.primitives.end - all.len())?;
        all.resize(self.primitives.start, WHITE);
        let repeated = |(colour, count): (u32, u32)| iter::repeat_n(colour, count as usize);
        all.extend(of_rows.into_iter().zip(self.counts).flat_map(repeated));
        Ok(())
    }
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

pub(super) fn read_faces<'a, 'e>(
    body: &mut impl Body<'a>,
    element: &'e Element,
    list: usize,
    mesh: &mut Mesh,
) -> Result<RowColours<'e>> {
    let properties = &element.properties;
    let mut colours = RowColours::new(element, mesh.triangles.len());
    let mut corners = Vec::new();
    for_each_row(body, element, |body| {
        colours.read(body, 0..list)?;
        corners.clear();
        for _ in 0..length(body, &properties[list])? {
            memory::push(&mut corners, vertex(body.required(properties[list].stored)?, mesh, body)?)?;
        }
        colours.read(body, list + 1..properties.len())?;
        mesh.add_face(&corners)?;
        colours.end_row(mesh.triangles.len(), mesh)
    })?;
    Ok(colours)
}

/// In a strip each vertex makes a triangle with the two before it, and -1 starts another strip.
pub(super) fn read_strips<'a, 'e>(
    body: &mut impl Body<'a>,
    element: &'e Element,
    list: usize,
    mesh: &mut Mesh,
) -> Result<RowColours<'e>> {
    let properties = &element.properties;
    let mut colours = RowColours::new(element, mesh.triangles.len());
    for_each_row(body, element, |body| {
        colours.read(body, 0..list)?;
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
        colours.read(body, list + 1..properties.len())?;
        colours.end_row(mesh.triangles.len(), mesh)
    })?;
    Ok(colours)
}

pub(super) fn read_edges<'a, 'e>(
    body: &mut impl Body<'a>,
    element: &'e Element,
    ends: [usize; 2],
    mesh: &mut Mesh,
) -> Result<RowColours<'e>> {
    let mut colours = RowColours::new(element, mesh.lines.len());
    for_each_row(body, element, |body| {
        let mut edge = [None; 2];
        for (place, property) in element.properties.iter().enumerate() {
            match ends.iter().position(|&end| end == place) {
                Some(end) => edge[end] = body.optional(property.stored)?.and_then(|it| find_vertex(it, mesh)),
                None => colours.read(body, place..place + 1)?,
            }
        }
        match edge {
            [Some(from), Some(to)] => mesh.add_polyline(&[from, to])?,
            _ => mesh.flaws.edges += 1,
        }
        colours.end_row(mesh.lines.len(), mesh)
    })?;
    Ok(colours)
}
