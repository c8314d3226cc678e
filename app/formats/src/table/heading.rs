//! Finds where a table starts, what parts its fields, and what its columns are called.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    numbers::number,
    records::{DELIMITERS, Record, comment},
};
use crate::{
    input::Input,
    lines::{Lines, not_text},
    mesh::columns::find_names,
};

/// Titles and comments take at most so many lines.
const MAX_LINES_ABOVE: usize = 1000;
/// A wider table with no names is more likely a matrix, such as a grid of heights, than a point on each row.
const MAX_UNNAMED_COLUMNS: usize = 16;
/// These are as [`plain`] gives them. The second is ParaView's.
const POSITIONS: [[&str; 3]; 9] = [
    ["x", "y", "z"],
    ["points0", "points1", "points2"],
    ["posx", "posy", "posz"],
    ["positionx", "positiony", "positionz"],
    ["xcoordinate", "ycoordinate", "zcoordinate"],
    ["x", "y", "elevation"],
    ["easting", "northing", "z"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
];
pub(super) const NORMALS: [[&str; 3]; 3] =
    [["nx", "ny", "nz"], ["normalx", "normaly", "normalz"], ["normals0", "normals1", "normals2"]];
pub(super) const COLOURS: [[&str; 3]; 4] =
    [["red", "green", "blue"], ["r", "g", "b"], ["rf", "gf", "bf"], ["rgb0", "rgb1", "rgb2"]];

pub(super) const NAME_THE_COLUMNS: &str =
    "give it a first line that names its columns, with x, y and z among them";

pub(super) struct Heading {
    pub(super) delimiter: u8,
    /// The line of the first row.
    pub(super) first_line: u64,
    /// How many columns there are.
    pub(super) width: usize,
    /// Empty if no line names them.
    pub(super) names: Vec<String>,
    /// The columns of x and y, and of z if there is one.
    pub(super) position: Vec<usize>,
    /// How many lines above it are neither empty nor comments.
    pub(super) titles: u64,
}

/// A name in lower case, without a unit in brackets, and with only its letters and digits.
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|it| it.is_alphanumeric()).collect::<String>().to_lowercase()
}

/// The columns of the first of these sets of names that is all there.
pub(super) fn find<const N: usize>(names: &[String], choices: &[[&str; N]]) -> Option<[usize; N]> {
    find_names(choices, |wanted| names.iter().position(|name| plain(name) == wanted))
}

fn find_position(names: &[String]) -> Option<Vec<usize>> {
    let flat = || find(names, &POSITIONS.map(|[x, y, _]| [x, y])).map(Vec::from);
    find(names, &POSITIONS).map(Vec::from).or_else(flat)
}

impl Heading {
    /// The table starts after the first line that names positions, or else at the first that can be a row.
    pub(super) fn read(input: &Input) -> Result<Self> {
        let start = first_lines(input)?;
        let mut records = DELIMITERS.map(Record::new);
        let mut titles = 0;
        // The last line that is not empty, and the last that is no comment either.
        let mut above = "";
        let mut last_title = "";
        for (index, line) in start.iter().enumerate() {
            let mut is_empty = false;
            for record in records.iter_mut().filter(|_| comment(line).is_none()) {
                record.set(line)?;
                is_empty |= record.fields().len() == 0;
                let found = match Self::of_header(record, line, &start[index + 1..])? {
                    Some(heading) => Some(Self { first_line: index as u64 + 2, ..heading }),
                    None => Self::of_row(record, line, above, last_title)?
                        .map(|heading| Self { first_line: index as u64 + 1, ..heading }),
                };
                if let Some(heading) = found {
                    return Self { titles: titles + heading.titles, ..heading }.checked();
                }
            }
            // CloudCompare puts the number of points between its header and its rows.
            if !is_empty && line.trim().parse::<u64>().is_err() {
                above = line;
            }
            if !is_empty && comment(line).is_none() {
                titles += 1;
                last_title = line;
            }
        }
        let message = "it has no row of numbers alone, and no header with x and y that suits its rows";
        Err(Error::file(message).with_help(NAME_THE_COLUMNS))
    }

    /// With no names, and its positions from column `first` on.
    fn unnamed(record: &Record, first: usize) -> Self {
        let width = record.fields().len();
        let position = (first..width.min(first + 3)).collect();
        Self { delimiter: record.delimiter, first_line: 0, width, names: Vec::new(), position, titles: 0 }
    }

    fn named(record: &Record, names: Vec<String>) -> Option<Self> {
        Some(Self { position: find_position(&names)?, width: names.len(), names, ..Self::unnamed(record, 0) })
    }

