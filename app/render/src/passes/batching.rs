//! Gathers the draws that need the same pipeline, and about as many workgroups, into one dispatch.
//!
//! A batch has a draw for each workgroup along z, so ten thousand small objects of one kind are one dispatch.

use cugraft_shaders::MAX_WORKGROUPS;

use super::pass::{Arguments, Dispatch, Pass, Piece, Program, Shader, Workgroups};
use crate::kinds::Variant;

/// A draw that needs more workgroups than this is worth a dispatch of its own.
pub(super) const MAX_BATCHED_WORKGROUPS: u32 = 1024;

/// What the draws of a batch have in common, besides their size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BatchKey {
    pub(super) shader: Shader,
    /// `None` for a shader that takes any.
    pub(super) variant: Option<Variant>,
    pub(super) lanes: u32,
    /// The workgroups along y.
    pub(super) rows: u32,
}

impl BatchKey {
    pub(super) fn new(shader: Shader, variant: Option<Variant>) -> Self {
        Self { shader, variant, lanes: 1, rows: 1 }
    }
}

#[derive(Clone, Copy)]
struct Request {
    key: BatchKey,
    /// The logarithm of `workgroups`, so that no draw is given twice as many as it needs.
    size_class: u32,
    draw: u32,
    workgroups: u32,
}

#[derive(Default)]
pub(super) struct Batcher {
    requests: Vec<Request>,
    /// The draws of every batch of the frame.
    pub(super) members: Vec<u32>,
}

impl Batcher {
    /// `workgroups` are along x.
    pub(super) fn request(&mut self, key: BatchKey, draw: u32, workgroups: u32) {
        let size_class = workgroups.next_power_of_two().ilog2();
        self.requests.push(Request { key, size_class, draw, workgroups });
    }

    /// Adds passes for the requests so far. `end` is each one's [`Arguments::end`], and `program` is told
    /// whether a pass is a batch.
    pub(super) fn flush(
        &mut self,
        passes: &mut Vec<Pass>,
        end: u32,
        piece: Piece,
        program: impl Fn(BatchKey, bool) -> Program,
    ) {
        self.requests.sort_by_key(|request| (request.key, request.size_class));
        let share_a_batch = |first: &Request, second: &Request| {
            first.key == second.key
                && first.size_class == second.size_class
                && first.workgroups <= MAX_BATCHED_WORKGROUPS
        };
        let runs = self.requests.chunk_by(share_a_batch);
        for batch in runs.flat_map(|run| run.chunks((MAX_WORKGROUPS / piece.view_count) as usize)) {
            let Request { key, draw, .. } = batch[0];
            let mut arguments = Arguments { draw, end, piece, ..Arguments::default() };
            if batch.len() > 1 {
                arguments.draw = self.members.len() as u32;
                arguments.is_batched = true;
                self.members.extend(batch.iter().map(|request| request.draw));
            }
            let widest = batch.iter().fold(0, |widest, request| request.workgroups.max(widest));
            let workgroups = Workgroups::Direct([widest, key.rows, batch.len() as u32 * piece.view_count]);
            passes.push(Pass::Compute(Dispatch {
                program: program(key, arguments.is_batched),
                workgroups,
                arguments,
            }));
        }
        self.requests.clear();
    }
}
