//! Graphs that kernels launch.

use std::{
    fmt, mem,
    sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard},
};

use cudarc::driver::{CudaContext, CudaStream, sys};

use super::{Executable, Graph};
use crate::{
    Error, Result,
    cuda::{
        Doing,
        context::{enter, wait_until_idle},
    },
    lock,
};

/// A graph that a kernel can launch, uploaded and ready. A clone is the same graph.
///
/// Pass it for a [`GraphHandle`](crate::cuda::GraphHandle) parameter, and add that call to another
/// graph, the launcher: a kernel that is not itself in a graph cannot launch one. In the kernel, one
/// thread calls `cudaGraphLaunch(graph, stream)`, which returns 0 if it succeeds.
///
/// | `stream` | the graph starts | in one launch of the launcher |
/// |---|---|---|
/// | `cudaStreamGraphFireAndForget` | at once, beside the launcher | at most 120 |
/// | `cudaStreamGraphTailLaunch` | when the launcher and all that it fired have ended | at most 255 waiting |
///
/// It cannot be launched again while it is running or waiting. Later work on the launcher's stream
/// waits for both kinds, but later nodes of the launcher do not.
#[derive(Clone)]
pub struct DeviceGraph(Arc<Shared>);

struct Shared {
    executable: Mutex<Executable>,
    /// An update never changes it.
    handle: u64,
    stream: Arc<CudaStream>,
}

/// The driver does not let a graph change while a kernel may be launching it.
static UPDATING: RwLock<()> = RwLock::new(());

/// Hold this while launching a launcher.
pub(super) fn hold_off_updates() -> RwLockReadGuard<'static, ()> {
    UPDATING.read().unwrap_or_else(PoisonError::into_inner)
}

impl Graph {
    /// Checks it, instantiates it for kernels of the stream's context to launch, and uploads it.
    /// It takes only kernels, copies, fills and child graphs.
    #[track_caller]
    pub fn instantiate_for_device(&self, stream: &Arc<CudaStream>) -> Result<DeviceGraph> {
        let executable = Executable::new(self, stream.context(), true)?;
        upload(&executable, stream)?;
        let handle = executable.raw() as u64;
        Ok(DeviceGraph(Arc::new(Shared {
            executable: Mutex::new(executable),
            handle,
            stream: stream.clone(),
        })))
    }
}

impl DeviceGraph {
    /// Declares `cudaGraphLaunch` and its streams for NVRTC, which has no `cuda_runtime.h`. Put it before
    /// your source.
    pub const HEADER: &str = include_str!("device_launch.h");

    /// Takes on the parameters of `graph`, which has the same nodes and edges, and uploads it again.
    ///
    /// It first waits for its context's work. Meanwhile, launchers on other threads wait for it.
    pub fn update(&self, graph: &Graph) -> Result<()> {
        enter(self.context(), "change a graph")?;
        let _no_launch = UPDATING.write().unwrap_or_else(PoisonError::into_inner);
        let mut executable = lock(&self.0.executable);
        let capturing =
            || Error::invalid("cannot update a device-launch graph while another thread is capturing");
        wait_until_idle(self.context()).ok_or_else(capturing)??;
        // The copy on the device points at the old graph's memory until an upload succeeds.
        let old = executable.graph().clone();
        executable.update(graph)?;
        upload(&executable, &self.0.stream).inspect_err(|_| mem::forget(old))
    }

    pub(in crate::cuda) fn context(&self) -> &Arc<CudaContext> {
        self.0.stream.context()
    }

    pub(in crate::cuda) fn handle(&self) -> u64 {
        self.0.handle
    }
}

/// It waits, so that a launcher on any stream finds the graph there.
fn upload(executable: &Executable, stream: &CudaStream) -> Result<()> {
    // SAFETY: both handles are alive.
    unsafe {
        sys::cuGraphUpload(executable.raw(), stream.cu_stream()).doing("upload a graph")?;
        sys::cuStreamSynchronize(stream.cu_stream()).doing("upload a graph")
    }
}

impl fmt::Debug for DeviceGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceGraph({:#x})", self.0.handle)
    }
}
