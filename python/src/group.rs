//! The processes that draw one picture, as `_group.py` reaches them.

use cugraft::{DeviceArray, Group, Reduction, Statement};
use pyo3::prelude::*;

use crate::array::Array;

pub(crate) struct Ranks {
    group: Py<PyAny>,
    rank: u32,
    /// What Python has raised, which the caller raises again.
    pub(crate) raised: Option<PyErr>,
}

impl Ranks {
    pub(crate) fn new(group: Bound<PyAny>) -> PyResult<Self> {
        Ok(Self { rank: group.getattr("rank")?.extract()?, group: group.unbind(), raised: None })
    }

    fn call<T>(&mut self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> Option<T> {
        Python::attach(|py| call(self.group.bind(py))).map_err(|raised| self.raised = Some(raised)).ok()
    }
}

impl Group for Ranks {
    fn rank(&self) -> u32 {
        self.rank
    }

    fn gather(&mut self, own: Statement) -> Option<Vec<Statement>> {
        self.call(|group| group.call_method1("gather", (own,))?.extract())
    }

    fn select(&mut self, keys: DeviceArray, arrays: Vec<DeviceArray>) -> Option<()> {
        let arrays = Vec::from_iter(arrays.into_iter().map(Array::new));
        self.call(|group| group.call_method1("select", (Array::new(keys), arrays)).map(drop))
    }

    fn reduce(&mut self, array: DeviceArray, reduction: Reduction) -> Option<()> {
        let name = match reduction {
            Reduction::Max => "MAX",
            Reduction::Sum => "SUM",
        };
        self.call(|group| group.call_method1("reduce", (Array::new(array), name)).map(drop))
    }
}
