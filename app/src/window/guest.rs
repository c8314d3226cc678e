//! A window inside another program's loop.

use std::{
    cell::RefCell,
    collections::HashMap,
    mem::{self, ManuallyDrop},
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use cugraft_session::SessionInternals;
use winit::{
    application::ApplicationHandler,
    error::EventLoopError,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    platform::{pump_events::EventLoopExtPumpEvents, x11::EventLoopBuilderExtX11},
    window::WindowId,
};

use super::{IS_QUIET, Settings, display, open, unusable, viewer::Viewer};
use crate::{Error, Options, Result, Scene, Session};

/// The longest sleep between two looks at the window's events. A frame may be waiting for one of them.
const NAP: Duration = Duration::from_millis(2);

const NO_DISPLAY_NEEDED: &str = "render pictures, which needs no display";

/// A process has one event loop, which stays on its thread and is never torn down.
struct Events {
    source: ManuallyDrop<EventLoop<()>>,
    /// What has come for each open window.
    inboxes: HashMap<WindowId, Vec<WindowEvent>>,
}

thread_local!(static EVENTS: RefCell<Option<Events>> = const { RefCell::new(None) });

struct Pump<'a, F> {
    inboxes: &'a mut HashMap<WindowId, Vec<WindowEvent>>,
    errand: Option<F>,
}

impl<F: FnOnce(&ActiveEventLoop)> ApplicationHandler for Pump<'_, F> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        if let Some(inbox) = self.inboxes.get_mut(&window) {
            inbox.push(event);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.errand.take().into_iter().for_each(|errand| errand(events));
    }
}

impl Events {
    fn start() -> Result<Self> {
        let display = display().map_err(|error| error.with_help(NO_DISPLAY_NEEDED))?;
        match EventLoop::builder().with_any_thread(true).build() {
            Ok(source) => Ok(Self { source: ManuallyDrop::new(source), inboxes: HashMap::new() }),
            Err(EventLoopError::RecreationAttempt) => Err(Error::new(
                "cannot open a window: another thread has the display, or an earlier try to reach it failed",
            )
            .with_help("open every window on one thread; a process can try only one display")),
            Err(cause) => Err(unusable(&display, &cause).with_help(NO_DISPLAY_NEEDED)),
        }
    }

    /// Sorts the events that have come, and runs `errand` where it can open a window.
    fn pump(&mut self, errand: impl FnOnce(&ActiveEventLoop)) {
        let mut pump = Pump { inboxes: &mut self.inboxes, errand: Some(errand) };
        self.source.pump_app_events(Some(Duration::ZERO), &mut pump);
    }
}

/// A [`Session`] that is shown in a window, with the overlay. Your loop runs each frame, and the window answers only while it does.
///
/// All of a process's windows belong to one thread. The overlay starts hidden, and has no controls that would replace the scene or clear its buffers.
pub struct Window {
    // First, so that the display hears of its end.
    viewer: Viewer,
    inbox: Inbox,
}

struct Inbox(WindowId);

impl Inbox {
    /// `None` on another thread than the window's.
    fn take(&self) -> Option<Vec<WindowEvent>> {
        let take = |events: &mut Events| {
            events.pump(|_| {});
            events.inboxes.get_mut(&self.0).map(mem::take)
        };
        EVENTS.try_with(|events| events.borrow_mut().as_mut().and_then(take)).ok().flatten()
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.take();
        let _ = EVENTS
            .try_with(|events| events.borrow_mut().as_mut().map(|events| events.inboxes.remove(&self.0)));
    }
}

impl Window {
    /// Opens it at the options' resolution, times the display's scale. The picture then follows the window's size.
    pub fn open(scene: &Scene, options: &Options) -> Result<Self> {
        Self::start(Some(scene), options)
    }

    /// As [`Self::open`], with an empty world and no scene, like [`Session::empty`].
    pub fn empty(options: &Options) -> Result<Self> {
        Self::start(None, options)
    }

    fn start(scene: Option<&Scene>, options: &Options) -> Result<Self> {
        IS_QUIET.store(true, Ordering::Relaxed);
        let settings = Settings { is_guest: true, ..Settings::default() };
        let window = EVENTS.with_borrow_mut(|events| {
            let events = match events {
                Some(events) => events,
                none => none.insert(Events::start()?),
            };
            let mut opened = Err(Error::new("cannot open a window: the display has gone"));
            events.pump(|active| opened = open(active, scene, options, &settings));
            opened.inspect(|window| _ = events.inboxes.insert(window.id(), Vec::new()))
        })?;
        let inbox = Inbox(window.id());
        Ok(Self { viewer: Viewer::new(window, scene, options, &settings)?, inbox })
    }

    /// What it shows. The next frame [resizes](Session::resize) it to the window again. If another session
    /// is put in its place, [`draw`](Self::draw) fails until this one is back.
    pub fn session(&mut self) -> &mut Session {
        &mut self.viewer.session
    }

    /// With `true`, frames do not keep to the [frame rate](Options::fps) or wait for the display.
    pub fn set_flat_out(&mut self, flat_out: bool) {
        self.viewer.overlay.controls.flat_out = flat_out;
    }

    /// Answers the user, and runs and shows the next frame once it is due. It does not return while the user has paused,
    /// unless it is [interrupted](Session::interrupt_when). `false` means that they have closed the window, and no frame has run.
    pub fn draw(&mut self) -> Result<bool> {
        let viewer = &mut self.viewer;
        viewer.screen.check_session(&viewer.session)?;
        loop {
            let events = self
                .inbox
                .take()
                .ok_or_else(|| Error::new("only the thread that opened a window can draw in it"))?;
            events.iter().for_each(|event| viewer.handle(event));
            if viewer.is_done() {
                viewer.save_what_is_asked_for();
                return Ok(false);
            }
            match viewer.due() {
                Some(due) => std::thread::sleep(due.saturating_duration_since(Instant::now()).min(NAP)),
                None if viewer.redraw()? => return Ok(true),
                None => {}
            }
            viewer.session.frames().ring.check_interruption()?;
        }
    }

    /// Closes the window, and leaves its session to go on without one.
    pub fn into_session(mut self) -> Result<Session> {
        self.viewer.session.finish().map(|()| self.viewer.session)
    }
}
