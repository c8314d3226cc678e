//! A graph's shape, to look at: as data, as DOT and as JSON.

use std::{fmt::Write, time::Duration};

use serde_json::{Value, json};

use super::{Graph, Op, Work, transfer};

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Runs a kernel.
    Kernel,
    /// Copies memory.
    Copy,
    /// Sets memory to one value.
    Fill,
    /// Calls the host.
    Host,
    /// Runs another graph.
    Child,
    /// Only joins edges.
    Empty,
    /// Records an event.
    EventRecord,
    /// Waits for an event.
    EventWait,
    /// Waits for a semaphore.
    SemaphoreWait,
    /// Signals a semaphore.
    SemaphoreSignal,
    /// Allocates scratch memory.
    Allocate,
    /// Frees scratch memory.
    Free,
    /// Runs its body or does not.
    If,
    /// Runs one of two bodies.
    IfElse,
    /// Runs its body again and again.
    While,
    /// Runs one of several bodies, or none.
    Switch,
    /// Something else, in a graph made elsewhere.
    Other,
}

impl Kind {
    /// Its name in JSON and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Copy => "copy",
            Self::Fill => "fill",
            Self::Host => "host",
            Self::Child => "child",
            Self::Empty => "empty",
            Self::EventRecord => "event-record",
            Self::EventWait => "event-wait",
            Self::SemaphoreWait => "semaphore-wait",
            Self::SemaphoreSignal => "semaphore-signal",
            Self::Allocate => "allocate",
            Self::Free => "free",
            Self::If => "if",
            Self::IfElse => "if-else",
            Self::While => "while",
            Self::Switch => "switch",
            Self::Other => "other",
        }
    }

    pub(super) fn is_conditional(self) -> bool {
        matches!(self, Self::If | Self::IfElse | Self::While | Self::Switch)
    }
}

/// A graph's nodes and edges, from [`Graph::outline`] or [`Executable::outline`](super::Executable::outline).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "topology")]
pub struct Outline {
    /// In the order in which they were added.
    pub nodes: Vec<NodeOutline>,
    /// For an executable, how long it took to give the driver its nodes.
    pub build_time: Option<Duration>,
    /// For an executable, how long the driver took to instantiate it.
    pub instantiate_time: Option<Duration>,
}

/// One node of an [`Outline`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeOutline {
    /// Its name.
    pub name: String,
    /// What it does.
    pub kind: Kind,
    /// A kernel's symbol. A driver before CUDA 12.3 does not tell, and it is `kernel`.
    pub kernel: Option<String>,
    /// The nodes that it follows, by index.
    pub after: Vec<usize>,
    /// A child's graph, or a conditional's bodies.
    pub bodies: Vec<Outline>,
    /// How long it took in the last launch, with [timing](super::Executable::set_timing) on.
    pub gpu_time: Option<Duration>,
    /// A loop's cap.
    pub cap: Option<u32>,
    /// Whether it runs: see [`Executable::set_enabled`](super::Executable::set_enabled).
    pub is_enabled: bool,
    /// The contexts that it must run in or reach, by address.
    pub(super) contexts: Vec<usize>,
    pub(super) launches_graphs: bool,
    pub(super) copies_image: bool,
}

impl NodeOutline {
    pub(super) fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            kernel: None,
            after: Vec::new(),
            bodies: Vec::new(),
            gpu_time: None,
            cap: None,
            is_enabled: true,
            contexts: Vec::new(),
            launches_graphs: false,
            copies_image: false,
        }
    }
}

impl Graph {
    /// Its shape. This needs no GPU.
    pub fn outline(&self) -> Outline {
        let nodes =
            self.entries.iter().map(|it| NodeOutline { after: it.after.clone(), ..it.work.outline() });
        Outline { nodes: nodes.collect(), ..Outline::default() }
    }
}

impl Work {
    pub(super) fn kind(&self) -> Kind {
        match &self.op {
            Op::Kernel(_) => Kind::Kernel,
            Op::Copy { .. } => Kind::Copy,
            Op::Fill { .. } => Kind::Fill,
            Op::Host(_) => Kind::Host,
            Op::Empty => Kind::Empty,
            Op::Record(_) => Kind::EventRecord,
            Op::Wait(_) => Kind::EventWait,
            Op::WaitFor(..) => Kind::SemaphoreWait,
            Op::Signal(..) => Kind::SemaphoreSignal,
            Op::Child(_) | Op::Foreign(_) => Kind::Child,
            Op::Allocate(_) => Kind::Allocate,
            Op::Free(_) => Kind::Free,
            Op::Conditional(conditional) => conditional.kind,
        }
    }

