//! A number for the world, which may be worked out again in every frame.

use std::ops::RangeInclusive;

use cugraft_error::{ErrorExt, Result};

use crate::expression::{Inputs, Number, ResultType};

/// The greatest coordinate, length or scalar. Sums and differences of a few of them are still finite.
pub(crate) const MAX_VALUE: f64 = 1e300;

/// One that varies is clamped to its range.
#[derive(Clone, Debug)]
pub(crate) enum Bounded {
    Fixed(f64),
    Varying(Number, RangeInclusive<f64>),
}

impl Bounded {
    pub(crate) fn get(&self, inputs: &Inputs) -> Result<f64> {
        match self {
            Self::Fixed(value) => Ok(*value),
            Self::Varying(number, range) => {
                let value = number
                    .value
                    .evaluate(inputs, ResultType::Real)
                    .map_err(|error| error.at(&number.location))?;
                Ok(value.real().clamp(*range.start(), *range.end()))
            }
        }
    }
}
