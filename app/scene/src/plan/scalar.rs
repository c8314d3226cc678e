//! A kernel's scalar argument, which may be worked out again in every frame.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_kernels::{Family, Type};

use crate::expression::{Expression, Inputs, Number, ResultType, Value};

/// A number for a kernel's parameter of type `kind`.
pub(crate) struct ScalarArgument {
    pub(crate) number: Number,
    pub(crate) kind: Type,
    /// Whether it takes the inputs of the frame whose picture is being processed.
    pub(crate) is_post: bool,
    /// The condition of each `if` around its step, and whether the step runs when that holds.
    pub(crate) guards: Vec<(Expression, bool)>,
}

impl ScalarArgument {
    pub(crate) fn is_integer(&self) -> bool {
        matches!(self.kind.family, Family::Signed | Family::Unsigned)
    }

    /// The value as the kernel's entry point takes it: in the low bytes of a word.
    pub(crate) fn bits(&self, inputs: &Inputs) -> Result<u64> {
        let is_barred = |(condition, wanted): &(Expression, bool)| {
            condition.evaluate(inputs, ResultType::Real).is_ok_and(|it| (it.real() != 0.0) != *wanted)
        };
        if self.number.value.varies() && self.guards.iter().any(is_barred) {
            return Ok(0);
        }
        self.convert(inputs).map_err(|error| error.at(&self.number.location))
    }

    fn convert(&self, inputs: &Inputs) -> Result<u64> {
        let expression = &self.number.value;
        let kind = &self.kind;
        let too_large = |value: &dyn std::fmt::Debug| {
            Error::scene(format!("{value:?} does not fit in the kernel's parameter of type {kind}"))
        };
        if !self.is_integer() {
            let real = expression.evaluate(inputs, ResultType::Real)?.real();
            return match (kind.family, kind.bytes) {
                (Family::Boolean, _) => Ok(u64::from(real != 0.0)),
                (_, 4) if (real as f32).is_infinite() => Err(too_large(&real)),
                (_, 4) => Ok((real as f32).to_bits().into()),
                _ => Ok(real.to_bits()),
            };
        }
        let whole = match expression.evaluate(inputs, ResultType::Whole)? {
            // A slider passes through fractions on its way. They are dropped, as C would.
            Value::Real(real) if expression.varies() => Value::Real(real.trunc()).whole()?,
            value => value.whole()?,
        };
        let span = 1i128 << (8 * kind.bytes.min(8));
        let range = if kind.family == Family::Signed { -span / 2..span / 2 } else { 0..span };
        range.contains(&whole.into()).then_some(whole as u64).ok_or_else(|| too_large(&whole))
    }
}
