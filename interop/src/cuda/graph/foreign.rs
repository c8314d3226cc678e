//! Graphs that the driver holds and this crate did not describe.

use std::{
    collections::HashMap,
    ffi::CStr,
    mem, ptr,
    sync::{Arc, Mutex},
};

use cudarc::driver::{CudaContext, sys};

use super::{
    Kind, NodeOutline, Op, Outline, Work,
    rules::{self, Setting},
};
use crate::{
    Error, Result,
    cuda::{
        Doing,
        context::{Handle, driver_version, enter},
        kernel::function_name,
    },
};

type ListDependencies =
    unsafe extern "C" fn(sys::CUgraphNode, *mut sys::CUgraphNode, *mut usize) -> sys::CUresult;

pub(in crate::cuda) struct Foreign {
    pub(super) context: Arc<CudaContext>,
    pub(super) outline: Outline,
    /// The driver lets one thread use a graph at a time.
    pub(super) raw: Mutex<Handle<sys::CUgraph>>,
}

impl Work {
    /// Runs a copy of a graph that was made elsewhere, such as by PyTorch, as a child.
    ///
    /// # Safety
    ///
    /// `graph` is a live graph of `context` that no other thread is using. It is safe to run, and
    /// what it points at lasts as long as any executable with this node: see [`Self::holding`].
    pub unsafe fn from_raw_graph(context: &Arc<CudaContext>, graph: sys::CUgraph) -> Result<Self> {
        let name = "raw graph";
        enter(context, "take a raw graph")?;
        // SAFETY: the caller's promise, and the copy is ours.
        unsafe {
            let outline = outline_of(&read(graph)?, name, context)?;
            let copy = Handle::create(|copy| sys::cuGraphClone(copy, graph), sys::cuGraphDestroy);
            Ok(Self::foreign(name, context, outline, copy.doing("copy a raw graph")?))
        }
    }

    pub(super) fn foreign(
        name: &str,
        context: &Arc<CudaContext>,
        outline: Outline,
        raw: Handle<sys::CUgraph>,
    ) -> Self {
        Self::new(
            name,
            Op::Foreign(Arc::new(Foreign { context: context.clone(), outline, raw: Mutex::new(raw) })),
        )
    }
}

/// The outline of nodes from [`read`], which must suit a child called `name`.
pub(super) fn outline_of(
    nodes: &[(sys::CUgraphNode, NodeOutline)],
    name: &str,
    context: &CudaContext,
) -> Result<Outline> {
    let outline =
        Outline { nodes: nodes.iter().map(|(_, node)| node.clone()).collect(), ..Outline::default() };
    rules::check(&outline, Setting::child(name), context.cu_ctx() as usize, driver_version())
        .map(|()| outline)
}

/// A graph's nodes, with the outline of each.
///
/// # Safety
///
/// `graph` is live, and no other thread is using it.
pub(super) unsafe fn read(graph: sys::CUgraph) -> Result<Vec<(sys::CUgraphNode, NodeOutline)>> {
    // SAFETY: the caller's promise, and `listed` gives room for as many as it says.
    let nodes = listed(|nodes, count| unsafe { sys::cuGraphGetNodes(graph, nodes, count) })?;
    let indices: HashMap<_, _> = nodes.iter().copied().zip(0..).collect();
    let read_node = |&node: &sys::CUgraphNode| {
        // SAFETY: the node is the graph's, and each list has room for `count`. Only the newer call
        // can list an edge that has data, and only where it is given room for that too.
        unsafe {
            let after = listed(|nodes, count| {
                if driver_version() < (12, 3) {
                    // By name, because `cudarc` has no such function where it is built for CUDA 13.
                    return sys::culib()
                        .get::<ListDependencies>(b"cuGraphNodeGetDependencies")
                        .map_or(sys::CUresult::CUDA_ERROR_NOT_SUPPORTED, |list| list(node, nodes, count));
                }
                let mut data: Vec<sys::CUgraphEdgeData> = vec![mem::zeroed(); *count];
                let data = if nodes.is_null() { ptr::null_mut() } else { data.as_mut_ptr() };
                sys::cuGraphNodeGetDependencies_v2(node, nodes, data, count)
            })?;
            let after = after.iter().filter_map(|earlier| indices.get(earlier).copied()).collect();
            Ok((node, NodeOutline { after, ..describe(node)? }))
        }
    };
    nodes.iter().map(read_node).collect()
}

/// Calls `list` once to count, and once to fill.
fn listed(
    list: impl Fn(*mut sys::CUgraphNode, &mut usize) -> sys::CUresult,
) -> Result<Vec<sys::CUgraphNode>> {
    let mut count = 0;
    list(ptr::null_mut(), &mut count).doing("read a graph")?;
    let mut nodes = vec![ptr::null_mut(); count];
    if count > 0 {
        list(nodes.as_mut_ptr(), &mut count).doing("read a graph")?;
    }
    Ok(nodes)
}

/// # Safety
///
/// `node` is live.
unsafe fn describe(node: sys::CUgraphNode) -> Result<NodeOutline> {
    use Kind::*;
    /// By the number of the driver's node type. Which conditional a node is, the driver does not say.
    const KINDS: [Kind; 14] = [
        Kernel,
        Copy,
        Fill,
        Host,
        Child,
        Empty,
        EventWait,
        EventRecord,
        SemaphoreSignal,
        SemaphoreWait,
        Allocate,
        Free,
        Other,
        If,
    ];
    let mut number = 0u32;
    // SAFETY: the output has the enum's size. It is a number because a newer driver has more types.
    unsafe { sys::cuGraphNodeGetType(node, (&raw mut number).cast()) }.doing("read a graph")?;
    let kind = KINDS.get(number as usize).copied().unwrap_or(Other);
    let mut outline = NodeOutline::new(kind.name(), kind);
    match kind {
        Kernel => {
            // SAFETY: the caller's promise.
            outline.name = unsafe { kernel_name(node) }.unwrap_or(outline.name);
            outline.kernel = Some(outline.name.clone());
        }
        Child => {
            let mut child = ptr::null_mut();
            // SAFETY: the node is a child, and owns the graph that it gives.
            let nodes = unsafe {
                sys::cuGraphChildGraphNodeGetGraph(node, &mut child).doing("read a graph")?;
                read(child)?
            };
            outline.bodies =
                vec![Outline { nodes: nodes.into_iter().map(|it| it.1).collect(), ..Outline::default() }];
        }
        If => {
            return Err(Error::invalid(
                "a graph made elsewhere has a conditional node, and a child takes none",
            ));
        }
        _ => {}
    }
    Ok(outline)
}

/// # Safety
///
/// `node` is a live kernel node.
unsafe fn kernel_name(node: sys::CUgraphNode) -> Option<String> {
    // SAFETY: the caller's promise. The struct holds integers and pointers, and the driver has the
    // last call from 12.3 on, which gives a C string where it succeeds.
    unsafe {
        let mut parameters = mem::zeroed::<sys::CUDA_KERNEL_NODE_PARAMS>();
        let mut name = ptr::null();
        sys::cuGraphKernelNodeGetParams_v2(node, &mut parameters).result().ok()?;
        if !parameters.func.is_null() {
            return function_name(parameters.func);
        }
        (driver_version() >= (12, 3) && sys::cuKernelGetName(&mut name, parameters.kern).result().is_ok())
            .then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}
