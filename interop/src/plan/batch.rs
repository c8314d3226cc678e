//! Fits a plan to hand several frames to Vulkan at a time. Each of those frames needs its own copy of all
//! that is drawn.

use std::collections::{HashMap, HashSet};

use super::{Alarm, Argument, BufferId, BufferSpec, Control, Operation, Plan, Sharing, Step};

/// The fewest copies of a rotating buffer. Two let one be drawn while the other is written.
const MIN_COPIES: usize = 2;

/// The memory that copies beyond the minimum may take.
const MAX_EXTRA_BYTES: u64 = 384 << 20;

/// Past this, taking a frame's snapshots would cost about as much as the hand-over that it saves.
const MAX_SNAPSHOT_BYTES: u64 = 48 << 20;

/// A plan as a ring runs it.
#[derive(Clone)]
pub(crate) struct BatchedPlan {
    pub(crate) plan: Plan,
    /// The frames in a hand-over.
    pub(crate) frames: usize,
    /// The copies of a rotating buffer. The kernels can run so many frames before the GPU must turn to
    /// Vulkan.
    pub(crate) depth: usize,
    /// The steps with numbers below this are those of frames.
    pub(crate) timed: usize,
    /// Each buffer that would be drawn in place, and the snapshot of it that is drawn instead.
    snapshots: HashMap<BufferId, BufferId>,
}

impl BatchedPlan {
    /// Takes as many frames to a batch as fit, up to `max`. The ring's `slots` hold two batches or more.
    pub(crate) fn new(plan: &Plan, max: usize, slots: usize) -> Self {
        let bytes = |id: &BufferId| plan.buffers[id.0].bytes;
        let changing: Vec<_> = plan.changed_in_place().collect();
        let snapshot_bytes = changing.iter().map(bytes).fold(0, u64::saturating_add);
        let rotating = plan.buffers.iter().filter(|spec| spec.sharing == Sharing::Rotating);
        let frame_bytes = rotating.map(|spec| spec.bytes).fold(snapshot_bytes, u64::saturating_add);
        let fits = |frames: &usize| {
            slots.is_multiple_of(*frames)
                && frame_bytes.saturating_mul((frames - MIN_COPIES) as u64) <= MAX_EXTRA_BYTES
        };
        // Post steps wait for the picture of the frame before.
        let can_batch = plan.pictures.is_none() && snapshot_bytes <= MAX_SNAPSHOT_BYTES;
        let frames = (2..=max.min(slots / 2)).rev().find(fits).filter(|_| can_batch).unwrap_or(1);
        let mut plan = plan.clone();
        let mut snapshots = HashMap::new();
        let timed = [&mut plan.post, &mut plan.steps].into_iter().fold(0, |next, steps| number(steps, next));
        plan.numbered = number(&mut plan.setup, timed);
        for steps in [&mut plan.post, &mut plan.steps, &mut plan.setup] {
            add_loop_alarms(steps, &mut plan.alarms);
        }
        for id in changing.into_iter().filter(|_| frames > 1) {
            let BufferSpec { name, bytes, .. } = plan.buffers[id.0].clone();
            let name = format!("snapshot of {name}");
            let snapshot = plan.add_buffer(&name, bytes, Sharing::Rotating);
            let arguments = [Argument::Read(id), Argument::Write(snapshot), Argument::Word(bytes)];
            plan.add_step(Step::own(name, Operation::Copy).with_arguments(arguments));
            plan.buffers[id.0].sharing = Sharing::Private;
            plan.snapshot_steps += 1;
            snapshots.insert(id, snapshot);
        }
        let can_run_ahead = plan.pictures.is_none() && plan.changed_in_place().next().is_none();
        let deeper = (2..=slots / 2).rev().filter(|depth| can_run_ahead && depth % frames == 0).find(fits);
        Self { plan, frames, timed, depth: deeper.unwrap_or(frames.max(MIN_COPIES)), snapshots }
    }

