//! Each kind of node does its job, in order.

use std::{ptr, sync::Arc, thread};

use cudarc::driver::{PushKernelArg, sys};
use cugraft_interop::cuda::{Buffer, Device, Graph, HostBuffer, Kind, Outcome, Work};

use super::{Gpu, chain, extend, take, tests, threads};
use crate::support::assert_contains;

tests![
    copies_go_in_every_direction,
    fills_have_every_width,
    a_programmatic_edge_lets_a_kernel_start_early,
    a_host_node_runs_between_its_neighbours,
    children_and_raw_graphs_run_in_place,
    events_order_a_graph_and_a_stream,
    nodes_run_in_two_contexts,
    cudarc_and_this_crate_share_buffers,
    a_thread_with_no_context_can_do_everything,
    an_outline_has_kernel_names_and_times,
];

fn copies_go_in_every_direction(gpu: &Gpu) -> Outcome {
    let values: Vec<u32> = (0..1001).map(|i| i * i).collect();
    let [first, second, last] = [(); 3].map(|()| HostBuffer::zeroed(&gpu.context, 1001).unwrap());
    let (near, far) = (Buffer::zeroed(&gpu.stream, 1001)?, Buffer::zeroed(&gpu.stream, 1003)?);
    let middle = far.slice(1..1002)?;
    let copies = [
        Work::copy(&first, &second),
        Work::copy(&second, &near),
        Work::copy(&near, &middle),
        Work::copy(&middle, &last),
    ];
    first.write(&values)?;
    gpu.run(&chain(copies.clone()))?;
    assert_eq!((last.to_vec(), far.to_vec()?), (values.clone(), [&[0], &values[..], &[0]].concat()));
    first.write(&[7; 1001])?;
    copies.iter().try_for_each(|copy| copy.launch(&gpu.stream))?;
    gpu.stream.synchronize()?;
    assert_eq!(last.to_vec(), [7; 1001]);
    Ok(())
}

fn a_programmatic_edge_lets_a_kernel_start_early(gpu: &Gpu) -> Outcome {
    let append = gpu.kernel::<fn(*mut u32, u32, *mut u32)>("append_late")?;
    let (value, starts) = (gpu.word(0), Buffer::<u32>::zeroed(&gpu.stream, 4)?);
    let links = [1, 2, 3].map(|digit| append.call(threads(1), (&value, digit, &starts)));
    // SAFETY: the kernel waits before it writes the value, and what it reads before that may be stale.
    gpu.run(&chain(links.map(|link| unsafe { link.programmatic() })))?;
    assert_eq!(value.to_vec()?, [123]);
    assert_eq!(starts.to_vec()?[2], 0, "the second kernel started only when the first had ended");
    Ok(())
}

fn fills_have_every_width(gpu: &Gpu) -> Outcome {
    for in_graph in [true, false] {
        let bytes = Buffer::<u8>::zeroed(&gpu.stream, 26)?;
        let fills = [
            Work::fill(&bytes.slice(1..4)?, 9),
            Work::fill(&bytes.slice(4..8)?.cast()?, 0x0201u16),
            Work::fill(&bytes.slice(8..16)?.cast()?, 0x0605_0403u32),
            Work::fill(&bytes.slice(16..24)?.cast()?, u64::MAX),
        ];
        match in_graph {
            true => gpu.run(&chain(fills))?,
            false => fills.iter().try_for_each(|fill| fill.launch(&gpu.stream))?,
        }
        assert_eq!(
            bytes.to_vec()?,
            [&[0, 9, 9, 9, 1, 2, 1, 2, 3, 4, 5, 6, 3, 4, 5, 6][..], &[255; 8], &[0; 2]].concat()
        );
    }
    Ok(())
}

fn a_host_node_runs_between_its_neighbours(gpu: &Gpu) -> Outcome {
    let (word, staged) = (gpu.word(0), HostBuffer::zeroed(&gpu.context, 1)?);
    let held = staged.clone();
    let on_host = Work::host(move || Ok(held.write(&[10 * held.to_vec()[0] + 2])?));
    let (out, back) = (Work::copy(&word, &staged), Work::copy(&staged, &word));
    let graph =
        chain([gpu.pause(), gpu.append(&word, 1), out, on_host, back, Work::empty(), gpu.append(&word, 3)]);
    let mut executable = graph.instantiate(&gpu.context)?;
    (0..2).try_for_each(|_| executable.launch(&gpu.stream))?;
    drop((graph, staged, executable));
    assert_eq!(take(&word), 123_123);
    Ok(())
}

fn children_and_raw_graphs_run_in_place(gpu: &Gpu) -> Outcome {
    let (word, function, mut raw) = (gpu.word(0), gpu.module.load_function("append")?, ptr::null_mut());
    gpu.stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
    super::refused(gpu.append(&word, 9).launch(&gpu.stream), &["a capture that would not hold its memory"]);
    // SAFETY: the arguments suit the kernel, the raw graph is this test's, and `word` outlives the run.
    let foreign = unsafe {
        gpu.stream.launch_builder(&function).arg(&word).arg(&4u32).launch(threads(1))?;
        sys::cuStreamEndCapture(gpu.stream.cu_stream(), &mut raw).result()?;
        let foreign = Work::from_raw_graph(&gpu.context, raw)?;
        sys::cuGraphDestroy(raw).result()?;
        foreign
    };
    let child = Work::child(&chain([gpu.pause(), gpu.append(&word, 2), gpu.append(&word, 3)]));
    let graph = chain([gpu.append(&word, 1), child.clone(), foreign, Work::child(&chain([child]))]);
    gpu.run(&graph)?;
    assert_eq!(take(&word), 123_423);
    assert_eq!(graph.outline().nodes[2].bodies[0].nodes[0].kernel.as_deref(), Some("append"));
    Ok(())
}

