//! Buffers as they are known before the kernels are compiled: by their types' names.

use crate::scene::{
    expression::Expression,
    file::{Name, Number},
};

#[derive(Clone, Debug)]
pub(super) struct Declared {
    /// That of a buffer which the scene cannot name starts with `#`.
    pub(super) name: Name,
    pub(super) element: Name,
    pub(super) count: u64,
    pub(super) rewritten: bool,
}

/// CUDA's scalar types: the stem of their vectors' names, and their spellings in C++.
const SCALARS: [(&str, &[&str]); 12] = [
    ("float", &["float"]),
    ("double", &["double"]),
    ("int", &["int", "int32_t"]),
    ("uint", &["unsigned", "unsigned int", "uint32_t"]),
    ("char", &["signed char", "int8_t"]),
    ("uchar", &["unsigned char", "uint8_t"]),
    ("short", &["short", "int16_t"]),
    ("ushort", &["unsigned short", "uint16_t"]),
    ("long", &["long", "int64_t"]),
    ("ulong", &["unsigned long", "uint64_t", "size_t"]),
    ("longlong", &["long long"]),
    ("ulonglong", &["unsigned long long"]),
];

/// One of CUDA's scalar or vector types.
#[derive(Clone, Copy)]
pub(super) struct Numeric {
    stem: &'static str,
    /// Its components' type, in C++.
    pub(super) scalar: &'static str,
    pub(super) lanes: u64,
}

impl Declared {
    pub(super) fn numeric(&self) -> Option<Numeric> {
        let name = self.element.value.trim();
        SCALARS.iter().find_map(|&(stem, spellings)| {
            let lanes = match name.strip_prefix(stem) {
                Some(digit @ ("2" | "3" | "4")) => digit.parse().ok()?,
                _ if name == stem || spellings.contains(&name) => 1,
                _ => return None,
            };
            Some(Numeric { stem, scalar: spellings[0], lanes })
        })
    }

    /// Its type by one name however it was spelt, such as `uint` or `float3`.
    pub(super) fn kind(&self) -> String {
        match self.numeric() {
            Some(Numeric { stem, lanes: 1, .. }) => stem.into(),
            Some(Numeric { stem, lanes, .. }) => format!("{stem}{lanes}"),
            None => self.element.value.clone(),
        }
    }

    /// Its type in C++.
    pub(super) fn spelling(&self) -> String {
        self.numeric().filter(|it| it.lanes == 1).map_or_else(|| self.kind(), |it| it.scalar.into())
    }

    pub(super) fn argument(&self) -> Number {
        self.name.place.with(Expression::Name(self.name.value.clone()))
    }
}
