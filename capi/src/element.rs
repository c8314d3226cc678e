//! The type of an array's elements.

use cugraft::{Error, Number, Result};
use cugraft_error::ErrorExt;

/// The type of an array's elements: a number, a vector or a matrix. `CUGRAFT_VECTOR` makes those that have no name.
pub type cugraft_type = u32;

/// A `bool`.
pub const CUGRAFT_BOOL: cugraft_type = 0x101;
/// An `int8_t`.
pub const CUGRAFT_INT8: cugraft_type = 0x102;
/// A `uint8_t`.
pub const CUGRAFT_UINT8: cugraft_type = 0x103;
/// An `int16_t`.
pub const CUGRAFT_INT16: cugraft_type = 0x104;
/// A `uint16_t`.
pub const CUGRAFT_UINT16: cugraft_type = 0x105;
/// An `int32_t`.
pub const CUGRAFT_INT: cugraft_type = 0x106;
/// A `uint32_t`.
pub const CUGRAFT_UINT: cugraft_type = 0x107;
/// An `int64_t`.
pub const CUGRAFT_INT64: cugraft_type = 0x108;
/// A `uint64_t`.
pub const CUGRAFT_UINT64: cugraft_type = 0x109;
/// A `__half`.
pub const CUGRAFT_HALF: cugraft_type = 0x10a;
/// A `__nv_bfloat16`.
pub const CUGRAFT_BFLOAT16: cugraft_type = 0x10b;
/// A `float`.
pub const CUGRAFT_FLOAT: cugraft_type = 0x10c;
/// A `double`.
pub const CUGRAFT_DOUBLE: cugraft_type = 0x10d;
/// A `float2`.
pub const CUGRAFT_FLOAT2: cugraft_type = 0x20c;
/// A `float3`.
pub const CUGRAFT_FLOAT3: cugraft_type = 0x30c;
/// A `float4`. As a position, a direction or a splat's scales, its fourth number is ignored.
pub const CUGRAFT_FLOAT4: cugraft_type = 0x40c;
/// A `double2`.
pub const CUGRAFT_DOUBLE2: cugraft_type = 0x20d;
/// A `double3`.
pub const CUGRAFT_DOUBLE3: cugraft_type = 0x30d;
/// A `double4`.
pub const CUGRAFT_DOUBLE4: cugraft_type = 0x40d;
/// An `int2`, such as a segment.
pub const CUGRAFT_INT2: cugraft_type = 0x206;
/// An `int3`, such as a triangle.
pub const CUGRAFT_INT3: cugraft_type = 0x306;
/// An `int4`, such as a quad.
pub const CUGRAFT_INT4: cugraft_type = 0x406;
/// A `uint3`.
pub const CUGRAFT_UINT3: cugraft_type = 0x307;
/// A `uchar3`, such as a colour.
pub const CUGRAFT_UCHAR3: cugraft_type = 0x303;
/// A `uchar4`.
pub const CUGRAFT_UCHAR4: cugraft_type = 0x403;
/// Seven floats: a position, and a quaternion x, y, z, w.
pub const CUGRAFT_POSE: cugraft_type = 0x70c;
/// A matrix whose position is in floats 3, 7 and 11.
pub const CUGRAFT_FLOAT4X4_ROWS: cugraft_type = 0x100c;
/// A matrix whose position is in floats 12, 13 and 14, as in GLM, Eigen and OpenGL.
pub const CUGRAFT_FLOAT4X4_COLUMNS: cugraft_type = 0x1100c;

/// A type's lowest byte is one of these, its next is the count of numbers, and the bit above is `BY_COLUMNS`.
const NUMBERS: [(cugraft_type, Number); 13] = [
    (CUGRAFT_BOOL, Number::Bool),
    (CUGRAFT_INT8, Number::I8),
    (CUGRAFT_UINT8, Number::U8),
    (CUGRAFT_INT16, Number::I16),
    (CUGRAFT_UINT16, Number::U16),
    (CUGRAFT_INT, Number::I32),
    (CUGRAFT_UINT, Number::U32),
    (CUGRAFT_INT64, Number::I64),
    (CUGRAFT_UINT64, Number::U64),
    (CUGRAFT_HALF, Number::F16),
    (CUGRAFT_BFLOAT16, Number::Bf16),
    (CUGRAFT_FLOAT, Number::F32),
    (CUGRAFT_DOUBLE, Number::F64),
];

const BY_COLUMNS: cugraft_type = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Element {
    pub(crate) number: Number,
    /// How many numbers it has. Sixteen are a matrix.
    pub(crate) len: usize,
    pub(crate) is_by_columns: bool,
}

impl Element {
    pub(crate) fn of(code: cugraft_type) -> Result<Self> {
        let [kind, len, ..] = code.to_le_bytes();
        let number = NUMBERS.iter().find(|(known, _)| *known as u8 == kind);
        match (number, len, code & !0xFFFF) {
            (Some(&(_, number)), 1..=4 | 7 | 16, 0) | (Some(&(_, number)), 16, BY_COLUMNS) => {
                Ok(Self { number, len: len.into(), is_by_columns: code & BY_COLUMNS != 0 })
            }
            _ => Err(Error::input(format!("{code:#x} is not a cugraft_type"))
                .with_help("give one such as CUGRAFT_FLOAT3, before the count")),
        }
    }

    pub(crate) fn bytes(self) -> usize {
        self.len * self.number.bytes()
    }

    /// The axes that it adds to an array's shape: each one's length, and its stride in numbers.
    pub(crate) fn axes(self) -> Vec<(usize, isize)> {
        match self.len {
            1 => Vec::new(),
            16 if self.is_by_columns => vec![(4, 1), (4, 4)],
            16 => vec![(4, 4), (4, 1)],
            len => vec![(len, 1)],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_named_vector_has_its_numbers() {
        use Number::*;
        let expected = [
            (CUGRAFT_FLOAT2, F32, 2),
            (CUGRAFT_FLOAT3, F32, 3),
            (CUGRAFT_FLOAT4, F32, 4),
            (CUGRAFT_DOUBLE2, F64, 2),
            (CUGRAFT_DOUBLE3, F64, 3),
            (CUGRAFT_DOUBLE4, F64, 4),
            (CUGRAFT_INT2, I32, 2),
            (CUGRAFT_INT3, I32, 3),
            (CUGRAFT_INT4, I32, 4),
            (CUGRAFT_UINT3, U32, 3),
            (CUGRAFT_UCHAR3, U8, 3),
            (CUGRAFT_UCHAR4, U8, 4),
            (CUGRAFT_POSE, F32, 7),
            (CUGRAFT_FLOAT4X4_ROWS, F32, 16),
            (CUGRAFT_FLOAT4X4_COLUMNS, F32, 16),
        ];
        for (code, number, len) in expected {
            let element = Element::of(code).unwrap();
            assert_eq!((element.number, element.len), (number, len), "{code:#x}");
        }
    }
}
