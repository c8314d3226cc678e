//! Makes points of a table's rows.

use std::ops::ControlFlow;

use cugraft_error::{Error, ErrorExt, Result};
use glam::DVec3;

use super::{
    heading::{self, COLOURS, Heading, NAME_THE_COLUMNS, NORMALS},
    numbers::{Commas, number},
    records::{Record, comment},
};
use crate::{
    input::Input,
    lines::Lines,
    mesh::{
        Mesh,
        columns::{Columns, VertexBuilder, in_passes},
        precision::Loss,
    },
};

/// A column whose values never pass this is more likely a count or a class than a channel of colours.
const MAX_LIDAR_RETURNS: f64 = 15.0;

/// `is_wanted` says which further columns are kept, by their names.
pub(crate) fn read(input: &Input, is_wanted: &dyn Fn(&str) -> bool) -> Result<Mesh> {
    let heading = Heading::read(input)?;
    let Heading { names, width, .. } = &heading;
    let mut columns = Columns {
        // A row has a zero after its fields.
        position: [0, 1, 2].map(|axis| heading.position.get(axis).copied().unwrap_or(*width)),
        normal: heading::find(names, &NORMALS),
        colour: heading::find(names, &COLOURS),
        colour_type: None,
        named: (0..).zip(names.clone()).filter(|(_, name)| !name.is_empty() && is_wanted(name)).collect(),
    };
    let mut unknown_columns = 0;
    if names.is_empty() && *width > heading.position[0] + 3 {
        unknown_columns = judge_further_columns(input, &heading, &mut columns)?;
    }
    let mut mesh = in_passes(|pass| {
        let mut vertices = VertexBuilder::new(&columns, pass, 0)?;
        let mut used = Vec::from_iter(columns.named.iter().map(|&(column, _)| column));
        used.extend(columns.normal.into_iter().chain(columns.colour).flatten());
        let Oddities { texts, marked_rows } = for_rows(input, &heading, &used, |row| {
            vertices.add(row)?;
            Ok(if vertices.is_futile() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        vertices.mesh.flaws.properties = texts;
        vertices.mesh.flaws.marked_rows = marked_rows;
        vertices.finish()
    })?;
    mesh.flaws.unknown_columns = unknown_columns;
    mesh.flaws.titles = heading.titles;
    mesh.flaws.lacks_z = heading.position.len() == 2 && names.len() > 2;
    Ok(mesh)
}

#[derive(Default)]
struct Oddities {
    /// Fields that should have been numbers.
    texts: u64,
    /// Rows that start as comments do.
    marked_rows: u64,
}

/// Gives `take` each row's position and its `used` columns, until that breaks off.
fn for_rows(
    input: &Input,
    heading: &Heading,
    used: &[usize],
    mut take: impl FnMut(&[(f64, Loss)]) -> Result<ControlFlow<()>>,
) -> Result<Oddities> {
    let Heading { width, position, names, .. } = heading;
    let mut lines = Lines::new(input)?;
    let mut record = Record::new(heading.delimiter);
    let mut row = vec![(0.0, Loss::None); width + 1];
    let mut commas = Commas::default();
    let mut oddities = Oddities::default();
    let mut sum_of_x = 0.0;
    while lines.advance()? {
        if lines.number < heading.first_line {
            continue;
        }
        // A label or a colour may start with a comment's mark.
        if comment(lines.line()).is_some() {
            let is_number = |record: &Record, column| number(record.field(column)).is_some();
            if !(record.set(lines.line())?
                && record.len() == *width
                && position.iter().all(|&it| is_number(&record, it)))
            {
                continue;
            }
            oddities.marked_rows += 1;
        }
        record.read(&mut lines, *width)?;
        let (count, line) = (record.fields().len(), lines.number);
        // Files that were joined end to end have a header where each starts.
        if count == 0 || count == names.len() && record.fields().eq(names) {
            continue;
        }
        if count > *width || record.len() < *width {
            let message = format!("line {line} has {count} values, and the table has {width} columns");
            return Err(lines.error(message, lines.line()));
        }
        for &column in position.iter().chain(used) {
            let field = record.field(column);
            row[column] = match number(field) {
                Some(number) => {
                    commas.add(field, line);
                    number
                }
                None if position.contains(&column) => {
                    let field = cugraft_error::printable(field);
                    return Err(
                        lines.error(format!("`{field}` on line {line} is not a number"), lines.line())
                    );
                }
                None => {
                    oddities.texts += 1;
                    (f64::NAN, Loss::None)
                }
            };
        }
        let x = row[position[0]].0;
        if (x - sum_of_x).abs() <= 1e-3 * x.abs() && record.fields().any(is_total) {
            return Err(
                lines.error(format!("line {line} has the columns' totals, and no point"), lines.line())
            );
        }
        sum_of_x += if x.is_finite() { x } else { 0.0 };
        if take(&row)?.is_break() {
            return Ok(oddities);
        }
    }
    commas.check().map(|()| oddities)
}

fn is_total(label: &str) -> bool {
    ["total", "totals", "grand total", "sum"].iter().any(|it| it.eq_ignore_ascii_case(label))
}

/// What has held for every row so far, of one column and the two after it.
#[derive(Clone, Copy)]
struct Triple {
    are_bytes: bool,
    are_unit_vectors: bool,
    /// The greatest magnitude in each.
    peaks: DVec3,
}

/// With no header, columns after the positions are colours or normals only if their values leave no doubt. Returns
/// how many are neither.
fn judge_further_columns(input: &Input, heading: &Heading, columns: &mut Columns) -> Result<u64> {
    let first = heading.position[0] + 3;
    let further = Vec::from_iter(first..heading.width);
    let start = Triple { are_bytes: true, are_unit_vectors: true, peaks: DVec3::ZERO };
    let mut triples = vec![start; further.len().saturating_sub(2)];
    let mut ends_with_alpha = true;
    let mut starts_with_count = true;
    let mut previous = f64::NEG_INFINITY;
    let mut rows = 0;
    for_rows(input, heading, &further, |row| {
        for (triple, values) in triples.iter_mut().zip(row[first..heading.width].array_windows::<3>()) {
            let values = values.map(|(value, _)| value);
            let length = DVec3::from(values).length();
            triple.are_bytes &= values.iter().all(|&it| f64::from(it as u8) == it);
            triple.are_unit_vectors &= length == 0.0 || (length - 1.0).abs() < 0.01;
            triple.peaks = triple.peaks.max(DVec3::from(values).abs());
        }
        ends_with_alpha &= row[heading.width - 1].0 == 255.0;
        let x = row[first - 3].0;
        starts_with_count &= x.fract() == 0.0 && x > std::mem::replace(&mut previous, x);
        rows += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    if starts_with_count && rows > 2 {
        let message = "its first column has rising whole numbers, so it may not be x";
        return Err(Error::file(message).with_help(NAME_THE_COLUMNS));
    }
    let has_alpha = ends_with_alpha && further.len() == 4;
    triples.truncate(triples.len() - usize::from(has_alpha));
    let only = |test: fn(&Triple) -> bool| {
        let mut found = (first..).zip(&triples).filter(|(_, triple)| test(triple));
        found.next().filter(|_| found.next().is_none()).map(|(first, _)| [first, first + 1, first + 2])
    };
    columns.colour = only(|it| it.are_bytes && it.peaks.min_element() > MAX_LIDAR_RETURNS);
    columns.normal = only(|it| it.are_unit_vectors && it.peaks != DVec3::ZERO);
    let alpha = usize::from(has_alpha && columns.colour.is_some());
    Ok(further.len().saturating_sub(3 * columns.colour.iter().chain(&columns.normal).count() + alpha) as u64)
}
