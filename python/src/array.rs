//! An array that is handed to other libraries.

use cugraft::{DeviceArray, interop::cuda::RawStream};
use pyo3::prelude::*;

use crate::{
    deferred::{Deferred, free_dropped},
    dlpack,
    gil::{wait_for, without_gil},
};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Array(pub(crate) Deferred<DeviceArray>);

impl Array {
    pub(crate) fn new(array: DeviceArray) -> Self {
        let uses_cuda = array.device().is_some();
        Self(Deferred::new(array, uses_cuda))
    }
}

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

    fn make_stream_wait(&self, py: Python, stream: usize) -> PyResult<()> {
        // SAFETY: the library that asks for the array vouches for its stream.
        without_gil(py, || Ok(self.0.ready().hold_up(unsafe { RawStream::new(stream) })?))
    }

    fn to_host(&self, py: Python) -> PyResult<Self> {
        without_gil(py, || {
            wait_for(self.0.ready())?;
            free_dropped();
            Ok(Self(self.0.derived(self.0.to_host()?)))
        })
    }

    fn duplicate(&self, py: Python) -> PyResult<Self> {
        without_gil(py, || {
            wait_for(self.0.ready())?;
            free_dropped();
            Ok(Self(self.0.derived(self.0.duplicate()?)))
        })
    }

    /// A DLPack capsule of it. With `is_transposed` its first and third axes change places.
    fn capsule<'py>(
        &self,
        py: Python<'py>,
        is_transposed: bool,
        is_versioned: bool,
        is_copy: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut shape: Vec<_> = self.0.shape().iter().map(|&length| length as i64).collect();
        let mut strides: Vec<i64> = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
        if is_transposed {
            shape.swap(0, 2);
            strides.swap(0, 2);
        }
        let number = self.0.number();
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
