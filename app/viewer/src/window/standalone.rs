//! A window that runs its own event loop.

use std::time::{Duration, Instant};

use cugraft_error::Result;
use cugraft_scene::Scene;
use cugraft_session::{Options, SessionInternals};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use super::{
    display::{display_name, unusable},
    native::{NativeWindow, create_window},
};
use crate::{controls::Role, start::WindowSettings};

/// The longest that the event loop sleeps, since a signal or a saved file does not wake it.
const MAX_SLEEP: Duration = Duration::from_millis(100);

/// Shows a scene until the window is closed.
pub fn run_window(scene: &Scene, options: &Options, settings: &WindowSettings) -> Result<()> {
    let display = display_name()?;
    let mut app = App { scene, options, settings, window: None, result: Ok(()) };
    EventLoop::new()
        .and_then(|events| events.run_app(&mut app))
        .map_err(|cause| unusable(&display, cause))?;
    app.result
}

struct App<'a> {
    scene: &'a Scene,
    options: &'a Options,
    settings: &'a WindowSettings,
    window: Option<NativeWindow>,
    result: Result<()>,
}

impl App<'_> {
    fn open(&self, events: &ActiveEventLoop) -> Result<NativeWindow> {
        let window = create_window(events, self.options, self.settings)?;
        NativeWindow::new(window, Some(self.scene), self.options, self.settings, Role::Standalone)
    }

    /// Tears down while the display is still connected. The first error is the one to report.
    fn close(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        let window = self.window.take();
        self.result = result.and_then(|()| window.map_or(Ok(()), NativeWindow::close));
        events.exit();
    }
}

/// It does not go by the display's requests to redraw, since a hidden window gets none on Wayland.
fn redraw_if_due(window: &mut NativeWindow) -> Result<()> {
    if window.viewer.is_done() || window.viewer.due().is_some() {
        return Ok(());
    }
    window.redraw().map(drop).inspect_err(|_| window.viewer.session_mut().frames_mut().salvage_logs())
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.open(events) {
            Ok(window) => self.window = Some(window),
            Err(error) => self.close(events, Err(error)),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(window) = &mut self.window {
            window.handle(&event);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(window) = &mut self.window {
            let result = redraw_if_due(window);
            if result.is_err() || window.viewer.is_done() {
                self.close(events, result);
            }
        }
        events.set_control_flow(match self.window.as_ref().map(|window| window.viewer.due()) {
            None => ControlFlow::Wait,
            Some(None) => ControlFlow::Poll,
            Some(Some(due)) => ControlFlow::WaitUntil(due.min(Instant::now() + MAX_SLEEP)),
        });
    }
}
