//! Compiles shaders as kernels, and keeps them for every session on a device.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use bytemuck::Pod;
use cugraft_error::Result;
use cugraft_interop::{Allocator, Dispatch, Kernels};
use cugraft_shaders::ComputeShader;

/// A compiler needs a deep stack.
const COMPILER_STACK_BYTES: usize = 8 << 20;

/// Compiles and loads a unit, given its text, its entry point and the 64-bit words that this takes.
type Compile = dyn Fn(&str, &str, usize) -> Result<Kernels> + Send + Sync;

/// A shader's name, and its specialisation constants.
type Key = (&'static str, Vec<u32>);

pub struct KernelDevice {
    pub(super) name: String,
    pub(super) memory_bytes: u64,
    pub(super) allocator: Allocator,
    compile: Box<Compile>,
    loaded: Mutex<HashMap<Key, ShaderKernel>>,
}

/// One form of a shader, ready to launch.
#[derive(Clone)]
pub struct ShaderKernel {
    name: &'static str,
    kernels: Arc<Kernels>,
    workgroup: [u32; 3],
}

impl ShaderKernel {
    /// A launch that follows all before it.
    pub fn dispatch(&self, workgroups: [u32; 3], push: &impl Pod) -> Dispatch {
        Dispatch {
            name: self.name,
            kernels: self.kernels.clone(),
            grid: workgroups,
            block: self.workgroup,
            words: bytemuck::pod_collect_to_vec(bytemuck::bytes_of(push)),
            waits: true,
        }
    }
}

/// How many threads a multiprocessor must have the registers for. The passes that wait on memory gain more from
/// threads than they lose by keeping a few values in the cache.
fn resident_threads(shader: &ComputeShader) -> u32 {
    match shader.name {
        "prepare" | "refit" | "legends" | "axes" => 0,
        // Each thread asks for all of a splat's 59 floats at once.
        "project_splats" => 512,
        _ => 1024,
    }
}

impl KernelDevice {
    /// `none` are any kernels of the device.
    pub fn new(name: String, memory_bytes: u64, none: &Kernels, compile: Box<Compile>) -> Self {
        Self { name, memory_bytes, allocator: Allocator::new(none), compile, loaded: Mutex::default() }
    }

    fn loaded(&self) -> MutexGuard<'_, HashMap<Key, ShaderKernel>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The shader with these specialisation constants. Its push constants are a `P`.
    pub fn kernel<P>(&self, shader: &ComputeShader, constants: &[u32]) -> Result<ShaderKernel> {
        let key = (shader.name, constants.to_vec());
        if let Some(kernel) = self.loaded().get(&key) {
            return Ok(kernel.clone());
        }
        let unit = shader.cuda(constants, resident_threads(shader));
        let kernels = (self.compile)(&unit, &shader.entry(), size_of::<P>().div_ceil(size_of::<u64>()))?;
        let kernel = ShaderKernel {
            name: shader.name,
            kernels: kernels.into(),
            workgroup: shader.workgroup(constants),
        };
        Ok(self.loaded().entry(key).or_insert(kernel).clone())
    }

    /// As [`Self::kernel`] for each, with a thread for each.
    pub(crate) fn kernels<P>(&self, wanted: &[(&ComputeShader, &[u32])]) -> Result<Vec<ShaderKernel>> {
        thread::scope(|scope| {
            let start = |&(shader, constants): &(_, _)| {
                let builder = thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
                let started = builder.spawn_scoped(scope, move || self.kernel::<P>(shader, constants));
                // With no thread to be had, this one does the work.
                started.map_err(|_| (shader, constants))
            };
            let started: Vec<_> = wanted.iter().map(start).collect();
            let finish = |started: std::result::Result<thread::ScopedJoinHandle<_>, _>| match started {
                Ok(thread) => thread.join().expect("a compile does not panic"),
                Err((shader, constants)) => self.kernel::<P>(shader, constants),
            };
            started.into_iter().map(finish).collect()
        })
    }
}
