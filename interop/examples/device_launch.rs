//! A kernel launches a graph, which adds 2 and 3.

mod common;

use cugraft_interop::{
    cuda::{Buffer, Graph, GraphHandle, Kernel, Outcome},
    cudarc::driver::LaunchConfig,
};

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("device_launch.cu"))?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: the signature is the source's, and it writes one value.
    let add: Kernel<fn(i32, i32, *mut i32)> =
        unsafe { Kernel::declare(context, module.load_function("add")?) }?;
    // SAFETY: likewise.
    let launch: Kernel<fn(GraphHandle, *mut i32)> =
        unsafe { Kernel::declare(context, module.load_function("launch")?) }?;
    let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    let sum = Buffer::zeroed(stream, 1)?;
    let status = Buffer::from_values(stream, &[-1])?;

    let mut adder = Graph::new();
    adder.then(add.call(one, (2, 3, &sum)))?;
    let adder = adder.instantiate_for_device(stream)?;

    // The kernel that launches a graph must itself be in one.
    let mut launcher = Graph::new();
    launcher.then(launch.call(one, (&adder, &status)))?;
    launcher.instantiate(context)?.launch(stream)?;

    assert_eq!((status.to_vec()?, sum.to_vec()?), (vec![0], vec![5]));
    println!("2 + 3 = {}", sum.to_vec()?[0]);
    Ok(())
}
