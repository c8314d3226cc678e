//! The value of an expression.

use std::hash::{Hash, Hasher};

use cugraft_error::{Error, ErrorExt, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value {
    Whole(i64),
    Real(f64),
}

/// Values are finite.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding 0 turns -0, which equals 0, into it.
        (self.real() + 0.0).to_bits().hash(state);
    }
}

impl Value {
    pub(crate) fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// The same number as an integer, if it is one.
    pub(crate) fn whole(self) -> Result<i64> {
        match self {
            Self::Whole(whole) => Ok(whole),
            Self::Real(real) if real.fract() != 0.0 => {
                Err(Error::scene(format!("a whole number is needed here, and this is {real}"))
                    .with_help("round it with round(), floor() or ceil()"))
            }
            Self::Real(real) if real.abs() < i64::MAX as f64 => Ok(real as i64),
            Self::Real(_) => Err(overflow()),
        }
    }
}

/// What the result is for. It decides what `/` does with two whole numbers, so that `(n + 255) / 256`
/// is a block count and `1 / n` is a spacing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResultType {
    Whole,
    Real,
}

pub(super) fn finite(real: f64) -> Result<Value> {
    real.is_finite().then_some(Value::Real(real)).ok_or_else(overflow)
}

pub(super) fn overflow() -> Error {
    Error::scene("this overflows 64-bit arithmetic")
}
