//! A program's side of serving its world. A frame costs it a snapshot while a page watches, and otherwise nothing.

use std::{
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_render::Raster;
use cugraft_session::{
    Camera, Options, Session, SessionInternals,
    snapshot::{Moment, Snapshots},
};

use super::snapshot_viewer::{Mail, Shared, SnapshotViewer};
use crate::{
    stream::{Address, Hub, Server, Watcher},
    widgets::{Pauser, Widgets},
};

/// How often a paused loop looks for what the user has done.
const PAUSED_INTERVAL: Duration = Duration::from_millis(5);
/// As much as a main thread has, since the thread compiles kernels.
const STACK_BYTES: usize = 8 << 20;

/// It works on any thread, even while the loop is paused.
pub struct Entrance(Arc<Hub>);

impl Entrance {
    /// The error is a sentence for the page.
    pub fn join(&self) -> std::result::Result<Watcher, &'static str> {
        self.0.join()
    }
}

/// Shows a session that has no scene to pages, on a thread of its own. Every call takes that same session.
pub struct Serving {
    shared: Arc<Shared>,
    snapshots: Snapshots,
    server: Option<Server>,
    thread: Option<JoinHandle<()>>,
}

impl Serving {
    /// That thread calls `ask_for_snapshot`, which should call [`Self::between_frames`] unless the session is in use.
    pub fn start(
        session: &Session,
        widgets: Widgets,
        ask_for_snapshot: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        if session.frames().simulation.is_some() {
            return Err(
                Error::input("a program's scene cannot be served").with_help("run `cugraft SCENE --serve`")
            );
        }
        let mail = Mail { is_outdated: true, ..Mail::default() }.into();
        let shared = Arc::new(Shared { hub: Hub::new(), widgets, mail, has_quit: false.into() });
        let options = Options::default()
            .backend(session.backend())
            .raster(Raster::Cuda)
            .resolution(16, 16)
            .wireframe(session.frames().world.is_wireframe);
        let viewer = SnapshotViewer {
            shared: shared.clone(),
            options: session
                .cuda_device()
                .into_iter()
                .fold(options, |it, device| it.device(device.to_string())),
            uses_cuda: session.cuda_device().is_some(),
            ask_for_snapshot: Box::new(ask_for_snapshot),
        };
        let thread = thread::Builder::new()
            .name("cugraft-viewer".into())
            .stack_size(STACK_BYTES)
            .spawn(|| viewer.run());
        let thread =
            thread.map_err(|cause| Error::system("cannot start a thread to draw").caused_by(cause))?;
        Ok(Self { shared, snapshots: Snapshots::default(), server: None, thread: Some(thread) })
    }

    /// Starts a server for browsers.
    pub fn listen(&mut self, address: &Address) -> Result<&Server> {
        Ok(self.server.insert(Server::start(&self.shared.hub, address)?))
    }

    /// The way in for pages whose messages the caller carries.
    pub fn entrance(&self) -> Entrance {
        Entrance(self.shared.hub.clone())
    }

    /// Runs the session's attached graph, and gives the pages its world. It waits only while the loop is paused. `false`
    /// means that the user has closed the viewer, and no frame has run.
    pub fn give_frame(&mut self, session: &mut Session) -> Result<bool> {
        if self.has_quit() {
            return Ok(false);
        }
        if session.frames().objects.has_attached_graph {
            session.step()?;
        } else {
            session.frames_mut().frame += 1;
        }
        self.frame_given(session)?;
        while self.is_held() {
            if self.has_quit() {
                return Ok(false);
            }
            thread::sleep(PAUSED_INTERVAL);
            session.frames().ring.check_interruption()?;
            let mail = self.shared.mail();
            let is_needed = mail.is_outdated || !mail.changes.is_empty();
            drop(mail);
            if is_needed {
                self.frame_given(session)?;
            }
        }
        Ok(true)
    }

    /// Gives the pages the world of a frame that has run in some other way.
    pub fn frame_given(&mut self, session: &mut Session) -> Result<()> {
        let shared = self.shared.clone();
        let mut mail = shared.mail();
        mail.last_frame = Some(Instant::now());
        if let Some(error) = mail.failure.take() {
            session
                .frames_mut()
                .diagnostics
                .notes
                .add(format!("a page could not be drawn: {}", error.message()));
        }
        if shared.hub.is_watched() {
            drop(mail);
            return self.take_snapshot(session, Moment::AtFrame);
        }
        mail.is_outdated = true;
        mail.snapshot = None;
        self.snapshots = Snapshots::default();
        Ok(())
    }

    /// Takes a snapshot of the world as it stands.
    pub fn between_frames(&mut self, session: &mut Session) {
        // The copies would become nodes of the program's graph.
        if session.frames().ring.is_in_capture().is_ok_and(|is_in_capture| !is_in_capture) {
            // Nothing interrupts that thread, and any other failure goes to the page.
            let _ = self.take_snapshot(session, Moment::BetweenFrames);
        }
    }

    /// Only an interruption is the program's concern.
    fn take_snapshot(&mut self, session: &mut Session, moment: Moment) -> Result<()> {
        let mut mail = self.shared.mail();
        // Its memory serves the new one.
        mail.snapshot = None;
        let changes = std::mem::take(&mut mail.changes);
        let mut refusal = changes.iter().filter_map(|change| change.apply(session).err()).last();
        match self.snapshots.take(session.frames_mut(), moment) {
            Ok(snapshot) => mail.snapshot = Some(snapshot),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => refusal = Some(error.context("the page cannot follow the program")),
        }
        mail.is_outdated = false;
        mail.refusal = refusal.or(mail.refusal.take());
        Ok(())
    }

    /// Whether the loop must wait. A user who has paused it and gone holds it no longer.
    fn is_held(&self) -> bool {
        let mut state = self.shared.widgets.lock();
        state.paused_by.take_if(|pauser| *pauser == Pauser::User && !self.shared.hub.has_pages());
        let steps = state.steps;
        state.steps = steps.saturating_sub(1);
        state.paused_by.is_some() && steps == 0
    }

    /// Whether the user has closed the viewer.
    pub fn has_quit(&self) -> bool {
        self.shared.has_quit.load(Ordering::Relaxed)
    }

    /// Undoes the user's moves of the camera.
    pub fn reset_view(&self) {
        let mut mail = self.shared.mail();
        mail.resets_view = true;
        mail.camera = None;
    }

    /// The camera of the page's last picture, or with none the session's own.
    pub fn camera(&self, session: &mut Session) -> Result<Camera> {
        let shown = self.shared.mail().camera.filter(|&(_, is_moved)| is_moved || session.camera().is_none());
        shown.map_or_else(|| session.seeing_camera(), |(camera, _)| Ok(camera))
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.shared.hub.end(Hub::ENDED);
        self.server = None;
        // That thread drops the session if it was the last to have it.
        if let Some(thread) = self.thread.take().filter(|it| it.thread().id() != thread::current().id()) {
            let _ = thread.join();
        }
    }
}