    /// `record` has the fields of `line`, and `below` are the lines after that.
    fn of_header(record: &Record, line: &str, below: &[String]) -> Result<Option<Self>> {
        let mut names = names_in(record);
        // pandas numbers columns that have no names, and leaves that of its index empty.
        let index = usize::from(names.first().is_some_and(String::is_empty));
        let are_numbered = names[index..].iter().zip(0..).all(|(name, number)| *name == number.to_string());
        if are_numbered && names.len() >= index + 2 && record.delimiter != b' ' {
            return Ok(Some(Self { titles: u64::from(index == 0), ..Self::unnamed(record, index) }));
        }
        let is_row = |line: &&String| comment(line).is_none() && line.contains(char::is_numeric);
        let Some(next) = find_position(&names).and_then(|_| below.iter().find(is_row)) else {
            return Ok(Self::named(record, names));
        };
        let mut row = Record::new(record.delimiter);
        row.set(next)?;
        // R gives the rows' names no column in the header.
        if row.len() == names.len() + 1 && line.starts_with('"') && next.starts_with('"') {
            names.insert(0, String::new());
        }
        // A sentence such as "x and y in metres" is a title.
        let suits = if record.delimiter == b' ' { row.len() == names.len() } else { row.len() > 1 };
        Ok(Self::named(record, names).filter(|_| suits))
    }

    /// For a table that would start with `line`, whose fields `row` has. A comment `above` it may name its columns.
    fn of_row(row: &Record, line: &str, above: &str, last_title: &str) -> Result<Option<Self>> {
        let width = row.fields().len();
        let mut other = Record::new(row.delimiter);
        let remark = comment(above).unwrap_or_default();
        // As in "Format: x y z".
        other.set(remark.rsplit(": ").next().unwrap_or_default())?;
        let commented = Self::named(row, names_in(&other));
        let has_position = |it: &Self| it.position.iter().all(|&column| number(row.field(column)).is_some());
        if let Some(heading) = &commented
            && heading.width == row.len()
            && has_position(heading)
        {
            return Ok(commented);
        }
        if width < 2 || !are_numbers(row) {
            return Ok(None);
        }
        let is_elsewhere = |it: Self| it.position.len() == 3 && it.position != [0, 1, 2];
        if commented.is_some_and(is_elsewhere) && width > 3 {
            return Err(misfit(remark, line));
        }
        if other.fields().len() == width && row.delimiter != b' ' && !are_numbers(&other) {
            return Err(unknown_names(&other));
        }
        other.set(last_title)?;
        let fields = other.fields();
        if fields.len() == width || fields.len() >= 3 && row.delimiter != b' ' {
            return Err(unknown_names(&other));
        }
        let starts_as_row = fields.clone().take(2).filter(|it| it.parse::<f64>().is_ok()).count() == 2;
        if starts_as_row || find(&names_in(&other), &POSITIONS).is_some() && width > 3 {
            return Err(misfit(last_title, line));
        }
        Ok(Some(Self::unnamed(row, 0)))
    }

    fn checked(self) -> Result<Self> {
        if self.names.is_empty() && self.width > MAX_UNNAMED_COLUMNS {
            let message = format!("it has {} columns with no names, so it may be a matrix", self.width);
            return Err(Error::file(message).with_help(format!("if each row is a point, {NAME_THE_COLUMNS}")));
        }
        let others = [find(&self.names, &COLOURS), find(&self.names, &NORMALS)];
        let used = self.position.iter().copied().chain(others.into_iter().flatten().flatten());
        for name in used.filter_map(|column| self.names.get(column)) {
            if self.names.iter().filter(|other| plain(other) == plain(name)).count() > 1 {
                return Err(
                    Error::file(format!("it has two columns called `{name}`")).with_help("rename one")
                );
            }
        }
        Ok(self)
    }
}

fn first_lines(input: &Input) -> Result<Vec<String>> {
    let mut lines = Lines::new(input)?;
    let mut start = Vec::new();
    while start.len() <= MAX_LINES_ABOVE && lines.advance()? {
        if lines.line().trim_matches('\0').contains('\0') {
            return Err(not_text());
        }
        start.push(lines.line().to_owned());
    }
    Ok(start)
}

fn names_in(record: &Record) -> Vec<String> {
    record.fields().map(str::to_owned).collect()
}

/// Whether the fields are all numbers or missing, and some are numbers.
fn are_numbers(record: &Record) -> bool {
    record.fields().all(|it| number(it).is_some()) && record.fields().any(|it| it.contains(char::is_numeric))
}

fn misfit(above: &str, row: &str) -> Error {
    let [above, row] = [above, row].map(|line| String::from_iter(line.trim().chars().take(80)));
    let [above, row] = [&above, &row].map(|line| cugraft_error::printable(line));
    Error::file(format!("`{above}` has another number of columns than `{row}` below it"))
        .with_help("give every line the same columns, and their names no spaces")
}

fn unknown_names(record: &Record) -> Error {
    let names =
        Vec::from_iter(record.fields().take(12).map(|it| format!("`{}`", cugraft_error::printable(it))));
    Error::file(format!("its columns are called {}, so its positions are not known", names.join(", ")))
        .with_help("call those columns x, y and z")
}
