//! An expression as a tree, and its evaluation.

use std::hash::{Hash, Hasher};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_world::colour;

use super::{
    inputs::{Input, Inputs},
    operator::{Operator, Predicate},
    value::{ResultType, Value, finite, overflow},
};
use crate::location::{Located, Location};

/// An expression, and where it was written.
pub(crate) type Number = Located<Expression>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expression {
    Constant(Value),
    /// Until [`Expression::resolve`] replaces it.
    Name(String),
    Input(Input),
    Operation(Operator, Box<[Expression; 2]>),
    Call(&'static Function, Vec<Expression>),
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(super) name: &'static str,
    rule: Rule,
}

#[derive(Debug)]
enum Rule {
    Real(fn(f64) -> f64),
    Round(fn(f64) -> f64),
    Power,
    Abs,
    Min,
    Max,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Function {
    pub(super) const ALL: &[Self] = &[
        Self { name: "min", rule: Rule::Min },
        Self { name: "max", rule: Rule::Max },
        Self { name: "abs", rule: Rule::Abs },
        Self { name: "floor", rule: Rule::Round(f64::floor) },
        Self { name: "ceil", rule: Rule::Round(f64::ceil) },
        Self { name: "round", rule: Rule::Round(f64::round) },
        Self { name: "sqrt", rule: Rule::Real(f64::sqrt) },
        Self { name: "pow", rule: Rule::Power },
        Self { name: "exp", rule: Rule::Real(f64::exp) },
        Self { name: "log", rule: Rule::Real(f64::ln) },
        Self { name: "log2", rule: Rule::Real(f64::log2) },
        Self { name: "sin", rule: Rule::Real(f64::sin) },
        Self { name: "cos", rule: Rule::Real(f64::cos) },
        Self { name: "tan", rule: Rule::Real(f64::tan) },
    ];

    /// No scene can call it by name.
    const FROM_SRGB: &Self = &Self {
        name: "srgb",
        rule: Rule::Real(|encoded| colour::to_linear(encoded.clamp(0.0, 1.0) as f32).into()),
    };

    pub(super) fn arity(&self) -> usize {
        if matches!(self.rule, Rule::Power | Rule::Min | Rule::Max) { 2 } else { 1 }
    }

    fn apply(&self, arguments: &[Expression], inputs: &Inputs, wanted: ResultType) -> Result<Value> {
        let value = |index: usize| arguments[index].evaluate(inputs, wanted);
        let real = |index: usize| arguments[index].evaluate(inputs, ResultType::Real).map(Value::real);
        let finite = |result: f64| {
            finite(result).map_err(|_| Error::scene(format!("`{}` has no finite result here", self.name)))
        };
        match self.rule {
            Rule::Real(function) => finite(function(real(0)?)),
            Rule::Round(function) => Value::Real(function(real(0)?)).whole().map(Value::Whole),
            Rule::Power => finite(real(0)?.powf(real(1)?)),
            Rule::Abs => match value(0)? {
                Value::Whole(whole) => whole.checked_abs().map(Value::Whole).ok_or_else(overflow),
                Value::Real(real) => Ok(Value::Real(real.abs())),
            },
            Rule::Min | Rule::Max => Ok(match (value(0)?, value(1)?, matches!(self.rule, Rule::Min)) {
                (Value::Whole(a), Value::Whole(b), least) => {
                    Value::Whole(if least { a.min(b) } else { a.max(b) })
                }
                (a, b, least) => {
                    Value::Real(if least { a.real().min(b.real()) } else { a.real().max(b.real()) })
                }
            }),
        }
    }
}

impl Expression {
    /// Replaces each name by what `meaning` gives for it.
    pub(crate) fn resolve(&self, meaning: &dyn Fn(&str) -> Result<Self>) -> Result<Self> {
        Ok(match self {
            Self::Name(name) => meaning(name)?,
            Self::Operation(operator, sides) => {
                Self::Operation(*operator, Box::new([sides[0].resolve(meaning)?, sides[1].resolve(meaning)?]))
            }
            Self::Call(function, arguments) => Self::Call(
                function,
                arguments.iter().map(|argument| argument.resolve(meaning)).collect::<Result<_>>()?,
            ),
            other => other.clone(),
        })
    }

    /// The linear light of a channel that it gives in sRGB, from 0 to 1.
    pub(crate) fn decoded_from_srgb(&self) -> Self {
        Self::Call(Function::FROM_SRGB, vec![self.clone()])
    }

    /// Whether it has a name that passes the test.
    pub(crate) fn has_name(&self, test: &dyn Fn(&str) -> bool) -> bool {
        self.name().is_some_and(test) || self.parts().iter().any(|part| part.has_name(test))
    }

    /// Whether it depends on any input.
    pub(crate) fn varies(&self) -> bool {
        matches!(self, Self::Input(_)) || self.parts().iter().any(Self::varies)
    }

    /// Whether it depends on the camera or the mouse.
    pub(crate) fn follows_camera(&self) -> bool {
        matches!(self, Self::Input(Input::View(_))) || self.parts().iter().any(Self::follows_camera)
    }

    /// The name that it is, if it is only that.
    pub(crate) fn name(&self) -> Option<&str> {
        let Self::Name(name) = self else { return None };
        Some(name)
    }

    /// Takes a sum that starts with a name apart, into that name and the sum with 0 in its place.
    pub(crate) fn as_offset(&self) -> Option<(&str, Self)> {
        match self {
            Self::Name(name) => Some((name, Self::Constant(Value::Whole(0)))),
            Self::Operation(operator @ (Operator::Add | Operator::Subtract), sides) => sides[0]
                .as_offset()
                .map(|(name, rest)| (name, Self::Operation(*operator, Box::new([rest, sides[1].clone()])))),
            _ => None,
        }
    }

    /// Whether it is a fraction that comes from `time` or `dt` and that nothing rounds.
    pub(crate) fn is_unrounded_time(&self) -> bool {
        match self {
            Self::Input(input) => matches!(input, Input::Time | Input::Dt),
            Self::Call(Function { rule: Rule::Round(_), .. }, _)
            | Self::Operation(Operator::Predicate(_) | Operator::FloorDivide, _) => false,
            _ => self.parts().iter().any(Self::is_unrounded_time),
        }
    }

    /// Whether a `/` in it comes to 0 only because a whole number is wanted. It must have no inputs.
    pub(crate) fn has_vanishing_division(&self) -> bool {
        let is_zero = |wanted| self.evaluate(&Inputs::NONE, wanted).is_ok_and(|value| value.real() == 0.0);
        match self {
            Self::Operation(Operator::Divide, _)
                if is_zero(ResultType::Whole) && !is_zero(ResultType::Real) =>
            {
                true
            }
            Self::Operation(Operator::FloorDivide, _)
            | Self::Call(Function { rule: Rule::Real(_) | Rule::Round(_) | Rule::Power, .. }, _) => false,
            _ => self.parts().iter().any(Self::has_vanishing_division),
        }
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::Operation(_, sides) => sides.as_slice(),
            Self::Call(_, arguments) => arguments,
            _ => &[],
        }
    }

    pub(crate) fn evaluate(&self, inputs: &Inputs, wanted: ResultType) -> Result<Value> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Name(name) => Err(Error::scene(format!("`{name}` has no value here"))),
            Self::Input(Input::Param(index)) => Ok(Value::Real(inputs.params[*index])),
            Self::Input(Input::Time) => finite(inputs.frame as f64 / inputs.fps),
            Self::Input(Input::Dt) => finite(1.0 / inputs.fps),
            Self::Input(Input::Frame) => Ok(Value::Whole(inputs.frame as i64)),
            Self::Input(Input::View(index)) => finite(inputs.view[*index]),
            Self::Input(Input::Narrowing { .. }) => Ok(Value::Real(0.0)),
            Self::Input(Input::WholeParam(index)) => Ok(Value::Whole(inputs.params[*index] as i64)),
            Self::Operation(operator, sides) => {
                let wanted = match operator {
                    Operator::Remainder | Operator::ShiftLeft | Operator::ShiftRight => ResultType::Whole,
                    Operator::FloorDivide => ResultType::Real,
                    _ => wanted,
                };
                let left = sides[0].evaluate(inputs, wanted)?;
                match (operator, left.real() != 0.0) {
                    (Operator::Predicate(Predicate::Both), false) => Ok(Value::Whole(0)),
                    (Operator::Predicate(Predicate::Either), true) => Ok(Value::Whole(1)),
                    _ => operator.apply(left, sides[1].evaluate(inputs, wanted)?, wanted),
                }
            }
            Self::Call(function, arguments) => function.apply(arguments, inputs, wanted),
        }
    }
}

/// A count, as if it were written at `location`.
pub(crate) fn whole_number(value: u64, location: &Location) -> Number {
    location.with(Expression::Constant(Value::Whole(i64::try_from(value).unwrap_or(i64::MAX))))
}
