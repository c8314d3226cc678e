//! CUDA's scalar and vector types, as far as their names tell.

/// Each scalar type: the stem of its vectors' names, its name in NumPy, and its spellings in C++.
const SCALARS: [(&str, &str, &[&str]); 12] = [
    ("float", "f4", &["float"]),
    ("double", "f8", &["double"]),
    ("int", "i4", &["int", "int32_t"]),
    ("uint", "u4", &["unsigned", "unsigned int", "uint32_t"]),
    ("char", "i1", &["signed char", "int8_t"]),
    ("uchar", "u1", &["unsigned char", "uint8_t"]),
    ("short", "i2", &["short", "int16_t"]),
    ("ushort", "u2", &["unsigned short", "uint16_t"]),
    ("long", "i8", &["long", "int64_t"]),
    ("ulong", "u8", &["unsigned long", "uint64_t", "size_t"]),
    ("longlong", "i8", &["long long"]),
    ("ulonglong", "u8", &["unsigned long long"]),
];

#[derive(Clone, Copy)]
pub(crate) struct Numeric {
    pub(crate) stem: &'static str,
    /// Its components' type, in C++ and in NumPy.
    pub(crate) scalar: &'static str,
    pub(crate) dtype: &'static str,
    pub(crate) lanes: u64,
}

impl Numeric {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.trim();
        SCALARS.iter().find_map(|&(stem, dtype, spellings)| {
            let lanes = match name.strip_prefix(stem) {
                Some(digit @ ("2" | "3" | "4")) => digit.parse().ok()?,
                _ if name == stem || spellings.contains(&name) => 1,
                _ => return None,
            };
            Some(Self { stem, scalar: spellings[0], dtype, lanes })
        })
    }
}
