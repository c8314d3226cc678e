//! An imported timeline semaphore.

use std::{
    fmt, mem,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use cudarc::driver::{CudaContext, sys};

use super::{
    Doing,
    context::{Guarded, Handle, enter},
};
use crate::{Error, Result, os};

/// CUDA's side of a [`SharedTimeline`](crate::SharedTimeline), for [`Work::wait_for`](super::Work::wait_for)
/// and [`Work::signal`](super::Work::signal).
#[derive(Clone)]
pub struct Semaphore(Arc<Guarded<Imported>>);

/// Fields drop in order: CUDA's import, then the other API's semaphore.
struct Imported {
    raw: Handle<sys::CUexternalSemaphore>,
    _exporter: Box<dyn Send + Sync>,
    /// The highest value that CUDA has been asked to signal.
    promised: AtomicU64,
}

impl Semaphore {
    /// Imports a timeline, and keeps `exporter` for as long.
    pub(crate) fn import(
        context: &Arc<CudaContext>,
        handle: os::Handle,
        exporter: impl Send + Sync + 'static,
    ) -> Result<Self> {
        enter(context, "import a semaphore")?;
        // SAFETY: the handle is open, and the two calls are a pair.
        let raw = unsafe {
            Handle::create(
                |raw| sys::cuImportExternalSemaphore(raw, &handle.as_timeline()),
                sys::cuDestroyExternalSemaphore,
            )
        }
        .doing("import Vulkan's semaphore")?;
        handle.imported();
        Ok(Self(Arc::new(Guarded::new(
            context,
            Imported { raw, _exporter: Box::new(exporter), promised: AtomicU64::new(0) },
        ))))
    }

    pub(super) fn context(&self) -> &Arc<CudaContext> {
        self.0.context()
    }

    /// Checks that node `name` may signal `value`. A repeat would let a wait pass before its work is done.
    pub(super) fn check_signal(&self, name: &str, value: u64) -> Result<()> {
        match self.0.promised.load(Ordering::Relaxed) {
            last if value > last => Ok(()),
            last => Err(Error::invalid(format!(
                "node `{name}` signals {value} after {last}, and a timeline must rise"
            ))
            .with_help("before each launch, give the node its next value with `Executable::set`")),
        }
    }

    pub(super) fn note_signal(&self, value: u64) {
        self.0.promised.fetch_max(value, Ordering::Relaxed);
    }

    /// Lends the driver's description of a wait for `value`.
    pub(super) fn with_wait<T>(
        &self,
        value: u64,
        call: impl FnOnce(&sys::CUDA_EXT_SEM_WAIT_NODE_PARAMS) -> T,
    ) -> T {
        // SAFETY: the struct holds integers and pointers, and the driver wants the unused ones zero.
        let mut wait: sys::CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS = unsafe { mem::zeroed() };
        wait.params.fence.value = value;
        let mut raw = self.0.raw.raw();
        call(&sys::CUDA_EXT_SEM_WAIT_NODE_PARAMS { extSemArray: &mut raw, paramsArray: &wait, numExtSems: 1 })
    }

    /// Lends the driver's description of a signal of `value`.
    pub(super) fn with_signal<T>(
        &self,
        value: u64,
        call: impl FnOnce(&sys::CUDA_EXT_SEM_SIGNAL_NODE_PARAMS) -> T,
    ) -> T {
        // SAFETY: the struct holds integers and pointers, and the driver wants the unused ones zero.
        let mut signal: sys::CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = unsafe { mem::zeroed() };
        signal.params.fence.value = value;
        let mut raw = self.0.raw.raw();
        call(&sys::CUDA_EXT_SEM_SIGNAL_NODE_PARAMS {
            extSemArray: &mut raw,
            paramsArray: &signal,
            numExtSems: 1,
        })
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Semaphore")
    }
}
