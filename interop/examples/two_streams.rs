//! Three kernels on two streams that wait on each other, for 1,024 iterations. An iteration number
//! and a matrix change, and an array is carried forward. A captured graph does it in two ways, by node
//! updates and by a parameter block, and both must equal the plain streams' result.

mod common;

use cugraft_interop::{
    cuda::{Buffer, Graph, HostBuffer, Kernel, Outcome, Work},
    cudarc::driver::LaunchConfig,
};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Inputs {
    iteration: u32,
    matrix: [u32; 4],
}

fn inputs(iteration: u32) -> Inputs {
    Inputs { iteration, matrix: [2 * iteration + 1, iteration, 2, 3] }
}

/// A kernel that takes an `A`, reads one array and writes another.
type Stage<A> = Kernel<fn(A, *const u32, *mut u32)>;

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("two_streams.cu"))?;
    let context = device.context();
    let first = device.stream();
    let second = device.context().new_stream()?;
    // SAFETY: the signatures are those of the source, and each array has a value for each thread.
    let (turn, shift, turn_from_block, shift_from_block, merge) = unsafe {
        (
            Stage::<Inputs>::declare(context, module.load_function("turn_by_value")?)?,
            Stage::<Inputs>::declare(context, module.load_function("shift_by_value")?)?,
            Stage::<*const Inputs>::declare(context, module.load_function("turn_from_block")?)?,
            Stage::<*const Inputs>::declare(context, module.load_function("shift_from_block")?)?,
            Stage::<*const u32>::declare(context, module.load_function("merge")?)?,
        )
    };
    let all = LaunchConfig::for_num_elems(1024);
    let start = Vec::from_iter(0..1024);
    let state = Buffer::from_values(first, &start)?;
    let turned = Buffer::zeroed(first, 1024)?;
    let shifted = Buffer::zeroed(first, 1024)?;
    let by_value =
        |k| [turn.call(all, (inputs(k), &state, &turned)), shift.call(all, (inputs(k), &state, &shifted))];
    let iterate = |[turn, shift]: [Work; 2]| -> Outcome {
        second.join(first)?;
        turn.launch(first)?;
        shift.launch(&second)?;
        first.join(&second)?;
        Ok(merge.call(all, (&turned, &shifted, &state)).launch(first)?)
    };
    let take_result = || state.to_vec().and_then(|result| state.write(&start).map(|()| result));

    (0..1024).try_for_each(|k| iterate(by_value(k)))?;
    let expected = take_result()?;
    assert_ne!(expected, start);

    // Node updates: one driver call for each node that changes.
    let mut graph = Graph::new();
    let nodes = graph.capture(&[], first, || iterate(by_value(0)))?;
    let mut executable = graph.instantiate(context)?;
    for k in 0..1024 {
        nodes.iter().zip(by_value(k)).try_for_each(|(&node, work)| executable.set(node, work).map(drop))?;
        executable.launch(first)?;
    }
    assert_eq!(take_result()?, expected);

    // A parameter block: a host node writes the next inputs, a copy takes them over, and no node changes.
    let staged = HostBuffer::zeroed(context, 1)?;
    let block = Buffer::zeroed(first, 1)?;
    let mut graph = Graph::new();
    let writer = staged.clone();
    let mut next = (0..).map(inputs);
    graph.then(Work::host(move || Ok(writer.write(next.next().as_slice())?)))?;
    let copied = graph.then(Work::copy(&staged, &block))?;
    graph.capture(&[copied], first, || {
        iterate([
            turn_from_block.call(all, (&block, &state, &turned)),
            shift_from_block.call(all, (&block, &state, &shifted)),
        ])
    })?;
    let mut executable = graph.instantiate(context)?;
    (0..1024).try_for_each(|_| executable.launch(first))?;
    executable.synchronize()?;
    assert_eq!(take_result()?, expected);
    println!("node updates and a parameter block both equal the streams' result");
    Ok(())
}