    /// As [`Self::new`]. Where kernels draw, they follow the steps in one stream, so one copy of each buffer is enough.
    pub(crate) fn for_ring(plan: &Plan, max: usize, slots: usize, has_vulkan: bool) -> Self {
        let batched = Self::new(plan, max, slots);
        if has_vulkan { batched } else { Self { depth: 1, ..batched } }
    }

    /// How many there are of such a buffer.
    pub(crate) fn copies(&self, spec: &BufferSpec) -> usize {
        if spec.sharing == Sharing::Rotating { self.depth } else { 1 }
    }

    /// How many frames lie between two that write the same shared memory.
    pub(crate) fn reuse_distance(&self) -> u64 {
        if self.plan.changed_in_place().next().is_some() { 1 } else { self.depth as u64 }
    }

    /// The buffer in which Vulkan finds this one's contents.
    pub(crate) fn seen_as(&self, buffer: BufferId) -> BufferId {
        self.snapshots.get(&buffer).copied().unwrap_or(buffer)
    }
}

/// Numbers each step, and then those inside it, from `next` on. Returns the number after the last.
fn number(steps: &mut [Step], next: usize) -> usize {
    steps.iter_mut().fold(next, |next, step| {
        step.number = Some(next);
        step.bodies.iter_mut().fold(next + 1, |next, body| number(body, next))
    })
}

/// Gives each loop an alarm for its cap, in the order in which the loops start.
fn add_loop_alarms(steps: &mut [Step], alarms: &mut Vec<Alarm>) {
    for step in steps {
        if let Some((Control::While { cap }, _)) = step.control {
            step.arguments.push(Argument::Alarm(alarms.len()));
            let name = &step.name;
            alarms.push(Alarm::Note(format!(
                "the loop `{name}` ended at its cap of {cap} with its flag still set"
            )));
        }
        step.bodies.iter_mut().for_each(|body| add_loop_alarms(body, alarms));
    }
}

impl Plan {
    fn changed_in_place(&self) -> impl Iterator<Item = BufferId> {
        let any_may_change = self.steps.iter().any(Step::is_exclusive);
        let accesses = self.steps.iter().flat_map(Step::accesses);
        let written: HashSet<_> = accesses.filter(|&(_, writes)| writes).map(|(id, _)| id).collect();
        let in_place =
            (0..self.buffers.len()).filter(|&index| self.buffers[index].sharing == Sharing::InPlace);
        in_place.map(BufferId).filter(move |id| any_may_change || written.contains(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_as_long_as_memory_and_the_ring_allow() {
        let frames = |sharing, megabytes: u64, max, slots| {
            let mut plan = Plan::new();
            let buffer = plan.add_buffer("drawn", megabytes << 20, sharing);
            plan.add_step(Step::new("write", 0, [1; 3], [1; 3]).with_arguments([Argument::Write(buffer)]));
            BatchedPlan::new(&plan, max, slots).frames
        };
        assert_eq!(
            [1, 64, 65, 192, 193, 1 << 40].map(|size| frames(Sharing::Rotating, size, 8, 16)),
            [8, 8, 4, 4, 2, 2]
        );
        assert_eq!([48, 49].map(|size| frames(Sharing::InPlace, size, 8, 16)), [8, 1]);
        assert_eq!(
            [(1, 16), (7, 16), (8, 6), (8, 2)].map(|(max, slots)| frames(Sharing::Rotating, 1, max, slots)),
            [1, 4, 3, 1]
        );
    }

    #[test]
    fn kernels_may_run_half_a_ring_ahead_where_memory_allows() {
        let depth = |megabytes: u64, max, slots| {
            let mut plan = Plan::new();
            plan.add_buffer("drawn", megabytes << 20, Sharing::Rotating);
            BatchedPlan::new(&plan, max, slots).depth
        };
        assert_eq!([2, 4, 16].map(|slots| depth(1, 1, slots)), [2, 2, 8]);
        assert_eq!([depth(100, 1, 16), depth(1, 3, 12), depth(1, 4, 8), depth(200, 1, 16)], [4, 6, 4, 2]);
    }
}
