//! The graph API on a GPU.

mod capturing;
mod changing;
mod control;
mod mistakes;
mod nodes;
mod sharing;

use std::sync::Arc;

use cudarc::{
    driver::{CudaContext, CudaModule, CudaStream, LaunchConfig},
    nvrtc::Ptx,
};
use cugraft_interop::{
    Result,
    cuda::{Buffer, Device, DeviceGraph, DeviceMemory, Driver, Graph, Kernel, Outcome, Signature, Work},
};
use cugraft_kernels::Compiler;

use crate::support::{Need, Suite, assert_contains};

pub const SOURCE: &str = include_str!("kernels.cu");

pub fn add(suite: &mut Suite) {
    let modules =
        [capturing::TESTS, changing::TESTS, control::TESTS, mistakes::TESTS, nodes::TESTS, sharing::TESTS];
    for &(name, test) in modules.into_iter().flatten() {
        let name = name.trim_start_matches("end_to_end::");
        suite.test(name, &[Need::Gpu], move || test(&Gpu::on(Device::first().unwrap().stream())).unwrap());
    }
}

type Test = (&'static str, fn(&Gpu) -> Outcome);

/// Lists a module's tests.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub(super) const TESTS: &[super::Test] = &[$((concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use tests;

struct Gpu {
    context: Arc<CudaContext>,
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    append: Kernel<fn(*mut u32, u32)>,
    add: Kernel<fn(*mut u32, i32)>,
    pause: Kernel<fn(i64)>,
}

impl Gpu {
    fn on(stream: &Arc<CudaStream>) -> Self {
        let (driver, context) = (Driver::load().unwrap().unwrap(), stream.context().clone());
        let compiler =
            Compiler::for_gpu(driver.devices[context.ordinal()].architecture, driver.version.0).unwrap();
        let cubin = compiler.cubin(&format!("{}{SOURCE}", DeviceGraph::HEADER)).unwrap();
        let module = context.load_module(Ptx::from_binary(cubin)).unwrap();
        Self {
            append: declare(&context, &module, "append").unwrap(),
            add: declare(&context, &module, "add").unwrap(),
            pause: declare(&context, &module, "pause").unwrap(),
            stream: stream.clone(),
            context,
            module,
        }
    }

    /// The same GPU in a second context, which stands in for a second GPU.
    fn second(&self) -> Self {
        Self::on(&CudaContext::new_non_primary(self.context.ordinal(), 0).unwrap().new_stream().unwrap())
    }

    fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
        declare(&self.context, &self.module, name)
    }

    fn word(&self, value: u32) -> Buffer<u32> {
        Buffer::from_values(&self.stream, &[value]).unwrap()
    }

    /// Appends a decimal digit to the first value.
    fn append(&self, to: &impl DeviceMemory<u32>, digit: u32) -> Work {
        self.append.call(threads(1), (to, digit))
    }

    fn add(&self, to: &impl DeviceMemory<u32>, amount: i32) -> Work {
        self.add.call(threads(1), (to, amount))
    }

    /// Takes some milliseconds, so that a missing edge after it shows.
    fn pause(&self) -> Work {
        self.pause.call(threads(1), (20_000_000,))
    }

    fn run(&self, graph: &Graph) -> Result<()> {
        let mut executable = graph.instantiate(&self.context)?;
        executable.launch(&self.stream)?;
        executable.synchronize()
    }
}

fn declare<S: Signature>(
    context: &Arc<CudaContext>,
    module: &Arc<CudaModule>,
    name: &str,
) -> Result<Kernel<S>> {
    // SAFETY: the tests launch a kernel only with the source's signature, and with a value for each thread.
    unsafe { Kernel::declare(context, module.load_function(name).unwrap()) }
}

fn threads(count: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (count, 1, 1), shared_mem_bytes: 0 }
}

/// Adds the work to `graph`, one after another.
fn extend<const N: usize>(graph: &mut Graph, works: [Work; N]) -> Result<()> {
    works.into_iter().try_for_each(|work| graph.then(work).map(drop))
}

fn chain<const N: usize>(works: [Work; N]) -> Graph {
    let mut graph = Graph::new();
    extend(&mut graph, works).unwrap();
    graph
}

/// Reads a word, and sets it to 0.
fn take(word: &Buffer<u32>) -> u32 {
    let value = word.to_vec().unwrap()[0];
    word.write(&[0]).unwrap();
    value
}

#[track_caller]
fn refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("it was not refused with {parts:?}") };
    assert_contains(&format!("{error}\n{}", error.help().unwrap_or_default()), parts);
}
