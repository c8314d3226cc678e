//! Alarms: error flags by which a kernel tells the host of something that only the device can see, with no
//! wait on either side.

use super::{Argument, Plan};

/// What it means when a kernel raises an alarm.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Alarm {
    /// The frame's results are wrong.
    Error(String),
    /// The frame is right, but perhaps not what was meant.
    Note(String),
}

impl Plan {
    /// Adds an alarm. A kernel takes the argument as an `unsigned*` to mapped host memory, and stores 1 there
    /// to raise it. [`Ring::take_alarms`](crate::Ring::take_alarms) has it once that frame has finished.
    #[doc(hidden)]
    pub fn add_alarm(&mut self, alarm: Alarm) -> Argument {
        self.alarms.push(alarm);
        Argument::Alarm(self.alarms.len() - 1)
    }
}
