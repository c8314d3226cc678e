//! Finds the step that failed on a GPU. A graph does not tell, and marking each step would slow every frame.
//! So the scene runs again with its steps marked.
//!
//! The second run replaces this process by `exec`. That ends the first run's context, and any stuck kernel
//! with it, before the second begins. It runs in the `blocking` mode, so neither side is left waiting on a
//! semaphore if it sticks too.

use std::{
    convert::Infallible,
    env,
    ffi::OsString,
    io,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use cugraft_scene::SceneInternals;
use cugraft_session::{Session, SessionInternals, devices::Compute};

use crate::console::log_note;

static IS_SEARCHING: AtomicBool = AtomicBool::new(false);
static RELAUNCH: OnceLock<Vec<OsString>> = OnceLock::new();

/// Sets the arguments that make this process's program run the command.
pub(crate) fn relaunch_with(arguments: &[OsString]) {
    RELAUNCH.get_or_init(|| arguments.to_vec());
}

/// The arguments of the second run.
pub(super) struct Search(Vec<OsString>);

impl Search {
    pub(super) fn new(session: &Session) -> Option<Self> {
        let frames = session.frames();
        let Compute::Cuda { device, .. } = frames.compute() else { return None };
        let scene = &frames.simulation.as_ref()?.scene;
        let [width, height] = frames.size();
        let flags = [
            "find-step".into(),
            "--backend=cuda".into(),
            "--launch=blocking".into(),
            format!("--device={}", device.uuid),
            format!("--resolution={width}x{height}"),
            format!("--fps={}", frames.fps),
        ];
        let settings = scene.settings().iter().map(|(name, value)| format!("--set={name}={value}"));
        let flags = flags.into_iter().chain(settings).chain(["--".into()]).map(OsString::from);
        Some(Self(flags.chain([scene.path().into()]).collect()))
    }

    /// Becomes the second run, which ends with status 1. It returns only if that cannot start.
    pub(super) fn exec(&self) {
        log_note("running the scene again, to find the step");
        let Err(cause) = self.try_exec();
        log_note(format_args!("it cannot run again: {cause}"));
    }

    fn try_exec(&self) -> io::Result<Infallible> {
        close_descriptors_on_exec()?;
        let mut command = Command::new(env::current_exe()?);
        command.args(RELAUNCH.get().into_iter().flatten()).args(&self.0);
        Err(command.stdin(Stdio::null()).stdout(Stdio::null()).exec())
    }
}

/// A descriptor of the driver's that stayed open would keep the first run's context alive.
fn close_descriptors_on_exec() -> io::Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        if let Some(descriptor @ 3..) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) {
            // SAFETY: it sets only a flag, and fails on a descriptor that has been closed since.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}

/// Says that this process is the second run. However it ends, the supervisor then reports only the answer.
pub(crate) fn begin_search() {
    IS_SEARCHING.store(true, Ordering::Relaxed);
}

pub(super) fn is_searching() -> bool {
    IS_SEARCHING.load(Ordering::Relaxed)
}

pub(super) fn report_answer(culprit: Option<String>) {
    match culprit {
        Some(culprit) => log_note(format_args!("it is {culprit}")),
        None => log_note("it did not happen again in time"),
    }
}
