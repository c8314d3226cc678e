//! Points a graph's nodes at other memory.

use super::{Graph, Op, Work};
use crate::{
    Error, Result,
    cuda::{kernel::ArgumentValue, memory::region::Region},
};

impl Graph {
    /// The same graph, with `new` wherever it has `old`.
    pub(super) fn rebound(&self, old: &Region, new: &Region) -> Result<Self> {
        if new.bytes < old.bytes {
            return Err(Error::invalid(format!(
                "cannot rebind {} bytes to {}: nodes would overrun them",
                old.bytes, new.bytes
            ))
            .with_help("build the graph for the smaller buffer, and give it to `Executable::update`"));
        }
        if !self.entries.iter().any(|entry| entry.work.uses(old)) {
            return Err(Error::invalid("cannot rebind a buffer that no node uses"));
        }
        self.with_moved(old, new)
    }

    fn with_moved(&self, old: &Region, new: &Region) -> Result<Self> {
        let mut graph = self.clone();
        for entry in graph.entries.iter_mut().filter(|entry| entry.work.uses(old)) {
            entry.work = entry.work.with_moved(old, new)?.into_node();
        }
        Ok(graph)
    }
}

impl Work {
    fn uses(&self, memory: &Region) -> bool {
        let mut inner = self.bodies().iter().flat_map(|body| &body.entries);
        self.regions().any(|region| region.overlaps(memory)) || inner.any(|entry| entry.work.uses(memory))
    }

    fn with_moved(&self, old: &Region, new: &Region) -> Result<Self> {
        let name = self.name();
        if self.hidden.iter().any(|region| region.overlaps(old)) {
            return Err(Error::invalid(format!(
                "node `{name}` has the buffer's address where rebinding cannot reach it"
            ))
            .with_help("make that work again, and give it to `Executable::set` first"));
        }
        let shift = |region: &mut Region| -> Result<()> {
            if region.overlaps(old) {
                let beyond =
                    || Error::invalid(format!("node `{name}` uses more of the buffer than is being rebound"));
                *region = region.moved(old, new).ok_or_else(beyond)?;
            }
            Ok(())
        };
        let shift_all = |graph: &mut Graph| graph.with_moved(old, new).map(|moved| *graph = moved);
        let mut work = self.clone();
        match &mut work.op {
            Op::Kernel(call) => call.values.iter_mut().try_for_each(|value| match &mut value.0 {
                ArgumentValue::Region(region) => shift(region),
                _ => Ok(()),
            }),
            Op::Copy { from, to } => shift(from).and_then(|()| shift(to)),
            Op::Fill { to, .. } => shift(to),
            Op::Child(child) => shift_all(child),
            Op::Conditional(it) => {
                shift(&mut it.value).and_then(|()| it.bodies.iter_mut().try_for_each(shift_all))
            }
            _ => Ok(()),
        }?;
        work.check().map(|()| work)
    }
}
