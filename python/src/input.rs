//! An array that has been taken from another library.

use std::sync::Arc;

use cugraft::{Number, Source};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyTuple,
};

use crate::dlpack::{self, Taken};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Input {
    address: u64,
    /// The CUDA device's ordinal, or `None` on the host.
    #[pyo3(get)]
    pub(crate) device: Option<usize>,
    /// On a GPU, the stream whose work so far makes it ready.
    pub(crate) stream: usize,
    number: Number,
    axes: Vec<(usize, isize)>,
    /// Whether a number that does not fit is an error. A frame's arrays are not checked, since the host would
    /// wait.
    is_checked: bool,
    pub(crate) owner: Arc<Taken>,
}

#[pymethods]
impl Input {
    #[new]
    fn new(capsule: &Bound<PyAny>, stream: usize) -> PyResult<Self> {
        let owner = Arc::new(Taken::from_capsule(capsule)?);
        let tensor = owner.tensor();
        let device = match tensor.device_type {
            dlpack::CPU | dlpack::CUDA_PINNED => None,
            dlpack::CUDA | dlpack::CUDA_MANAGED => Some(tensor.device_id as usize),
            _ => return Err(PyValueError::new_err("it is neither on the host nor on a CUDA device")),
        };
        let is_it = |&&(number, code): &&(Number, u8)| {
            (code, 8 * number.bytes(), 1) == (tensor.code, tensor.bits.into(), tensor.lanes)
        };
        let &(number, _) = dlpack::NUMBERS.iter().find(is_it).ok_or_else(|| {
            PyTypeError::new_err(
                "its numbers are not booleans, integers, or real numbers of 16, 32 or 64 bits",
            )
        })?;
        let (mut axes, mut packed) = (Vec::new(), 1i64);
        for axis in (0..tensor.dimensions.max(0) as usize).rev() {
            // SAFETY: each list has an entry for every axis.
            let (length, stride) = unsafe {
                (
                    *tensor.shape.add(axis),
                    if tensor.strides.is_null() { packed } else { *tensor.strides.add(axis) },
                )
            };
            packed = packed.saturating_mul(length);
            axes.insert(0, (length.max(0) as usize, stride as isize));
        }
        let input = Self {
            address: tensor.data as u64 + tensor.byte_offset,
            device,
            stream,
            number,
            axes,
            is_checked: false,
            owner,
        };
        input.source().map(drop).map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(input)
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.axes.iter().map(|axis| axis.0))
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.number.name()
    }

    /// With its axes in the opposite order.
    fn transposed(&self) -> Self {
        Self { axes: self.axes.iter().rev().copied().collect(), owner: self.owner.clone(), ..*self }
    }

    fn checked(&self) -> Self {
        Self { is_checked: true, axes: self.axes.clone(), owner: self.owner.clone(), ..*self }
    }
}

impl Input {
    /// Keep `owner` until a write from a GPU has finished.
    pub(crate) fn source(&self) -> cugraft::Result<Source<'_>> {
        // SAFETY: its library vouches for the description, and keeps the memory while `owner` lasts.
        let source = unsafe { Source::from_raw(self.address, self.device, self.number, &self.axes) }?;
        Ok(if self.is_checked { source } else { source.saturating() })
    }
}
