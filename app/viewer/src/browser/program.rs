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
/// With no server, a pause ends once there has been no page for so long. A notebook may have no front end, and one that
/// is loaded again finds its widgets only when the cell has ended.
const MAX_WAIT_FOR_WIDGET: Duration = Duration::from_secs(10);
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
    /// The session's count of edits at its last frame. The user's later ones are added.
    edits_at_frame: u64,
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
        let shared = Arc::new(Shared {
            hub: Hub::new(),
            widgets,
            mail,
            has_quit: false.into(),
            is_abandoned: false.into(),
        });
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
        let edits_at_frame = session.frames().objects.edits;
        Ok(Self {
            shared,
            snapshots: Snapshots::default(),
            edits_at_frame,
            server: None,
            thread: Some(thread),
        })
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
        if self.is_held() {
            // After an interruption, the next loop starts afresh.
            return self
                .wait_while_held(session)
                .inspect_err(|_| self.shared.widgets.lock().paused_by = None);
        }
        Ok(true)
    }

    fn wait_while_held(&mut self, session: &mut Session) -> Result<bool> {
        let mut had_page = Instant::now();
        while !self.has_quit() {
            thread::sleep(PAUSED_INTERVAL);
            session.frames().ring.check_interruption()?;
            let mail = self.shared.mail();
            let is_needed = mail.is_outdated || !mail.changes.is_empty();
            drop(mail);
            if is_needed {
                self.frame_given(session)?;
            }
            if self.shared.hub.has_pages() || self.server.is_some() {
                had_page = Instant::now();
            } else if had_page.elapsed() > MAX_WAIT_FOR_WIDGET {
                self.shared.widgets.lock().paused_by = None;
            }
            if !self.is_held() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the pages the world of a frame that has run in some other way.
    pub fn frame_given(&mut self, session: &mut Session) -> Result<()> {
        let shared = self.shared.clone();
        let mut mail = shared.mail();
        mail.last_frame = Some(Instant::now());
        self.edits_at_frame = session.frames().objects.edits;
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
        let has_freed_copies = std::mem::take(&mut mail.has_freed_copies);
        drop(mail);
        if has_freed_copies {
            // Only a launch does this by itself, and a served frame may have none.
            session.frames_mut().ring.trim()?;
        }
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
        let program_edits = session.frames().objects.edits - self.edits_at_frame;
        let changes = std::mem::take(&mut mail.changes);
        mail.changes_made += changes.len();
        let mut refusal = changes.iter().filter_map(|change| change.apply(session).err()).last();
        let taken = self.snapshots.take(session.frames_mut(), moment);
        self.edits_at_frame = session.frames().objects.edits - program_edits;
        match taken {
            Ok(mut snapshot) => {
                snapshot.may_be_torn |= program_edits > 0;
                snapshot.changes_made = mail.changes_made;
                mail.snapshot = Some(snapshot);
            }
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
        mail.view = None;
    }

    /// The session's camera, after the user's moves. The session's own pictures do not follow those.
    pub fn camera(&self, session: &mut Session) -> Result<Camera> {
        let mail = self.shared.mail();
        let is_current = !mail.is_outdated;
        let Some(view) = mail.view.filter(|view| view.up == session.frames().world.up) else {
            drop(mail);
            return session.seeing_camera();
        };
        drop(mail);
        // A fitted view goes by the page's shape, and by the frames that it has had.
        if session.camera().is_none() && is_current {
            return Ok(view.camera);
        }
        let own = std::mem::replace(&mut session.frames_mut().renderer.orbit, view.orbit);
        let camera = session.seeing_camera();
        session.frames_mut().renderer.orbit = own;
        camera
    }

    /// Ends the server and its thread after a reset of the device, and frees nothing there. The caller must
    /// then `mem::forget` this value, since a drop would free memory that the reset has destroyed.
    pub fn abandon(&mut self) {
        self.shared.is_abandoned.store(true, Ordering::SeqCst);
        self.stop();
    }

    fn stop(&mut self) {
        self.shared.hub.end(Hub::ENDED);
        self.server = None;
        // That thread drops the session if it was the last to have it.
        if let Some(thread) = self.thread.take().filter(|it| it.thread().id() != thread::current().id()) {
            let _ = thread.join();
        }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.stop();
    }
}
