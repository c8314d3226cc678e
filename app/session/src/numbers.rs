//! Checks the numbers that a program gives.

use std::ops::RangeInclusive;

use cugraft_error::{Error, ErrorExt, Result};

/// Sums and differences of a few coordinates or values within this are still doubles.
pub(crate) const MAX_MAGNITUDE: f64 = 1e300;

/// `name` is the argument that gave the number.
pub(crate) fn check_number(name: &str, value: f64, limits: Option<RangeInclusive<f64>>) -> Result<()> {
    let short = |it: f64| {
        if it == 0.0 || (1e-6..1e6).contains(&it.abs()) { format!("{it}") } else { format!("{it:e}") }
    };
    let wanted = match limits {
        Some(limits) if !limits.contains(&value) => {
            format!("from {} to {}", short(*limits.start()), short(*limits.end()))
        }
        None if !value.is_finite() => "finite".into(),
        _ => return Ok(()),
    };
    Err(Error::input(format!("`{name}` must be {wanted}, not {}", short(value))))
}
