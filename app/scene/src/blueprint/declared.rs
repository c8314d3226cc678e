//! Buffers as they are known before the kernels are compiled: by their types' names.

use crate::scene::{
    data::Contents,
    expression::Expression,
    file::{Name, Number},
    numeric::Numeric,
};

#[derive(Clone, Debug)]
pub(super) struct Declared {
    /// That of a buffer which the scene cannot name starts with `#`.
    pub(super) name: Name,
    pub(super) element: Name,
    pub(super) count: u64,
    pub(super) rewritten: bool,
    pub(super) contents: Option<Contents>,
}

impl Declared {
    pub(super) fn numeric(&self) -> Option<Numeric> {
        Numeric::named(&self.element.value)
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
