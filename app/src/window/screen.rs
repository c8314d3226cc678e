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

use super::{host_screen::HostScreen, swapchain::Swapchain};
use crate::{Error, Result, Session, cli::say, render::painter::Painter, session::Launched};

pub(super) struct Screen {
    route: Route,
    /// By slot of the ring: the overlay and the copy out, recorded each frame.
    commands: Vec<CommandBuffer>,
}

enum Route {
    Swapchain(Box<Swapchain>),
    Host(HostScreen),
}

impl Screen {
    /// Takes a swapchain if `swapchain` allows one and it works. If not, it says why.
    pub(super) fn new(session: &Session, window: &Arc<Window>, swapchain: Result<()>) -> Result<Self> {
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
            swapchain.configure(window.inner_size().into(), false).map(|_| swapchain)
        });
        let route = match attempt {
            Ok(swapchain) => {
                say("presenting through a swapchain");
                Route::Swapchain(Box::new(swapchain))
            }
            Err(reason) => {
                say(format_args!("presenting through host memory, because {}", reason.message()));
                Route::Host(HostScreen::new(device, window)?)
            }
        };
        Ok(Self {
            route,
            commands: (0..slots).map(|_| Ok(CommandBuffer::new(device)?)).collect::<Result<_>>()?,
        })
    }

    pub(super) fn description(&self) -> &'static str {
        match self.route {
            Route::Swapchain(_) => "presented by a swapchain",
            Route::Host(_) => "presented through host memory",
        }
    }

    pub(super) fn is_stale(&self) -> bool {
        matches!(&self.route, Route::Swapchain(swapchain) if swapchain.is_stale)
    }

    /// Fits the screen and the session's picture to the window. Returns whether there is anything to see.
    pub(super) fn configure(
        &mut self,
        session: &mut Session,
        size: [u32; 2],
        flat_out: bool,
    ) -> Result<bool> {
        if size.contains(&0) {
            return Ok(false);
        }
        session.finish()?;
        let size = match &mut self.route {
            Route::Swapchain(swapchain) => swapchain.configure(size, flat_out)?,
            Route::Host(host) => host.configure(size).map(|()| size)?,
        };
        let is_visible = !size.contains(&0);
        if is_visible && size != session.renderer.target().size() {
            session.resize(size)?;
        }
        Ok(is_visible)
    }

    /// Runs, draws and shows the next frame. Returns the time spent acquiring and presenting a
    /// swapchain's image, in either of which a driver may wait for the display or for the frame.
    pub(super) fn show(
        &mut self,
        session: &mut Session,
        painter: &mut Painter,
        window: &Window,
    ) -> Result<Duration> {
        let (mut acquired, mut waited) = (None, Duration::ZERO);
        session.show(false, |Launched { frame, mut commands, target, .. }| {
            if let Route::Swapchain(swapchain) = &mut self.route {
                let began = Instant::now();
                acquired = swapchain.acquire(frame.slot())?;
                waited = began.elapsed();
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
                        (Route::Swapchain(_), None) => {}
                        (Route::Host(host), _) => target.read_back(device, commands, &host.pixels, true),
                    }
                    painted
                })??;
                commands.push(finishing.raw());
                Ok(frame.submit(&commands, acquired.map(|image| image.semaphores))?)
            }
        })?;
        match (&mut self.route, acquired) {
            (Route::Swapchain(swapchain), Some(image)) => {
                window.pre_present_notify();
                let began = Instant::now();
                swapchain.present(image)?;
                waited += began.elapsed();
            }
            (Route::Swapchain(_), None) => {}
            (Route::Host(host), _) => session.finish().and_then(|()| host.present())?,
        }
        session.grow_if_outgrown().map(|()| waited)
    }
}

fn is_x11_without_glx(window: &Window) -> bool {
    let display = window.display_handle().map(|display| display.as_raw());
    matches!(display, Ok(RawDisplayHandle::Xlib(_) | RawDisplayHandle::Xcb(_)))
        && RustConnection::connect(None)
            .is_ok_and(|(server, _)| matches!(server.extension_information("GLX"), Ok(None)))
}
