//! Launching work on a stream, with no graph.

use cudarc::driver::{CudaStream, sys};

use super::{Addresses, Op, Work, capture, transfer};
use crate::{
    Error, Result, calls,
    cuda::{
        Doing,
        context::{Activity, activity, enter_or_capture},
    },
};

impl Work {
    /// Queues it on `stream`. Inside a [capture](super::Graph::capture), it is recorded instead.
    ///
    /// Host callbacks, child graphs, scratch memory and kernels that launch graphs need a graph.
    /// Work that reaches into another context or is [holding](Self::holding) a value is waited for.
    pub fn launch(&self, stream: &CudaStream) -> Result<()> {
        let name = self.name();
        self.check()?;
        enter_or_capture(stream.context(), format_args!("launch `{name}`"))?;
        if capture::record(self, stream)? {
            return Ok(());
        }
        let is_foreign = self.context().is_some_and(|own| own.cu_ctx() != stream.context().cu_ctx());
        if is_foreign && !matches!(self.op, Op::Copy { .. }) {
            return Err(Error::invalid(format!("`{name}` belongs to another context than the stream")));
        }
        let needs_graph = |what| {
            Err(Error::invalid(format!("`{name}` {what}, so it cannot be launched on a stream"))
                .with_help("add it to a graph, or launch it inside `Graph::capture`"))
        };
        if self.regions().any(|region| region.scratch().is_some()) {
            return needs_graph("uses a graph's scratch memory");
        }
        let addresses = Addresses::default();
        let context = stream.context();
        let stream = stream.cu_stream();
        // SAFETY: `check` has checked the ranges, and `Kernel::declare` vouches for a call. The driver
        // copies each description now, and freeing what it points at waits for the context.
        let status = unsafe {
            match &self.op {
                Op::Kernel(_) if self.launches_graphs() => {
                    return needs_graph(
                        "launches a graph, which only a kernel that is itself in a graph may do",
                    );
                }
                Op::Kernel(call) => call.with_parameters(&addresses, |p| {
                    calls::count(|calls| &mut calls.kernel_launches);
                    sys::cuLaunchKernel(
                        p.func,
                        p.gridDimX,
                        p.gridDimY,
                        p.gridDimZ,
                        p.blockDimX,
                        p.blockDimY,
                        p.blockDimZ,
                        p.sharedMemBytes,
                        stream,
                        p.kernelParams,
                        p.extra,
                    )
                }),
                Op::Copy { from, to } => match transfer::image_shape(from, to) {
                    Some(_) => sys::cuMemcpy3DAsync_v2(&addresses.copy(from, to), stream),
                    None => sys::cuMemcpyAsync(addresses.of(to), addresses.of(from), to.bytes, stream),
                },
                Op::Fill { to, pattern } => {
                    let fill = addresses.fill(to, pattern);
                    match fill.elementSize {
                        4 => sys::cuMemsetD32Async(fill.dst, fill.value, fill.width, stream),
                        2 => sys::cuMemsetD16Async(fill.dst, fill.value as u16, fill.width, stream),
                        _ => sys::cuMemsetD8Async(fill.dst, fill.value as u8, fill.width, stream),
                    }
                }
                Op::Empty => return Ok(()),
                Op::Record(event) => sys::cuEventRecord(event.cu_event(), stream),
                Op::Wait(event) => sys::cuStreamWaitEvent(stream, event.cu_event(), 0),
                Op::WaitFor(timeline, value) => timeline.with_wait(*value, |p| {
                    sys::cuWaitExternalSemaphoresAsync(p.extSemArray, p.paramsArray, 1, stream)
                }),
                Op::Signal(timeline, value) => {
                    timeline.check_signal(name, *value)?;
                    timeline.note_signal(*value);
                    timeline.with_signal(*value, |p| {
                        sys::cuSignalExternalSemaphoresAsync(p.extSemArray, p.paramsArray, 1, stream)
                    })
                }
                Op::Host(_) => return needs_graph("is a host callback"),
                Op::Child(_) | Op::Foreign(_) | Op::Conditional(_) | Op::Allocate(_) | Op::Free(_) => {
                    return needs_graph("is a part of a graph");
                }
            }
        };
        status.doing(format_args!("launch `{name}`"))?;
        if !self.guards_itself_in(context) && matches!(activity(), Activity::Free) {
            // SAFETY: the stream is alive.
            unsafe { sys::cuStreamSynchronize(stream) }.doing(format_args!("finish `{name}`"))?;
        }
        Ok(())
    }
}
