//! Types and kernel signatures, read from a compiled file.
//!
//! `include/entry.h` makes the compiler store what it knows as data. A cubin and a host library
//! are both ELF files, so one reader serves both and needs no GPU.

use std::fmt;

use object::{Object, ObjectSection, ObjectSymbol, SymbolFlags, SymbolKind, elf};

use crate::Error;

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
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = match (self.family, self.lane_bytes()) {
            (Family::Other, _) => {
                return match &self.name {
                    Some(name) => f.write_str(name),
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
            Passing::ConstPointer => write!(f, "const {}*", self.element),
            Passing::Pointer => write!(f, "{}*", self.element),
        }
    }
}

/// A compiled file, opened for reading.
pub(crate) struct Image<'a>(object::File<'a>);

impl<'a> Image<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        object::File::parse(bytes).map(Self).map_err(|e| Error::system("read the compiled kernels", e))
    }

    /// The list that `cugraft::describe` stored under `symbol`.
    pub(crate) fn facts(&self, symbol: &str, names: &[String]) -> Result<Vec<Parameter>, Error> {
        const FACT_BYTES: usize = 24;
        let missing = || Error::system("read the compiled kernels", format!("no data for {symbol}"));
        let found = self.0.symbol_by_name(symbol).ok_or_else(missing)?;
        // The last fact is padding. An empty list is all zeros, which a file need not store.
        let bytes = found.size().saturating_sub(FACT_BYTES as u64);
        if bytes == 0 {
            return Ok(Vec::new());
        }
        let section = found.section_index().and_then(|index| self.0.section_by_index(index).ok());
        let data = section.and_then(|section| section.data_range(found.address(), bytes).ok()?);
        Ok(data.ok_or_else(missing)?.chunks_exact(FACT_BYTES).map(|fact| decode(fact, names)).collect())
    }

    /// Whether the kernels use variables outside themselves that they could write. A cubin stores
    /// every `constexpr` as a variable too, so its `ptx` is asked whether any code names it.
    pub(crate) fn has_mutable_globals(&self, ptx: Option<&str>) -> bool {
        let is_used = |name: &str| {
            let words = ptx.map(|ptx| ptx.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$'));
            words.is_none_or(|words| words.filter(|word| *word == name).count() != 1)
        };
        // Our own data, string literals, NVRTC's maths tables, and the host's start-up code.
        const NOT_THE_USERS: [&str; 9] = [
            "cugraft_",
            "_ZN7cugraft",
            "$",
            "__unnamed",
            "__cudart_",
            "completed.",
            "__dso_handle",
            "__TMC_END__",
            "DW.ref.",
        ];
        self.0.symbols().any(|symbol| {
            let section = symbol.section_index().and_then(|index| self.0.section_by_index(index).ok());
            let section = section.as_ref().and_then(|section| section.name().ok());
            let is_variable = matches!(section, Some(".data" | ".bss" | ".nv.global" | ".nv.global.init"));
            let name = symbol.name().unwrap_or_default();
            // `language.h` marks a `__constant__` so.
            let is_constant = matches!(symbol.flags(), SymbolFlags::Elf { st_other: elf::STV_PROTECTED, .. });
            is_variable
                && !is_constant
                && symbol.size() > 0
                && !NOT_THE_USERS.iter().any(|prefix| name.starts_with(prefix))
                && is_used(name)
        })
    }

    /// The functions that would initialise undefined thread-local variables.
    pub(crate) fn undefined_initialisers(&self) -> Vec<String> {
        let names =
            self.0.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok());
        names.filter(|name| name.starts_with("_ZTH")).map(str::to_owned).collect()
    }

    /// The thread-local variables that are declared and not defined.
    pub(crate) fn undefined_thread_locals(&self) -> Vec<String> {
        let wanted = self.0.symbols().filter(|s| s.is_undefined() && s.kind() == SymbolKind::Tls);
        wanted.filter_map(|symbol| symbol.name().ok().map(str::to_owned)).collect()
    }
}

fn decode(fact: &[u8], names: &[String]) -> Parameter {
    let [passing, family, lanes, bytes, align, named] = std::array::from_fn(|i| {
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
    Parameter { passing, element: Type { family, lanes: lanes.max(1), bytes, align, name } }
}
