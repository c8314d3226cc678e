//! The window: opens it, and turns its events into calls on the viewer.

mod actions;
mod comparison;
mod guest;
mod host_screen;
mod idle;
mod loader;
mod pacer;
mod pointer;
mod saving;
mod screen;
mod swapchain;
mod viewer;
mod vsync;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use cugraft_session::LogPaths;
use winit::{
    application::ApplicationHandler,
    dpi::{LogicalSize, PhysicalSize, Size},
    error::EventLoopError,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use crate::{Error, Options, Result, Scene};
use viewer::Viewer;

pub use guest::Window;

/// Set in a program that has a [`Window`], whose standard error is its own.
static IS_QUIET: AtomicBool = AtomicBool::new(false);

fn say(line: impl std::fmt::Display) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        crate::cli::say(line);
    }
}

#[derive(Default)]
pub(crate) struct Settings {
    /// Closes the window after this many.
    pub(crate) frames: Option<u64>,
    pub(crate) flat_out: bool,
    /// Presents through host memory even where a swapchain would work.
    pub(crate) through_host: bool,
    /// Whether the resolution was given. If not, the window is as large as it would look at a scale of 1.
    pub(crate) is_sized: bool,
    pub(crate) logs: LogPaths,
    pub(crate) timeout: Option<Duration>,
    /// Whether it is a [`Window`]: another program runs each frame, and has the signals and the buffers.
    pub(crate) is_guest: bool,
}

/// The display that a window would open on.
pub(crate) fn display() -> Result<String> {
    let set = |variable| std::env::var(variable).ok().filter(|name| !name.is_empty());
    let wayland =
        set("WAYLAND_DISPLAY").or_else(|| set("WAYLAND_SOCKET")).map(|name| format!("Wayland {name}"));
    wayland.or_else(|| Some(format!("X11 {}", set("DISPLAY")?))).ok_or_else(|| {
        Error::new("there is no display for a window: neither DISPLAY nor WAYLAND_DISPLAY is set")
            .with_help(NO_DISPLAY_NEEDED)
    })
}

const NO_DISPLAY_NEEDED: &str = "`cugraft capture SCENE --out picture.png` needs no display";

pub(crate) fn run(scene: Scene, options: Options, settings: Settings) -> Result<()> {
    let display = display()?;
    let mut app = App { scene, options, settings, viewer: None, result: Ok(()) };
    EventLoop::new()
        .and_then(|events| events.run_app(&mut app))
        .map_err(|cause| unusable(&display, &cause))?;
    app.result
}

fn unusable(display: &str, cause: &EventLoopError) -> Error {
    // winit puts the place in its own source before the reason.
    let cause = cause.to_string();
    let reason = cause
        .strip_prefix("os error at ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(&*cause, |(_, reason)| reason);
    Error::new(format!("cannot use the display {display}: {reason}")).with_help(NO_DISPLAY_NEEDED)
}

fn open(
    events: &ActiveEventLoop,
    scene: Option<&Scene>,
    options: &Options,
    settings: &Settings,
) -> Result<Arc<winit::window::Window>> {
    let [width, height] = options.resolution;
    let most = cugraft_formats::limits::PICTURE_SIDE;
    if width.max(height) > most {
        return Err(Error::new(format!("cannot draw {width}×{height} pixels: a side has 1 to {most}")));
    }
    let size: Size = if settings.is_sized {
        PhysicalSize::new(width, height).into()
    } else {
        LogicalSize::new(width, height).into()
    };
    let attributes = winit::window::Window::default_attributes()
        .with_title(scene.map_or("cugraft".into(), |scene| format!("cugraft: {}", scene.name())))
        .with_inner_size(size)
        .with_visible(false);
    let window = events
        .create_window(attributes)
        .map_err(|cause| Error::new(format!("cannot open a window: {cause}")))?;
    Ok(Arc::new(window))
}

struct App {
    scene: Scene,
    options: Options,
    settings: Settings,
    viewer: Option<Viewer>,
    result: Result<()>,
}

impl App {
    /// Tears down while the display is still connected. The first error is the one to report.
    fn close(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        let viewer = self.viewer.take();
        self.result = result.and_then(|()| viewer.map_or(Ok(()), Viewer::close));
        events.exit();
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Self { scene, options, settings, .. } = &*self;
        match open(events, Some(scene), options, settings)
            .and_then(|window| Viewer::new(window, Some(scene), options, settings))
        {
            Ok(viewer) => self.viewer = Some(viewer),
            Err(error) => self.close(events, Err(error)),
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.viewer.iter_mut().for_each(|viewer| viewer.handle(&event));
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(viewer) = &mut self.viewer {
            let result = viewer.redraw_if_due();
            if result.is_err() || viewer.is_done() {
                self.close(events, result);
            }
        }
        events.set_control_flow(self.viewer.as_ref().map_or(ControlFlow::Wait, Viewer::schedule));
    }
}
