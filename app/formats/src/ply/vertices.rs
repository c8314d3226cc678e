//! Reads a PLY file's vertices.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    body::Body,
    header::Element,
    rows::{channel, read_row, skip},
    splats::SplatColumns,
};
use crate::{
    mesh::{
        Mesh,
        columns::{Columns, VertexBuilder},
        precision::{Loss, Pass},
    },
    splats::SplatFile,
    stored::Stored,
};

/// What becomes of one of the vertices' properties.
#[derive(Clone, Copy)]
enum Role {
    Position,
    Normal,
    Colour,
    Splat,
    Named,
    Unused,
}

/// Where the vertices' values are in a row.
pub(super) struct Vertices<'e> {
    element: &'e Element,
    columns: Columns,
    splat: Option<SplatColumns>,
    roles: Vec<Role>,
    /// Whether a row is nothing but little-endian floats.
    is_all_floats: bool,
    /// What the header gives cause to note.
    remarks: Vec<String>,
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
        let mut remarks = Vec::new();
        let splat = SplatColumns::find(element, &mut remarks);
        let colour = element.colour().filter(|_| splat.as_ref().is_none_or(|it| it.first.is_none()));
        let is_named =
            |&place: &usize| properties[place].length.is_none() && is_wanted(&properties[place].name);
        let named = Vec::from_iter((0..properties.len()).filter(is_named));
        let mut roles = vec![Role::Unused; properties.len()];
        splat.iter().flat_map(SplatColumns::places).for_each(|place| roles[place] = Role::Splat);
        named.iter().for_each(|&place| roles[place] = Role::Named);
        for (places, role) in
            [(Some(position), Role::Position), (normal, Role::Normal), (colour, Role::Colour)]
        {
            places.into_iter().flatten().for_each(|place| roles[place] = role);
        }
        // Each value takes a byte at least, so a header cannot claim memory that the file could not fill.
        let expected = element.count.min(file_bytes / properties.len());
        let columns = Columns {
            position,
            normal,
            colour,
            colour_type: colour.map(|[red, ..]| properties[red].stored),
            named: named.into_iter().map(|place| (place, properties[place].name.clone())).collect(),
        };
        let is_all_floats = properties.iter().all(|it| it.length.is_none() && it.stored == Stored::FLOAT);
        Ok(Self { element, columns, splat, roles, is_all_floats, remarks, expected })
    }

    /// A mesh of the vertices alone, and any splats. `None` if they need doubles, and the pass is for floats.
    pub(super) fn read<'a>(
        &self,
        body: &mut impl Body<'a>,
        pass: Pass,
    ) -> Result<Option<(Mesh, Option<SplatFile>)>> {
        let mut vertices = VertexBuilder::new(&self.columns, pass, self.expected)?;
        let mut splats = match &self.splat {
            Some(columns) => Some((columns, columns.builder(self.expected)?)),
            None => None,
        };
        let mut row = vec![(0.0, Loss::None); self.roles.len()];
        for vertex in 0..self.element.count {
            read_row(body, self.element, vertex, |body| {
                self.read_values(body, &mut row, &mut vertices.mesh)
            })?;
            vertices.add(&row)?;
            if let Some((columns, builder)) = &mut splats {
                columns.add(&row, builder)?;
            }
            if vertices.is_futile() {
                return Ok(None);
            }
        }
        let Some(mut mesh) = vertices.finish()? else { return Ok(None) };
        mesh.flaws.remarks.extend_from_slice(&self.remarks);
        let splats = splats.map(|(columns, builder)| columns.finish(builder, &mut mesh)).transpose()?;
        Ok(Some((mesh, splats)))
    }

    #[inline]
    fn read_values<'a>(
        &self,
        body: &mut impl Body<'a>,
        row: &mut [(f64, Loss)],
        mesh: &mut Mesh,
    ) -> Result<()> {
        if self.is_all_floats && body.try_floats(row) {
            return Ok(());
        }
        for ((property, role), (value, loss)) in self.element.properties.iter().zip(&self.roles).zip(row) {
            match role {
                Role::Position => {
                    *value = body.required(property.stored)?;
                    *loss = body.loss(*value, property.stored);
                }
                Role::Normal | Role::Splat => *value = body.optional(property.stored)?.unwrap_or(f64::NAN),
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
