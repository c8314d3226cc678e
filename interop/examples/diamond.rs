//! A diamond whose two branches overlap. Each waits to see the other start, which both can do only
//! if they run at once. A tool that runs kernels one at a time, as a sanitizer may, makes it fail.

mod common;

use cugraft_interop::{
    cuda::{Buffer, Graph, HostBuffer, Kernel, Outcome, Work},
    cudarc::driver::LaunchConfig,
};

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("diamond.cu"))?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: the signature is the source's, both buffers have two values, and `side` is 0 or 1.
    let meet: Kernel<fn(*mut u32, *mut u32, u32)> =
        unsafe { Kernel::declare(context, module.load_function("meet")?) }?;
    let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    let flags = Buffer::zeroed(stream, 2)?;
    let met = Buffer::zeroed(stream, 2)?;
    let seen = HostBuffer::zeroed(context, 2)?;

    let mut graph = Graph::new();
    let top = graph.add(&[], Work::fill(&flags, 0))?;
    let left = graph.add(&[top], meet.call(one, (&flags, &met, 0)).named("left"))?;
    let right = graph.add(&[top], meet.call(one, (&flags, &met, 1)).named("right"))?;
    graph.add(&[left, right], Work::copy(&met, &seen))?;

    let mut executable = graph.instantiate(context)?;
    executable.launch(stream)?;
    executable.synchronize()?;
    assert_eq!(seen.to_vec(), [1, 1], "one branch ended before the other began");
    print!("{}", executable.outline().to_dot());
    Ok(())
}