fn events_order_a_graph_and_a_stream(gpu: &Gpu) -> Outcome {
    let (word, other) = (gpu.word(0), gpu.context.new_stream()?);
    let [before, after] = [(); 2].map(|()| Arc::new(gpu.context.new_event(None).unwrap()));
    let graph = chain([
        Work::wait(&before),
        gpu.append(&word, 2),
        gpu.pause(),
        gpu.append(&word, 3),
        Work::record(&after),
    ]);
    let mut executable = graph.instantiate(&gpu.context)?;
    [gpu.pause(), gpu.append(&word, 1), Work::record(&before)].iter().try_for_each(|it| it.launch(&other))?;
    executable.launch(&gpu.stream)?;
    [Work::wait(&after), gpu.append(&word, 4)].iter().try_for_each(|it| it.launch(&other))?;
    other.synchronize()?;
    assert_eq!(take(&word), 1234);
    Ok(())
}

fn nodes_run_in_two_contexts(gpu: &Gpu) -> Outcome {
    let other = gpu.second();
    let (here, there) = (gpu.word(0), other.word(9));
    let mut graph = chain([gpu.append(&here, 1), Work::copy(&here, &there), other.pause()]);
    let middle = graph.then(other.append(&there, 2))?;
    extend(&mut graph, [Work::copy(&there, &here), gpu.append(&here, 3), Work::fill(&there, 7)])?;
    let mut executable = graph.instantiate(&gpu.context)?;
    executable.launch(&gpu.stream)?;
    executable.set(middle, other.append(&there, 5))?;
    executable.launch(&gpu.stream)?;
    executable.synchronize()?;
    assert_eq!((take(&here), take(&there)), (123_153, 7));
    Ok(())
}

fn cudarc_and_this_crate_share_buffers(gpu: &Gpu) -> Outcome {
    let own = Device::from_stream(&gpu.stream)?;
    assert_eq!((own.stream(), own.info().uuid), (&gpu.stream, Device::first()?.info().uuid));
    let mut values = Buffer::adopt(own.stream().clone_htod(&[1u32, 2])?)?;
    gpu.run(&chain([gpu.append.call(threads(2), (&values, 5))]))?;
    let function = gpu.module.load_function("append")?;
    // SAFETY: the arguments suit the kernel.
    unsafe { gpu.stream.launch_builder(&function).arg(&mut values).arg(&6u32).launch(threads(2)) }?;
    assert_eq!(gpu.stream.clone_dtoh(&values)?, [156, 256]);
    gpu.stream.memcpy_htod(&[8, 9], &mut values)?;
    assert_eq!(values.to_vec()?, [8, 9]);
    Ok(())
}

fn a_thread_with_no_context_can_do_everything(gpu: &Gpu) -> Outcome {
    fn elsewhere<T: Send>(call: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| scope.spawn(call).join().unwrap())
    }
    let word = elsewhere(|| gpu.word(0));
    elsewhere(|| gpu.append(&word, 1).launch(&gpu.stream))?;
    let mut graph = Graph::new();
    let nodes =
        elsewhere(|| graph.capture(&[], &gpu.stream, || Ok(gpu.append(&word, 9).launch(&gpu.stream)?)))?;
    let mut executable = elsewhere(|| graph.instantiate(&gpu.context))?;
    elsewhere(|| executable.set(nodes[0], gpu.append(&word, 2)))?;
    elsewhere(|| executable.launch(&gpu.stream))?;
    elsewhere(|| executable.synchronize())?;
    elsewhere(|| drop((graph, executable)));
    assert_eq!(elsewhere(move || take(&word)), 12);
    Ok(())
}

fn an_outline_has_kernel_names_and_times(gpu: &Gpu) -> Outcome {
    let word = gpu.word(0);
    let mut executable =
        chain([gpu.append(&word, 1).named("first"), gpu.pause()]).instantiate(&gpu.context)?;
    assert!(executable.outline().nodes.iter().all(|node| node.gpu_time.is_none()));
    executable.set_timing(true)?;
    executable.launch(&gpu.stream)?;
    executable.synchronize()?;
    let outline = executable.outline();
    let (first, pause) = (&outline.nodes[0], &outline.nodes[1]);
    assert_eq!((first.kind, &*first.name, first.kernel.as_deref()), (Kind::Kernel, "first", Some("append")));
    // No GPU counts 20 million cycles in under 4 ms.
    assert!(first.gpu_time.is_some() && pause.gpu_time.unwrap().as_millis() >= 4, "{outline:?}");
    assert_contains(&outline.to_json(), &["\"gpu_us\"", "\"build_us\"", "\"instantiate_us\""]);
    assert_contains(&outline.to_dot(), &["first\\nappend\\n", "instantiated in"]);
    assert_eq!(take(&word), 1);
    Ok(())
}
