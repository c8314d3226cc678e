//! A captured cuFFT call, after a copy from the host.

use std::f32::consts::TAU;

use cudarc::cufft::{CudaFft, sys};
use cugraft_interop::cuda::{Buffer, Device, Graph, HostBuffer, Outcome, Work};

const N: usize = 1024;

fn main() -> Outcome {
    let device = Device::first()?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: loading NVIDIA's library has no preconditions.
    if !unsafe { sys::is_culib_present() } {
        return Err("cuFFT is not on the library path".into());
    }
    let plan = CudaFft::plan_1d(N as i32, sys::cufftType::CUFFT_R2C, 1, stream.clone())?;
    let staged = HostBuffer::zeroed(context, N)?;
    let signal = Buffer::<f32>::zeroed(stream, N)?;
    let mut spectrum = Buffer::adopt(stream.alloc_zeros::<sys::float2>(N / 2 + 1)?)?;
    plan.exec_r2c(&signal, &mut spectrum)?;

    // SAFETY: besides two buffers the call uses only the plan, which the work then holds.
    let transform = unsafe { Work::capture_library(stream, || Ok(plan.exec_r2c(&signal, &mut spectrum)?)) }?;
    let mut graph = Graph::new();
    graph.then(Work::copy(&staged, &signal))?;
    graph.then(transform.named("cuFFT").holding(plan))?;
    let mut executable = graph.instantiate(context)?;

    for cycles in [3, 40, 317] {
        staged.write(&Vec::from_iter((0..N).map(|i| (TAU * (cycles * i % N) as f32 / N as f32).cos())))?;
        executable.launch(stream)?;
        let bins = stream.clone_dtoh(&spectrum)?;
        executable.synchronize()?;
        for (bin, value) in bins.iter().enumerate() {
            let expected = if bin == cycles { N as f32 / 2.0 } else { 0.0 };
            assert!((value.x - expected).hypot(value.y) < 0.01, "bin {bin} of a cosine of {cycles} cycles");
        }
    }
    print!("{}", executable.outline().to_dot());
    Ok(())
}
