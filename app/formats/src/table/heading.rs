//! Finds where a table starts, what parts its fields, and what its columns are called.

use cugraft_error::{Error, ErrorExt, Result};

use super::{
    numbers::number,
    records::{DELIMITERS, Record, comment},
};
use crate::{input::Input, lines::Lines};

/// Titles and comments take at most so many lines.
const MAX_LINES_ABOVE: usize = 1000;
/// These are as [`plain`] gives them. The second is ParaView's.
const POSITIONS: [[&str; 3]; 7] = [
    ["x", "y", "z"],
    ["points0", "points1", "points2"],
    ["posx", "posy", "posz"],
    ["positionx", "positiony", "positionz"],
    ["xcoordinate", "ycoordinate", "zcoordinate"],
    ["easting", "northing", "elevation"],
    ["easting", "northing", "height"],
];
pub(super) const NORMALS: [[&str; 3]; 3] =
    [["nx", "ny", "nz"], ["normalx", "normaly", "normalz"], ["normals0", "normals1", "normals2"]];
pub(super) const COLOURS: [[&str; 3]; 3] = [["red", "green", "blue"], ["r", "g", "b"], ["rf", "gf", "bf"]];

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
    let place = |wanted: &str| names.iter().position(|name| plain(name) == wanted);
    choices.iter().find_map(|wanted| Option::<Vec<_>>::from_iter(wanted.map(place))?.try_into().ok())
}

fn find_position(names: &[String]) -> Option<Vec<usize>> {
    let flat = || find(names, &POSITIONS.map(|[x, y, _]| [x, y])).map(Vec::from);
    find(names, &POSITIONS).map(Vec::from).or_else(flat)
}

impl Heading {
    /// The table starts with the first line that is all numbers, or after the last before that which names positions.
    pub(super) fn read(input: &Input) -> Result<Self> {
        let mut lines = Lines::new(input)?;
        let mut start = Vec::new();
        while start.len() <= MAX_LINES_ABOVE && lines.advance()? {
            start.push(lines.line().to_owned());
        }
        let mut records = DELIMITERS.map(Record::new);
        let mut last_title = "";
        let mut titles = 0;
        // A comment's names count only if they suit the rows.
        let mut commented: Vec<Vec<String>> = Vec::new();
        for (index, line) in start.iter().enumerate() {
            let line_number = index as u64 + 1;
            if line.trim_matches('\0').contains('\0') {
                return Err(Error::file(
                    "it has zero bytes, so it is not text in UTF-8, or in UTF-16 with a byte-order mark",
                ));
            }
            let mut is_empty = false;
            for (delimiter, record) in DELIMITERS.into_iter().zip(&mut records) {
                record.set(comment(line).unwrap_or(line))?;
                is_empty |= record.fields().len() == 0;
                let mut names = Vec::from_iter(record.fields().map(str::to_owned));
                let width = names.len();
                let position = find_position(&names);
                if comment(line).is_some() {
                    commented.extend(position.map(|_| names));
                    continue;
                }
                // A sentence such as "x and y in metres" is a title.
                let is_header = position.is_some() && suits_next_row(&start[index + 1..], delimiter, width)?;
                if let Some(position) = position.filter(|_| is_header) {
                    return Self { delimiter, first_line: line_number + 1, width, names, position, titles }
                        .checked();
                }
                if width >= 2 && are_numbers(record) {
                    names = commented.into_iter().rfind(|it| it.len() == width).unwrap_or_default();
                    record.set(last_title)?;
                    if record.fields().len() >= width.min(3) && (delimiter != b' ' || record.len() == width) {
                        return Err(unknown_names(record));
                    }
                    let position = find_position(&names).unwrap_or_else(|| (0..width.min(3)).collect());
                    return Self { delimiter, first_line: line_number, width, names, position, titles }
                        .checked();
                }
            }
            if !is_empty && comment(line).is_none() {
                titles += 1;
                last_title = line;
            }
        }
        Err(Error::file("it has no line of numbers, and none with the names x and y")
            .with_help(NAME_THE_COLUMNS))
    }

    fn checked(self) -> Result<Self> {
        for name in self.position.iter().filter_map(|&column| self.names.get(column)) {
            if self.names.iter().filter(|other| plain(other) == plain(name)).count() > 1 {
                return Err(
                    Error::file(format!("it has two columns called `{name}`")).with_help("rename one")
                );
            }
        }
        Ok(self)
    }
}

/// Whether the fields are all numbers or missing, and some are numbers.
fn are_numbers(record: &Record) -> bool {
    record.fields().all(|it| number(it).is_some()) && record.fields().any(|it| it.contains(char::is_numeric))
}

/// Whether the first line with a digit after a header, if there is one, has about as many fields.
fn suits_next_row(below: &[String], delimiter: u8, width: usize) -> Result<bool> {
    let is_row = |line: &&String| comment(line).is_none() && line.contains(char::is_numeric);
    let Some(line) = below.iter().find(is_row) else { return Ok(true) };
    let mut record = Record::new(delimiter);
    record.set(line)?;
    Ok(if delimiter == b' ' { record.len() == width } else { record.len() > 1 })
}

fn unknown_names(record: &Record) -> Error {
    let names =
        Vec::from_iter(record.fields().take(12).map(|it| format!("`{}`", cugraft_error::printable(it))));
    Error::file(format!("its columns are called {}, so its positions are not known", names.join(", ")))
        .with_help("call those columns x, y and z")
}
