//! Reads a compiled file. A cubin, a host library and a host object file are all ELF files.

use std::collections::HashMap;

use object::{
    Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, SectionKind,
    SymbolFlags, SymbolIndex, SymbolKind, elf,
};

use crate::{
    Error, Parameter,
    signature::{FACT_BYTES, decode},
    usage::{Kind, Symbol, is_the_users},
};

/// A compiled file, opened for reading.
pub(crate) struct Image<'a> {
    file: object::File<'a>,
    by_name: HashMap<&'a str, SymbolIndex>,
}

impl<'a> Image<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = object::File::parse(bytes).map_err(|e| Error::system("read the compiled kernels", e))?;
        let by_name = file.symbols().filter_map(|it| Some((it.name().ok()?, it.index()))).collect();
        Ok(Self { file, by_name })
    }

    /// The list that `cugraft::describe` stored under `symbol`.
    pub(crate) fn facts(&self, symbol: &str, names: &[String]) -> Result<Vec<Parameter>, Error> {
        let missing = || Error::system("read the compiled kernels", format!("no data for {symbol}"));
        let found = self.by_name.get(symbol).and_then(|&index| self.file.symbol_by_index(index).ok());
        let found = found.ok_or_else(missing)?;
        // The last fact is padding. An empty list is all zeros, which a file need not store.
        let bytes = found.size().saturating_sub(FACT_BYTES as u64);
        if bytes == 0 {
            return Ok(Vec::new());
        }
        let section = found.section_index().and_then(|index| self.file.section_by_index(index).ok());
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
        self.file.symbols().any(|symbol| {
            let section = symbol.section_index().and_then(|index| self.file.section_by_index(index).ok());
            let section = section.as_ref().and_then(|section| section.name().ok());
            let is_variable = matches!(section, Some(".data" | ".bss" | ".nv.global" | ".nv.global.init"));
            let name = symbol.name().unwrap_or_default();
            // `language.h` marks a `__constant__` so.
            let is_constant = matches!(symbol.flags(), SymbolFlags::Elf { st_other: elf::STV_PROTECTED, .. });
            is_variable && !is_constant && symbol.size() > 0 && is_the_users(name) && is_used(name)
        })
    }

    /// The functions that would initialise undefined thread-local variables.
    pub(crate) fn undefined_initialisers(&self) -> Vec<String> {
        let names =
            self.file.symbols().filter(ObjectSymbol::is_undefined).filter_map(|symbol| symbol.name().ok());
        names.filter(|name| name.starts_with("_ZTH")).map(str::to_owned).collect()
    }

    /// The thread-local variables that are declared and not defined.
    pub(crate) fn undefined_thread_locals(&self) -> Vec<String> {
        let wanted = self.file.symbols().filter(|s| s.is_undefined() && s.kind() == SymbolKind::Tls);
        let names = wanted.filter_map(|symbol| symbol.name().ok());
        // The C++ library defines its own.
        names.filter(|name| !name.starts_with("_ZSt")).map(str::to_owned).collect()
    }

    /// A section's bytes, with the offsets into other sections that a linker would fill in. Empty if it is
    /// absent.
    pub(crate) fn relocated_section(&self, name: &str) -> Vec<u8> {
        let Some(section) = self.file.section_by_name(name) else { return Vec::new() };
        let mut bytes = section.data().unwrap_or_default().to_vec();
        for (at, relocation) in section.relocations().filter(|(_, it)| it.size() == 32) {
            let RelocationTarget::Symbol(target) = relocation.target() else { continue };
            let start = self.file.symbol_by_index(target).map_or(0, |symbol| symbol.address());
            if let Some(word) = bytes.get_mut(at as usize..at as usize + 4) {
                word.copy_from_slice(&(start.wrapping_add_signed(relocation.addend()) as u32).to_le_bytes());
            }
        }
        bytes
    }

    /// The symbols of a host object file that has a section for each function and variable.
    pub(crate) fn symbols(&self) -> Vec<Symbol> {
        let file = &self.file;
        let sections = file.sections().map(|section| section.index().0 + 1).max().unwrap_or(0);
        let mut symbols: Vec<_> = (0..sections).map(|_| Symbol::default()).collect();
        // Where each of the file's symbols is in `symbols`: at its section's index, or after the sections.
        let mut places = HashMap::new();
        for symbol in file.symbols() {
            let place = symbol.section_index().map_or(symbols.len(), |section| section.0);
            symbols.resize_with(symbols.len().max(place + 1), Symbol::default);
            places.insert(symbol.index(), place);
            if symbol.is_undefined() || symbol.size() > 0 {
                symbols[place].name = symbol.name().unwrap_or_default().into();
                symbols[place].kind = self.kind(&symbol);
            }
        }
        for section in file.sections() {
            let is_code = section.kind() == SectionKind::Text;
            // A `switch` has a table of places in its function.
            let is_jump_table = symbols[section.index().0].name.is_empty() && !is_code;
            for (at, relocation) in section.relocations() {
                let RelocationTarget::Symbol(target) = relocation.target() else { continue };
                let Some(&target) = places.get(&target) else { continue };
                let before = section.data().ok().and_then(|code| code.get(..at as usize)).unwrap_or_default();
                let symbol = &mut symbols[section.index().0];
                if is_jump_table || is_code && is_branch(before, &relocation) {
                    symbol.calls.push(target);
                } else {
                    symbol.mentions.push(target);
                }
            }
        }
        symbols
    }

    fn kind(&self, symbol: &object::Symbol) -> Kind {
        let section = symbol.section_index().and_then(|index| self.file.section_by_index(index).ok());
        match (symbol.kind(), section.map(|section| section.kind())) {
            (SymbolKind::Text, _) => Kind::Function,
            _ if !is_the_users(symbol.name().unwrap_or_default()) => Kind::Other,
            (SymbolKind::Tls, None) => Kind::DynamicShared,
            (SymbolKind::Tls, _) => Kind::Shared(symbol.size()),
            (SymbolKind::Data, place) => Kind::Variable { is_zero: place.is_some_and(SectionKind::is_bss) },
            _ => Kind::Other,
        }
    }
}

/// Whether a relocation in code, which follows the bytes `before`, is the target of a call or a jump.
fn is_branch(before: &[u8], relocation: &Relocation) -> bool {
    if cfg!(target_arch = "x86_64") {
        return matches!(before, [.., 0xe8 | 0xe9] | [.., 0x0f, 0x80..=0x8f]);
    }
    matches!(
        relocation.flags(),
        RelocationFlags::Elf { r_type: elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 }
    )
}
