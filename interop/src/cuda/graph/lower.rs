//! Gives a graph's nodes to the driver.

use std::{
    collections::HashMap,
    mem, ptr,
    sync::Arc,
    time::{Duration, Instant},
};

use cudarc::{
    driver::{CudaContext, CudaEvent, LaunchConfig, sys},
    nvrtc::Ptx,
};

use super::{
    Addresses, Entry, Graph, Kind, Node, Op, Work,
    control::Conditional,
    host_node::{Failure, HostNode},
};
use crate::{
    Error, Result,
    cuda::{
        Buffer, Doing, Kernel,
        context::{Handle, driver_version, enter},
        timing_event,
    },
    lock,
};

type Raw = sys::CUgraphNode;

/// `decide.ptx`: the handle, the value's address, the counter's, the cap, whether a body has just run, and
/// the addresses of the stop flag and the alarm.
type Decide = Kernel<fn(u64, u64, u64, u32, u32, u64, u64)>;

/// What an executable makes for itself, and keeps from one update to the next.
#[derive(Default)]
pub(super) struct Helpers {
    pub(super) failure: Failure,
    /// By context: the kernel, and for each loop its count of turns and when it last read its stop flag.
    control: HashMap<usize, (Decide, Vec<Buffer<u32>>)>,
}

/// The driver's form of a graph.
pub(super) struct Source {
    pub(super) raw: Handle<sys::CUgraph>,
    /// The driver's node for each of the graph's own, by address.
    nodes: Vec<usize>,
    /// The name behind each of the driver's nodes, at any depth.
    names: HashMap<usize, Arc<str>>,
}

impl Source {
    pub(super) fn node(&self, index: usize) -> Raw {
        self.nodes[index] as Raw
    }

    /// ` at node …`, if the driver's node is known.
    pub(super) fn place_of(&self, node: Raw) -> String {
        self.names.get(&(node as usize)).map_or(String::new(), |name| format!(" at node `{name}`"))
    }
}

/// What a launch of a [`Source`] relies on, and what it leaves to read.
#[derive(Default)]
pub(super) struct Resources {
    pub(super) addresses: Addresses,
    pub(super) host_nodes: Vec<Arc<HostNode>>,
    /// With timing on, the events before and after each of the graph's own nodes.
    pub(super) timers: Vec<[Arc<CudaEvent>; 2]>,
    pub(super) counters: HashMap<Node, Buffer<u32>>,
    /// Whether it holds something whose own drop would not wait for a launch.
    pub(super) must_be_waited_for: bool,
    /// The graph's own nodes that signal a timeline, by index.
    pub(super) signals: Vec<usize>,
    pub(super) launches_graphs: bool,
    pub(super) build_time: Duration,
}

pub(super) fn lower(
    graph: &Graph,
    context: &Arc<CudaContext>,
    helpers: &mut Helpers,
    is_timed: bool,
) -> Result<(Source, Resources)> {
    let began = Instant::now();
    let raw = empty_graph()?;
    let mut lowering =
        Lowering { context, helpers, resources: Resources::default(), names: HashMap::new(), loops: 0 };
    let nodes = lowering.graph(raw.raw(), graph, is_timed)?.into_iter().map(|node| node as usize).collect();
    enter(context, "build a graph")?;
    let Lowering { resources, names, .. } = lowering;
    let signals = (0..graph.entries.len())
        .filter(|&it| graph.entries[it].work.kind() == Kind::SemaphoreSignal)
        .collect();
    Ok((Source { raw, nodes, names }, Resources { signals, build_time: began.elapsed(), ..resources }))
}

fn empty_graph() -> Result<Handle<sys::CUgraph>> {
    // SAFETY: the output is valid, and the two calls are a pair.
    unsafe { Handle::create(|raw| sys::cuGraphCreate(raw, 0), sys::cuGraphDestroy) }.doing("create a graph")
}

