//! Measures what each technique costs, on a chain of 20 one-thread kernels. Host time is the call's.
//! Total time also waits for the GPU, so it holds a launch and a wait. Each is the median of 501.

mod common;

use std::time::{Duration, Instant};

use cugraft_interop::{
    Result,
    cuda::{Buffer, Executable, Graph, HostBuffer, Kernel, Outcome, Update, Work},
    cudarc::driver::{LaunchConfig, PushKernelArg, sys},
};

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("costs.cu"))?;
    let context = device.context();
    let stream = device.stream();
    // SAFETY: the signature is the source's, and it writes one value.
    let bump: Kernel<fn(*mut u32, u32)> = unsafe { Kernel::declare(context, module.load_function("bump")?) }?;
    let counter = Buffer::zeroed(stream, 1)?;
    let yes = Buffer::from_values(stream, &[1])?;
    let staged = HostBuffer::<u32>::zeroed(context, 16)?;
    let block = Buffer::zeroed(stream, 16)?;
    let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    let call = bump.call(one, (&counter, 1));
    let add_chain = |graph: &mut Graph| (0..20).try_for_each(|_| graph.then(call.clone()).map(drop));
    let mut chain = Graph::new();
    let first = chain.then(call.clone())?;
    (1..20).try_for_each(|_| chain.then(call.clone()).map(drop))?;

    println!("{}\n| µs | host | total |\n|---|---|---|", device.info().name);
    // Every row runs 20 kernels, and the counter shows that it did.
    let row = |name: &str, run: &mut dyn FnMut() -> Result<()>| -> Outcome {
        counter.write(&[0])?;
        let mut host = Vec::new();
        let mut total = Vec::new();
        for _ in 0..501 {
            let began = Instant::now();
            run()?;
            host.push(began.elapsed());
            stream.synchronize()?;
            total.push(began.elapsed());
        }
        println!("| {name} | {:.2} | {:.1} |", median(host), median(total));
        assert_eq!(counter.to_vec()?, [20 * 501], "{name}");
        Ok(())
    };
    let function = module.load_function("bump")?;
    let address = counter.address();
    row("20 launches by `cudarc`", &mut || {
        for _ in 0..20 {
            // SAFETY: the arguments suit the kernel.
            unsafe { stream.launch_builder(&function).arg(&address).arg(&1u32).launch(one) }.unwrap();
        }
        Ok(())
    })?;
    row("20 launches by `Work::launch`", &mut || (0..20).try_for_each(|_| call.launch(stream)))?;
    let mut executable = chain.instantiate(context)?;
    for _ in 0..2 {
        row("`cuGraphLaunch`", &mut || {
            // SAFETY: both handles are alive, and the context is current.
            let status = unsafe { sys::cuGraphLaunch(executable.raw(), stream.cu_stream()) };
            assert_eq!(status, sys::CUresult::CUDA_SUCCESS);
            Ok(())
        })?;
        row("`launch`", &mut || executable.launch(stream))?;
    }
    let mut changed = |name, change: &dyn Fn(&mut Executable) -> Result<()>| {
        row(name, &mut || change(&mut executable).and_then(|()| executable.launch(stream)))
    };
    let in_place = |update| assert_eq!(update, Update::InPlace);
    changed("`set`, then `launch`", &|it| it.set(first, call.clone()).map(in_place))?;
    changed("`set_enabled` twice, then `launch`", &|it| {
        it.set_enabled(first, false).and(it.set_enabled(first, true))
    })?;
    changed("`update`, then `launch`", &|it| it.update(&chain).map(in_place))?;
    changed("with `set_timing`", &|it| it.set_timing(true))?;
    changed("`instantiate`, then `launch`", &|it| chain.instantiate(context).map(|new| *it = new))?;

    let built = |name, build: &dyn Fn(&mut Graph) -> Result<()>| {
        let mut graph = Graph::new();
        build(&mut graph)?;
        let mut executable = graph.instantiate(context)?;
        row(name, &mut || executable.launch(stream))
    };
    built("after a copy node", &|graph| {
        graph.then(Work::copy(&staged, &block)).and_then(|_| add_chain(graph))
    })?;
    built("after a host node", &|graph| graph.then(Work::host(|| Ok(()))).and_then(|_| add_chain(graph)))?;
    built("as a child", &|graph| graph.then(Work::child(&chain)).map(drop))?;
    built("inside an IF", &|graph| graph.then(Work::if_then(&yes, add_chain)?).map(drop))?;
    built("as a WHILE of 20 turns", &|graph| {
        graph.then(Work::while_loop(&yes, 20, |body| body.then(call.clone()).map(drop))?).map(drop)
    })?;
    built("between an allocation and a free", &|graph| {
        let scratch = graph.allocate::<u32>(&[], 1 << 20)?;
        add_chain(graph)?;
        graph.then(Work::fill(&scratch, 0))?;
        graph.free(scratch).map(drop)
    })
}
