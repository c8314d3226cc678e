//! What a test needs to make a ring of its own.

use std::sync::Arc;

use cugraft::Backend;
use cugraft_interop::{
    Kernels, Launch, Plan, Ring, RingOptions,
    cuda::{self, Driver},
    vulkan::{Device, Instance},
};
use cugraft_kernels::{Compiler, CpuModule, Request, Sources};

/// A validated Vulkan device, and these kernels of a file in `kernels/`, each with its threads in a block.
///
/// # Safety
///
/// As for [`Kernels::cuda`].
pub unsafe fn open(backend: Backend, file: &str, kernels: &[(&str, u32)]) -> (Arc<Device>, Kernels) {
    let mut request = Request::new();
    kernels.iter().for_each(|&(name, threads)| _ = request.kernel(name, threads));
    let sources = Sources::from_text(file, &super::read(&format!("kernels/{file}")));
    // SAFETY: the caller's promise.
    (device(backend), unsafe { load(backend, &sources, &request) })
}

/// A validated Vulkan device that shares memory with the back end.
pub fn device(backend: Backend) -> Arc<Device> {
    let instance = Instance::new(&[], true).unwrap();
    let adapters = instance.adapters().unwrap();
    if backend == Backend::Cpu {
        return Device::open(&instance, &adapters[0], false).unwrap();
    }
    let gpu = Driver::load().unwrap().unwrap().devices[0].uuid;
    let adapter = adapters.iter().find(|adapter| adapter.can_share_with(gpu));
    Device::open(&instance, adapter.expect("no Vulkan device pairs with the GPU"), false).unwrap()
}

/// A ring with no plan and no kernels.
pub fn empty(backend: Backend, device: &Arc<Device>, options: &RingOptions) -> Ring {
    let gpu = (backend == Backend::Cuda).then(|| cuda::Device::first().unwrap());
    Ring::new(device, Kernels::none(gpu.as_ref()), &Plan::new(), options).unwrap()
}

/// Compiles kernels for the back end, and loads them.
///
/// # Safety
///
/// As for [`Kernels::cuda`].
pub unsafe fn load(backend: Backend, sources: &Sources, request: &Request) -> Kernels {
    if backend == Backend::Cpu {
        let program = Compiler::for_cpu().unwrap().compile(sources, request).unwrap();
        // SAFETY: the kernels are the project's own.
        let module = unsafe { CpuModule::load(&program) }.unwrap();
        let kernels = program.kernels().iter().map(|kernel| module.kernel(kernel).unwrap()).map(|kernel| {
            Box::new(move |it: &Launch| {
                // SAFETY: the caller's promise.
                unsafe { kernel.launch(it.grid, it.block, 0, &it.arguments) }.map_err(|e| e.to_string())
            }) as _
        });
        return Kernels::cpu(kernels.collect());
    }
    let driver = Driver::load().unwrap().unwrap();
    let gpu = &driver.devices[0];
    let program =
        Compiler::for_gpu(gpu.architecture, driver.version.0).unwrap().compile(sources, request).unwrap();
    let entries: Vec<_> =
        program.kernels().iter().map(|kernel| (kernel.image, kernel.entry.as_str())).collect();
    // SAFETY: NVRTC made the cubin, and the caller vouches for the rest.
    unsafe { Kernels::cuda(&cuda::Device::open(gpu).unwrap(), program.images(), &entries) }.unwrap()
}
