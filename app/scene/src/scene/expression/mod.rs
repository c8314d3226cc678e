//! The expressions that stand wherever a scene file takes a number, in 64-bit arithmetic.

mod parse;
#[cfg(test)]
mod tests;

use std::hash::{Hash, Hasher};

use cugraft_error::{Error, ErrorExt, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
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
    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// The same number as an integer, if it is one.
    pub fn whole(self) -> Result<i64> {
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
pub enum Wanted {
    Whole,
    Real,
}

/// A value that can differ from frame to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Param(usize),
    /// One whose values are integers.
    WholeParam(usize),
    Time,
    Dt,
    Frame,
    /// An index into [`VIEW_NAMES`].
    View(usize),
}

/// The inputs' values in one frame.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub params: &'a [f64],
    pub frame: u64,
    pub fps: f64,
    pub view: ViewInputs,
}

/// What a scene can know of the camera and the mouse. Those before `mouse.origin` need no camera of its own.
#[rustfmt::skip]
pub const VIEW_NAMES: [&str; 23] = [
    "mouse.left", "mouse.middle", "mouse.right", "mouse.x", "mouse.y", "mouse.dx", "mouse.dy",
    "mouse.origin.x", "mouse.origin.y", "mouse.origin.z", "mouse.direction.x", "mouse.direction.y", "mouse.direction.z",
    "mouse.point.x", "mouse.point.y", "mouse.point.z", "mouse.drag.x", "mouse.drag.y", "mouse.drag.z",
    "camera.x", "camera.y", "camera.z", "camera.heading",
];
pub type ViewInputs = [f32; VIEW_NAMES.len()];

impl Inputs<'_> {
    /// For an expression that has no inputs.
    pub const NONE: Self = Self { params: &[], frame: 0, fps: 1.0, view: [0.0; _] };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    Constant(Value),
    /// Until [`Expression::resolve`] replaces it.
    Name(String),
    Input(Input),
    Operation(Operator, Box<[Expression; 2]>),
    Call(&'static Function, Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `//`, which rounds down as in Python.
    FloorDivide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Test(Test),
}

/// An operator that gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Equal,
    Unequal,
    Below,
    Above,
    AtMost,
    AtLeast,
    Both,
    Either,
}

impl Test {
    fn holds<T: PartialOrd + Default>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::Unequal => a != b,
            Self::Below => a < b,
            Self::Above => a > b,
            Self::AtMost => a <= b,
            Self::AtLeast => a >= b,
            Self::Both => a != T::default() && b != T::default(),
            Self::Either => a != T::default() || b != T::default(),
        }
    }
}

