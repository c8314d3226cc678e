//! Reads a table's numbers, whose decimals may follow a point or a comma.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{lines::real, mesh::precision::Loss};

/// What spreadsheets, R, pandas and databases write for no value.
const MISSING: [&str; 7] = ["", "NA", "N/A", "#N/A", "<NA>", "null", "None"];

/// NaN for a missing value, and `None` for text.
pub(super) fn number(field: &str) -> Option<(f64, Loss)> {
    let respelt = || real(&field.replace(',', ".").replace('−', "-"));
    let missing = || MISSING.iter().any(|it| it.eq_ignore_ascii_case(field)).then_some(f64::NAN);
    let value = field.parse().ok().or_else(respelt).or_else(missing)?;
    Some((value, Loss::of_text(value, field)))
}

/// Finds out whether the commas in one file's numbers are decimal commas, since they may also group thousands.
#[derive(Default)]
pub(super) struct Commas {
    /// The first number with a comma, the first with a point, and their lines.
    with_comma: Option<(String, u64)>,
    with_point: Option<(String, u64)>,
    /// Whether some number's comma cannot be grouping thousands.
    is_decimal: bool,
}

impl Commas {
    pub(super) fn add(&mut self, number: &str, line: u64) {
        if let Some((whole, rest)) = number.split_once(',') {
            let whole = whole.trim_start_matches(['-', '+', '−']);
            let is_group = rest.len() == 3 && rest.bytes().all(|it| it.is_ascii_digit());
            self.is_decimal |= !(is_group && (1..=3).contains(&whole.len()) && !whole.starts_with('0'));
            self.with_comma.get_or_insert_with(|| (number.into(), line));
        } else if self.with_point.is_none() && number.contains('.') {
            self.with_point = Some((number.into(), line));
        }
    }

    pub(super) fn check(self) -> Result<()> {
        let Some((number, line)) = self.with_comma else { return Ok(()) };
        let message = match self.with_point {
            Some((other, other_line)) => {
                format!("`{number}` on line {line} has a comma, and `{other}` on line {other_line} a point")
            }
            None if self.is_decimal => return Ok(()),
            None => {
                let [whole, decimal] = ["", "."].map(|mark| number.replace(',', mark));
                format!("`{number}` on line {line} may be {whole} or {decimal}")
            }
        };
        Err(Error::file(message).with_help("save it with decimal points, and no marks between thousands"))
    }
}
