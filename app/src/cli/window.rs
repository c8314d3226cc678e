//! The window, under the supervisor and with its messages on standard error.

use std::{fmt::Display, sync::Arc, time::Duration};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_session::{LogPaths, Session, SessionInternals};
use cugraft_viewer::{Hooks, WindowSettings, run_window};

use super::arguments::{Present, Window};
use crate::{console, supervisor};

pub(super) fn run(arguments: &Window) -> Result<()> {
    let Window { scene, flat_out, present, run } = arguments;
    let scene = run.common.settings.load(scene)?;
    let settings = WindowSettings {
        max_frames: run.frames,
        is_flat_out: *flat_out,
        no_swapchain_because: (*present == Present::Host).then_some("--present host was given"),
        is_size_in_pixels: run.resolution.is_some(),
        hooks: Arc::new(CommandHooks { logs: run.logs(), timeout: run.common.timeout() }),
    };
    run_window(&scene, &run.options(), &settings).map_err(suggest_capture)
}

/// Adds the way round a display that does not work.
pub(super) fn suggest_capture(error: Error) -> Error {
    if error.kind() != ErrorKind::Display || error.help().is_some() {
        return error;
    }
    error.with_help("`cugraft capture SCENE --out picture.png` needs no display")
}

struct CommandHooks {
    logs: LogPaths,
    timeout: Option<Duration>,
}

impl Hooks for CommandHooks {
    fn log(&self, line: &dyn Display) {
        console::log(line);
    }

    fn start(&self, session: &mut Session) -> Result<()> {
        self.watch(session);
        session.begin_logs(&self.logs)?;
        console::log_devices(session);
        Ok(())
    }

    fn watch(&self, session: &Session) {
        supervisor::supervise(session, self.timeout);
    }

    fn should_close(&self) -> bool {
        supervisor::check_interruption().is_err()
    }
}
