//! Compiles scenes away from the thread that draws: one that is opened, and the running one when it is saved.
//!
//! It polls a few files' times. Unlike notifications, that follows editors which save by renaming, files that
//! do not exist yet, and folders on another machine.

use std::{
    path::PathBuf,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::{BuildTarget, FileStamp, Scene, SceneInternals};
use cugraft_session::{Builder, Built, Simulation};

const POLL_INTERVAL: Duration = Duration::from_millis(30);
/// As much as a main thread has, since compiling recurses as deeply here.
const STACK_BYTES: usize = 8 << 20;

enum Command {
    BuildFor(BuildTarget),
    Follow(Box<Scene>),
    Open(PathBuf),
}

/// Why a scene was compiled.
#[derive(PartialEq, Eq)]
pub(super) enum Origin {
    Opened,
    /// A file of the scene at this path has changed.
    Changed(PathBuf),
}

pub(super) struct Loaded {
    pub(super) built: Result<Built>,
    pub(super) origin: Origin,
    /// When it was asked for, or the change was seen.
    pub(super) since: Instant,
}

pub(super) struct Loader {
    /// Closing it ends the thread.
    commands: Option<Sender<Command>>,
    /// What the thread was last told to build for.
    setting: BuildTarget,
    results: Receiver<Loaded>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    pub(super) fn start(simulation: &Simulation) -> Result<Self> {
        let (commands, command_receiver) = mpsc::channel();
        let (result_sender, results) = mpsc::channel();
        let scene = simulation.scene.clone();
        let builder = simulation.builder.clone();
        let thread = thread::Builder::new()
            .name("cugraft-loader".into())
            .stack_size(STACK_BYTES)
            .spawn(move || Worker::new(scene, builder).run(&command_receiver, &result_sender))
            .map_err(|cause| Error::system("cannot start a thread to load scenes").caused_by(cause))?;
        let setting = simulation.builder.setting.clone();
        Ok(Self { commands: Some(commands), setting, results, thread: Some(thread) })
    }

    pub(super) fn open(&self, path: PathBuf) {
        self.send(Command::Open(path));
    }

    /// Watches this scene's files from now on.
    pub(super) fn follow(&self, scene: &Scene) {
        self.send(Command::Follow(scene.clone().into()));
    }

    /// The scene that was opened last, or else the latest version of the running one.
    pub(super) fn poll(&mut self, running: &Simulation) -> Option<Loaded> {
        if self.setting != running.builder.setting {
            self.setting = running.builder.setting.clone();
            self.send(Command::BuildFor(self.setting.clone()));
        }
        let is_wanted = |loaded: &Loaded| match &loaded.origin {
            Origin::Opened => true,
            Origin::Changed(path) => *path == running.scene.path(),
        };
        self.results.try_iter().filter(is_wanted).max_by_key(|loaded| loaded.origin == Origin::Opened)
    }

    fn send(&self, command: Command) {
        if let Some(commands) = &self.commands {
            let _ = commands.send(command);
        }
    }
}

/// It waits, because NVRTC can crash if the process ends in the middle of a compile.
impl Drop for Loader {
    fn drop(&mut self) {
        self.commands = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The loader's thread.
struct Worker {
    /// The scene that the viewer started with. It keeps its settings when it is opened again.
    first: Scene,
    followed: Scene,
    builder: Builder,
    /// The followed scene's files as they were when it was last read.
    stamps_when_read: Vec<FileStamp>,
    /// The same files at the last poll.
    stamps_when_polled: Vec<FileStamp>,
    /// When they were first seen to differ from `stamps_when_read`.
    changed_at: Option<Instant>,
}

impl Worker {
    fn new(scene: Scene, builder: Builder) -> Self {
        Self {
            stamps_when_read: scene.all_stamps(),
            stamps_when_polled: Vec::new(),
            changed_at: None,
            first: scene.clone(),
            followed: scene,
            builder,
        }
    }

    fn run(mut self, commands: &Receiver<Command>, results: &Sender<Loaded>) {
        let mut to_open = None;
        if self.followed.is_stand_in() {
            let _ = results.send(self.reload(Instant::now()));
        }
        loop {
            // Commands come first, so that of several scenes picked in a row only the last is compiled.
            match commands.recv_timeout(POLL_INTERVAL) {
                Ok(Command::BuildFor(setting)) => self.builder.setting = setting,
                Ok(Command::Follow(scene)) => {
                    self.stamps_when_read = scene.all_stamps();
                    self.followed = *scene;
                }
                Ok(Command::Open(path)) => to_open = Some((path, Instant::now())),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let loaded = match to_open.take() {
                        Some((path, since)) => Some(self.open(path, since)),
                        None => self.poll_files().map(|since| self.reload(since)),
                    };
                    if let Some(loaded) = loaded {
                        let _ = results.send(loaded);
                    }
                }
            }
        }
    }

    fn open(&self, path: PathBuf, since: Instant) -> Loaded {
        let scene = if path == self.first.path() { self.first.load_again().0 } else { Scene::load(path) };
        let mut builder = self.builder.clone();
        builder.setting.grown.clear();
        Loaded { built: scene.and_then(|scene| builder.build(scene)), origin: Origin::Opened, since }
    }

    /// Returns when the files changed, once they have stayed the same for two polls. A file that is still
    /// being written would give an error for a moment.
    fn poll_files(&mut self) -> Option<Instant> {
        let stamps: Vec<_> = self.stamps_when_read.iter().map(|stamp| FileStamp::of(&stamp.path)).collect();
        if stamps == self.stamps_when_read {
            self.changed_at = None;
        } else {
            self.changed_at.get_or_insert_with(Instant::now);
        }
        let has_settled = stamps == self.stamps_when_polled;
        self.stamps_when_polled = stamps;
        self.changed_at.take_if(|_| has_settled)
    }

    fn reload(&mut self, since: Instant) -> Loaded {
        let (scene, stamps) = self.followed.load_again();
        let compile_log = scene.as_ref().ok().map(|scene| scene.compile_log().clone());
        let built = scene.and_then(|scene| self.builder.build(scene));
        self.stamps_when_read = stamps;
        self.stamps_when_read.extend(compile_log.iter().flat_map(|log| log.stamps()));
        Loaded { built, origin: Origin::Changed(self.followed.path().into()), since }
    }
}
