//! The devices that sessions run on.

use std::{
    ffi::CStr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{
    Kernels, LaunchMode,
    vulkan::{Device, Instance, ValidationLog},
};
use cugraft_kernels::{Compiler, Request, Sources};
use cugraft_render::{
    Raster,
    device::{DrawDevice, KernelDevice},
};

use crate::{
    devices::Compute,
    options::{Backend, Options},
};

/// The device that computes and the device that draws. Opening them takes far longer than a frame, so
/// several [sessions](crate::Session::with_context) can share one context. A clone is the same devices.
#[derive(Clone)]
pub struct Context {
    pub(crate) compute: Compute,
    pub(crate) drawing: DrawDevice,
    no_vulkan_because: Option<Error>,
    /// Looked for when first needed.
    compiler: Arc<OnceLock<Arc<Compiler>>>,
    /// How many programs of cugraft's own it has compiled.
    compiled: Arc<AtomicU64>,
}

impl Context {
    /// Chooses and opens the devices, by the options' `backend`, `device`, `raster` and `validate`.
    pub fn new(options: &Options) -> Result<Self> {
        Self::open(&[], options)
    }

    /// With a display's `extensions`, Vulkan's device gets swapchains if it has them.
    pub(crate) fn open(extensions: &[&CStr], options: &Options) -> Result<Self> {
        if options.validate && options.raster == Raster::Cuda {
            return Err(Error::input(
                "there is nothing to validate, because the `cuda` rasteriser does not use Vulkan",
            ));
        }
        // These two are about Vulkan.
        let needs_vulkan = options.validate || options.launch == LaunchMode::HostCopy;
        let may_use_kernels = options.raster == Raster::Auto && !needs_vulkan;
        if options.raster == Raster::Cuda || may_use_kernels && options.keeps_pictures {
            let compute = Compute::choose(options, &[])?;
            if options.raster == Raster::Cuda || compute.backend() == Backend::Cuda {
                return Self::with_kernels(compute, options, None);
            }
        }
        let vulkan = Instance::new(extensions, options.validate).and_then(|it| Ok((it.adapters()?, it)));
        let (adapters, instance) = match vulkan {
            Err(why) if may_use_kernels => {
                return Self::with_kernels(Compute::choose(options, &[])?, options, Some(why.into()));
            }
            other => other?,
        };
        let compute = Compute::choose(options, &adapters)?;
        if let Some(why) = compute.obstacle_to_vulkan(options, &adapters).filter(|_| may_use_kernels) {
            return Self::with_kernels(compute, options, Some(why));
        }
        let adapter = compute.choose_adapter(options, &adapters)?;
        let vulkan = Device::open(&instance, adapter, !extensions.is_empty() && adapter.has_swapchain)?;
        let drawing = DrawDevice::Vulkan(vulkan);
        Ok(Self {
            compute,
            drawing,
            no_vulkan_because: None,
            compiler: Arc::default(),
            compiled: Arc::default(),
        })
    }

    fn with_kernels(compute: Compute, options: &Options, no_vulkan_because: Option<Error>) -> Result<Self> {
        if let (Backend::Cpu, Some(wanted)) = (compute.backend(), &options.device) {
            return Err(Error::not_found(format!(
                "there is no device `{wanted}`, because the CPU computes and draws"
            )));
        }
        let compiler = Arc::new(compute.compiler()?);
        let (own_compiler, own_compute) = (compiler.clone(), compute.clone());
        let compile =
            move |unit: &str, entry: &str, words| own_compute.load(&own_compiler.shader(unit, entry, words)?);
        let device = KernelDevice::new(
            compute.device_name(),
            compute.memory(),
            &compute.no_kernels()?,
            Box::new(compile),
        );
        let drawing = DrawDevice::Kernels(device.into());
        Ok(Self {
            compute,
            drawing,
            no_vulkan_because,
            compiler: Arc::new(compiler.into()),
            compiled: Arc::default(),
        })
    }

    /// Why Vulkan does not draw, where it would have by default.
    #[doc(hidden)]
    pub fn no_vulkan_because(&self) -> Option<&Error> {
        self.no_vulkan_because.as_ref()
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

    pub(crate) fn validation_log(&self) -> Option<&ValidationLog> {
        self.drawing.vulkan().map(|device| device.instance().validation_log())
    }
}

/// Fails if Vulkan's validation layer has reported anything.
pub fn check_validation(log: Option<&ValidationLog>) -> Result<()> {
    match log.map(ValidationLog::messages).unwrap_or_default().as_slice() {
        [] => Ok(()),
        messages => {
            Err(Error::device(format!("Vulkan's validation layer reports:\n{}", messages.join("\n"))))
        }
    }
}
