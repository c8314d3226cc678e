//! Branches and loops that the GPU decides, from a value in its memory.

use super::{Graph, Kind, Op, Work};
use crate::{
    Result,
    cuda::{DeviceMemory, memory::region::Region},
};

#[derive(Clone)]
pub(in crate::cuda) struct Conditional {
    pub(super) kind: Kind,
    /// Its first `u32` decides.
    pub(super) value: Region,
    /// The most iterations, for a loop.
    pub(super) cap: u32,
    pub(super) bodies: Vec<Graph>,
    pub(super) flags: LoopFlags,
}

/// The addresses of two words of mapped host memory, or 0 for none.
#[derive(Clone, Copy, Default)]
pub(in crate::cuda) struct LoopFlags {
    /// The loop ends early once this is not 0.
    pub(in crate::cuda) stop: u64,
    /// The loop stores 1 here if its cap ends it, and 2 if `stop` does.
    pub(in crate::cuda) alarm: u64,
}

/// Each of these reads the first value of a buffer when its turn comes, so an earlier node can set
/// it. A closure runs once, now, to add the nodes of a body.
///
/// A body takes kernels, copies, fills, empty nodes, children and more of these, all in the buffer's
/// context. IF and WHILE need a driver for CUDA 12.3, and the others 12.8.
impl Work {
    /// Runs `body` if `flag` is not 0.
    pub fn if_then(
        flag: &impl DeviceMemory<u32>,
        body: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self::conditional(Kind::If, flag.region(), 0, vec![built(body)?]))
    }

    /// Runs `then` if `flag` is not 0, and `otherwise` if it is.
    pub fn if_else(
        flag: &impl DeviceMemory<u32>,
        then: impl FnOnce(&mut Graph) -> Result<()>,
        otherwise: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self::conditional(Kind::IfElse, flag.region(), 0, vec![built(then)?, built(otherwise)?]))
    }

    /// Runs `body` while `flag` is not 0, and at most `cap` times in a row: nothing can cancel a
    /// running loop. [`Executable::iterations`](super::Executable::iterations) tells how often it ran.
    pub fn while_loop(
        flag: &impl DeviceMemory<u32>,
        cap: u32,
        body: impl FnOnce(&mut Graph) -> Result<()>,
    ) -> Result<Self> {
        Ok(Self::conditional(Kind::While, flag.region(), cap, vec![built(body)?]))
    }

    /// Runs the case whose number is `selector`, or none if there is no such case. `case` builds
    /// each from 0 to `cases - 1`.
    pub fn switch(
        selector: &impl DeviceMemory<u32>,
        cases: u32,
        mut case: impl FnMut(u32, &mut Graph) -> Result<()>,
    ) -> Result<Self> {
        let bodies = (0..cases).map(|number| built(|body| case(number, body))).collect::<Result<_>>()?;
        Ok(Self::conditional(Kind::Switch, selector.region(), 0, bodies))
    }

    /// Gives a loop its flags. The work must also [point at](Self::pointing_at) their memory.
    pub(in crate::cuda) fn with_loop_flags(mut self, flags: LoopFlags) -> Self {
        if let Op::Conditional(conditional) = &mut self.op {
            conditional.flags = flags;
        }
        self
    }

    fn conditional(kind: Kind, value: Region, cap: u32, bodies: Vec<Graph>) -> Self {
        let flags = LoopFlags::default();
        Self::new(kind.name(), Op::Conditional(Conditional { kind, value, cap, bodies, flags }))
    }
}

fn built(build: impl FnOnce(&mut Graph) -> Result<()>) -> Result<Graph> {
    let mut graph = Graph::new();
    build(&mut graph).map(|()| graph)
}
