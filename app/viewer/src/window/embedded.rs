//! A window inside another program's loop.

use std::{
    cell::RefCell,
    collections::HashMap,
    mem::{self, ManuallyDrop},
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_scene::Scene;
use cugraft_session::{Options, Session, SessionInternals};
use winit::{
    application::ApplicationHandler,
    error::EventLoopError,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    platform::{pump_events::EventLoopExtPumpEvents, x11::EventLoopBuilderExtX11},
    window::{Window, WindowId},
};

use super::{
    display::{display_name, unusable},
    native::{NativeWindow, create_window},
};
use crate::{controls::Role, hooks::NoHooks, start::WindowSettings, widgets::Widgets};

/// The longest sleep between two looks at the window's events. A frame may be waiting for one of them.
const MAX_SLEEP: Duration = Duration::from_millis(2);

const NO_DISPLAY_HELP: &str = "render pictures, which needs no display";

/// A process has one event loop, which stays on its thread and is never torn down.
struct SharedEventLoop {
    events: ManuallyDrop<EventLoop<()>>,
    /// The events that have come for each open window.
    queues: HashMap<WindowId, Vec<WindowEvent>>,
}

thread_local!(static EVENT_LOOP: RefCell<Option<SharedEventLoop>> = const { RefCell::new(None) });

/// One turn of the event loop.
struct Pump<'a, F> {
    queues: &'a mut HashMap<WindowId, Vec<WindowEvent>>,
    task: Option<F>,
}

impl<F: FnOnce(&ActiveEventLoop)> ApplicationHandler for Pump<'_, F> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn window_event(&mut self, _: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        if let Some(queue) = self.queues.get_mut(&window) {
            queue.push(event);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(task) = self.task.take() {
            task(events);
        }
    }
}

impl SharedEventLoop {
    fn start() -> Result<Self> {
        let display = display_name().map_err(|error| error.with_help(NO_DISPLAY_HELP))?;
        match EventLoop::builder().with_any_thread(true).build() {
            Ok(events) => Ok(Self { events: ManuallyDrop::new(events), queues: HashMap::new() }),
            Err(EventLoopError::RecreationAttempt) => Err(Error::display(
                "cannot open a window: another thread has the display, or an earlier try to reach it failed",
            )
            .with_help("open every window on one thread; a process can try only one display")),
            Err(cause) => Err(unusable(&display, cause).with_help(NO_DISPLAY_HELP)),
        }
    }

    /// Sorts the events that have come into the queues, and runs `task` where it can open a window.
    fn pump(&mut self, task: impl FnOnce(&ActiveEventLoop)) {
        let mut pump = Pump { queues: &mut self.queues, task: Some(task) };
        self.events.pump_app_events(Some(Duration::ZERO), &mut pump);
    }

    fn open(&mut self, options: &Options, settings: &WindowSettings) -> Result<Arc<Window>> {
        let mut opened = Err(Error::display("cannot open a window: the display has gone"));
        self.pump(|events| opened = create_window(events, options, settings));
        let window = opened?;
        self.queues.insert(window.id(), Vec::new());
        Ok(window)
    }
}

/// One window's queue in the shared event loop.
struct EventQueue(WindowId);

impl EventQueue {
    /// Runs `task` on the event loop, unless that is another thread's.
    fn with_loop<T>(task: impl FnOnce(&mut SharedEventLoop) -> Option<T>) -> Option<T> {
        EVENT_LOOP.try_with(|shared| shared.borrow_mut().as_mut().and_then(task)).ok().flatten()
    }

    fn take(&self) -> Result<Vec<WindowEvent>> {
        let events = Self::with_loop(|shared| {
            shared.pump(|_| {});
            shared.queues.get_mut(&self.0).map(mem::take)
        });
        events.ok_or_else(|| Error::input("only the thread that opened a window can draw in it"))
    }
}

impl Drop for EventQueue {
    fn drop(&mut self) {
        Self::with_loop(|shared| {
            shared.pump(|_| {});
            shared.queues.remove(&self.0)
        });
    }
}

/// A [`Session`] that is shown in a window, with the overlay. Your loop runs each frame, and the window
/// answers only while it does.
///
/// All of a process's windows belong to one thread. The overlay starts hidden, and has no controls that would
/// replace the scene or clear its buffers.
pub struct EmbeddedWindow {
    // First, so that dropping the queue tells the display that the window has gone.
    window: NativeWindow,
    queue: EventQueue,
}

impl EmbeddedWindow {
    /// Opens it at the options' resolution, times the display's scale. The picture then follows the window's
    /// size.
    pub fn open(scene: &Scene, options: &Options) -> Result<Self> {
        Self::start(Some(scene), options)
    }

    /// As [`Self::open`], with an empty world and no scene, like [`Session::empty`].
    pub fn empty(options: &Options) -> Result<Self> {
        Self::start(None, options)
    }

    fn start(scene: Option<&Scene>, options: &Options) -> Result<Self> {
        let settings = WindowSettings {
            max_frames: None,
            is_flat_out: false,
            no_swapchain_because: None,
            is_size_in_pixels: false,
            waits_for_save: false,
            hooks: Arc::new(NoHooks),
        };
        let window = EVENT_LOOP.with_borrow_mut(|shared| match shared {
            Some(shared) => shared.open(options, &settings),
            None => shared.insert(SharedEventLoop::start()?).open(options, &settings),
        })?;
        let queue = EventQueue(window.id());
        Ok(Self { window: NativeWindow::new(window, scene, options, &settings, Role::Embedded)?, queue })
    }

    /// What it shows. The next frame [resizes](Session::resize) it to the window again. If another session
    /// is put in its place, [`draw`](Self::draw) fails until this one is back.
    pub fn session(&mut self) -> &mut Session {
        self.window.viewer.session_mut()
    }

    /// The sliders, buttons and plots that your loop adds to the overlay.
    #[doc(hidden)]
    pub fn widgets(&self) -> Widgets {
        self.window.viewer.widgets().clone()
    }

    /// With `true`, frames do not keep to the [frame rate](Options::fps) or wait for the display.
    pub fn set_flat_out(&mut self, flat_out: bool) {
        self.window.viewer.set_flat_out(flat_out);
    }

    /// Answers the user, and runs and shows the next frame once it is due. It does not return while the user
    /// has paused, unless it is [interrupted](Session::interrupt_when). `false` means that they have closed
    /// the window, and no frame has run.
    pub fn draw(&mut self) -> Result<bool> {
        let window = &mut self.window;
        window.viewer.check_session()?;
        loop {
            for event in self.queue.take()? {
                window.handle(&event);
            }
            if window.viewer.is_done() {
                window.viewer.finish_saving();
                return Ok(false);
            }
            if let Some(due) = window.viewer.due() {
                std::thread::sleep(due.saturating_duration_since(Instant::now()).min(MAX_SLEEP));
            } else if window.redraw()? {
                return Ok(true);
            }
            window.viewer.session().frames().ring.check_interruption()?;
        }
    }

    /// Closes the window, and leaves its session to go on without one.
    pub fn into_session(self) -> Result<Session> {
        self.window.viewer.into_session()
    }
}
