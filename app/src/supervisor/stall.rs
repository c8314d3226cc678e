//! Tells work that will never end from work that is only slow, as far as that can be done.

use std::time::Duration;

use cugraft_interop::Running;

/// How long each thing has gone on.
#[derive(Default)]
pub(super) struct Stall {
    pub(super) frame: Duration,
    step: Duration,
    looping: Duration,
    /// With no block finishing on the CPU.
    idle: Duration,
    /// With no kernel running, and the host waiting for the same drawing.
    pub(super) drawing: Duration,
    running: Option<Running>,
    progress: u64,
    waiting_at: Option<u64>,
}

impl Stall {
    pub(super) fn tick(
        &mut self,
        tick: Duration,
        running: Option<Running>,
        progress: u64,
        waiting_at: Option<u64>,
    ) {
        let is_drawing = running.is_none() && waiting_at.is_some() && waiting_at == self.waiting_at;
        self.drawing = if is_drawing { self.drawing + tick } else { Duration::ZERO };
        let both =
            self.running.as_ref().zip(running.as_ref()).filter(|(before, now)| before.began == now.began);
        let goes_on = |time: &mut Duration, holds: &dyn Fn(&Running, &Running) -> bool| {
            *time = if both.is_some_and(|(before, now)| holds(before, now)) {
                *time + tick
            } else {
                Duration::ZERO
            };
        };
        goes_on(&mut self.frame, &|_, _| true);
        goes_on(&mut self.step, &|before, now| now.step.is_some() && before.step == now.step);
        goes_on(&mut self.looping, &|before, now| {
            now.inside_loop.is_some() && before.inside_loop == now.inside_loop
        });
        goes_on(&mut self.idle, &|_, _| progress == self.progress);
        (self.running, self.progress, self.waiting_at) = (running, progress, waiting_at);
    }

    /// A frame that suits a GPU can take minutes on the CPU, so there it may go on while its blocks keep finishing.
    pub(super) fn is_over(&self, timeout: Duration, is_gpu: bool) -> bool {
        timeout <= if is_gpu { self.frame } else { self.looping.max(self.idle) }
    }

    /// The step or the loop that has had most of the time, if that is known.
    pub(super) fn culprit(&self) -> Option<String> {
        let Running { step, inside_loop, .. } = self.running.as_ref()?;
        match (step, inside_loop) {
            (_, Some(name)) if 2 * self.step < self.looping => Some(format!("the loop `{name}`")),
            (step, _) => step.as_ref().map(|(name, _)| format!("step `{name}`")),
        }
    }
}
