//! Vertices that come as rows of numbers, as in PLY, LAS and CSV files.

use cugraft_error::Result;

use super::{
    builder::Mesh,
    colours::{Colours, is_finite},
    precision::{Loss, Pass, Precision},
};
use crate::{memory, stored::Stored};

/// Where the vertices' values are in a row.
#[derive(Default)]
pub(crate) struct Columns {
    pub(crate) position: [usize; 3],
    pub(crate) normal: Option<[usize; 3]>,
    pub(crate) colour: Option<[usize; 3]>,
    /// The type that the file gives its colours, if it does.
    pub(crate) colour_type: Option<Stored>,
    /// The further properties that are kept.
    pub(crate) named: Vec<(usize, String)>,
}

/// The places of the first of these sets of names that `place` finds all of.
pub(crate) fn find_names<const N: usize>(
    choices: &[[&str; N]],
    place: impl Fn(&str) -> Option<usize>,
) -> Option<[usize; N]> {
    choices.iter().find_map(|names| Option::<Vec<_>>::from_iter(names.map(&place))?.try_into().ok())
}

/// Gathers a mesh's vertices in one [`Pass`].
pub(crate) struct VertexBuilder<'a> {
    pub(crate) mesh: Mesh,
    columns: &'a Columns,
    pass: Pass,
    colours: Colours,
    positions: Precision<3>,
    named: Vec<Precision<1>>,
}

impl<'a> VertexBuilder<'a> {
    /// It sets memory aside for the `expected` rows.
    pub(crate) fn new(columns: &'a Columns, pass: Pass, expected: usize) -> Result<Self> {
        let Columns { normal, colour, named, .. } = columns;
        let floats = 3 * (1 + normal.iter().chain(colour).count()) + named.len();
        let doubles = if pass == Pass::Doubles { 3 + named.len() } else { 0 };
        memory::check_room(
            expected as u64 * (floats * size_of::<f32>() + doubles * size_of::<f64>()) as u64,
        )?;
        let mut mesh = Mesh::default();
        memory::reserve(&mut mesh.positions, expected)?;
        memory::reserve(&mut mesh.normals, normal.map_or(0, |_| expected))?;
        for (_, name) in named {
            let mut values = Vec::new();
            memory::reserve(&mut values, expected)?;
            mesh.properties.push((name.clone(), values));
        }
        let mut colours = Colours::default();
        colours.reserve(colour.map_or(0, |_| expected))?;
        let named = named.iter().map(|_| Precision::new(pass, expected)).collect::<Result<_>>()?;
        Ok(Self { mesh, columns, pass, colours, positions: Precision::new(pass, expected)?, named })
    }

    #[inline]
    pub(crate) fn add(&mut self, row: &[(f64, Loss)]) -> Result<()> {
        let Self { mesh, columns, .. } = self;
        let floats = |places: [usize; 3]| places.map(|place| row[place].0 as f32);
        if let Some(normal) = columns.normal.map(floats) {
            mesh.flaws.normals += u64::from(!is_finite(&normal));
            memory::push(&mut mesh.normals, if is_finite(&normal) { normal } else { [0.0; 3] })?;
        }
        if let Some(rgb) = columns.colour.map(floats) {
            mesh.flaws.colours += u64::from(!is_finite(&rgb));
            self.colours.set(mesh.positions.len(), rgb)?;
        }
        let properties = mesh.properties.iter_mut().zip(&mut self.named);
        for (((_, values), precision), &(place, _)) in properties.zip(&columns.named) {
            memory::push(values, row[place].0 as f32)?;
            precision.add([row[place]])?;
        }
        self.positions.add(columns.position.map(|place| row[place]))?;
        mesh.add_position(columns.position.map(|place| row[place].0))
    }

    /// Whether it is already known that [`Self::finish`] will give nothing.
    #[inline]
    pub(crate) fn is_futile(&self) -> bool {
        self.pass == Pass::Floats
            && (self.positions.has_lost_digits() || self.named.iter().any(Precision::has_lost_digits))
    }

    /// A mesh of the vertices alone. `None` if they need doubles, and the pass is for floats.
    pub(crate) fn finish(self) -> Result<Option<Mesh>> {
        let Self { mut mesh, columns, pass, colours, positions, named } = self;
        if pass == Pass::Floats && (positions.needs_doubles() || named.iter().any(Precision::needs_doubles)) {
            return Ok(None);
        }
        mesh.precise_positions = positions.into_doubles();
        let precise = mesh.properties.iter().zip(named).filter(|(_, precision)| precision.needs_doubles());
        mesh.precise_properties = precise
            .map(|((name, _), precision)| (name.clone(), precision.into_doubles().into_flattened()))
            .collect();
        mesh.colours =
            colours.finish(mesh.positions.len(), columns.colour_type, "colours", &mut mesh.flaws)?;
        Ok(Some(mesh))
    }
}

/// Runs a reader for floats, and again for doubles if it then gives nothing.
pub(crate) fn in_passes(mut read: impl FnMut(Pass) -> Result<Option<Mesh>>) -> Result<Mesh> {
    match read(Pass::Floats)? {
        Some(mesh) => Ok(mesh),
        None => Ok(read(Pass::Doubles)?.expect("doubles hold every number")),
    }
}
