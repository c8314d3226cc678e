//! Tells work that will never end from work that is only slow, as far as that can be done.

use std::time::Duration;

use cugraft_interop::Running;

/// Time is counted in these, so a process that is suspended is not taken to be stuck.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// How long a run has been at the same point.
#[derive(Default)]
pub(super) struct Stall {
    pub(super) in_frame: Duration,
    in_step: Duration,
    in_loop: Duration,
    /// With no block finishing on the CPU.
    idle: Duration,
    /// With no kernel running, and the host waiting for the same drawing.
    pub(super) in_drawing: Duration,
    /// What the last tick was given.
    running: Option<Running>,
    progress: u64,
    waiting_at: Option<u64>,
}

/// Adds a tick to a time, or starts it again.
fn count(time: &mut Duration, goes_on: bool) {
    *time = if goes_on { *time + TICK } else { Duration::ZERO };
}

impl Stall {
    /// `progress` changes as blocks finish on the CPU, and `waiting_at` as Vulkan gets on.
    pub(super) fn tick(&mut self, running: Option<Running>, progress: u64, waiting_at: Option<u64>) {
        let in_one_frame =
            self.running.as_ref().zip(running.as_ref()).filter(|(before, now)| before.began == now.began);
        let is_same_step =
            in_one_frame.is_some_and(|(before, now)| now.step.is_some() && before.step == now.step);
        let is_same_loop = in_one_frame
            .is_some_and(|(before, now)| now.inside_loop.is_some() && before.inside_loop == now.inside_loop);
        count(&mut self.in_frame, in_one_frame.is_some());
        count(&mut self.in_step, is_same_step);
        count(&mut self.in_loop, is_same_loop);
        count(&mut self.idle, in_one_frame.is_some() && progress == self.progress);
        count(
            &mut self.in_drawing,
            running.is_none() && waiting_at.is_some() && waiting_at == self.waiting_at,
        );
        self.running = running;
        self.progress = progress;
        self.waiting_at = waiting_at;
    }

    /// A frame that suits a GPU can take minutes on the CPU, so there it may go on while its blocks keep
    /// finishing.
    pub(super) fn exceeds(&self, timeout: Duration, is_gpu: bool) -> bool {
        timeout <= if is_gpu { self.in_frame } else { self.in_loop.max(self.idle) }
    }

    /// The step or the loop that has had most of the time, if that is known.
    pub(super) fn culprit(&self) -> Option<String> {
        let Running { step, inside_loop, .. } = self.running.as_ref()?;
        match (step, inside_loop) {
            (_, Some(name)) if 2 * self.in_step < self.in_loop => Some(format!("the loop `{name}`")),
            (step, _) => step.as_ref().map(|(name, _)| format!("step `{name}`")),
        }
    }
}
