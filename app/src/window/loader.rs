//! Compiles scenes away from the thread that draws: one that is opened, and the running one when a file of it is saved.
//!
//! It polls a few files' times. Unlike notifications, that follows editors which save by renaming, files that do not
//! exist yet, and folders on another machine.

use std::{
    path::PathBuf,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use cugraft_scene::{blueprint::Setting, scene::text::Stamp};
use cugraft_session::{Builder, Built};

use crate::{Error, Result, Scene, Session, internals::WithScene};

const PERIOD: Duration = Duration::from_millis(30);

enum Order {
    BuildFor(Setting),
    Follow(Box<Scene>),
    Open(PathBuf),
}

pub(super) struct Loaded {
    pub(super) built: Result<Built>,
    /// The scene that it is a new version of. `None` for one that was opened.
    pub(super) version_of: Option<PathBuf>,
    /// When it was asked for, or the change was seen.
    pub(super) since: Instant,
}

pub(super) struct Loader {
    /// Closing it ends the thread.
    orders: Option<Sender<Order>>,
    setting: Setting,
    results: Receiver<Loaded>,
    thread: Option<JoinHandle<()>>,
}

impl Loader {
    pub(super) fn start(session: &Session) -> Result<Self> {
        let ((orders, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        let (scene, builder) = (session.simulation().scene.clone(), session.simulation().builder.clone());
        let thread = thread::Builder::new().name("cugraft-loader".into()).stack_size(8 << 20);
        let thread = thread
            .spawn(move || work(scene, builder, &inbox, &outbox))
            .map_err(|cause| Error::new(format!("cannot start a thread to load scenes: {cause}")))?;
        Ok(Self {
            orders: Some(orders),
            setting: session.simulation().builder.setting.clone(),
            results,
            thread: Some(thread),
        })
    }

    pub(super) fn open(&self, path: PathBuf) {
        self.send(Order::Open(path));
    }

    /// Watches this scene's files from now on.
    pub(super) fn follow(&self, scene: &Scene) {
        self.send(Order::Follow(scene.clone().into()));
    }

    /// The scene that was opened last, or else the latest version of the running one.
    pub(super) fn poll(&mut self, session: &Session) -> Option<Loaded> {
        if self.setting != session.simulation().builder.setting {
            self.setting = session.simulation().builder.setting.clone();
            self.send(Order::BuildFor(self.setting.clone()));
        }
        let is_wanted = |loaded: &Loaded| {
            loaded.version_of.as_ref().is_none_or(|given| *given == session.simulation().scene.given)
        };
        self.results.try_iter().filter(is_wanted).max_by_key(|loaded| loaded.version_of.is_none())
    }

    fn send(&self, order: Order) {
        let _ = self.orders.as_ref().map(|orders| orders.send(order));
    }
}

fn work(first: Scene, mut builder: Builder, inbox: &Receiver<Order>, outbox: &Sender<Loaded>) {
    let (mut scene, mut read, mut last, mut changed, mut wanted) =
        (first.clone(), first.all_stamps(), Vec::new(), None, None);
    loop {
        // Orders come first, so that of several scenes picked in a row only the last is compiled.
        match inbox.recv_timeout(PERIOD) {
            Ok(Order::BuildFor(setting)) => builder.setting = setting,
            Ok(Order::Follow(other)) => (read, scene) = (other.all_stamps(), *other),
            Ok(Order::Open(path)) => wanted = Some((path, Instant::now())),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) if let Some((path, since)) = wanted.take() => {
                let (mut builder, loaded) = (
                    builder.clone(),
                    if path == first.given { first.load_again().0 } else { Scene::load(path) },
                );
                builder.setting.grown.clear();
                let _ = outbox.send(Loaded {
                    built: loaded.and_then(|scene| builder.build(scene)),
                    version_of: None,
                    since,
                });
            }
            Err(RecvTimeoutError::Timeout) => {
                let now: Vec<_> = read.iter().map(|stamp| Stamp::of(&stamp.path)).collect();
                changed = (now != read).then(|| changed.unwrap_or_else(Instant::now));
                // A file that is still being written would give an error for a moment.
                if let Some(since) = changed.take_if(|_| now == last) {
                    let loaded;
                    (loaded, read) = scene.load_again();
                    let log = loaded.as_ref().ok().map(|scene| scene.compile_log.clone());
                    let built = loaded.and_then(|scene| builder.build(scene));
                    read.extend(log.iter().flat_map(|log| log.stamps()));
                    let _ = outbox.send(Loaded { built, version_of: Some(scene.given.clone()), since });
                }
                last = now;
            }
        }
    }
}

/// It waits, because NVRTC can crash if the process ends in the middle of a compile.
impl Drop for Loader {
    fn drop(&mut self) {
        self.orders = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
