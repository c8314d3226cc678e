//! The types of an array's numbers.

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
}

/// What only cugraft's own crates do with a [`Number`].
pub trait NumberExt {
    /// Its least and greatest value, unless it is a floating type.
    fn range(self) -> Option<(i64, u64)>;

    /// Whether a buffer of this type would change the value by no more than a float's rounding.
    fn holds(self, value: f64) -> bool;

    /// Its `Kind` in `arrays.cu`, which has them in the enum's order.
    fn code(self) -> u64;
}

#[doc(hidden)]
impl NumberExt for Number {
    fn range(self) -> Option<(i64, u64)> {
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

    fn holds(self, value: f64) -> bool {
        match self.range() {
            Some((min, max)) => value.fract() == 0.0 && (min.into()..=max.into()).contains(&(value as i128)),
            None => self == Self::F64 || (value as f32).is_finite() == value.is_finite(),
        }
    }

    fn code(self) -> u64 {
        self as u64
    }
}
