//! The driver's executable graph, and the calls that change it.

use std::{
    ptr,
    sync::Arc,
    time::{Duration, Instant},
};

use cudarc::driver::{CudaContext, sys};

use super::{Addresses, Op, Work, lower::Source};
use crate::{
    Result,
    cuda::{
        Doing,
        context::{Guarded, Handle},
    },
};

pub(super) struct Instance {
    raw: Guarded<Handle<sys::CUgraphExec>>,
    /// What it was made from. The driver knows its nodes by these, after an update too.
    source: Source,
    /// What it was last updated from, which owns the scratch memory that it now uses.
    latest: Option<Source>,
    pub(super) instantiate_time: Duration,
}

impl Instance {
    pub(super) fn new(context: &Arc<CudaContext>, source: Source, for_device: bool) -> Result<Self> {
        let device_launch = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
        let mut parameters = sys::CUDA_GRAPH_INSTANTIATE_PARAMS {
            flags: if for_device { device_launch.0.into() } else { 0 },
            hUploadStream: ptr::null_mut(),
            hErrNode_out: ptr::null_mut(),
            result_out: sys::CUgraphInstantiateResult::CUDA_GRAPH_INSTANTIATE_SUCCESS,
        };
        let began = Instant::now();
        // SAFETY: the graph and the outputs are valid, and the two calls are a pair.
        let raw = unsafe {
            Handle::create(
                |raw| sys::cuGraphInstantiateWithParams(raw, source.raw.raw(), &mut parameters),
                sys::cuGraphExecDestroy,
            )
        };
        let instantiate_time = began.elapsed();
        let raw =
            raw.doing(format_args!("instantiate a graph{}", source.place_of(parameters.hErrNode_out)))?;
        Ok(Self { raw: Guarded::new(context, raw), source, latest: None, instantiate_time })
    }

    pub(super) fn raw(&self) -> sys::CUgraphExec {
        self.raw.raw()
    }

    /// Takes on another graph's parameters. Where the driver refuses, it gives the graph back with the
    /// reason.
    pub(super) fn update(&mut self, source: Source) -> Option<(Source, String)> {
        /// The driver's struct, with a number for the result because a newer driver has more of them.
        #[repr(C)]
        struct UpdateResultInfo(u32, sys::CUgraphNode, sys::CUgraphNode);
        let mut result_info = UpdateResultInfo(0, ptr::null_mut(), ptr::null_mut());
        // SAFETY: both graphs are ours, and the output has the driver's layout.
        let status =
            unsafe { sys::cuGraphExecUpdate_v2(self.raw(), source.raw.raw(), (&raw mut result_info).cast()) };
        if status.result().is_ok() {
            self.latest = Some(source);
            return None;
        }
        let reason = match result_info.0 {
            2 => "the nodes or edges differ",
            3 => "a node is of another kind",
            4 | 7 => "a kernel changed in a way that the driver cannot follow",
            5 | 8 => "a node changed in a way that the driver cannot follow",
            _ => "the driver cannot update this graph",
        };
        let reason = format!("{reason}{}", source.place_of(result_info.1));
        Some((source, reason))
    }

    /// Changes one node to `work` of its kind. Returns whether the driver did so.
    pub(super) fn set(&mut self, index: usize, work: &Work, addresses: &Addresses) -> bool {
        let raw = self.raw();
        let node = self.source.node(index);
        let context = work.context().unwrap_or(self.raw.context()).cu_ctx();
        // SAFETY: the source graph is alive, the driver checks the node's kind and copies each
        // description now, and the executable keeps what they point at.
        let status = unsafe {
            match &work.op {
                Op::Kernel(call) => {
                    call.with_parameters(addresses, |p| sys::cuGraphExecKernelNodeSetParams_v2(raw, node, p))
                }
                Op::Copy { from, to } => {
                    sys::cuGraphExecMemcpyNodeSetParams(raw, node, &addresses.copy(from, to), context)
                }
                Op::Fill { to, pattern } => {
                    sys::cuGraphExecMemsetNodeSetParams(raw, node, &addresses.fill(to, pattern), context)
                }
                Op::WaitFor(timeline, value) => timeline
                    .with_wait(*value, |p| sys::cuGraphExecExternalSemaphoresWaitNodeSetParams(raw, node, p)),
                Op::Signal(timeline, value) => timeline.with_signal(*value, |p| {
                    sys::cuGraphExecExternalSemaphoresSignalNodeSetParams(raw, node, p)
                }),
                _ => return false,
            }
        };
        status.result().is_ok()
    }

    pub(super) fn set_enabled(&mut self, index: usize, name: &str, is_enabled: bool) -> Result<()> {
        // SAFETY: the source graph is alive, and the driver checks the node's kind.
        unsafe { sys::cuGraphNodeSetEnabled(self.raw(), self.source.node(index), is_enabled.into()) }
            .doing(format_args!("enable or disable node `{name}`"))
    }
}
