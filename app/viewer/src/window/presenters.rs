//! Chooses a window's presenter: a swapchain where one works, and otherwise host memory.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_session::{Session, SessionInternals};
use winit::{
    raw_window_handle::{HasDisplayHandle, RawDisplayHandle},
    window::Window,
};
use x11rb::{connection::RequestConnection, rust_connection::RustConnection};

use super::{host_memory::HostMemoryPresenter, swapchain::SwapchainPresenter};
use crate::{
    hooks::Hooks,
    present::{Presenter, PresenterFactory},
};

/// The factory logs each choice, with the reason if that is host memory.
pub(super) fn factory(
    window: Arc<Window>,
    no_swapchain_because: Option<&'static str>,
    hooks: Arc<dyn Hooks>,
) -> PresenterFactory {
    Box::new(move |session, size| {
        let swapchain = match no_swapchain_because {
            Some(reason) => Err(Error::display(reason)),
            None => try_swapchain(session, &window, size),
        };
        match swapchain {
            Ok(swapchain) => {
                hooks.log(&"presenting through a swapchain");
                Ok(Box::new(swapchain))
            }
            Err(reason) => {
                hooks.log(&format_args!("presenting through host memory, because {}", reason.message()));
                Ok(Box::new(HostMemoryPresenter::new(session.frames().device(), &window)?))
            }
        }
    })
}

fn try_swapchain(session: &Session, window: &Arc<Window>, size: [u32; 2]) -> Result<SwapchainPresenter> {
    let device = session.frames().device().vulkan().ok_or_else(|| Error::display("Vulkan does not draw"))?;
    if !device.adapter().has_swapchain {
        return Err(Error::display("the device has no swapchains"));
    }
    // That driver crashes when asked whether it can present there.
    if device.adapter().driver.starts_with("NVIDIA") && is_x11_without_glx(window) {
        return Err(Error::display("NVIDIA's driver cannot present to an X display that has no GLX"));
    }
    let mut swapchain = SwapchainPresenter::new(device, window, session.frames().ring.slots())?;
    swapchain.configure(size, true)?;
    Ok(swapchain)
}

fn is_x11_without_glx(window: &Window) -> bool {
    let display = window.display_handle().map(|display| display.as_raw());
    matches!(display, Ok(RawDisplayHandle::Xlib(_) | RawDisplayHandle::Xcb(_)))
        && RustConnection::connect(None)
            .is_ok_and(|(server, _)| matches!(server.extension_information("GLX"), Ok(None)))
}
