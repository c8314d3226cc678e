//! Sees that the command ends, and says why. A thread looks out for signals and for work that never ends.
//!
//! A scene's loops can be told to stop, and the run then ends in the usual way. But nothing can cancel a
//! running kernel, and every wait and teardown would wait for it too. So that thread saves what it can and
//! ends the process, which is why this belongs to the command and not to a session.

mod monitor;
mod search;
mod signals;
mod stall;
mod supervised;

pub(crate) use monitor::{check_interruption, conclude, supervise};
pub(crate) use search::{begin_search, relaunch_with};
pub(crate) use signals::catch_crashes;
