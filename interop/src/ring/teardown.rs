//! Ends a ring. After a failure, neither side may be left waiting for a signal that the other will never
//! make.

use std::{sync::atomic::Ordering, time::Duration};

use super::Ring;
use crate::{ErrorKind, vulkan::Timeline};

/// How long each side has to finish, after a failure.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);

impl Drop for Ring {
    fn drop(&mut self) {
        self.interruption = None;
        // The caller has given up on the frames, unless it holds a mark that they have yet to reach.
        if self.was_interrupted.load(Ordering::Relaxed) && !self.events.is_any_awaited() {
            self.watch.stop_loops();
        }
        if let Err(error) = self.finish() {
            if error.kind() == ErrorKind::DeviceLost {
                self.watch.report_device_lost(error);
            }
            self.watch.stop_loops();
            self.signal_for_the_failed_side();
            self.bridge.engine.drain(DRAIN_TIMEOUT);
        }
        // Vulkan bounds this wait on a lost device.
        let _ = self.bridge.context.vulkan.as_ref().map(|side| side.device.wait_idle());
    }
}

impl Ring {
    /// The CPU's thread needs none of this: it signals after a failure, and ends its waits when told to stop.
    fn signal_for_the_failed_side(&self) {
        let context = &self.bridge.context;
        if context.link.is_none() {
            return;
        }
        let raise = |timeline: &Timeline| {
            if !timeline.value().is_ok_and(|value| value >= self.launched) {
                let _ = timeline.signal(self.launched);
            }
        };
        if self.bridge.engine.check().is_err() {
            return raise(&context.vulkan().computed);
        }
        // The host may not signal past a signal that is still to come.
        match context.vulkan().finished.wait(self.queued, DRAIN_TIMEOUT) {
            Ok(true) if self.queued < self.launched => raise(&context.vulkan().drawn),
            Ok(_) => {}
            Err(_) => raise(&context.vulkan().drawn),
        }
    }
}
