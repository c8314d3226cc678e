//! What a viewer tells the program that runs it, and asks of it.

use std::fmt::Display;

use cugraft_error::Result;
use cugraft_session::Session;

/// The program's side of a viewer. By default each method does nothing.
pub trait Hooks: Send + Sync {
    /// Takes a line about what has happened, for a log.
    fn log(&self, _line: &dyn Display) {}

    /// Prepares the viewer's session, before its first frame.
    fn start(&self, _session: &mut Session) -> Result<()> {
        Ok(())
    }

    /// Hears which session runs frames from now on: one that has a new scene, or a copy that is being timed.
    fn watch(&self, _session: &Session) {}

    /// Whether the viewer should close, as after a signal.
    fn should_close(&self) -> bool {
        false
    }
}

/// For a program that wants to hear nothing.
pub(crate) struct NoHooks;

impl Hooks for NoHooks {}
