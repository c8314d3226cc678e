//! Collects the alarms that finished frames have raised.

use super::Ring;
use crate::Alarm;

impl Ring {
    /// The alarms of the frames that waits have seen to finish, each with the first frame that raised it
    /// since the last call. The steps that run once count as the frame after them.
    #[doc(hidden)]
    pub fn take_alarms(&mut self) -> Vec<(u64, Alarm)> {
        std::mem::take(&mut self.raised)
    }

    /// `frame` has finished in `slot`.
    pub(super) fn collect_alarms(&mut self, frame: u64, slot: usize) {
        for index in self.bridge.engine.status_block().take_alarms(slot) {
            let alarm = &self.batched.plan.alarms[index];
            if self.raised.iter().all(|(_, known)| known != alarm) {
                self.raised.push((frame, alarm.clone()));
            }
        }
    }
}
