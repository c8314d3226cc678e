//! Types and kernel signatures, read from a compiled file.
//!
//! `include/entry.h` makes the compiler store what it knows as data. A cubin and a host library
//! are both ELF files, so one reader serves both and needs no GPU.

use std::{fmt, sync::Arc};

use crate::Field;

/// What a type's components are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// Signed integers, and enums.
    Signed,
    /// Unsigned integers.
    Unsigned,
    /// `float` and `double`.
    Floating,
    /// `bool`.
    Boolean,
    /// `void`, behind a pointer.
    Void,
    /// A struct, or anything else.
    Other,
}

/// A C++ type as the compiler laid it out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Type {
    /// What its components are.
    pub family: Family,
    /// Its components: 3 for `float3`, 1 for a scalar or a struct.
    pub lanes: u32,
    /// Its size.
    pub bytes: u32,
    /// Its alignment.
    pub align: u32,
    /// The name that it was requested by, if it was.
    pub name: Option<String>,
    /// Whether it is a pointer, as the elements of a `Shape**` are.
    pub is_pointer: bool,
    /// The leaves of a struct, in the order of their declaration. Two versions of
    /// a struct have one layout if their types are equal.
    pub fields: Option<Arc<[Field]>>,
}

impl Type {
    /// The size of one component.
    pub fn lane_bytes(&self) -> u32 {
        self.bytes / self.lanes
    }

    /// Whether a value of this type could hold an address that a signature does not show.
    pub fn may_hold_pointer(&self) -> bool {
        matches!(self.family, Family::Other | Family::Void) && self.align >= 8
    }

    /// Whether it is a pointer or has one among its fields.
    pub fn holds_pointer(&self) -> bool {
        match &self.fields {
            Some(fields) => fields.iter().any(|field| field.is_pointer),
            None => self.is_pointer,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = match (self.family, self.lane_bytes()) {
            (Family::Other, _) => {
                return match &self.name {
                    Some(name) => f.write_str(name),
                    None if self.is_pointer => f.write_str("(pointer)"),
                    None => write!(f, "({}-byte type)", self.bytes),
                };
            }
            (Family::Void, _) => "void",
            (Family::Boolean, _) => "bool",
            (Family::Floating, 4) => "float",
            (Family::Floating, _) => "double",
            (_, 1) => "char",
            (_, 2) => "short",
            (_, 4) => "int",
            (_, _) => "longlong",
        };
        let sign = if self.family == Family::Unsigned { "u" } else { "" };
        match self.lanes {
            1 => write!(f, "{sign}{scalar}"),
            lanes => write!(f, "{sign}{scalar}{lanes}"),
        }
    }
}

/// How a kernel takes a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// By value.
    Value,
    /// Through a pointer to `const`: the kernel only reads.
    ConstPointer,
    /// Through any other pointer: the kernel may read and write.
    Pointer,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// By value or by pointer.
    pub passing: Passing,
    /// The value's type, or the type pointed at.
    pub element: Type,
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.passing {
            Passing::Value => write!(f, "{}", self.element),
            Passing::ConstPointer if self.element.is_pointer => write!(f, "{} const*", self.element),
            Passing::ConstPointer => write!(f, "const {}*", self.element),
            Passing::Pointer => write!(f, "{}*", self.element),
        }
    }
}

pub(crate) const FACT_BYTES: usize = 28;

/// One `cugraft::Fact`.
pub(crate) fn decode(fact: &[u8], names: &[String]) -> Parameter {
    let [passing, family, lanes, bytes, align, named, is_pointer] = std::array::from_fn(|i| {
        u32::from_le_bytes([fact[4 * i], fact[4 * i + 1], fact[4 * i + 2], fact[4 * i + 3]])
    });
    let passing = match passing {
        0 => Passing::Value,
        1 => Passing::ConstPointer,
        _ => Passing::Pointer,
    };
    let family = match family {
        1 => Family::Signed,
        2 => Family::Unsigned,
        3 => Family::Floating,
        4 => Family::Boolean,
        5 => Family::Void,
        _ => Family::Other,
    };
    let name = named.checked_sub(1).and_then(|index| names.get(index as usize)).cloned();
    let is_pointer = is_pointer != 0;
    let element = Type { family, lanes: lanes.max(1), bytes, align, name, is_pointer, fields: None };
    Parameter { passing, element }
}
