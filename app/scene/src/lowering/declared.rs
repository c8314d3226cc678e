//! Buffers as they are known before the kernels are compiled: by their types' names.

use crate::{
    contents::Contents,
    expression::{Expression, Number},
    location::Name,
    numeric::Numeric,
};

#[derive(Clone, Debug)]
pub(crate) struct DeclaredBuffer {
    /// That of a buffer which the scene cannot name starts with `#`.
    pub(crate) name: Name,
    pub(crate) element: Name,
    pub(crate) count: u64,
    pub(crate) rewritten: bool,
    pub(crate) is_pointer_table: bool,
    pub(crate) contents: Option<Contents>,
}

impl DeclaredBuffer {
    pub(crate) fn numeric(&self) -> Option<Numeric> {
        Numeric::named(&self.element.value)
    }

    /// Its type by one name however it was spelt, such as `uint` or `float3`.
    pub(crate) fn kind(&self) -> String {
        match self.numeric() {
            Some(Numeric { stem, lanes: 1, .. }) => stem.into(),
            Some(Numeric { stem, lanes, .. }) => format!("{stem}{lanes}"),
            None => self.element.value.clone(),
        }
    }

    /// Its type in C++.
    pub(crate) fn spelling(&self) -> String {
        self.numeric().filter(|it| it.lanes == 1).map_or_else(|| self.kind(), |it| it.scalar.into())
    }

    pub(crate) fn argument(&self) -> Number {
        self.name.location.with(Expression::Name(self.name.value.clone()))
    }
}
