//! A solver that stops on its residual: a WHILE node, so the host launches once and reads nothing back.

mod common;

use cugraft_interop::{
    cuda::{Buffer, Graph, Kernel, Outcome, Work},
    cudarc::driver::LaunchConfig,
};

const TOLERANCE: f64 = 1e-9;

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("solver.cu"))?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: the signature is the source's, and both arrays have a value for each thread.
    let sweep = unsafe {
        Kernel::<fn(*const f64, *mut f64, f64, *mut u32)>::declare(context, module.load_function("sweep")?)
    }?;
    let x = Buffer::zeroed(stream, 1024)?;
    let next = Buffer::zeroed(stream, 1024)?;
    let unsolved = Buffer::zeroed(stream, 1)?;

    let mut graph = Graph::new();
    graph.then(Work::fill(&unsolved, 1))?;
    let solve = graph.then(Work::while_loop(&unsolved, 1000, |body| {
        body.then(Work::fill(&unsolved, 0))?;
        body.then(sweep.call(LaunchConfig::for_num_elems(1024), (&x, &next, TOLERANCE, &unsolved)))?;
        body.then(Work::copy(&next, &x))?;
        Ok(())
    })?)?;
    let mut executable = graph.instantiate(context)?;
    executable.launch(stream)?;

    // The residual starts at 1 and halves in each sweep, so the 31st is the first to find it below 1e-9.
    let sweeps = executable.iterations(solve)?;
    let x = [vec![0.0], x.to_vec()?, vec![0.0]].concat();
    let residual = x.windows(3).map(|x| (1.0 + x[0] + x[2] - 4.0 * x[1]).abs()).fold(0.0, f64::max);
    println!("{sweeps} sweeps leave a residual of {residual:.1e}");
    assert!(sweeps == 31 && residual < TOLERANCE);
    Ok(())
}
