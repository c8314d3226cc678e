//! A graph that is ready to launch, and the ways to change it.

use std::{collections::BTreeSet, fmt, mem, panic::Location, sync::Arc};

use cudarc::driver::{CudaContext, CudaStream, sys};

use super::{
    Graph, Kind, Node, Op, Outline, Work, churn, device_graph,
    instance::Instance,
    lower::{Helpers, Resources, lower},
    rules::{self, Setting},
};
use crate::{
    Error, Result, calls,
    cuda::{
        Buffer, Doing,
        context::{Guarded, driver_version, enter},
        memory::sealed::HasRegion,
    },
    lock,
};

/// How a change reached the driver.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// The executable was changed, which is cheap.
    InPlace,
    /// The driver refused that, so the graph was instantiated again.
    #[non_exhaustive]
    Instantiated {
        /// Why it refused.
        reason: String,
    },
}

/// A graph that is ready to launch. It holds all that its nodes point at.
///
/// A change applies from the next launch on, and one that fails leaves it as it was. Its launches
/// never overlap each other. Dropping it waits for its context's work.
pub struct Executable {
    instance: Instance,
    graph: Graph,
    resources: Resources,
    helpers: Helpers,
    context: Arc<CudaContext>,
    for_device: bool,
    is_timed: bool,
    disabled: BTreeSet<usize>,
    /// Whether the instance's nodes are numbered as the graph's are.
    nodes_match: bool,
    last_stream: Option<Arc<CudaStream>>,
    /// Where the instance was asked for, unless by a ring, and how often it has been launched.
    origin: Option<&'static Location<'static>>,
    launches: u64,
}

impl Graph {
    /// Checks it, and has the driver make it ready to launch on streams of `context`.
    ///
    /// This costs far more than a launch: keep the result, and change that. A program that
    /// instantiates for every launch gets one warning, through `log` or else on standard error.
    #[track_caller]
    pub fn instantiate(&self, context: &Arc<CudaContext>) -> Result<Executable> {
        Executable::new(self, context, false)
    }
}

impl Executable {
    #[track_caller]
    pub(super) fn new(graph: &Graph, context: &Arc<CudaContext>, for_device: bool) -> Result<Self> {
        enter(context, "instantiate a graph")?;
        check(graph, context, for_device)?;
        let mut helpers = Helpers::default();
        let (source, resources) = lower(graph, context, &mut helpers, false)?;
        Ok(Self {
            instance: Instance::new(context, source, for_device)?,
            graph: graph.clone(),
            resources,
            helpers,
            context: context.clone(),
            for_device,
            is_timed: false,
            disabled: BTreeSet::new(),
            nodes_match: true,
            last_stream: None,
            origin: Some(Location::caller()),
            launches: 0,
        })
    }

    /// Queues the whole graph on `stream`. If a host node has failed since the last report, this
    /// reports that instead.
    pub fn launch(&mut self, stream: &Arc<CudaStream>) -> Result<()> {
        enter(&self.context, "launch a graph")?;
        self.report()?;
        if !self.last_stream.as_ref().is_some_and(|last| Arc::ptr_eq(last, stream)) {
            if stream.context().cu_ctx() != self.context.cu_ctx() {
                return Err(Error::invalid(
                    "a graph is launched on a stream of the context that it was instantiated in",
                ));
            }
            self.last_stream = Some(stream.clone());
        }
        let signals = self.resources.signals.iter().filter_map(|&index| {
            let work = &self.graph.entries[index].work;
            let Op::Signal(timeline, value) = &work.op else { return None };
            Some((work.name(), timeline, *value))
        });
        signals.clone().try_for_each(|(name, timeline, value)| timeline.check_signal(name, value))?;
        let _no_update = self.resources.launches_graphs.then(device_graph::hold_off_updates);
        calls::count(|calls| &mut calls.graph_launches);
        self.launches += 1;
        // SAFETY: what the nodes point at is held, and `Kernel::declare` vouches for the calls.
        unsafe { sys::cuGraphLaunch(self.raw(), stream.cu_stream()) }.doing("launch a graph")?;
        signals.for_each(|(_, timeline, value)| timeline.note_signal(value));
        Ok(())
    }

