//! Finds the step that failed on a GPU. A graph does not tell, and marking each step would slow every frame. So the scene
//! runs again with its steps marked, in another process because a fault ruins a context.

use std::{
    env,
    ffi::OsString,
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use crate::{
    Options, Result, Scene, Session,
    cli::{print, say},
    devices::Compute,
};

/// How long the second run may take with its start, which is slow on a busy machine; without that; and for one frame.
const WITH_START: Duration = Duration::from_secs(40);
const PATIENCE: Duration = Duration::from_secs(8);
const TIMEOUT: Duration = Duration::from_secs(2);

static IS_SEARCHING: AtomicBool = AtomicBool::new(false);

/// The arguments of the second run.
pub(super) struct Search(Vec<OsString>);

impl Search {
    pub(super) fn new(session: &Session) -> Option<Self> {
        let Compute::Cuda { device, .. } = &session.compute else { return None };
        let (scene, [width, height]) = (session.scene(), session.renderer.target().size());
        let flags = [
            "find-step".into(),
            "--backend=cuda".into(),
            format!("--device={}", device.uuid),
            format!("--resolution={width}x{height}"),
            format!("--fps={}", session.fps),
        ];
        let settings = scene.settings.iter().map(|(name, value)| format!("--set={name}={value}"));
        let flags = flags.into_iter().chain(settings).chain(["--".into()]).map(OsString::from);
        Some(Self(flags.chain([scene.given.clone().into()]).collect()))
    }

    pub(super) fn run(&self) {
        let search = || {
            let mut command = Command::new(env::current_exe()?);
            let mut child = command
                .args(&self.0)
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()?;
            let began = Instant::now();
            while child.try_wait()?.is_none() && began.elapsed() < WITH_START {
                thread::sleep(Duration::from_millis(20));
            }
            child.kill().and_then(|()| child.wait_with_output())
        };
        say("note: running the scene again, to find the step");
        let output = search().map_or(String::new(), |output| String::from_utf8_lossy(&output.stdout).into());
        match output.lines().find_map(|line| line.strip_prefix(ANSWER)) {
            Some(culprit) => say(format_args!("note: it is {culprit}")),
            None => say("note: it did not happen again in time"),
        }
    }
}

/// It tells the answer from what kernels print.
const ANSWER: &str = "cugraft found: ";

pub(super) fn is_searching() -> bool {
    IS_SEARCHING.load(Ordering::Relaxed)
}

pub(super) fn answer(culprit: Option<String>) {
    culprit.into_iter().for_each(|culprit| drop(print(format_args!("\n{ANSWER}{culprit}"))));
}

/// The second run. The supervisor gives the answer when it fails.
pub(crate) fn run(scene: &Scene, options: &Options) -> Result<()> {
    IS_SEARCHING.store(true, Ordering::Relaxed);
    let (mut session, began) = (Session::new(scene, options)?, Instant::now());
    super::supervise(&session, Some(TIMEOUT));
    session.ring.time_steps(true)?;
    while began.elapsed() < PATIENCE {
        super::interruption()?;
        if session.blueprint.has_post() { session.draw() } else { session.step() }?;
    }
    session.close()
}