    pub(super) fn launches_graphs(&self) -> bool {
        matches!(&self.op, Op::Kernel(call) if call.graphs().next().is_some())
    }

    fn outline(&self) -> NodeOutline {
        let mut node = NodeOutline::new(self.name(), self.kind());
        let contexts = self.context().into_iter().chain(self.regions().filter_map(|region| region.context()));
        node.contexts = contexts.map(|context| context.cu_ctx() as usize).collect();
        node.bodies = self.bodies().iter().map(Graph::outline).collect();
        node.launches_graphs = self.launches_graphs();
        match &self.op {
            Op::Kernel(call) => node.kernel = Some(call.function.name.to_string()),
            Op::Copy { from, to } => node.copies_image = transfer::image_shape(from, to).is_some(),
            Op::Conditional(it) if it.kind == Kind::While => node.cap = Some(it.cap),
            Op::Foreign(foreign) => node.bodies.push(foreign.outline.clone()),
            _ => {}
        }
        node
    }
}

impl Outline {
    /// As JSON: `nodes`, each with `id`, `name`, `kind`, `after`, and where they apply `kernel`,
    /// `bodies`, `cap`, `disabled` and `gpu_us`; and for an executable `build_us` and `instantiate_us`.
    pub fn to_json(&self) -> String {
        format!("{:#}", self.json())
    }

    fn json(&self) -> Value {
        let without_nulls = |mut object: Value| {
            object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            object
        };
        let node = |(id, node): (usize, &NodeOutline)| {
            let bodies: Vec<_> = node.bodies.iter().map(Self::json).collect();
            without_nulls(json!({
                "id": id,
                "name": node.name,
                "kind": node.kind.name(),
                "kernel": node.kernel,
                "after": node.after,
                "bodies": Some(bodies).filter(|bodies| !bodies.is_empty()),
                "cap": node.cap,
                "disabled": (!node.is_enabled).then_some(true),
                "gpu_us": node.gpu_time.map(microseconds),
            }))
        };
        without_nulls(json!({
            "build_us": self.build_time.map(microseconds),
            "instantiate_us": self.instantiate_time.map(microseconds),
            "nodes": self.nodes.iter().enumerate().map(node).collect::<Vec<_>>(),
        }))
    }

    /// As DOT, for Graphviz. Each body is a box, with dashed edges from the node that runs it.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph {\n  node [shape=box, style=rounded];\n");
        if let Some((build, instantiate)) = self.build_time.zip(self.instantiate_time) {
            let build = microseconds(build);
            let instantiate = microseconds(instantiate);
            _ = writeln!(dot, "  label=\"built in {build:.0} µs, instantiated in {instantiate:.0} µs\";");
        }
        self.write_dot(&mut dot, "n");
        dot + "}\n"
    }

    fn write_dot(&self, dot: &mut String, prefix: &str) {
        for (index, node) in self.nodes.iter().enumerate() {
            let what = node.kernel.as_deref().unwrap_or(node.kind.name());
            let mut lines = vec![node.name.clone()];
            lines.extend((what != node.name).then(|| what.into()));
            lines.extend(node.cap.map(|cap| format!("at most {cap} times")));
            lines.extend((!node.is_enabled).then(|| "disabled".into()));
            lines.extend(node.gpu_time.map(|time| format!("{:.1} µs", microseconds(time))));
            let label = lines.join("\n").replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            _ = writeln!(dot, "  {prefix}{index} [label=\"{}\"];", label.replace('\n', "\\n"));
            node.after
                .iter()
                .for_each(|earlier| _ = writeln!(dot, "  {prefix}{earlier} -> {prefix}{index};"));
            for (number, body) in node.bodies.iter().enumerate() {
                let inner = format!("{prefix}{index}_{number}_");
                let title = match (node.kind, number) {
                    (Kind::Switch, _) => format!("case {number}"),
                    (Kind::If | Kind::IfElse, 0) => "then".into(),
                    (Kind::IfElse, _) => "else".into(),
                    _ => String::new(),
                };
                _ = writeln!(dot, "  subgraph cluster_{inner} {{\n  label=\"{title}\";");
                body.write_dot(dot, &inner);
                if body.nodes.is_empty() {
                    // Graphviz draws no box around nothing.
                    _ = writeln!(dot, "  {inner}0 [shape=point];");
                }
                dot.push_str("  }\n");
                let is_first =
                    |&index: &usize| body.nodes.get(index).is_none_or(|node| node.after.is_empty());
                for first in (0..body.nodes.len().max(1)).filter(is_first) {
                    _ = writeln!(dot, "  {prefix}{index} -> {inner}{first} [style=dashed];");
                }
            }
        }
    }
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1000.0
}
