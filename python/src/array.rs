//! An array that is handed to other libraries.

use cugraft::{DeviceArray, interop::cuda::RawStream};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    deferred::{Deferred, free_dropped},
    dlpack,
    waiting::{reach, released},
};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Array(pub(crate) Deferred<DeviceArray>);

#[pymethods]
impl Array {
    #[getter]
    fn address(&self) -> u64 {
        self.0.address()
    }

    #[getter]
    fn device(&self) -> Option<usize> {
        self.0.device()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.0.number().name()
    }

    #[getter]
    fn shape(&self) -> Vec<usize> {
        self.0.shape().into()
    }

    fn hold_up(&self, py: Python, stream: usize) -> PyResult<()> {
        // SAFETY: the library that asks for the array vouches for its stream.
        released(py, || Ok(self.0.ready().hold_up(unsafe { RawStream::new(stream) })?))
    }

    fn to_host(&self, py: Python) -> PyResult<Self> {
        released(py, || {
            reach(self.0.ready())?;
            free_dropped();
            Ok(Self(self.0.alike(self.0.to_host()?)))
        })
    }

    fn duplicate(&self, py: Python) -> PyResult<Self> {
        released(py, || {
            reach(self.0.ready())?;
            free_dropped();
            Ok(Self(self.0.alike(self.0.duplicate()?)))
        })
    }

    /// The same numbers in another shape: row-major, or with `is_transposed` column-major.
    fn capsule<'py>(
        &self,
        py: Python<'py>,
        shape: Vec<usize>,
        is_transposed: bool,
        is_versioned: bool,
        is_copy: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let count = shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length));
        if count != Some(self.0.shape().iter().product()) {
            return Err(PyValueError::new_err("that shape has another number of elements"));
        }
        let shape = Vec::from_iter(shape.into_iter().map(|length| length as i64));
        let stride =
            |axis: usize| if is_transposed { &shape[..axis] } else { &shape[axis + 1..] }.iter().product();
        let (strides, number): (Vec<i64>, _) = ((0..shape.len()).map(stride).collect(), self.0.number());
        let (_, code) = dlpack::NUMBERS.into_iter().find(|it| it.0 == number).expect("DLPack has every type");
        let tensor = dlpack::Tensor {
            data: self.0.address() as _,
            device_type: if self.0.device().is_some() { dlpack::CUDA } else { dlpack::CPU },
            device_id: self.0.device().unwrap_or(0) as i32,
            dimensions: shape.len() as i32,
            code,
            bits: 8 * number.bytes() as u8,
            lanes: 1,
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
        };
        let flags = if is_copy { dlpack::IS_COPIED } else { 0 };
        dlpack::capsule(py, tensor, (self.0.clone(), shape, strides), is_versioned.then_some(flags))
    }
}
