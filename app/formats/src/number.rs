//! The types of an array's numbers.

use cugraft_kernels::{Family, Type};

/// The type of an array's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are Rust's")]
pub enum Number {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    /// IEEE half precision.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    F32,
    F64,
}

impl Number {
    /// The size of one.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Its name in NumPy and PyTorch, such as `float32`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::I8 => "int8",
            Self::I16 => "int16",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::U8 => "uint8",
            Self::U16 => "uint16",
            Self::U32 => "uint32",
            Self::U64 => "uint64",
            Self::F16 => "float16",
            Self::Bf16 => "bfloat16",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }

    /// Its least and greatest value, unless it is a floating type.
    pub fn range(self) -> Option<(i64, u64)> {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Bool => Some((0, 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some((i64::MIN >> unused, u64::MAX >> (unused + 1)))
            }
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, u64::MAX >> unused)),
            Self::F16 | Self::Bf16 | Self::F32 | Self::F64 => None,
        }
    }

    /// Whether a buffer of this type would change the value by no more than a float's rounding.
    pub fn holds(self, value: f64) -> bool {
        match self.range() {
            Some((least, most)) => {
                value.fract() == 0.0 && (least.into()..=most.into()).contains(&(value as i128))
            }
            None => self == Self::F64 || (value as f32).is_finite() == value.is_finite(),
        }
    }

    /// Its `Kind` in `arrays.cu`, which has them in this order.
    pub fn code(self) -> u64 {
        self as u64
    }

    /// What a buffer's element is made of, and the shape of so many. A struct is bytes.
    pub fn of(element: &Type, count: usize) -> (Self, Vec<usize>) {
        let number = match (element.family, element.lane_bytes()) {
            (Family::Boolean, _) => Self::Bool,
            (Family::Floating, 4) => Self::F32,
            (Family::Floating, 8) => Self::F64,
            (Family::Signed, 1) => Self::I8,
            (Family::Signed, 2) => Self::I16,
            (Family::Signed, 4) => Self::I32,
            (Family::Signed, 8) => Self::I64,
            (Family::Unsigned, 2) => Self::U16,
            (Family::Unsigned, 4) => Self::U32,
            (Family::Unsigned, 8) => Self::U64,
            _ => Self::U8,
        };
        let lanes = element.bytes as usize / number.bytes();
        (number, [count].into_iter().chain((lanes > 1).then_some(lanes)).collect())
    }
}
