//! Numbers as files store them.

use std::fmt;

/// A type of number and a byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stored {
    /// NumPy's: `f`, `i`, `u` or `b`.
    letter: char,
    pub(super) bytes: usize,
    is_big_endian: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    Whole(i128),
    Real(f64),
}

impl Value {
    pub(super) fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

impl Stored {
    /// From a name of NumPy's, such as `>f8` or `int16`, or of the PLY format's, such as `uchar`.
    pub(super) fn named(name: &str) -> Option<Self> {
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

    pub(super) fn in_little_endian(self) -> Self {
        Self { is_big_endian: false, ..self }
    }

    pub(super) fn is_whole(self) -> bool {
        self.letter != 'f'
    }

    /// `bytes` are one number's.
    pub(super) fn read(self, bytes: &[u8]) -> Value {
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let unused = 64 - 8 * self.bytes;
        match (self.letter, self.bytes) {
            ('f', 2) => Value::Real(half::f16::from_bits(bits as u16).into()),
            ('f', 4) => Value::Real(f32::from_bits(bits as u32).into()),
            ('f', _) => Value::Real(f64::from_bits(bits)),
            ('i', _) => Value::Whole((((bits << unused) as i64) >> unused).into()),
            _ => Value::Whole(bits.into()),
        }
    }

    /// Adds it to `to`, low byte first. It fails where more than a float's last digits would be lost.
    pub(super) fn write(self, value: Value, to: &mut Vec<u8>) -> Option<()> {
        let (real, span) = (value.real(), 1i128 << (8 * self.bytes));
        let bits = match (self.letter, self.bytes, value) {
            ('f', 2, _) => half::f16::from_f64(real).to_bits().into(),
            ('f', 4, _) => {
                ((real as f32).is_finite() == real.is_finite()).then(|| (real as f32).to_bits())?.into()
            }
            ('f', ..) => real.to_bits(),
            (.., Value::Real(real)) => {
                return self.write(Value::Whole((real.fract() == 0.0).then_some(real as i128)?), to);
            }
            (letter, _, Value::Whole(whole)) => {
                let range = match letter {
                    'i' => -span / 2..span / 2,
                    'u' => 0..span,
                    _ => 0..2,
                };
                range.contains(&whole).then_some(whole as u64)?
            }
        };
        to.extend_from_slice(&bits.to_le_bytes()[..self.bytes]);
        Some(())
    }

    /// The numbers in `bytes`, as the little-endian type `to`.
    pub(super) fn convert(self, bytes: Vec<u8>, to: Self) -> Result<Vec<u8>, String> {
        if self == to {
            return Ok(bytes);
        }
        let mut converted = Vec::with_capacity(bytes.len() / self.bytes * to.bytes);
        for (index, value) in bytes.chunks_exact(self.bytes).map(|it| self.read(it)).enumerate() {
            to.write(value, &mut converted).ok_or_else(|| {
                format!("its number {index} is {:?}, which does not fit in {to}", value.real())
            })?;
        }
        Ok(converted)
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.letter {
            'b' => f.write_str("bool"),
            letter => write!(
                f,
                "{}{}",
                if letter == 'f' {
                    "float"
                } else if letter == 'u' {
                    "uint"
                } else {
                    "int"
                },
                8 * self.bytes
            ),
        }
    }
}
