//! The window or the page, under the supervisor and with its messages on standard error.

use std::{
    fmt::Display,
    io::{self, IsTerminal},
    sync::Arc,
    time::Duration,
};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_scene::{Scene, SceneInternals};
use cugraft_session::{LogPaths, Session, SessionInternals};
use cugraft_viewer::{Address, Hooks, Server, WindowSettings, display_name, run_window, serve_scene};

use super::arguments::{Present, Window};
use crate::{console, supervisor};

pub(super) fn run(arguments: &Window) -> Result<()> {
    let Window { scene, flat_out, present, serve, port, host, allow_origin, run } = arguments;
    let has_display = display_name().is_ok();
    // A script must not be left waiting for a browser.
    let serves = *serve || !has_display && io::stdin().is_terminal() && io::stdout().is_terminal();
    let logs = run.logs();
    // A run with an end or with logs is about the scene as it is now.
    let waits_for_save =
        (serves || has_display) && run.frames.is_none() && logs.csv.is_none() && logs.trace.is_none();
    let given = &run.common.settings;
    let scene = given.load(scene).or_else(|error| {
        let stand_in = Scene::stand_in(scene, &given.set, &error).filter(|_| waits_for_save);
        stand_in.map(|it| it.with_up(given.up.as_deref())).ok_or(error)
    })?;
    let settings = WindowSettings {
        max_frames: run.frames,
        is_flat_out: *flat_out,
        no_swapchain_because: (*present == Present::Host).then_some("--present host was given"),
        is_size_in_pixels: run.resolution.is_some(),
        waits_for_save,
        hooks: Arc::new(CommandHooks { logs, timeout: run.common.timeout() }),
    };
    if !serves {
        return run_window(&scene, &run.options(), &settings).map_err(suggest_capture);
    }
    let address = Address { host: host.clone(), port: *port, origins: allow_origin.clone() };
    serve_scene(&scene, &run.options(), &settings, &address, announce)
}

fn announce(server: &Server) -> Result<()> {
    server.warning().into_iter().for_each(|warning| console::log(format_args!("warning: {warning}")));
    console::print(server.url())?;
    server.forwarding().map_or(Ok(()), console::print)
}

/// Adds the way round a display that does not work.
pub(super) fn suggest_capture(error: Error) -> Error {
    if error.kind() != ErrorKind::Display || error.help().is_some() {
        return error;
    }
    error.with_help(
        "`cugraft capture SCENE --out picture.png` needs no display, and nor does `cugraft SCENE --serve`",
    )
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
