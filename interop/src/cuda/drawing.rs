//! The graphs in which kernels draw a frame, after its steps.

use cudarc::driver::LaunchConfig;

use super::{Device, Executable, Graph, Node, Work};
use crate::{Dispatch, Error, Result, engine::KernelSet};

/// A slot keeps so many graphs, for frames that are drawn in different ways.
const MAX_GRAPHS: usize = 4;

pub(crate) fn work_of(dispatch: &Dispatch) -> Result<Work> {
    let KernelSet::Cuda(_, module) = &dispatch.kernels.0 else {
        return Err(Error::invalid("a host function cannot draw for a GPU"));
    };
    let config = LaunchConfig {
        grid_dim: dispatch.grid.into(),
        block_dim: dispatch.block.into(),
        shared_mem_bytes: 0,
    };
    Ok(module.kernels[0].call(config, &dispatch.words[..]))
}

/// Adds them after all that the graph has so far, and returns each one's node.
pub(super) fn add_dispatches(graph: &mut Graph, dispatches: &[Dispatch]) -> Result<Vec<Node>> {
    let mut after = graph.ends();
    let add = |dispatch: &Dispatch| {
        if dispatch.waits {
            after = graph.ends();
        }
        graph.add(&after, work_of(dispatch)?.named(dispatch.name))
    };
    dispatches.iter().map(add).collect()
}

struct DrawnGraph {
    executable: Executable,
    /// As the executable has them now, with their nodes.
    dispatches: Vec<Dispatch>,
    nodes: Vec<Node>,
}

/// One slot's graphs. A change of counts or addresses only changes nodes. Other dispatches get a graph when they
/// come twice running, so objects that come and go instantiate nothing.
#[derive(Default)]
pub(super) struct DrawnGraphs {
    /// The one that was launched last is at the end.
    graphs: Vec<DrawnGraph>,
    /// The last dispatches, if they had no graph.
    candidate: Option<Vec<Dispatch>>,
}

fn are_alike(first: &[Dispatch], second: &[Dispatch]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| a.is_like(b))
}

impl DrawnGraphs {
    pub(super) fn executables(&self) -> impl Iterator<Item = &Executable> {
        self.graphs.iter().map(|graph| &graph.executable)
    }

    /// Launches the frame and returns `true`, if it has a graph for these dispatches or one is due. With
    /// `has_steps` it has a graph to make in any case, so the first is due at once. `build` adds the frame's nodes,
    /// and returns those of the dispatches.
    pub(super) fn launch(
        &mut self,
        device: &Device,
        dispatches: &[Dispatch],
        has_steps: bool,
        build: impl FnOnce(&mut Graph) -> Result<Vec<Node>>,
    ) -> Result<bool> {
        let is_repeated = self.candidate.take().is_some_and(|last| are_alike(&last, dispatches));
        let mut drawn = match self.graphs.iter().rposition(|graph| are_alike(&graph.dispatches, dispatches)) {
            Some(index) => self.graphs.remove(index),
            None if is_repeated || has_steps && self.graphs.len() < MAX_GRAPHS => {
                let mut graph = Graph::new();
                let nodes = build(&mut graph)?;
                let executable = graph.instantiate(device.context())?.without_churn_warning();
                DrawnGraph { executable, dispatches: dispatches.to_vec(), nodes }
            }
            None => {
                self.candidate = Some(dispatches.to_vec());
                return Ok(false);
            }
        };
        for ((known, wanted), &node) in drawn.dispatches.iter_mut().zip(dispatches).zip(&drawn.nodes) {
            if !known.has_same_launch(wanted) {
                drawn.executable.set(node, work_of(wanted)?)?;
                known.clone_from(wanted);
            }
        }
        drawn.executable.launch(device.stream())?;
        self.graphs.drain(..self.graphs.len().saturating_sub(MAX_GRAPHS - 1));
        self.graphs.push(drawn);
        Ok(true)
    }
}
