//! Reads a PLY file's vertices.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    body::Body,
    header::Element,
    rows::{channel, read_row, skip},
};
use crate::{
    memory,
    mesh::{
        Mesh,
        colours::{Colours, is_finite},
        precision::{Loss, Pass, Precision},
    },
};

/// What becomes of one of the vertices' properties.
#[derive(Clone, Copy)]
enum Role {
    Position,
    Normal,
    Colour,
    Named,
    Unused,
}

/// Where the vertices' values are in a row.
pub(super) struct Vertices<'e> {
    element: &'e Element,
    position: [usize; 3],
    normal: Option<[usize; 3]>,
    colour: Option<[usize; 3]>,
    named: Vec<usize>,
    roles: Vec<Role>,
    /// The rows that memory is set aside for.
    expected: usize,
}

impl<'e> Vertices<'e> {
    /// `is_wanted` says which further properties are kept, by their names.
    pub(super) fn new(
        element: &'e Element,
        file_bytes: usize,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let properties = &element.properties;
        let position =
            element.find(&[["x", "y", "z"]]).ok_or_else(|| Error::file("its vertices have no x, y and z"))?;
        let normal = element.find(&[["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]]);
        let colour = element.colour();
        let is_named =
            |&place: &usize| properties[place].length.is_none() && is_wanted(&properties[place].name);
        let named = Vec::from_iter((0..properties.len()).filter(is_named));
        let mut roles = vec![Role::Unused; properties.len()];
        named.iter().for_each(|&place| roles[place] = Role::Named);
        for (places, role) in
            [(Some(position), Role::Position), (normal, Role::Normal), (colour, Role::Colour)]
        {
            places.into_iter().flatten().for_each(|place| roles[place] = role);
        }
        // Each value takes a byte at least, so a header cannot claim memory that the file could not fill.
        let expected = element.count.min(file_bytes / properties.len());
        Ok(Self { element, position, normal, colour, named, roles, expected })
    }

    /// A mesh of the vertices alone. `None` if they need doubles, and the pass is for floats.
    pub(super) fn read<'a>(&self, body: &mut impl Body<'a>, pass: Pass) -> Result<Option<Mesh>> {
        let mut mesh = self.empty_mesh(pass)?;
        let mut colours = Colours::default();
        colours.reserve(self.colour.map_or(0, |_| self.expected))?;
        let mut positions = Precision::<3>::new(pass, self.expected)?;
        let named = self.named.iter().map(|_| Precision::<1>::new(pass, self.expected));
        let mut named = named.collect::<Result<Vec<_>>>()?;
        let mut row = vec![(0.0, Loss::None); self.roles.len()];
        for vertex in 0..self.element.count {
            read_row(body, self.element, vertex, |body| self.read_values(body, &mut row, &mut mesh))?;
            let floats = |places: [usize; 3]| places.map(|place| row[place].0 as f32);
            if let Some(normal) = self.normal.map(floats) {
                mesh.flaws.normals += u64::from(!is_finite(&normal));
                mesh.normals.push(if is_finite(&normal) { normal } else { [0.0; 3] });
            }
            if let Some(rgb) = self.colour.map(floats) {
                mesh.flaws.colours += u64::from(!is_finite(&rgb));
                colours.set(vertex, rgb)?;
            }
            for (((_, values), precision), &place) in
                mesh.properties.iter_mut().zip(&mut named).zip(&self.named)
            {
                values.push(row[place].0 as f32);
                precision.add([row[place]])?;
            }
            positions.add(self.position.map(|place| row[place]))?;
            mesh.add_position(self.position.map(|place| row[place].0))?;
            if pass == Pass::Floats
                && (positions.has_lost_digits() || named.iter().any(Precision::has_lost_digits))
            {
                return Ok(None);
            }
        }
        if pass == Pass::Floats && (positions.needs_doubles() || named.iter().any(Precision::needs_doubles)) {
            return Ok(None);
        }
        mesh.precise_positions = positions.into_doubles();
        let precise = mesh.properties.iter().zip(named).filter(|(_, precision)| precision.needs_doubles());
        mesh.precise_properties = precise
            .map(|((name, _), precision)| (name.clone(), precision.into_doubles().into_flattened()))
            .collect();
        let declared = self.colour.map(|[red, ..]| self.element.properties[red].stored);
        mesh.colours = colours.finish(mesh.positions.len(), declared, "colours", &mut mesh.flaws)?;
        Ok(Some(mesh))
    }

    /// With room for the vertices.
    fn empty_mesh(&self, pass: Pass) -> Result<Mesh> {
        let floats =
            3 * [Some(self.position), self.normal, self.colour].iter().flatten().count() + self.named.len();
        let doubles = if pass == Pass::Doubles { 3 + self.named.len() } else { 0 };
        memory::check_room(
            self.expected as u64 * (floats * size_of::<f32>() + doubles * size_of::<f64>()) as u64,
        )?;
        let mut mesh = Mesh::default();
        memory::reserve(&mut mesh.positions, self.expected)?;
        memory::reserve(&mut mesh.normals, self.normal.map_or(0, |_| self.expected))?;
        for &place in &self.named {
            let mut values = Vec::new();
            memory::reserve(&mut values, self.expected)?;
            mesh.properties.push((self.element.properties[place].name.clone(), values));
        }
        Ok(mesh)
    }

    #[inline]
    fn read_values<'a>(
        &self,
        body: &mut impl Body<'a>,
        row: &mut [(f64, Loss)],
        mesh: &mut Mesh,
    ) -> Result<()> {
        for ((property, role), (value, loss)) in self.element.properties.iter().zip(&self.roles).zip(row) {
            match role {
                Role::Position => {
                    *value = body.required(property.stored)?;
                    *loss = body.loss(*value, property.stored);
                }
                Role::Normal => *value = body.optional(property.stored)?.unwrap_or(f64::NAN),
                Role::Colour => *value = channel(body, property)?,
                Role::Named => {
                    let number = body.optional(property.stored)?;
                    mesh.flaws.properties += u64::from(number.is_none());
                    *value = number.unwrap_or(f64::NAN);
                    *loss = body.loss(*value, property.stored);
                }
                Role::Unused => skip(body, std::slice::from_ref(property))?,
            }
        }
        Ok(())
    }
}
