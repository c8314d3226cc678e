//! Gets a frame, with the overlay on it, into the window by whichever way works.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_interop::vulkan::CommandBuffer;
use winit::{
    raw_window_handle::{HasDisplayHandle, RawDisplayHandle},
    window::Window,
};
use x11rb::{connection::RequestConnection, rust_connection::RustConnection};

use super::{host_screen::HostScreen, say, swapchain::Swapchain};
use crate::{Error, FrameStats, Result, Session, render::painter::Painter, session::Launched};

/// A surface is also lost when its window is destroyed, so a new one is made only if that news has not come by then.
const MOURNING: Duration = Duration::from_millis(300);
/// How many may be lost with no frame shown in between.
const MOST_LOSSES: u32 = 3;

pub(super) struct Screen {
    route: Route,
    /// Whether to try a swapchain, or why not.
    swapchain: Result<()>,
    losses: u32,
    /// By slot of the ring: the overlay and the copy out, recorded each frame.
    commands: Vec<CommandBuffer>,
}

enum Route {
    Swapchain(Box<Swapchain>),
    Host(HostScreen),
    Lost(Error, Instant),
}

impl Route {
    /// Takes a swapchain if `swapchain` allows one and it works. If not, it says why.
    fn new(
        session: &Session,
        (window, size): (&Arc<Window>, [u32; 2]),
        swapchain: Result<()>,
    ) -> Result<Self> {
        let (device, slots) = (&session.device, session.ring.slots());
        let attempt = swapchain.and_then(|()| {
            if !device.adapter().has_swapchain {
                return Err(Error::new("the device has no swapchains"));
            }
            // Its driver crashes when asked whether it can present there.
            if device.adapter().driver.starts_with("NVIDIA") && is_x11_without_glx(window) {
                return Err(Error::new("NVIDIA's driver cannot present to an X display that has no GLX"));
            }
            let mut swapchain = Swapchain::new(device, window, slots)?;
            swapchain.configure(size, true).map(|_| swapchain)
        });
        Ok(match attempt {
            Ok(swapchain) => {
                say("presenting through a swapchain");
                Route::Swapchain(Box::new(swapchain))
            }
            Err(reason) => {
                say(format_args!("presenting through host memory, because {}", reason.message()));
                Route::Host(HostScreen::new(device, window)?)
            }
        })
    }
}

impl Screen {
    pub(super) fn new(
        session: &Session,
        window: (&Arc<Window>, [u32; 2]),
        swapchain: Result<()>,
    ) -> Result<Self> {
        let commands = (0..session.ring.slots())
            .map(|_| Ok(CommandBuffer::new(&session.device)?))
            .collect::<Result<_>>()?;
        Ok(Self { route: Route::new(session, window, swapchain.clone())?, swapchain, losses: 0, commands })
    }

    /// How pictures reach the window, and whether that can wait for the display.
    pub(super) fn description(&self) -> (&'static str, bool) {
        match self.route {
            Route::Swapchain(_) => ("presented by a swapchain", true),
            _ => ("presented through host memory", false),
        }
    }

    pub(super) fn is_stale(&self) -> bool {
        match &self.route {
            Route::Swapchain(swapchain) => swapchain.is_stale,
            Route::Host(_) => false,
            Route::Lost(..) => true,
        }
    }

    /// Fits the screen and the session's picture to the window. Returns whether there is anything to see.
    pub(super) fn configure(
        &mut self,
        session: &mut Session,
        (window, size): (&Arc<Window>, [u32; 2]),
        vsync: bool,
    ) -> Result<bool> {
        if size.contains(&0) || matches!(self.route, Route::Lost(_, since) if since.elapsed() < MOURNING) {
            return Ok(false);
        }
        session.finish()?;
        if let Route::Lost(cause, _) = &self.route {
            if self.losses > MOST_LOSSES {
                return Err(cause.clone());
            }
            say(format_args!("making the window's surface again, because {}", cause.message()));
            self.route = Route::new(session, (window, size), self.swapchain.clone())?;
        }
        let fitted = match &mut self.route {
            Route::Swapchain(swapchain) => swapchain.configure(size, vsync),
            Route::Host(host) => host.configure(size).map(|()| size),
            Route::Lost(..) => Ok([0; 2]),
        };
        let Some(size) = self.unless_lost(session, fitted)?.filter(|size| !size.contains(&0)) else {
            return Ok(false);
        };
        if size != session.renderer.target().size() {
            session.resize(size)?;
        }
        Ok(true)
    }

    fn unless_lost<T>(&mut self, session: &mut Session, result: Result<T>) -> Result<Option<T>> {
        let Err(cause) = result else { return Ok(result.ok()) };
        session.finish()?;
        (self.route, self.losses) = (Route::Lost(cause, Instant::now()), self.losses + 1);
        Ok(None)
    }

    /// Runs, draws and shows the next frame. Returns what that cost, less the overlay and getting the picture to the window.
    pub(super) fn show(
        &mut self,
        session: &mut Session,
        painter: &mut Painter,
        window: &Window,
    ) -> Result<FrameStats> {
        let (mut acquired, mut aside, mut shown) = (None, Duration::ZERO, Ok(()));
        session.show(false, |Launched { frame, mut commands, target, .. }| {
            let began = Instant::now();
            if let Route::Swapchain(swapchain) = &mut self.route {
                acquired =
                    swapchain.acquire(frame.slot()).map_err(|cause| shown = Err(cause)).unwrap_or_default();
            }
            let finishing = &mut self.commands[frame.slot()];
            // SAFETY: the slot's last frame has finished. The viewer drops its session, which waits
            // for every frame, before the screen and the painter.
            unsafe {
                finishing.record(|device, commands| {
                    let painted = painter.record(device, commands, target);
                    match (&self.route, acquired) {
                        (Route::Swapchain(swapchain), Some(image)) => {
                            swapchain.record(device, commands, target, image)
                        }
                        (Route::Host(host), _) => target.read_back(device, commands, &host.pixels, true),
                        _ => {}
                    }
                    painted
                })??;
                commands.push(finishing.raw());
                aside = began.elapsed();
                Ok(frame.submit(&commands, acquired.map(|image| image.semaphores))?)
            }
        })?;
        let mut stats = session.stats();
        stats.host = stats.host.saturating_sub(aside);
        if let Route::Host(_) = self.route {
            stats.calls.read_backs = stats.calls.read_backs.saturating_sub(1);
            session.finish()?;
        }
        let began = Instant::now();
        let shown = shown.and(match (&mut self.route, acquired) {
            (Route::Swapchain(swapchain), Some(image)) => {
                window.pre_present_notify();
                swapchain.present(image)
            }
            (Route::Host(host), _) => host.present(),
            _ => Ok(()),
        });
        session.ring.note("present", session.ring.frames() - 1, began);
        if self.unless_lost(session, shown)?.is_some() {
            self.losses = 0;
        }
        session.grow_if_outgrown().map(|()| stats)
    }
}

fn is_x11_without_glx(window: &Window) -> bool {
    let display = window.display_handle().map(|display| display.as_raw());
    matches!(display, Ok(RawDisplayHandle::Xlib(_) | RawDisplayHandle::Xcb(_)))
        && RustConnection::connect(None)
            .is_ok_and(|(server, _)| matches!(server.extension_information("GLX"), Ok(None)))
}
