//! Scratch memory from allocation nodes, which exists only while the graph needs it.

mod common;

use cugraft_interop::{
    cuda::{Buffer, Graph, Kernel, Outcome, Work},
    cudarc::driver::LaunchConfig,
};

const N: u64 = 1 << 16;

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("scratch.cu"))?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: the signature is the source's, and the array has a value for each thread.
    let square: Kernel<fn(*mut u64)> = unsafe { Kernel::declare(context, module.load_function("square")?) }?;
    // SAFETY: likewise.
    let add_up: Kernel<fn(*const u64, *mut u64)> =
        unsafe { Kernel::declare(context, module.load_function("add_up")?) }?;
    let all = LaunchConfig::for_num_elems(N as u32);
    let total = Buffer::zeroed(stream, 1)?;

    let mut graph = Graph::new();
    let squares = graph.allocate(&[], N as usize)?;
    let squared = graph.add(&[], square.call(all, (&squares,)))?;
    let cleared = graph.add(&[], Work::fill(&total, 0))?;
    graph.add(&[squared, cleared], add_up.call(all, (&squares, &total)))?;
    // The edges from the allocation, and to this, follow from the nodes that use the memory.
    graph.free(squares)?;

    let mut executable = graph.instantiate(context)?;
    (0..3).try_for_each(|_| executable.launch(stream))?;
    assert_eq!(total.to_vec()?, [(N - 1) * N * (2 * N - 1) / 6]);
    println!("the squares below {N} add up to {}", total.to_vec()?[0]);
    Ok(())
}