    /// Waits for the stream of its last launch, and reports a kernel or host node that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.wait().and_then(|()| self.report())
    }

    /// Replaces one node's work with more of its kind: other arguments, another launch size or
    /// kernel, a timeline's next value. The node keeps a name that you gave it.
    ///
    /// For a kernel, copy, fill or semaphore this is one driver call. Other work, and work that launches
    /// graphs, is `holding` a value or reaches another context, costs an [`update`](Self::update).
    #[track_caller]
    pub fn set(&mut self, node: Node, work: Work) -> Result<Update> {
        let index = self.index_of(node)?;
        let old = &self.graph.entries[index].work;
        enter(work.context().unwrap_or(&self.context), "change a graph")?;
        let work = work.in_place_of(old);
        work.check()?;
        if work.kind() != old.kind() {
            let name = old.name();
            let old = old.kind().name();
            let new = work.kind().name();
            return Err(Error::invalid(format!(
                "node `{name}` ({old}) cannot become one of another kind ({new})"
            ))
            .with_help("build the graph that you want, and give it to `Executable::update`"));
        }
        let allowed = old.scratch();
        if work.scratch().iter().any(|scratch| !allowed.contains(scratch)) {
            return Err(Error::invalid(format!(
                "node `{}` cannot start to use other scratch memory",
                old.name()
            )));
        }
        // Anything more must go by the rules, or needs a wait before the old work is let go.
        let is_simple = |work: &Work| work.guards_itself_in(&self.context) && !work.launches_graphs();
        let work = work.into_node();
        if self.nodes_match
            && old.has_programmatic_edge() == work.has_programmatic_edge()
            && is_simple(old)
            && is_simple(&work)
            && self.instance.set(index, &work, &self.resources.addresses)
        {
            self.graph.entries[index].work = work;
            return Ok(Update::InPlace);
        }
        let mut graph = self.graph.clone();
        graph.entries[index].work = work;
        self.renew(graph, self.disabled.clone(), self.is_timed, true)
    }

    /// Turns a kernel, copy or fill off or on. One that is off does nothing, and its edges still hold.
    #[track_caller]
    pub fn set_enabled(&mut self, node: Node, is_enabled: bool) -> Result<()> {
        let index = self.index_of(node)?;
        let work = self.graph.entries[index].work.clone();
        enter(&self.context, "change a graph")?;
        if !matches!(work.kind(), Kind::Kernel | Kind::Copy | Kind::Fill) {
            return Err(Error::invalid(format!(
                "node `{}` ({}) cannot be disabled: only a kernel, copy or fill can",
                work.name(),
                work.kind().name()
            )));
        }
        if !self.nodes_match {
            self.renew(self.graph.clone(), self.disabled.clone(), self.is_timed, false)?;
        }
        self.instance.set_enabled(index, work.name(), is_enabled)?;
        _ = if is_enabled { self.disabled.remove(&index) } else { self.disabled.insert(index) };
        Ok(())
    }

    /// Becomes `graph`, with every node enabled. It is instantiated again only if the driver refuses
    /// to change it, as it does where the nodes or edges differ. From now on use `graph`'s [`Node`]s.
    ///
    /// It waits for the context's work if it lets go of a host node, or is the last holder of anything.
    #[track_caller]
    pub fn update(&mut self, graph: &Graph) -> Result<Update> {
        self.renew(graph.clone(), BTreeSet::new(), self.is_timed, true)
    }

    /// Points every node that uses `old`, or a part of it, at `new`, and lets go of `old`. Launch sizes
    /// and other arguments stay, so `new` must be at least as long.
    #[track_caller]
    pub fn rebind<T>(&mut self, old: &Buffer<T>, new: &Buffer<T>) -> Result<Update> {
        let graph = self.graph.rebound(&old.region(), &new.region())?;
        self.renew(graph, self.disabled.clone(), self.is_timed, true)
    }

    /// Puts two events around each node, for [`NodeOutline::gpu_time`](super::NodeOutline::gpu_time).
    /// They slow every launch. A child or conditional is timed as a whole.
    #[track_caller]
    pub fn set_timing(&mut self, is_timed: bool) -> Result<()> {
        if is_timed != self.is_timed {
            self.renew(self.graph.clone(), self.disabled.clone(), is_timed, false)?;
        }
        Ok(())
    }

    /// Its shape and what it cost to make. With timing on, [synchronise](Self::synchronize) first.
    pub fn outline(&self) -> Outline {
        let mut outline = self.graph.outline();
        outline.build_time = Some(self.resources.build_time);
        outline.instantiate_time = Some(self.instance.instantiate_time);
        self.disabled.iter().for_each(|&index| outline.nodes[index].is_enabled = false);
        for (node, [began, ended]) in outline.nodes.iter_mut().zip(&self.resources.timers) {
            node.gpu_time = crate::cuda::elapsed(began, ended);
        }
        outline
    }

    /// Waits, and tells how often a [loop](Work::while_loop)'s body ran the last time that the loop
    /// was reached. Where that is its cap, the cap may be what stopped it.
    pub fn iterations(&self, node: Node) -> Result<u32> {
        let counter = self
            .resources
            .counters
            .get(&node)
            .ok_or_else(|| Error::invalid("that node is not one of this graph's loops"))?;
        self.wait()?;
        Ok(counter.to_vec()?[0])
    }

    /// The driver's handle, which lasts until the next change.
    pub fn raw(&self) -> sys::CUgraphExec {
        self.instance.raw()
    }

    /// A short run launches each of a ring's graphs once, and that is nothing to warn of.
    pub(crate) fn without_churn_warning(mut self) -> Self {
        self.origin = None;
        self
    }

    pub(super) fn graph(&self) -> &Graph {
        &self.graph
    }

    fn index_of(&self, node: Node) -> Result<usize> {
        self.graph.index_of(node).ok_or_else(|| {
            Error::invalid("that node is not one of this executable's own").with_help(
                "to change a node in a body or a child, give the whole graph to `Executable::update`",
            )
        })
    }

    fn wait(&self) -> Result<()> {
        enter(&self.context, "wait for a graph")?;
        // SAFETY: the stream is alive.
        let wait = |stream: &Arc<CudaStream>| unsafe { sys::cuStreamSynchronize(stream.cu_stream()) };
        self.last_stream.as_ref().map_or(Ok(()), |stream| wait(stream).doing("finish a graph"))
    }

    fn report(&self) -> Result<()> {
        lock(&self.helpers.failure).take().map_or(Ok(()), Err)
    }

    /// Gives the driver `graph`: as an update if `may_update` and the driver agrees, or else as a new
    /// instance.
    #[track_caller]
    fn renew(
        &mut self,
        graph: Graph,
        disabled: BTreeSet<usize>,
        is_timed: bool,
        may_update: bool,
    ) -> Result<Update> {
        enter(&self.context, "change a graph")?;
        check(&graph, &self.context, self.for_device)?;
        let (source, resources) = lower(&graph, &self.context, &mut self.helpers, is_timed)?;
        let mut enabled = Ok(());
        let refusal = if may_update { self.instance.update(source) } else { Some((source, String::new())) };
        let update = match refusal {
            None => {
                // The driver now points at the new graph's memory, so nothing may return before that is held.
                enabled = self.disabled.difference(&disabled).try_for_each(|&it| {
                    self.instance.set_enabled(it, self.graph.entries[it].work.name(), true)
                });
                let shape = |graph: &Graph| {
                    graph.entries.iter().map(|it| (it.work.kind(), it.after.clone())).collect::<Vec<_>>()
                };
                self.nodes_match &= shape(&graph) == shape(&self.graph);
                Update::InPlace
            }
            Some((_, reason)) if self.for_device => {
                return Err(Error::invalid(format!(
                    "a device-launch graph cannot be updated where {reason}"
                ))
                .with_help("kernels hold its handle, so make another and pass them that"));
            }
            Some((source, reason)) => {
                let mut instance = Instance::new(&self.context, source, false)?;
                for &index in &disabled {
                    instance.set_enabled(index, graph.entries[index].work.name(), false)?;
                }
                self.origin.into_iter().for_each(|origin| churn::note(origin, self.launches));
                self.instance = instance;
                self.nodes_match = true;
                self.origin = Some(Location::caller());
                self.launches = 0;
                Update::Instantiated { reason }
            }
        };
        let old = (mem::replace(&mut self.graph, graph), mem::replace(&mut self.resources, resources));
        self.disabled = disabled;
        self.is_timed = is_timed;
        if old.1.must_be_waited_for {
            drop(Guarded::new(&self.context, old));
        }
        enabled.map(|()| update)
    }
}

fn check(graph: &Graph, context: &CudaContext, for_device: bool) -> Result<()> {
    let context = context.cu_ctx() as usize;
    let setting = if for_device { Setting::device_graph(context) } else { Setting::default() };
    rules::check(&graph.outline(), setting, context, driver_version())
}

impl Drop for Executable {
    fn drop(&mut self) {
        self.origin.into_iter().for_each(|origin| churn::note(origin, self.launches));
        // Where the wait is put off, as in a capture, what the launches use must be kept as long.
        drop(Guarded::new(&self.context, (mem::take(&mut self.graph), mem::take(&mut self.resources))));
        _ = self.report().inspect_err(|unreported| super::warn(unreported));
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Executable").field(&self.graph).finish()
    }
}
