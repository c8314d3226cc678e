//! What a test needs to make a ring of its own.

use std::sync::Arc;

use cugraft::Backend;
use cugraft_interop::{
    Kernels, Launch,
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
    let instance = Instance::new(&[], true).unwrap();
    let adapters = instance.adapters().unwrap();
    let mut request = Request::new();
    kernels.iter().for_each(|&(name, threads)| _ = request.kernel(name, threads));
    let compile = |compiler: Compiler| {
        compiler
            .compile(&Sources::from_text(file, &super::read(&format!("kernels/{file}"))), &request)
            .unwrap()
    };
    if backend == Backend::Cpu {
        let program = compile(Compiler::for_cpu().unwrap());
        // SAFETY: the kernels are the tests' own.
        let module = unsafe { CpuModule::load(&program) }.unwrap();
        let kernels = program.kernels().iter().map(|kernel| module.kernel(kernel).unwrap()).map(|kernel| {
            Box::new(move |it: &Launch| {
                // SAFETY: the caller's promise.
                unsafe { kernel.launch(it.grid, it.block, 0, &it.arguments) }.map_err(|e| e.to_string())
            }) as _
        });
        return (Device::open(&instance, &adapters[0], false).unwrap(), Kernels::cpu(kernels.collect()));
    }
    let driver = Driver::load().unwrap().unwrap();
    let gpu = &driver.devices[0];
    let adapter = adapters
        .iter()
        .find(|adapter| adapter.can_share_with(gpu.uuid))
        .expect("no Vulkan device pairs with the GPU");
    let program = compile(Compiler::for_gpu(gpu.architecture, driver.version.0).unwrap());
    let entries: Vec<_> =
        program.kernels().iter().map(|kernel| (kernel.image, kernel.entry.as_str())).collect();
    // SAFETY: NVRTC made the cubin, and the caller vouches for the rest.
    let kernels = unsafe { Kernels::cuda(&cuda::Device::open(gpu).unwrap(), program.images(), &entries) };
    (Device::open(&instance, adapter, false).unwrap(), kernels.unwrap())
}
