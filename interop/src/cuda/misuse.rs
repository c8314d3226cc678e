//! Mistakes that must not compile. Each has a twin that differs only in the mistake and must compile,
//! so that none can pass by failing for another reason.

macro_rules! twins {
    ($($name:ident: $right:literal, $wrong:literal;)*) => {$(
        #[doc = twins!(@test "no_run", $right)]
        #[doc = twins!(@test "compile_fail", $wrong)]
        mod $name {}
    )*};
    (@test $how:literal, $code:literal) => {
        concat!(
            "```", $how, "\n",
            "use std::{rc::Rc, sync::Arc};\n",
            "use cugraft_interop::{cuda::*, cudarc::driver::*};\n",
            "fn run(stream: &Arc<CudaStream>, scale: Kernel<fn(*mut f32, f32)>,\n",
            "all: LaunchConfig) -> Outcome {\n",
            "let context = stream.context();\n",
            "let mut graph = Graph::new();\n",
            "let floats = Buffer::<f32>::zeroed(stream, 4)?;\n",
            $code,
            ";\nOk(()) }\n```\n"
        )
    };
}

twins! {
    a_missing_argument: "scale.call(all, (&floats, 2.0))", "scale.call(all, (&floats,))";
    an_argument_of_another_type: "scale.call(all, (&floats, 2.0f32))", "scale.call(all, (&floats, 2.0f64))";
    a_buffer_of_another_type:
        "scale.call(all, (&Buffer::<f32>::zeroed(stream, 4)?, 2.0))",
        "scale.call(all, (&Buffer::<u32>::zeroed(stream, 4)?, 2.0))";
    a_slice_that_the_graph_cannot_hold:
        "scale.call(all, (&Buffer::adopt(stream.alloc_zeros::<f32>(4)?)?, 2.0))",
        "scale.call(all, (&stream.alloc_zeros::<f32>(4)?, 2.0))";
    an_address_for_a_pointer: "scale.call(all, (&floats, 2.0))", "scale.call(all, (floats.address(), 2.0))";
    host_memory_for_a_kernel:
        "Work::copy(&HostBuffer::<f32>::zeroed(context, 4)?, &floats)",
        "scale.call(all, (&HostBuffer::<f32>::zeroed(context, 4)?, 2.0))";
    a_copy_from_memory_that_can_move:
        "Work::copy(&HostBuffer::<f32>::zeroed(context, 4)?, &floats)",
        "Work::copy(&vec![0f32; 4], &floats)";
    a_copy_between_types:
        "Work::copy(&floats, &floats.cast::<f32>()?)",
        "Work::copy(&floats, &floats.cast::<u32>()?)";
    scratch_after_its_free:
        "let it = graph.allocate(&[], 4)?; graph.then(Work::fill(&it, 0u8))?; graph.free(it)?",
        "let it = graph.allocate(&[], 4)?; graph.free(it)?; graph.then(Work::fill(&it, 0u8))?";
    a_callback_that_borrows:
        "let text = String::new(); Work::host(move || Ok(println!(\"{text}\")))",
        "let text = String::new(); Work::host(|| Ok(println!(\"{text}\")))";
    a_callback_tied_to_its_thread:
        "let it = Arc::new(1); Work::host(move || Ok(println!(\"{it}\")))",
        "let it = Rc::new(1); Work::host(move || Ok(println!(\"{it}\")))";
    launching_before_instantiating: "graph.instantiate(context)?.launch(stream)?", "graph.launch(stream)?";
    a_host_graph_for_a_kernel_to_launch:
        "|it: Kernel<fn(GraphHandle)>| it.call(all, (&graph.instantiate_for_device(stream).unwrap(),))",
        "|it: Kernel<fn(GraphHandle)>| it.call(all, (&graph.instantiate(context).unwrap(),))";
    a_loop_without_a_cap:
        "Work::while_loop(&floats.cast()?, 10, |_| Ok(()))?",
        "Work::while_loop(&floats.cast()?, |_| Ok(()))?";
    changing_a_graph_inside_its_capture:
        "graph.capture(&[], stream, || Ok(drop(Graph::new().then(Work::empty()))))?",
        "graph.capture(&[], stream, || Ok(drop(graph.then(Work::empty()))))?";
    declaring_a_kernel_in_safe_code:
        "|it: CudaFunction| unsafe { Kernel::<fn()>::declare(context, it) }",
        "|it: CudaFunction| Kernel::<fn()>::declare(context, it)";
}
