//! The thread that shows a program's snapshots. It has a session and a stream of its own, so neither it nor the
//! program's loop waits for the other's frames.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use cugraft_error::{Error, Result};
use cugraft_interop::cuda::Background;
use cugraft_render::camera::Orbit;
use cugraft_session::{Camera, Options, Session, SessionInternals, sight, snapshot::Snapshot};
use cugraft_world::Up;

use super::{page_viewer::PageViewer, unconfirmed::UnconfirmedCurves};
use crate::{
    controls::{Change, Role},
    hooks::NoHooks,
    stream::Hub,
    viewer::Settings,
    widgets::Widgets,
};

/// How often it looks for a snapshot, so that the program need not wake it.
const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// The same, for a page, while there is none.
const UNWATCHED_INTERVAL: Duration = Duration::from_millis(50);
/// A program that has given no frame for so long is asked for a snapshot between frames.
const PATIENCE: Duration = Duration::from_millis(100);

/// What passes between the program's thread and this one.
#[derive(Default)]
pub(super) struct Mail {
    pub(super) snapshot: Option<Snapshot>,
    /// Whether the program has moved on from the last snapshot, or has taken none.
    pub(super) is_outdated: bool,
    pub(super) last_frame: Option<Instant>,
    /// What the user has asked of the program's objects.
    pub(super) changes: Vec<Change>,
    /// How many came before those.
    pub(super) changes_made: usize,
    /// Why a change or a snapshot has failed.
    pub(super) refusal: Option<Error>,
    /// Why this thread could not draw.
    pub(super) failure: Option<Error>,
    pub(super) resets_view: bool,
    pub(super) view: Option<PageView>,
    /// Whether this thread has let go of its snapshots, so that their memory can be given back.
    pub(super) has_freed_copies: bool,
}

/// The view of the last picture.
#[derive(Clone, Copy)]
pub(super) struct PageView {
    pub(super) camera: Camera,
    /// The user's moves, which a change of `up` undoes.
    pub(super) orbit: Orbit,
    pub(super) up: Up,
}

pub(super) struct Shared {
    pub(super) hub: Arc<Hub>,
    pub(super) widgets: Widgets,
    pub(super) mail: Mutex<Mail>,
    /// Whether the user has closed the viewer.
    pub(super) has_quit: AtomicBool,
    /// Whether a reset of the device has destroyed what this thread made.
    pub(super) is_abandoned: AtomicBool,
}

impl Shared {
    pub(super) fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct SnapshotViewer {
    pub(super) shared: Arc<Shared>,
    /// For its own session.
    pub(super) options: Options,
    pub(super) uses_cuda: bool,
    /// Has the program's session take a snapshot, unless that is in use.
    pub(super) ask_for_snapshot: Box<dyn Fn() + Send>,
}

impl SnapshotViewer {
    /// Returns once the hub has ended. It makes nothing until a page first watches.
    pub(super) fn run(self) {
        let _background = Background::enter(self.uses_cuda);
        let hub = &self.shared.hub;
        while !hub.has_ended() {
            if !hub.is_watched() {
                thread::sleep(UNWATCHED_INTERVAL);
            } else if let Err(error) = self.show() {
                hub.dismiss(&format!("The program goes on, but it cannot be drawn.\nerror: {error}"));
                hub.forget_frame();
                let mut mail = self.shared.mail();
                mail.failure = Some(error);
                mail.is_outdated = true;
                drop(mail);
                // Nobody could end a pause.
                self.shared.widgets.lock().paused_by = None;
            }
        }
    }

    fn show(&self) -> Result<()> {
        let Shared { hub, widgets, has_quit, is_abandoned, .. } = &*self.shared;
        let mut session = Session::interactive(&[], None, &self.options)?;
        sight::follow_fits(session.frames_mut());
        let settings = Settings {
            role: Role::Embedded,
            max_frames: None,
            hooks: Arc::new(NoHooks),
            hub: Some(hub.clone()),
            widgets: widgets.clone(),
        };
        let mut page = PageViewer::new(session, hub, settings)?;
        let mut arriving = None;
        let mut curves = UnconfirmedCurves::default();
        while !hub.has_ended() {
            if hub.is_watched() {
                self.ask_if_needed();
                self.read_mail(&mut page, &mut arriving, &mut curves)?;
            } else if (arriving.is_some() || page.viewer.has_snapshot()) && self.shared.mail().is_outdated {
                arriving = None;
                page.viewer.show_snapshot(None)?;
                hub.forget_frame();
                self.shared.mail().has_freed_copies = true;
            }
            if !(hub.is_watched() && page.viewer.has_snapshot()) {
                thread::sleep(if hub.is_watched() { POLL_INTERVAL } else { UNWATCHED_INTERVAL });
                continue;
            }
            page.take_input(POLL_INTERVAL);
            page.redraw_if_due()?;
            let frames = page.viewer.session_mut().frames_mut();
            let (orbit, up) = (frames.renderer.orbit, frames.world.up);
            let view = sight::last_camera(frames).map(|camera| PageView { camera, orbit, up });
            let mut mail = self.shared.mail();
            mail.view = view.filter(|_| !mail.resets_view);
            for change in page.viewer.take_changes() {
                curves.note(&change, mail.changes_made + mail.changes.len());
                mail.changes.push(change);
            }
            drop(mail);
            if page.viewer.is_done() {
                page.viewer.finish_saving();
                has_quit.store(true, Ordering::Relaxed);
                hub.end("The viewer has been closed.");
            }
        }
        if is_abandoned.load(Ordering::SeqCst) {
            std::mem::forget((page, arriving));
        }
        Ok(())
    }

    fn ask_if_needed(&self) {
        let mail = self.shared.mail();
        let is_quiet = mail.last_frame.is_none_or(|last| last.elapsed() > PATIENCE);
        let is_needed = is_quiet && (mail.is_outdated || !mail.changes.is_empty());
        drop(mail);
        if is_needed {
            let _program = Background::enter(self.uses_cuda);
            (self.ask_for_snapshot)();
        }
    }

    /// A snapshot is `arriving` until the device has made it, and a newer one waits meanwhile. A program that is far
    /// ahead of its GPU would otherwise never have one ready.
    fn read_mail(
        &self,
        page: &mut PageViewer,
        arriving: &mut Option<Snapshot>,
        curves: &mut UnconfirmedCurves,
    ) -> Result<()> {
        let mut mail = self.shared.mail();
        *arriving = arriving.take().or_else(|| mail.snapshot.take());
        if std::mem::take(&mut mail.resets_view) {
            page.viewer.reset_view();
        }
        let refusal = mail.refusal.take();
        drop(mail);
        match refusal {
            Some(error) if !page.viewer.has_snapshot() && arriving.is_none() => return Err(error),
            Some(error) => page.viewer.show_error(&error),
            None => {}
        }
        if arriving.as_ref().map_or(Ok(false), Snapshot::is_ready)? {
            let changes_made = arriving.as_ref().map_or(0, |snapshot| snapshot.changes_made);
            page.viewer.show_snapshot(arriving.take())?;
            curves.apply_all_after(changes_made, page.viewer.session_mut())?;
        }
        Ok(())
    }
}
