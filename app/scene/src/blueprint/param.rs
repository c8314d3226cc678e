//! What the user can change while a scene runs.

use std::ops::RangeInclusive;

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};

use super::scope::Scope;
use crate::scene::{
    expression::{Value, Wanted},
    file::{Name, Number},
    param::{self as file, Kind},
};

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub kind: Kind,
    pub default: f64,
    pub range: RangeInclusive<f64>,
    pub is_logarithmic: bool,
    /// If there are any, its value is an index into them.
    pub choices: Vec<String>,
}

impl Param {
    /// A slider's range holds its value, so a setting outside the range widens it.
    pub(super) fn new(name: &Name, written: &file::Param, scope: &Scope) -> Result<Self> {
        let wanted = if written.kind == Kind::Whole { Wanted::Whole } else { Wanted::Real };
        let real = |number: &Number| scope.constant(number, wanted).map(Value::real);
        let default = real(&written.default).map_err(|error| match written.kind {
            Kind::Flag => error.with_help(format!("`{}` takes true or false", name.value)),
            _ => error,
        })?;
        let (min, max) =
            (written.min.as_ref().map(real).transpose()?, written.max.as_ref().map(real).transpose()?);
        let wrong = |problem: &str| {
            Err(Error::scene(format!("parameter `{}` {problem}", name.value)).at(&name.place))
        };
        if min.zip(max).is_some_and(|(min, max)| min > max) {
            return wrong("has its `min` above its `max`");
        }
        if written.is_logarithmic && [min, max, Some(default)].iter().flatten().any(|&value| value <= 0.0) {
            return wrong("is logarithmic, so its default and its range must be above 0");
        }
        let (low, high) = match &written.whole {
            _ if written.is_logarithmic => (default / 10.0, default * 10.0),
            Some(whole) => {
                let parts = scope.parts_of(&whole.value).iter();
                let longest =
                    parts.filter_map(|(_, it)| real(&it.default).ok()).map(f64::abs).fold(0.0, f64::max);
                if longest > 0.0 { (-2.0 * longest, 2.0 * longest) } else { (-1.0, 1.0) }
            }
            None if default == 0.0 => (0.0, 1.0),
            None => (default.min(0.0) * 2.0, default.max(0.0) * 2.0),
        };
        let param = Self {
            name: name.value.clone(),
            kind: written.kind,
            default,
            range: min.unwrap_or(low).min(default)..=max.unwrap_or(high).max(default),
            is_logarithmic: written.is_logarithmic,
            choices: written.choices.clone(),
        };
        param.check(default).map_err(|error| error.with_kind(ErrorKind::Scene).at(&written.default.place))?;
        Ok(param)
    }

    /// Its name, or that of the vector or colour that it is a part of.
    pub fn whole_name(&self) -> &str {
        let split = self.name.rsplit_once('.').filter(|(_, part)| ["x", "y", "z", "w"].contains(part));
        split.map_or(&self.name, |(whole, _)| whole)
    }

    pub fn check(&self, value: f64) -> Result<()> {
        let wanted = match self.kind {
            _ if !value.is_finite() => "a finite number",
            Kind::Flag if value != 0.0 && value != 1.0 => "true or false",
            Kind::Whole if value.fract() != 0.0 => "a whole number",
            Kind::Whole if !self.choices.is_empty() && !(0.0..self.choices.len() as f64).contains(&value) => {
                "one of its choices"
            }
            _ => return Ok(()),
        };
        Err(Error::input(format!("parameter `{}` cannot be {value}: it takes {wanted}", self.name)))
    }
}
