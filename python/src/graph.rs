//! A CUDA graph that another library has captured.

use cugraft::interop::{
    cuda::{self, Outline, Work},
    cudarc::driver::CudaContext,
};
use pyo3::prelude::*;

use crate::{error::Exception, gil::without_gil};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Graph {
    pub(crate) work: Work,
    /// Its kernels' names, where the driver tells them.
    #[pyo3(get)]
    kernels: Vec<String>,
}

#[pymethods]
impl Graph {
    /// `owner` keeps the memory that the graph points at.
    #[new]
    fn new(py: Python, handle: usize, device: usize, owner: Py<PyAny>) -> PyResult<Self> {
        without_gil(py, || {
            let context = CudaContext::new(device).map_err(Exception::new)?;
            // SAFETY: the handle is from `owner`, whose library vouches for it.
            let work = unsafe { Work::from_raw_graph(&context, handle as _) }?.holding(owner);
            let mut alone = cuda::Graph::new();
            alone.then(work.clone())?;
            Ok(Self { work, kernels: kernels_of(&alone.outline()) })
        })
    }
}

fn kernels_of(graph: &Outline) -> Vec<String> {
    let nodes = graph.nodes.iter();
    nodes
        .flat_map(|node| node.kernel.iter().cloned().chain(node.bodies.iter().flat_map(kernels_of)))
        .collect()
}