fn has_programmatic_edges(context: &CudaContext) -> bool {
    let major = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    driver_version() >= (12, 3) && context.attribute(major).is_ok_and(|major| major >= 9)
}

/// Both are kernels' nodes in `graph`.
fn add_programmatic_edge(graph: sys::CUgraph, from: Raw, to: Raw) -> sys::CUresult {
    let edge = sys::CUgraphEdgeData {
        from_port: sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
        to_port: 0,
        type_: sys::CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
        reserved: [0; 5],
    };
    // SAFETY: the graph is ours, each list has one entry, and the driver has this call.
    unsafe { sys::cuGraphAddDependencies_v2(graph, &from, &to, &edge, 1) }
}

struct Lowering<'a> {
    context: &'a Arc<CudaContext>,
    helpers: &'a mut Helpers,
    resources: Resources,
    names: HashMap<usize, Arc<str>>,
    loops: usize,
}

impl Lowering<'_> {
    fn graph(&mut self, target: sys::CUgraph, graph: &Graph, is_timed: bool) -> Result<Vec<Raw>> {
        let mut nodes = Vec::new();
        let mut ends = Vec::<Raw>::new();
        for Entry { node, work, after } in &graph.entries {
            let name = work.name();
            if work.kind() == Kind::Allocate && !graph.freed.contains(node) {
                return Err(Error::invalid(format!("the memory of node `{name}` is never freed"))
                    .with_help("give its scratch to `Graph::free`"));
            }
            let follows_a_kernel =
                matches!(after[..], [only] if graph.entries[only].work.kind() == Kind::Kernel);
            let mut after: Vec<_> = after.iter().map(|&index| ends[index]).collect();
            let context = work.context().unwrap_or(self.context);
            let timers = if is_timed { Some([timing_event(context)?, timing_event(context)?]) } else { None };
            if let Some([began, _]) = &timers {
                after = vec![self.node(target, &after, *node, &Work::record(began))?];
            }
            let is_programmatic = work.has_programmatic_edge()
                && follows_a_kernel
                && !is_timed
                && has_programmatic_edges(context);
            let raw = self.node(target, if is_programmatic { &[] } else { &after }, *node, work)?;
            if is_programmatic {
                add_programmatic_edge(target, after[0], raw)
                    .doing(format_args!("add the edge into `{name}`"))?;
            }
            ends.push(match &timers {
                Some([_, ended]) => self.node(target, &[raw], *node, &Work::record(ended))?,
                None => raw,
            });
            self.resources.timers.extend(timers);
            nodes.push(raw);
        }
        Ok(nodes)
    }

    fn node(&mut self, graph: sys::CUgraph, after: &[Raw], node: Node, work: &Work) -> Result<Raw> {
        let name = work.name();
        let context = work.context().unwrap_or(self.context).clone();
        if work
            .regions()
            .filter_map(|it| it.scratch())
            .any(|it| !self.resources.addresses.0.contains_key(&it))
        {
            return Err(Error::invalid(format!("node `{name}` uses the scratch memory of another graph")));
        }
        let mut contexts = work.regions().filter_map(|it| it.context()).chain([&context]);
        if work.regions().any(|it| it.scratch().is_some())
            && contexts.any(|it| it.cu_ctx() != self.context.cu_ctx())
        {
            return Err(Error::invalid(format!(
                "node `{name}` uses scratch memory from another context than the graph's"
            )));
        }
        self.resources.launches_graphs |= work.launches_graphs();
        self.resources.must_be_waited_for |= !work.guards_itself_in(self.context);
        enter(&context, "build a graph")?;
        let mut raw = ptr::null_mut();
        let count = after.len();
        let out = &raw mut raw;
        let first = if after.is_empty() { ptr::null() } else { after.as_ptr() };
        let addresses = &self.resources.addresses;
        // SAFETY: the graph is ours, `after` are its nodes, `Work::check` has checked the ranges, and
        // the driver copies each description now. The executable keeps what they point at.
        let status = unsafe {
            match &work.op {
                Op::Kernel(call) => call.with_parameters(addresses, |p| {
                    sys::cuGraphAddKernelNode_v2(out, graph, first, count, p)
                }),
                Op::Copy { from, to } => sys::cuGraphAddMemcpyNode(
                    out,
                    graph,
                    first,
                    count,
                    &addresses.copy(from, to),
                    context.cu_ctx(),
                ),
                Op::Fill { to, pattern } => sys::cuGraphAddMemsetNode(
                    out,
                    graph,
                    first,
                    count,
                    &addresses.fill(to, pattern),
                    context.cu_ctx(),
                ),
                Op::Host(callback) => {
                    let callback = callback.clone();
                    let failure = self.helpers.failure.clone();
                    let host = self.resources.host_nodes.push_mut(Arc::new(HostNode {
                        name: work.shared_name(),
                        callback,
                        failure,
                    }));
                    let call = sys::CUDA_HOST_NODE_PARAMS {
                        fn_: Some(HostNode::entry),
                        userData: Arc::as_ptr(host).cast_mut().cast(),
                    };
                    sys::cuGraphAddHostNode(out, graph, first, count, &call)
                }
                Op::Empty => sys::cuGraphAddEmptyNode(out, graph, first, count),
                Op::Record(event) => {
                    sys::cuGraphAddEventRecordNode(out, graph, first, count, event.cu_event())
                }
                Op::Wait(event) => sys::cuGraphAddEventWaitNode(out, graph, first, count, event.cu_event()),
                Op::WaitFor(timeline, value) => timeline.with_wait(*value, |p| {
                    sys::cuGraphAddExternalSemaphoresWaitNode(out, graph, first, count, p)
                }),
                Op::Signal(timeline, value) => timeline.with_signal(*value, |p| {
                    sys::cuGraphAddExternalSemaphoresSignalNode(out, graph, first, count, p)
                }),
                Op::Child(child) => {
                    let built = empty_graph()?;
                    // The driver takes a copy, whose nodes are not these.
                    let names = mem::take(&mut self.names);
                    self.graph(built.raw(), child, false)?;
                    self.names = names;
                    sys::cuGraphAddChildGraphNode(out, graph, first, count, built.raw())
                }
                Op::Foreign(foreign) => {
                    let child = lock(&foreign.raw);
                    sys::cuGraphAddChildGraphNode(out, graph, first, count, child.raw())
                }
                Op::Allocate(bytes) => {
                    let mut request: sys::CUDA_MEM_ALLOC_NODE_PARAMS = mem::zeroed();
                    request.poolProps.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
                    // A type and an ordinal, whose fields have other names in `cudarc` from CUDA 13.2 on.
                    let device = [
                        sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE as u32,
                        context.ordinal() as u32,
                    ];
                    request.poolProps.location = mem::transmute::<[u32; 2], sys::CUmemLocation>(device);
                    request.bytesize = *bytes;
                    let status = sys::cuGraphAddMemAllocNode(out, graph, first, count, &mut request);
                    self.resources.addresses.0.insert(node, request.dptr);
                    status
                }
                Op::Free(allocation) => {
                    sys::cuGraphAddMemFreeNode(out, graph, first, count, addresses.0[allocation])
                }
                Op::Conditional(conditional) => {
                    return self.conditional(graph, after, node, work, conditional);
                }
            }
        };
        status.doing(format_args!("add node `{name}` to a graph"))?;
        self.names.insert(raw as usize, work.shared_name());
        Ok(raw)
    }

    /// A kernel that reads the value, then the conditional node. A loop's body ends with that kernel again.
    fn conditional(
        &mut self,
        graph: sys::CUgraph,
        after: &[Raw],
        node: Node,
        work: &Work,
        Conditional { kind, value, cap, bodies, flags }: &Conditional,
    ) -> Result<Raw> {
        use sys::CUgraphConditionalNodeType::*;
        let context = work.context().unwrap_or(self.context);
        let doing = format!("add node `{}` to a graph", work.name());
        let (kernel, counter) = self.control(context, *kind == Kind::While)?;
        let mut handle = 0;
        // SAFETY: the graph is ours, the output is valid, and the rules have checked the driver's version.
        unsafe { sys::cuGraphConditionalHandleCreate(&mut handle, graph, context.cu_ctx(), 0, 0) }
            .doing(&doing)?;
        let one_thread = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
        let source = self.resources.addresses.of(value);
        let count = counter.as_ref().map_or(0, Buffer::address);
        let decide = |again: u32| {
            let arguments = (handle, source, count, *cap, again, flags.stop, flags.alarm);
            kernel.call(one_thread, arguments).named(work.name())
        };
        let decided = self.node(graph, after, node, &decide(0))?;
        let mut raw = ptr::null_mut();
        // SAFETY: the driver wants unused bytes zero, and gives one graph for each body, which the node owns.
        let targets = unsafe {
            let mut parameters: sys::CUgraphNodeParams = mem::zeroed();
            parameters.type_ = sys::CUgraphNodeType::CU_GRAPH_NODE_TYPE_CONDITIONAL;
            let own = &mut parameters.__bindgen_anon_1.conditional;
            own.handle = handle;
            own.size = bodies.len() as u32;
            own.ctx = context.cu_ctx();
            own.type_ = match kind {
                Kind::While => CU_GRAPH_COND_TYPE_WHILE,
                Kind::Switch => CU_GRAPH_COND_TYPE_SWITCH,
                _ => CU_GRAPH_COND_TYPE_IF,
            };
            sys::cuGraphAddNode_v2(&mut raw, graph, &decided, ptr::null(), 1, &mut parameters)
                .doing(&doing)?;
            std::slice::from_raw_parts(parameters.__bindgen_anon_1.conditional.phGraph_out, bodies.len())
                .to_vec()
        };
        for (target, body) in targets.into_iter().zip(bodies) {
            let nodes = self.graph(target, body, false)?;
            let ends: Vec<_> = body.ends().iter().map(|end| nodes[end.index]).collect();
            if *kind == Kind::While {
                self.node(target, &ends, node, &decide(1))?;
            } else if ends.is_empty() && *kind == Kind::If {
                // Before CUDA 12.8, a body with no work can hang.
                self.node(target, &[], node, &decide(0))?;
            } else if ends.is_empty() {
                self.node(target, &[], node, &Work::empty())?;
            }
        }
        self.resources.counters.extend(counter.map(|counter| (node, counter)));
        self.names.insert(raw as usize, work.shared_name());
        Ok(raw)
    }

    /// The kernel that decides in `context`, and for a loop a counter that no other loop has.
    fn control(
        &mut self,
        context: &Arc<CudaContext>,
        is_loop: bool,
    ) -> Result<(Decide, Option<Buffer<u32>>)> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        let (kernel, counters) = match self.helpers.control.entry(context.cu_ctx() as usize) {
            Occupied(known) => known.into_mut(),
            Vacant(place) => {
                let module = context.load_module(Ptx::from_src(include_str!("decide.ptx")));
                let function = module.and_then(|module| module.load_function("cugraft_decide"));
                // SAFETY: the signature is the PTX's, and `conditional` gives it addresses that the
                // executable holds.
                let kernel = unsafe {
                    Kernel::declare(context, function.doing("load the kernel that decides conditionals")?)
                }?;
                place.insert((kernel, Vec::new()))
            }
        };
        if !is_loop {
            return Ok((kernel.clone(), None));
        }
        self.loops += 1;
        while counters.len() < self.loops {
            counters.push(Buffer::zeroed(&context.default_stream(), 2)?);
        }
        Ok((kernel.clone(), Some(counters[self.loops - 1].clone())))
    }
}
