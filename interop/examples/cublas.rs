//! A captured cuBLAS call. Each replay multiplies by the Fibonacci matrix once more.

use cudarc::cublas::{CudaBlas, Gemm, GemmConfig, sys};
use cugraft_interop::cuda::{Buffer, Device, Graph, Outcome, Work};

fn main() -> Outcome {
    let device = Device::first()?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: loading NVIDIA's library has no preconditions.
    if !unsafe { sys::is_culib_present() } {
        return Err("cuBLAS is not on the library path".into());
    }
    // With no workspace of its own, cuBLAS would allocate one during the capture.
    let blas = CudaBlas::new(stream.clone())?;
    let workspace = Buffer::<u8>::zeroed(stream, 32 << 20)?;
    // SAFETY: the workspace has that size, and is kept with the handle.
    unsafe { sys::cublasSetWorkspace_v2(*blas.handle(), workspace.address() as _, workspace.len()) }
        .result()?;
    let step = Buffer::from_values(stream, &[1.0, 1.0, 1.0, 0.0])?;
    let power = Buffer::from_values(stream, &[1.0, 0.0, 0.0, 1.0])?;
    let mut product = Buffer::zeroed(stream, 4)?;
    let plain = sys::cublasOperation_t::CUBLAS_OP_N;
    let config = GemmConfig {
        transa: plain,
        transb: plain,
        m: 2,
        n: 2,
        k: 2,
        alpha: 1.0,
        lda: 2,
        ldb: 2,
        beta: 0.0,
        ldc: 2,
    };
    // SAFETY: all three matrices are 2×2.
    let mut multiply = || Ok(unsafe { Gemm::<f64>::gemm(&blas, config, &step, &power, &mut product) }?);
    multiply()?;

    // SAFETY: besides three buffers the call uses only the handle and its workspace, which the work then
    // holds.
    let gemm = unsafe { Work::capture_library(stream, multiply) }?;
    let mut graph = Graph::new();
    graph.then(gemm.named("cuBLAS").holding((blas, workspace)))?;
    graph.then(Work::copy(&product, &power))?;
    let mut executable = graph.instantiate(context)?;

    (0..50).try_for_each(|_| executable.launch(stream))?;
    assert_eq!(power.to_vec()?[1], 12_586_269_025.0);
    println!("the 50th Fibonacci number is {}", power.to_vec()?[1]);
    Ok(())
}
