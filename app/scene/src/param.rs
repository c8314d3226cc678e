//! What the user can change while a scene runs.

use std::ops::RangeInclusive;

use cugraft_error::{Error, ErrorExt, Result};

use crate::file::ParamKind;

/// A number that the user can change. A vector or a colour has one for each component.
#[derive(Clone, Debug)]
pub struct Param {
    /// A component's ends in `.x`, `.y`, `.z` or `.w`.
    pub name: String,
    /// What its values are.
    pub kind: ParamKind,
    /// Its value at the start.
    pub default: f64,
    /// The two ends of its slider.
    pub range: RangeInclusive<f64>,
    /// Whether its slider goes by ratios.
    pub is_logarithmic: bool,
    /// If there are any, its value is an index into them.
    pub choices: Vec<String>,
}

impl Param {
    /// Its name, or that of the vector or colour that it is a part of.
    pub fn whole_name(&self) -> &str {
        let split = self.name.rsplit_once('.').filter(|(_, part)| ["x", "y", "z", "w"].contains(part));
        split.map_or(&self.name, |(whole, _)| whole)
    }

    /// Fails unless it can have this value.
    pub fn check(&self, value: f64) -> Result<()> {
        let wanted = match self.kind {
            _ if !value.is_finite() => "a finite number",
            ParamKind::Flag if value != 0.0 && value != 1.0 => "true or false",
            ParamKind::Whole if value.fract() != 0.0 => "a whole number",
            ParamKind::Whole
                if !self.choices.is_empty() && !(0.0..self.choices.len() as f64).contains(&value) =>
            {
                "one of its choices"
            }
            _ => return Ok(()),
        };
        Err(Error::input(format!("parameter `{}` cannot be {value}: it takes {wanted}", self.name)))
    }
}
