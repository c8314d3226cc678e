//! The scale of colours that stay on the host.

use cugraft::{ColourHistory, listed_colours_to_unit};
use pyo3::prelude::*;

/// The colours from 0 to 1, or `None` if they suit no scale.
#[pyfunction]
pub(crate) fn colours_to_unit(colours: Vec<[f32; 3]>) -> Option<Vec<[f32; 3]>> {
    listed_colours_to_unit(&colours)
}

/// Judges the float pictures of one video.
#[pyclass(module = "cugraft._native")]
pub(crate) struct ColourScales(ColourHistory);

#[pymethods]
impl ColourScales {
    #[new]
    fn new() -> Self {
        Self(ColourHistory::default())
    }

    /// The value that stands for full brightness in the next picture. `floats` are its `float32` bytes.
    fn next(&mut self, floats: &[u8]) -> f32 {
        self.0.next(&floats.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
    }
}
