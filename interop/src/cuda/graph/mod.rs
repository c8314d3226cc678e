//! A graph as plain data. The driver first sees it when it is instantiated, and can be given it
//! again, which is how a graph is rebound, timed and updated.

mod capture;
mod churn;
mod control;
mod device_graph;
mod executable;
mod foreign;
mod host_node;
mod instance;
mod launch;
mod lower;
mod outline;
mod rebind;
mod rules;
mod transfer;
mod work;

use std::{
    collections::BTreeSet,
    fmt,
    io::Write,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

pub use device_graph::DeviceGraph;
pub use executable::{Executable, Update};
pub use outline::{Kind, NodeOutline, Outline};
pub use work::Work;
pub(super) use {
    capture::note_captured, control::LoopFlags, rules::check_version, transfer::Addresses, work::Op,
};

use super::{Scratch, bytes_of};
use crate::{Error, Result};

/// What your closures return, so that `?` works in them on any error.
pub type Outcome = std::result::Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// A node of a [`Graph`], of its clones and of the executables made from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    index: usize,
    /// No other node has it.
    serial: u64,
}

/// Work and the order between it. A node runs when the nodes that it follows have finished, and
/// nodes with no path between them may run at once.
#[derive(Clone, Default)]
pub struct Graph {
    /// Each comes after all that it follows, so there is no cycle.
    entries: Vec<Entry>,
    /// The nodes that no other follows, by index.
    ends: BTreeSet<usize>,
    /// The allocation nodes that have a free node.
    freed: Vec<Node>,
}

#[derive(Clone)]
struct Entry {
    node: Node,
    work: Arc<Work>,
    /// In ascending order.
    after: Vec<usize>,
}

impl Graph {
    /// A graph with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a node that does `work` once the nodes in `after` have finished.
    pub fn add(&mut self, after: &[Node], work: Work) -> Result<Node> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        work.check()?;
        let name = work.name();
        let index_of = |&node| {
            self.index_of(node)
                .ok_or_else(|| Error::invalid(format!("node `{name}` follows a node of another graph")))
        };
        let mut after = after.iter().map(index_of).collect::<Result<Vec<_>>>()?;
        for scratch in work.scratch() {
            if self.freed.contains(&scratch) {
                return Err(Error::invalid(format!("node `{name}` uses scratch memory after its free node")));
            }
            // Where this graph is a body, the scratch may be an outer graph's, which adds this edge.
            after.extend(self.index_of(scratch));
        }
        after.sort_unstable();
        after.dedup();
        let node = Node { index: self.entries.len(), serial: SERIAL.fetch_add(1, Ordering::Relaxed) };
        after.iter().for_each(|earlier| _ = self.ends.remove(earlier));
        self.ends.insert(node.index);
        self.entries.push(Entry { node, work: work.into_node(), after });
        Ok(node)
    }

    /// Adds a node that follows every node so far.
    pub fn then(&mut self, work: Work) -> Result<Node> {
        self.add(&self.ends(), work)
    }

    /// The nodes that no other follows.
    pub fn ends(&self) -> Vec<Node> {
        self.ends.iter().map(|&index| self.entries[index].node).collect()
    }

    /// Adds a node that allocates `len` values, whose contents are not defined. Every node that uses
    /// them follows it. The driver can give the same memory to scratch that is not alive at once.
    pub fn allocate<T>(&mut self, after: &[Node], len: usize) -> Result<Scratch<T>> {
        let bytes = bytes_of::<T>(len)?;
        let node = self.add(after, Work::new(format!("allocate {bytes} bytes"), Op::Allocate(bytes)))?;
        Ok(Scratch { node, bytes, element: PhantomData })
    }

    /// Adds a node that frees scratch memory. It follows every node that uses that memory.
    pub fn free<T>(&mut self, scratch: Scratch<T>) -> Result<Node> {
        let Scratch { node, bytes, .. } = scratch;
        if self.index_of(node).is_none() {
            return Err(Error::invalid(
                "scratch memory is freed in the graph that allocates it, and no other",
            ));
        }
        let users = self.entries.iter().filter(|entry| entry.work.scratch().contains(&node));
        let after: Vec<_> = users.map(|entry| entry.node).chain([node]).collect();
        let free = self.add(&after, Work::new(format!("free {bytes} bytes"), Op::Free(node)))?;
        self.freed.push(node);
        Ok(free)
    }

    fn index_of(&self, node: Node) -> Option<usize> {
        self.entries.get(node.index).filter(|entry| entry.node == node).map(|_| node.index)
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|entry| (entry.work.name(), &entry.after))).finish()
    }
}

/// Says what cannot be returned as an error: through `log`, or with no logger on standard error.
fn warn(text: impl fmt::Display) {
    match log::max_level() {
        log::LevelFilter::Off => _ = writeln!(std::io::stderr(), "warning: {text}"),
        _ => log::warn!("{text}"),
    }
}
