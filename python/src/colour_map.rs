//! Colour maps, which the package makes once and keeps.

use pyo3::{prelude::*, pybacked::PyBackedStr};

use crate::error::{Exception, Result, one_line};

/// sRGB from 0 to 1.
type Srgb = [f32; 3];

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct ColourMap(pub(crate) cugraft::ColourMap);

#[pymethods]
impl ColourMap {
    #[staticmethod]
    fn named(name: PyBackedStr) -> Result<Self> {
        wrap(cugraft::ColourMap::named(&name))
    }

    #[staticmethod]
    fn through(stops: Vec<Srgb>) -> Result<Self> {
        wrap(cugraft::ColourMap::through(&stops))
    }

    #[staticmethod]
    fn listed(
        colours: Vec<Srgb>,
        nan: Option<Srgb>,
        under: Option<Srgb>,
        over: Option<Srgb>,
    ) -> Result<Self> {
        wrap(cugraft::ColourMap::listed(&colours).and_then(|map| map.with_extremes(nan, under, over)))
    }
}

fn wrap(map: cugraft::Result<cugraft::ColourMap>) -> Result<ColourMap> {
    map.map(ColourMap).map_err(|error| Exception::value(format!("`cmap`: {}", one_line(&error))))
}
