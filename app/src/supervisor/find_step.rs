//! Finds the step that failed on a GPU. A graph does not tell, and marking each step would slow every frame. So the scene
//! runs again with its steps marked.
//!
//! The second run replaces this process by `exec`. That ends the first run's context, and any stuck kernel with it, before
//! the second begins. It runs in the `blocking` mode, so neither side is left waiting on a semaphore if it sticks too.

use std::{
    env,
    ffi::OsString,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use cugraft_session::{SessionInternals, devices::Compute};

use crate::{Options, Result, Scene, Session, cli::say, internals::WithScene};

/// How long the second run may take, and one frame of it. The latter is well inside a display's watchdog.
const PATIENCE: Duration = Duration::from_secs(8);
const TIMEOUT: Duration = Duration::from_secs(2);

static IS_SEARCHING: AtomicBool = AtomicBool::new(false);

/// The arguments of the second run.
pub(super) struct Search(Vec<OsString>);

impl Search {
    pub(super) fn new(session: &Session) -> Option<Self> {
        let Compute::Cuda { device, .. } = session.frames().compute() else { return None };
        let (scene, [width, height]) = (&session.simulation().scene, session.frames().size());
        let flags = [
            "find-step".into(),
            "--backend=cuda".into(),
            "--launch=blocking".into(),
            format!("--device={}", device.uuid),
            format!("--resolution={width}x{height}"),
            format!("--fps={}", session.frames().fps),
        ];
        let settings = scene.settings.iter().map(|(name, value)| format!("--set={name}={value}"));
        let flags = flags.into_iter().chain(settings).chain(["--".into()]).map(OsString::from);
        Some(Self(flags.chain([scene.given.clone().into()]).collect()))
    }

    /// Becomes the second run, which ends with status 1. It returns only if that cannot start.
    pub(super) fn run(&self) {
        say("note: running the scene again, to find the step");
        let cause = close_descriptors_on_exec().and_then(|()| env::current_exe()).map_or_else(
            |cause| cause,
            |program| Command::new(program).args(&self.0).stdin(Stdio::null()).stdout(Stdio::null()).exec(),
        );
        say(format_args!("note: it cannot run again: {cause}"));
    }
}

/// A descriptor of the driver's that stayed open would keep the first run's context alive.
fn close_descriptors_on_exec() -> std::io::Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        if let Some(descriptor @ 3..) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) {
            // SAFETY: it sets only a flag, and fails on a descriptor that has been closed since.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}

pub(super) fn is_searching() -> bool {
    IS_SEARCHING.load(Ordering::Relaxed)
}

pub(super) fn answer(culprit: Option<String>) {
    match culprit {
        Some(culprit) => say(format_args!("note: it is {culprit}")),
        None => say("note: it did not happen again in time"),
    }
}

/// The second run. The supervisor gives the answer when it ends.
pub(crate) fn run(scene: &Scene, options: &Options) -> Result<()> {
    IS_SEARCHING.store(true, Ordering::Relaxed);
    let (mut session, began) = (Session::new(scene, options)?, Instant::now());
    super::supervise(&session, Some(TIMEOUT));
    session.frames_mut().ring.time_steps(true)?;
    while began.elapsed() < PATIENCE {
        super::interruption()?;
        if session.simulation().blueprint.has_post() { session.draw() } else { session.step() }?;
    }
    session.close()
}