#[derive(Debug)]
pub struct Function {
    name: &'static str,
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
    const ALL: &[Self] = &[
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

    fn arity(&self) -> usize {
        if matches!(self.rule, Rule::Power | Rule::Min | Rule::Max) { 2 } else { 1 }
    }

    fn apply(&self, arguments: &[Expression], inputs: &Inputs, wanted: Wanted) -> Result<Value> {
        let value = |index: usize| arguments[index].evaluate(inputs, wanted);
        let real = |index: usize| arguments[index].evaluate(inputs, Wanted::Real).map(Value::real);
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
    pub fn resolve(&self, meaning: &dyn Fn(&str) -> Result<Self>) -> Result<Self> {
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

    /// Whether it depends on any input.
    pub fn varies(&self) -> bool {
        matches!(self, Self::Input(_)) || self.parts().iter().any(Self::varies)
    }

    /// Whether it depends on the camera or the mouse.
    pub fn follows_camera(&self) -> bool {
        matches!(self, Self::Input(Input::View(_))) || self.parts().iter().any(Self::follows_camera)
    }

    /// The name that it is, if it is only that.
    pub fn name(&self) -> Option<&str> {
        let Self::Name(name) = self else { return None };
        Some(name)
    }

    /// Takes a sum that starts with a name apart, into that name and the sum with 0 in its place.
    pub fn as_offset(&self) -> Option<(&str, Self)> {
        match self {
            Self::Name(name) => Some((name, Self::Constant(Value::Whole(0)))),
            Self::Operation(operator @ (Operator::Add | Operator::Subtract), sides) => sides[0]
                .as_offset()
                .map(|(name, rest)| (name, Self::Operation(*operator, Box::new([rest, sides[1].clone()])))),
            _ => None,
        }
    }

    /// Whether it is a fraction that comes from `time` or `dt` and that nothing rounds.
    pub fn is_unrounded_time(&self) -> bool {
        match self {
            Self::Input(input) => matches!(input, Input::Time | Input::Dt),
            Self::Call(Function { rule: Rule::Round(_), .. }, _)
            | Self::Operation(Operator::Test(_) | Operator::FloorDivide, _) => false,
            _ => self.parts().iter().any(Self::is_unrounded_time),
        }
    }

    /// Whether a `/` in it comes to 0 only because a whole number is wanted. It must have no inputs.
    pub fn has_vanishing_division(&self) -> bool {
        let is_zero = |wanted| self.evaluate(&Inputs::NONE, wanted).is_ok_and(|value| value.real() == 0.0);
        match self {
            Self::Operation(Operator::Divide, _) if is_zero(Wanted::Whole) && !is_zero(Wanted::Real) => true,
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

    pub fn evaluate(&self, inputs: &Inputs, wanted: Wanted) -> Result<Value> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Name(name) => Err(Error::scene(format!("`{name}` has no value here"))),
            Self::Input(Input::Param(index)) => Ok(Value::Real(inputs.params[*index])),
            Self::Input(Input::Time) => finite(inputs.frame as f64 / inputs.fps),
            Self::Input(Input::Dt) => finite(1.0 / inputs.fps),
            Self::Input(Input::Frame) => Ok(Value::Whole(inputs.frame as i64)),
            Self::Input(Input::View(index)) => finite(inputs.view[*index].into()),
            Self::Input(Input::WholeParam(index)) => Ok(Value::Whole(inputs.params[*index] as i64)),
            Self::Operation(operator, sides) => {
                let wanted = match operator {
                    Operator::Remainder | Operator::ShiftLeft | Operator::ShiftRight => Wanted::Whole,
                    Operator::FloorDivide => Wanted::Real,
                    _ => wanted,
                };
                let left = sides[0].evaluate(inputs, wanted)?;
                match (operator, left.real() != 0.0) {
                    (Operator::Test(Test::Both), false) => Ok(Value::Whole(0)),
                    (Operator::Test(Test::Either), true) => Ok(Value::Whole(1)),
                    _ => operator.apply(left, sides[1].evaluate(inputs, wanted)?, wanted),
                }
            }
            Self::Call(function, arguments) => function.apply(arguments, inputs, wanted),
        }
    }
}

impl Operator {
    fn apply(self, left: Value, right: Value, wanted: Wanted) -> Result<Value> {
        use Value::Whole;
        let (x, y) = (left.real(), right.real());
        let shift = || Ok::<_, Error>(u32::try_from(right.whole()?).ok().filter(|&bits| bits < 63));
        let whole = match (self, left, right) {
            (Self::Divide | Self::FloorDivide | Self::Remainder, ..) if y == 0.0 => {
                return Err(Error::scene("this divides by zero"));
            }
            (Self::Test(test), Whole(a), Whole(b)) => Some(test.holds(a, b).into()),
            (Self::Test(test), ..) => Some(test.holds(x, y).into()),
            (Self::ShiftLeft, ..) => {
                shift()?.zip(Some(left.whole()?)).and_then(|(bits, a)| a.checked_mul(1 << bits))
            }
            (Self::ShiftRight, ..) => shift()?.zip(Some(left.whole()?)).map(|(bits, a)| a >> bits),
            (Self::Add, Whole(a), Whole(b)) => a.checked_add(b),
            (Self::Subtract, Whole(a), Whole(b)) => a.checked_sub(b),
            (Self::Multiply, Whole(a), Whole(b)) => a.checked_mul(b),
            (Self::Divide, Whole(a), Whole(b)) if wanted == Wanted::Whole => a.checked_div(b),
            (Self::FloorDivide, Whole(a), Whole(b)) => {
                a.checked_div(b).map(|quotient| quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
            }
            (Self::FloorDivide, ..) => Some(finite((x / y).floor())?.whole()?),
            (Self::Remainder, Whole(a), Whole(b)) => a.checked_rem(b),
            (Self::Add, ..) => return finite(x + y),
            (Self::Subtract, ..) => return finite(x - y),
            (Self::Multiply, ..) => return finite(x * y),
            (Self::Divide, ..) => return finite(x / y),
            (Self::Remainder, ..) => return finite(x % y),
        };
        whole.map(Whole).ok_or_else(overflow)
    }
}

fn finite(real: f64) -> Result<Value> {
    real.is_finite().then_some(Value::Real(real)).ok_or_else(overflow)
}

fn overflow() -> Error {
    Error::scene("this overflows 64-bit arithmetic")
}
