//! The binary operators.

use cugraft_error::{Error, ErrorExt, Result};

use super::value::{ResultType, Value, finite, overflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `//`, which rounds down as in Python.
    FloorDivide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Predicate(Predicate),
}

/// An operator that gives 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Predicate {
    Equal,
    Unequal,
    Below,
    Above,
    AtMost,
    AtLeast,
    Both,
    Either,
}

impl Predicate {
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

impl Operator {
    pub(super) fn apply(self, left: Value, right: Value, wanted: ResultType) -> Result<Value> {
        use Value::Whole;
        let x = left.real();
        let y = right.real();
        let shift = || Ok::<_, Error>(u32::try_from(right.whole()?).ok().filter(|&bits| bits < 63));
        let whole = match (self, left, right) {
            (Self::Divide | Self::FloorDivide | Self::Remainder, ..) if y == 0.0 => {
                return Err(Error::scene("this divides by zero"));
            }
            (Self::Predicate(test), Whole(a), Whole(b)) => Some(test.holds(a, b).into()),
            (Self::Predicate(test), ..) => Some(test.holds(x, y).into()),
            (Self::ShiftLeft, ..) => {
                shift()?.zip(Some(left.whole()?)).and_then(|(bits, a)| a.checked_mul(1 << bits))
            }
            (Self::ShiftRight, ..) => shift()?.zip(Some(left.whole()?)).map(|(bits, a)| a >> bits),
            (Self::Add, Whole(a), Whole(b)) => a.checked_add(b),
            (Self::Subtract, Whole(a), Whole(b)) => a.checked_sub(b),
            (Self::Multiply, Whole(a), Whole(b)) => a.checked_mul(b),
            (Self::Divide, Whole(a), Whole(b)) if wanted == ResultType::Whole => a.checked_div(b),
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
