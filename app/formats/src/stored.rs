//! Numbers as files store them.

use std::fmt;

use crate::number::Number;

/// A type of number and a byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored {
    /// NumPy's: `f`, `i`, `u` or `b`.
    letter: char,
    /// The size of one.
    pub bytes: usize,
    is_big_endian: bool,
}

/// A number that has been read.
#[derive(Clone, Copy)]
pub enum Value {
    /// An integer or a bool.
    Whole(i128),
    /// A float of any size.
    Real(f64),
}

impl Value {
    /// Whether a float holds as much of it as a double does.
    pub fn is_a_float(self) -> bool {
        let real = self.real();
        f64::from(real as f32) == real || real.is_nan()
    }

    /// The nearest double.
    pub fn real(self) -> f64 {
        match self {
            // A processor converts 64 bits itself, and more take a routine.
            Self::Whole(whole) => i64::try_from(whole).map_or_else(|_| whole as u64 as f64, |it| it as f64),
            Self::Real(real) => real,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

impl Stored {
    /// `uint8`.
    pub const BYTE: Self = Self { letter: 'u', bytes: 1, is_big_endian: false };

    /// `float32`.
    pub const FLOAT: Self = Self { letter: 'f', bytes: 4, is_big_endian: false };

    /// `float64`.
    pub const DOUBLE: Self = Self { letter: 'f', bytes: 8, is_big_endian: false };

    /// Whether it has values that a float does not.
    pub fn is_wide(self) -> bool {
        self.bytes == 8 || self.bytes == 4 && self.is_whole()
    }

    /// From a name of NumPy's, such as `>f8` or `int16`, or of the PLY format's, such as `uchar`.
    pub fn named(name: &str) -> Option<Self> {
        let short = match name.trim_start_matches(['<', '>', '|', '=']) {
            "float16" | "half" => "f2",
            "float32" | "float" => "f4",
            "float64" | "double" => "f8",
            "int8" | "char" => "i1",
            "uint8" | "uchar" => "u1",
            "int16" | "short" => "i2",
            "uint16" | "ushort" => "u2",
            "int32" | "int" => "i4",
            "uint32" | "uint" => "u4",
            "int64" => "i8",
            "uint64" => "u8",
            "bool" => "b1",
            other => other,
        };
        match *short.as_bytes() {
            [letter @ (b'i' | b'u' | b'b'), digit @ b'1']
            | [letter @ (b'f' | b'i' | b'u'), digit @ (b'2' | b'4' | b'8')] => Some(Self {
                letter: letter.into(),
                bytes: (digit - b'0').into(),
                is_big_endian: name.starts_with('>') && digit > b'1',
            }),
            _ => None,
        }
    }

    /// The same type, with its low byte first.
    pub fn in_little_endian(self) -> Self {
        Self { is_big_endian: false, ..self }
    }

    /// The unsigned integer of its size and byte order.
    pub fn as_bits(self) -> Self {
        Self { letter: 'u', ..self }
    }

    /// Its type, whatever its byte order.
    pub(crate) fn number(self) -> Number {
        let by_size = match self.letter {
            'b' => return Number::Bool,
            'f' => return [Number::F16, Number::F32, Number::F64][self.bytes.ilog2() as usize - 1],
            'i' => [Number::I8, Number::I16, Number::I32, Number::I64],
            _ => [Number::U8, Number::U16, Number::U32, Number::U64],
        };
        by_size[self.bytes.ilog2() as usize]
    }

    pub(crate) fn is_whole(self) -> bool {
        self.letter != 'f'
    }

    /// `bytes` are one number's.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Value {
        let unused = 64 - 8 * self.bytes;
        let bits = match *bytes {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytemuck::pod_read_unaligned::<u64>(bytes).to_le(),
        };
        let bits = if self.is_big_endian { bits.swap_bytes() >> unused } else { bits };
        match (self.letter, self.bytes) {
            ('f', 2) => Value::Real(half::f16::from_bits(bits as u16).into()),
            ('f', 4) => Value::Real(f32::from_bits(bits as u32).into()),
            ('f', _) => Value::Real(f64::from_bits(bits)),
            ('i', _) => Value::Whole((((bits << unused) as i64) >> unused).into()),
            _ => Value::Whole(bits.into()),
        }
    }

    /// Fills `to` with it, low byte first. It fails where more than a float's last digits would be lost.
    #[inline]
    pub fn write(self, value: Value, to: &mut [u8]) -> Option<()> {
        let bits = if self.is_whole() { self.whole_bits(value)? } else { self.real_bits(value.real())? };
        match to {
            [a] => *a = bits as u8,
            [_, _] => to.copy_from_slice(&(bits as u16).to_le_bytes()),
            [_, _, _, _] => to.copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => to.copy_from_slice(&bits.to_le_bytes()),
        }
        Some(())
    }

    fn real_bits(self, real: f64) -> Option<u64> {
        let (bits, is_finite) = match self.bytes {
            2 => (half::f16::from_f64(real).to_bits().into(), half::f16::from_f64(real).is_finite()),
            4 => ((real as f32).to_bits().into(), (real as f32).is_finite()),
            _ => (real.to_bits(), real.is_finite()),
        };
        (is_finite == real.is_finite()).then_some(bits)
    }

    fn whole_bits(self, value: Value) -> Option<u64> {
        let whole = match value {
            Value::Whole(whole) => whole,
            Value::Real(real) => (real.fract() == 0.0).then_some(real as i128)?,
        };
        let span = 1i128 << (8 * self.bytes);
        let range = match self.letter {
            'i' => -span / 2..span / 2,
            'u' => 0..span,
            _ => 0..2,
        };
        range.contains(&whole).then_some(whole as u64)
    }

    /// Fills `to` with the numbers in `from`, as the little-endian type `kind`. It fails with the first that
    /// does not fit, and its index.
    pub(crate) fn convert(self, from: &[u8], kind: Self, to: &mut [u8]) -> Result<(), (usize, Value)> {
        let pairs = from.chunks_exact(self.bytes).zip(to.chunks_exact_mut(kind.bytes));
        pairs.enumerate().try_for_each(|(index, (from, to))| {
            let value = self.read(from);
            kind.write(value, to).ok_or((index, value))
        })
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = match self.letter {
            'b' => return f.write_str("bool"),
            'f' => "float",
            'u' => "uint",
            _ => "int",
        };
        write!(f, "{family}{}", 8 * self.bytes)
    }
}
