//! Watches a scene's files, and compiles it again when one is saved, away from the thread that draws.
//!
//! It polls a few files' times. Unlike notifications, that follows editors which save by renaming, files that do not
//! exist yet, and folders on another machine.

use std::{
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{
    Error, Result, Scene,
    blueprint::Setting,
    scene::text::Stamp,
    session::{Builder, Built},
};

const PERIOD: Duration = Duration::from_millis(30);

pub(super) struct Watcher {
    /// Closing it ends the thread.
    settings: Option<Sender<Setting>>,
    setting: Setting,
    /// Each with the time when the change was seen.
    results: Receiver<(Result<Built>, Instant)>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub(super) fn start(scene: &Scene, mut builder: Builder) -> Result<Self> {
        let ((settings, news), (done, results)) = (mpsc::channel(), mpsc::channel());
        let (scene, setting) = (scene.clone(), builder.setting.clone());
        let watch = move || {
            let (mut read, mut last, mut changed) = (scene.stamps.clone(), Vec::new(), None);
            loop {
                match news.recv_timeout(PERIOD) {
                    Ok(setting) => builder.setting = setting,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return,
                }
                let now: Vec<_> = read.iter().map(|stamp| Stamp::of(&stamp.path)).collect();
                changed = (now != read).then(|| changed.unwrap_or_else(Instant::now));
                // A file that is still being written would give an error for a moment.
                if let Some(seen) = changed.take_if(|_| now == last) {
                    let loaded;
                    (loaded, read) = scene.load_again();
                    let _ = done.send((loaded.and_then(|scene| builder.build(scene)), seen));
                }
                last = now;
            }
        };
        let thread = thread::Builder::new().name("cugraft-watcher".into()).stack_size(8 << 20).spawn(watch);
        let thread = thread
            .map_err(|cause| Error::new(format!("cannot start a thread to watch the scene: {cause}")))?;
        Ok(Self { settings: Some(settings), setting, results, thread: Some(thread) })
    }

    /// The latest version that is ready. Those after it are built for `setting`.
    pub(super) fn poll(&mut self, setting: &Setting) -> Option<(Result<Built>, Instant)> {
        if self.setting != *setting {
            self.setting = setting.clone();
            self.settings.iter().for_each(|settings| drop(settings.send(setting.clone())));
        }
        self.results.try_iter().last()
    }
}

/// It waits, because NVRTC can crash if the process ends in the middle of a compile.
impl Drop for Watcher {
    fn drop(&mut self) {
        self.settings = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
