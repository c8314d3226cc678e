//! Pointer types, as far as their names tell.

use crate::numeric::Numeric;

#[derive(Clone)]
pub(crate) struct PointerType {
    /// In C++, with no `const` of its own.
    pub(crate) pointee: String,
    pub(crate) is_const: bool,
}

impl PointerType {
    /// Reads a name such as `Node*` or `const float *`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let written = name.trim().strip_suffix('*')?.trim();
        let trailing = written.strip_suffix("const").filter(|rest| rest.ends_with([' ', '*']));
        let leading = written.strip_prefix("const ").filter(|rest| !rest.contains('*'));
        let bare = trailing.or(leading).unwrap_or(written).trim();
        let pointee = match (Self::named(bare), Numeric::named(bare)) {
            (Some(inner), _) => inner.spelling(),
            (None, Some(Numeric { scalar, lanes: 1, .. })) => scalar.into(),
            _ => bare.into(),
        };
        Some(Self { pointee, is_const: trailing.or(leading).is_some() })
    }

    /// Its name in C++.
    pub(crate) fn spelling(&self) -> String {
        let pointee = &self.pointee;
        match self.is_const {
            true if pointee.ends_with('*') => format!("{pointee} const*"),
            true => format!("const {pointee}*"),
            false => format!("{pointee}*"),
        }
    }
}
