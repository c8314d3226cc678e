//! `graph`: a frame's graph as DOT or JSON. It compiles the scene, and needs no Vulkan.

use cugraft_error::Result;
use cugraft_interop::{Parts, Plan, Step};
use cugraft_scene::Scene;
use cugraft_session::Options;
use serde_json::{Value, json};

use super::{arguments::GraphFormat, check};
use crate::console;

enum Node<'a> {
    Wait,
    Parameters,
    /// With the graph of each of its bodies.
    Step(&'a Step, Vec<Graph<'a>>),
    Signal,
}

/// The nodes that do a frame's work. The graph on a GPU also has a kernel that times it, one that
/// decides each branch or loop, and the copies from and to shared images.
#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    edges: Vec<(usize, usize)>,
}

pub(super) fn print(scene: &Scene, options: &Options, format: GraphFormat) -> Result<()> {
    let plan = check::compile(scene, options, None)?.plan;
    let steps = plan.steps_of(Parts::Both);
    let mut graph = Graph::default();
    let mut ends = vec![graph.add(Node::Wait, &[])];
    if plan.parameter_words() > 0 {
        ends = vec![graph.add(Node::Parameters, &ends)];
    }
    let ends = graph.add_steps(&steps, &ends);
    graph.add(Node::Signal, &ends);
    match format {
        GraphFormat::Dot => {
            let mut lines = vec![
                format!("digraph {} {{", quoted(scene.name())),
                "  node [shape=box, style=rounded];".into(),
            ];
            graph.dot("n", &mut lines);
            console::print(lines.join("\n") + "\n}")
        }
        GraphFormat::Json => {
            let once = Vec::from_iter(plan.setup_steps().iter().map(Step::name));
            let body = graph.json(&plan);
            let all = json!({
                "scene": scene.name(), "once": once, "nodes": body["nodes"], "edges": body["edges"],
            });
            console::print(format_args!("{all:#}"))
        }
    }
}

fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('&', "&amp;")
    )
}

impl<'a> Graph<'a> {
    fn add(&mut self, node: Node<'a>, after: &[usize]) -> usize {
        self.edges.extend(after.iter().map(|&earlier| (earlier, self.nodes.len())));
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Returns the nodes that nothing follows.
    fn add_steps(&mut self, steps: &'a [Step], start: &[usize]) -> Vec<usize> {
        let first = self.nodes.len();
        let mut is_end = vec![true; steps.len()];
        for (step, after) in steps.iter().zip(Step::dependencies(steps)) {
            let body = |steps: &'a Vec<Step>| {
                let mut body = Self::default();
                body.add_steps(steps, &[]);
                body
            };
            after.iter().for_each(|&earlier| is_end[earlier] = false);
            let after: Vec<_> = after.iter().map(|earlier| first + earlier).collect();
            self.add(
                Node::Step(step, step.bodies().iter().map(body).collect()),
                if after.is_empty() { start } else { &after },
            );
        }
        let ends = (0..steps.len()).filter(|&step| is_end[step]).map(|step| first + step);
        if steps.is_empty() { start.to_vec() } else { ends.collect() }
    }

    fn dot(&self, prefix: &str, lines: &mut Vec<String>) {
        let size = |[x, y, z]: [u32; 3]| format!("{x}×{y}×{z}");
        for (id, node) in self.nodes.iter().enumerate() {
            let (label, shape) = match node {
                Node::Step(step, bodies) if bodies.is_empty() => {
                    (format!("{}\n{} blocks of {}", step.name(), size(step.grid()), size(step.block())), "")
                }
                Node::Step(step, _) => (step.name().into(), ", shape=hexagon"),
                other => (other.kind_and_name().1.into(), ", shape=ellipse"),
            };
            lines.push(format!("  {prefix}{id} [label={}{shape}];", quoted(&label)));
            let Node::Step(_, bodies) = node else { continue };
            for (index, body) in bodies.iter().enumerate().filter(|(_, body)| !body.nodes.is_empty()) {
                let inner = format!("{prefix}{id}_{index}_");
                lines.push(format!(
                    "  subgraph cluster_{inner} {{ label=\"{}\";",
                    if index == 0 { "" } else { "else" }
                ));
                body.dot(&inner, lines);
                lines.push(format!("  }}\n  {prefix}{id} -> {inner}0 [style=dashed];"));
            }
        }
        lines.extend(self.edges.iter().map(|(from, to)| format!("  {prefix}{from} -> {prefix}{to};")));
    }

    fn json(&self, plan: &Plan) -> Value {
        let node = |(id, node): (usize, &Node)| {
            let (kind, name) = node.kind_and_name();
            let Node::Step(step, bodies) = node else {
                return json!({ "id": id, "kind": kind, "name": name });
            };
            if !bodies.is_empty() {
                let bodies = Vec::from_iter(bodies.iter().map(|body| body.json(plan)));
                return json!({ "id": id, "kind": kind, "name": name, "bodies": bodies });
            }
            let mut reads = Vec::new();
            let mut writes = Vec::new();
            for (buffer, is_written) in step.accesses() {
                if is_written { &mut writes } else { &mut reads }.extend(plan.buffer_name(buffer));
            }
            json!({
                "id": id, "kind": kind, "name": name, "blocks": step.grid(), "block": step.block(),
                "reads": reads, "writes": writes,
            })
        };
        let edge = |(from, to): &(usize, usize)| json!({ "from": from, "to": to });
        json!({
            "nodes": self.nodes.iter().enumerate().map(node).collect::<Vec<_>>(),
            "edges": self.edges.iter().map(edge).collect::<Vec<_>>(),
        })
    }
}

impl Node<'_> {
    fn kind_and_name(&self) -> (&'static str, &str) {
        match self {
            Self::Wait => ("wait", "wait for Vulkan"),
            Self::Parameters => ("parameters", "fetch the parameters"),
            Self::Step(step, _) => (step.kind(), step.name()),
            Self::Signal => ("signal", "signal Vulkan"),
        }
    }
}
