//! Two kernels alternate 20 times. That is captured once and replayed 1,000 times, and timed beside
//! plain launches and beside one kernel fused by hand.

mod common;

use std::time::Instant;

use cugraft_interop::{
    cuda::{Buffer, Graph, Kernel, Outcome},
    cudarc::driver::LaunchConfig,
};

const REPLAYS: u32 = 1000;

fn main() -> Outcome {
    let (device, module) = common::open(include_str!("alternate.cu"))?;
    let context = device.context();
    let stream = device.stream();
    let start: Vec<u32> = (0..4096).collect();
    let values = Buffer::from_values(stream, &start)?;
    let call = |name| -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
        // SAFETY: each takes one pointer, and gets one thread for each value.
        let kernel: Kernel<fn(*mut u32)> = unsafe { Kernel::declare(context, module.load_function(name)?) }?;
        Ok(kernel.call(LaunchConfig::for_num_elems(4096), (&values,)))
    };
    let pair = [call("stretch")?, call("fold")?];
    let fused = call("fused")?;
    let alternate = || pair.iter().cycle().take(40).try_for_each(|work| work.launch(stream));

    let mut graph = Graph::new();
    graph.capture(&[], stream, || Ok(alternate()?))?;
    let mut executable = graph.instantiate(context)?;

    let on_host = |value: u32, _| {
        let value = value.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        value ^ value >> 13
    };
    let expected: Vec<_> = start.iter().map(|&value| (0..20 * REPLAYS).fold(value, on_host)).collect();
    let time = |name: &str, replay: &mut dyn FnMut() -> cugraft_interop::Result<()>| -> Outcome {
        replay()?;
        values.write(&start)?;
        let began = Instant::now();
        (0..REPLAYS).try_for_each(|_| replay())?;
        stream.synchronize()?;
        println!("{name:>16}: {:.1?} a replay", began.elapsed() / REPLAYS);
        assert!(values.to_vec()? == expected, "{name} gave other values");
        Ok(())
    };
    time("40 launches", &mut || alternate())?;
    time("one graph", &mut || executable.launch(stream))?;
    time("one fused kernel", &mut || fused.launch(stream))
}
