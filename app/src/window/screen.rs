//! Gets a frame, with the overlay on it, into the window by whichever way works.

use std::{
    mem::{self, ManuallyDrop},
    sync::Arc,
    time::{Duration, Instant},
};

use cugraft_interop::vulkan::{CommandBuffer, Device};
use cugraft_render::painter::Painter;
use cugraft_session::{Advance, LaunchedFrame, SessionInternals};
use winit::{
    raw_window_handle::{HasDisplayHandle, RawDisplayHandle},
    window::Window,
};
use x11rb::{connection::RequestConnection, rust_connection::RustConnection};

use super::{
    host_screen::HostScreen,
    idle::wait_idle,
    say,
    swapchain::{Acquired, Swapchain},
    vsync::{FrameCallback, is_wayland},
};
use crate::{Error, FrameStats, Result, Session};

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
    pub(super) painter: ManuallyDrop<Painter>,
    /// The size that the route was configured for, once that has worked.
    size: Option<[u32; 2]>,
    /// The image of the last frame, until it is presented.
    pending: Option<Acquired>,
    /// Whether frames wait for `callback`.
    follows_compositor: bool,
    pub(super) callback: FrameCallback,
    device: Arc<Device>,
    session_id: u64,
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
        let (device, slots) = (session.frames().device(), session.frames().ring.slots());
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
        let commands = (0..session.frames().ring.slots())
            .map(|_| Ok(CommandBuffer::new(session.frames().device())?))
            .collect::<Result<_>>()?;
        let painter = Painter::new(session.frames().device(), session.frames().ring.slots())?;
        Ok(Self {
            route: Route::new(session, window, swapchain.clone())?,
            swapchain,
            losses: 0,
            commands,
            painter: ManuallyDrop::new(painter),
            size: None,
            pending: None,
            follows_compositor: false,
            callback: FrameCallback::default(),
            device: session.frames().device().clone(),
            session_id: session.id(),
        })
    }

    /// How pictures reach the window, and whether that can wait for the display.
    pub(super) fn description(&self) -> (&'static str, bool) {
        match self.route {
            Route::Swapchain(_) => ("presented by a swapchain", true),
            _ => ("presented through host memory", false),
        }
    }

    /// Refuses any session but the one that it was made for.
    pub(super) fn check_session(&self, session: &Session) -> Result<()> {
        if self.session_id == session.id() {
            return Ok(());
        }
        Err(Error::new("the window's session has been replaced, and it can show only its own")
            .with_help("put that session back; `Session::reload` changes its scene"))
    }

    /// Whether it must be configured before the session's next frame.
    pub(super) fn is_stale(&self, session: &Session) -> bool {
        let has_changed = match &self.route {
            Route::Swapchain(swapchain) => swapchain.is_stale,
            Route::Host(_) => false,
            Route::Lost(..) => true,
        };
        has_changed || self.size != Some(session.frames().size())
    }

    /// Fits the screen and the session's picture to the window. Returns whether there is anything to see.
    pub(super) fn configure(
        &mut self,
        session: &mut Session,
        (window, size): (&Arc<Window>, [u32; 2]),
        vsync: bool,
    ) -> Result<bool> {
        self.present(session, window)?;
        self.size = None;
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
        if size != session.frames().size() {
            session.resize(size)?;
        }
        self.size = Some(size);
        self.follows_compositor = vsync && is_wayland(window) && matches!(self.route, Route::Swapchain(_));
        Ok(true)
    }

    fn unless_lost<T>(&mut self, session: &mut Session, result: Result<T>) -> Result<Option<T>> {
        let Err(cause) = result else { return Ok(result.ok()) };
        session.finish()?;
        self.pending = None;
        self.route = Route::Lost(cause, Instant::now());
        self.losses += 1;
        Ok(None)
    }

    /// Runs and draws the next frame, which [`Self::present`] then shows. The screen must not be stale.
    /// Returns what the frame cost, less the overlay and getting the picture to the window.
    pub(super) fn draw(&mut self, session: &mut Session, advance: Advance) -> Result<FrameStats> {
        self.check_session(session)?;
        assert!(self.pending.is_none(), "a present would be queued behind this frame's wait for its kernels");
        let mut acquired = Ok(None);
        let mut aside = Duration::ZERO;
        session.frames_mut().draw(advance, |LaunchedFrame { frame, mut commands, target, .. }| {
            let began = Instant::now();
            assert_eq!(self.size, Some(target.size()), "the screen was configured for another picture");
            if let Route::Swapchain(swapchain) = &mut self.route {
                acquired = swapchain.acquire(frame.slot());
            }
            let image = acquired.as_ref().ok().copied().flatten();
            let finishing = &mut self.commands[frame.slot()];
            // SAFETY: the slot's last frame has finished, and the devices and the sizes are the same. The
            // screen waits for the device when it is dropped.
            let submitted = unsafe {
                let recorded = finishing.record(|device, commands| {
                    let picture = self.painter.record(commands, frame.slot(), target);
                    match (&self.route, image) {
                        (Route::Swapchain(swapchain), Some(image)) => {
                            swapchain.record(device, commands, picture, target.size(), image)
                        }
                        (Route::Host(host), _) => host.record(device, commands, picture),
                        _ => {}
                    }
                });
                commands.push(finishing.raw());
                aside = began.elapsed();
                recorded.and_then(|()| frame.submit(&commands, image.map(|image| image.semaphores)))
            };
            // An image that is never presented is never given back, so the swapchain is made again.
            self.pending = image.filter(|_| submitted.is_ok());
            self.size = self.size.filter(|_| submitted.is_ok());
            Ok(submitted?)
        })?;
        let mut stats = session.stats();
        stats.host = stats.host.saturating_sub(aside);
        self.unless_lost(session, acquired)?;
        if let Route::Host(host) = &mut self.route {
            session.finish()?;
            let began = Instant::now();
            let shown = host.present();
            self.after_presenting(session, shown, began)?;
        }
        Ok(stats)
    }

    /// Presents the last frame, unless that has been done. A display can be held up by a present that
    /// waits for a kernel which never ends, so this first waits for the kernels, though not for the drawing.
    pub(super) fn present(&mut self, session: &mut Session, window: &Window) -> Result<()> {
        let (Route::Swapchain(swapchain), Some(image)) = (&mut self.route, self.pending) else {
            return Ok(());
        };
        session.frames_mut().ring.wait_for_kernels()?;
        self.pending = None;
        let began = Instant::now();
        if self.follows_compositor {
            self.callback.request(window);
        }
        let shown = swapchain.present(image);
        self.after_presenting(session, shown, began)
    }

    fn after_presenting(&mut self, session: &mut Session, shown: Result<()>, began: Instant) -> Result<()> {
        let ring = &mut session.frames_mut().ring;
        ring.note("present", ring.frames() - 1, began);
        if self.unless_lost(session, shown)?.is_some() {
            self.losses = 0;
        }
        Ok(())
    }
}

impl Drop for Screen {
    /// The session has waited for its frames, unless the device is stuck or a program has taken the session
    /// out of the window. What such frames may still use is leaked.
    fn drop(&mut self) {
        match wait_idle(&self.device) {
            // SAFETY: the painter is not used again.
            Ok(()) => unsafe { ManuallyDrop::drop(&mut self.painter) },
            Err(cause) => {
                mem::forget(mem::replace(&mut self.route, Route::Lost(cause, Instant::now())));
                mem::forget(mem::take(&mut self.commands));
            }
        }
    }
}

fn is_x11_without_glx(window: &Window) -> bool {
    let display = window.display_handle().map(|display| display.as_raw());
    matches!(display, Ok(RawDisplayHandle::Xlib(_) | RawDisplayHandle::Xcb(_)))
        && RustConnection::connect(None)
            .is_ok_and(|(server, _)| matches!(server.extension_information("GLX"), Ok(None)))
}
