//! An array that has been borrowed from another library.

use std::{
    ops::Range,
    slice,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use cugraft::{
    Number, Source,
    interop::cudarc::driver::{CudaContext, result},
};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyTuple,
};

use crate::{
    dlpack::{self, ManagedTensor},
    error::Exception,
    gil::without_gil,
};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Input {
    /// Its memory lasts only while `owner` does.
    source: Source<'static>,
    address: u64,
    /// The CUDA device's ordinal, or `None` on the host.
    #[pyo3(get)]
    pub(crate) device: Option<usize>,
    /// On a GPU, the stream whose work so far makes it ready.
    pub(crate) stream: usize,
    /// Each one's length, and its stride in numbers.
    axes: Vec<(usize, isize)>,
    pub(crate) owner: Arc<ManagedTensor>,
    /// Whether it places shapes, and the user has masked some of them out.
    has_gaps: AtomicBool,
}

#[pymethods]
impl Input {
    #[new]
    fn new(capsule: &Bound<PyAny>, stream: usize) -> PyResult<Self> {
        let owner = Arc::new(ManagedTensor::from_capsule(capsule)?);
        let tensor = owner.tensor();
        let device = match tensor.device_type {
            dlpack::CPU | dlpack::CUDA_PINNED => None,
            dlpack::CUDA | dlpack::CUDA_MANAGED => Some(tensor.device_id as usize),
            _ => return Err(PyValueError::new_err("it is neither on the host nor on a CUDA device")),
        };
        let number = number_of(tensor).ok_or_else(|| {
            PyTypeError::new_err(
                "its numbers are not booleans, integers, or real numbers of 16, 32 or 64 bits",
            )
        })?;
        let axes = axes_of(tensor);
        let address = tensor.data as u64 + tensor.byte_offset;
        // SAFETY: its library vouches for the description, and keeps the memory while `owner` lasts.
        let source =
            unsafe { Source::from_raw(address, device, number, &axes) }.map_err(Exception::of_arguments)?;
        Ok(Self { source, address, device, stream, axes, owner, has_gaps: AtomicBool::new(false) })
    }

    /// Says that the shapes which its NaNs leave out need no note.
    fn expect_gaps(&self) {
        self.has_gaps.store(true, Ordering::Relaxed);
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.source.shape())
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.source.number().name()
    }

    /// The bytes that it lies in, where its first number is among them, and its strides in bytes.
    fn copy_to_host(&self, py: Python) -> PyResult<(Vec<u8>, usize, Vec<isize>)> {
        let extent = self.extent();
        let start = self.address.wrapping_add_signed(extent.start as i64);
        let bytes = match self.device {
            _ if extent.is_empty() => Vec::new(),
            // SAFETY: its library vouches that these bytes can be read.
            None => unsafe { slice::from_raw_parts(start as *const u8, extent.len()) }.to_vec(),
            Some(ordinal) => without_gil(py, || {
                let mut bytes = vec![0u8; extent.len()];
                let context = CudaContext::new(ordinal).map_err(Exception::new)?;
                context.bind_to_thread().map_err(Exception::new)?;
                // SAFETY: likewise, and for the stream. The copy has ended before `bytes` is used.
                unsafe {
                    result::memcpy_dtoh_async(&mut bytes, start, self.stream as _).map_err(Exception::new)?;
                    result::stream::synchronize(self.stream as _).map_err(Exception::new)?;
                }
                Ok(bytes)
            })?,
        };
        Ok((bytes, extent.start.unsigned_abs(), self.byte_strides().collect()))
    }
}

impl Input {
    pub(crate) fn has_gaps(&self) -> bool {
        self.has_gaps.load(Ordering::Relaxed)
    }

    /// Keep `owner` until a write from a GPU has finished.
    pub(crate) fn source(&self) -> Source<'_> {
        self.source.clone()
    }

    /// The stride of an axis with one entry is never used, and a library may give anything for it.
    fn byte_strides(&self) -> impl Iterator<Item = isize> {
        let item_size = self.source.number().bytes() as isize;
        self.axes.iter().map(move |&(length, stride)| if length > 1 { stride * item_size } else { 0 })
    }

    /// The bytes that it lies in, counted from its first number.
    fn extent(&self) -> Range<isize> {
        if self.source.count() == 0 {
            return 0..0;
        }
        let mut extent = 0..self.source.number().bytes() as isize;
        for (&(length, _), stride) in self.axes.iter().zip(self.byte_strides()) {
            let reach = (length as isize - 1) * stride;
            extent.start += reach.min(0);
            extent.end += reach.max(0);
        }
        extent
    }
}

fn number_of(tensor: &dlpack::Tensor) -> Option<Number> {
    let is_match = |&(number, code): &(Number, u8)| {
        code == tensor.code && 8 * number.bytes() == usize::from(tensor.bits) && tensor.lanes == 1
    };
    dlpack::NUMBERS.into_iter().find(is_match).map(|(number, _)| number)
}

fn axes_of(tensor: &dlpack::Tensor) -> Vec<(usize, isize)> {
    let mut axes = Vec::new();
    let mut packed_stride = 1i64;
    for axis in (0..tensor.dimensions.max(0) as usize).rev() {
        // SAFETY: the list has an entry for every axis.
        let length = unsafe { *tensor.shape.add(axis) };
        let stride = if tensor.strides.is_null() {
            packed_stride
        } else {
            // SAFETY: so has this list, since it is there.
            unsafe { *tensor.strides.add(axis) }
        };
        packed_stride = packed_stride.saturating_mul(length);
        axes.push((length.max(0) as usize, stride as isize));
    }
    axes.reverse();
    axes
}
