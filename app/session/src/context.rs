//! The devices that sessions run on.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU64, Ordering},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Kernels,
    vulkan::{Device, Instance, ValidationLog},
};
use cugraft_kernels::{Compiler, Request, Sources};

use crate::{
    devices::Compute,
    options::{Backend, Options},
};

/// The device that computes and the Vulkan device that draws. Opening them takes far longer than a frame, so
/// several [sessions](crate::Session::with_context) can share one context. A clone is the same devices.
#[derive(Clone)]
pub struct Context {
    pub(crate) compute: Compute,
    pub(crate) vulkan: Arc<Device>,
    /// Looked for when first needed.
    compiler: Arc<OnceLock<Arc<Compiler>>>,
    /// How many programs of cugraft's own it has compiled.
    compiled: Arc<AtomicU64>,
}

impl Context {
    /// Chooses and opens the devices, by the options' `backend`, `device` and `validate`.
    pub fn new(options: &Options) -> Result<Self> {
        Self::open(&Instance::new(&[], options.validate)?, options, false)
    }

    pub(crate) fn open(instance: &Arc<Instance>, options: &Options, wants_swapchain: bool) -> Result<Self> {
        let adapters = instance.adapters()?;
        let compute = Compute::choose(options, &adapters)?;
        let adapter = compute.choose_adapter(options, &adapters)?;
        let vulkan = Device::open(instance, adapter, wants_swapchain && adapter.has_swapchain)?;
        Ok(Self { compute, vulkan, compiler: Arc::default(), compiled: Arc::default() })
    }

    pub(crate) fn is_gpu(&self) -> bool {
        self.compute.backend() == Backend::Cuda
    }

    pub(crate) fn compiler(&self) -> Result<&Arc<Compiler>> {
        if let Some(compiler) = self.compiler.get() {
            return Ok(compiler);
        }
        let compiler = self.compute.compiler()?;
        Ok(self.compiler.get_or_init(|| compiler.into()))
    }

    /// Compiles and loads kernels of cugraft's own.
    pub(crate) fn load(&self, sources: &Sources, request: &Request) -> Result<Kernels> {
        self.compiled.fetch_add(1, Ordering::Relaxed);
        self.compute.load(&self.compiler()?.compile(sources, request)?)
    }

    pub(crate) fn compiled_programs(&self) -> u64 {
        self.compiled.load(Ordering::Relaxed)
    }

    pub(crate) fn validation_log(&self) -> &ValidationLog {
        self.vulkan.instance().validation_log()
    }
}

/// Fails if Vulkan's validation layer has reported anything.
pub fn check_validation(log: &ValidationLog) -> Result<()> {
    match log.messages().as_slice() {
        [] => Ok(()),
        messages => {
            Err(Error::device(format!("Vulkan's validation layer reports:\n{}", messages.join("\n"))))
        }
    }
}
