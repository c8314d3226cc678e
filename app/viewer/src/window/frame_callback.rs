//! Keeps frames in step with a Wayland compositor.
//!
//! A FIFO swapchain would do that, but there its present blocks for as long as the window is hidden. So the
//! window waits for the compositor's frame callback itself, and only for a moment.

use std::time::{Duration, Instant};

use winit::{
    raw_window_handle::{HasDisplayHandle, RawDisplayHandle},
    window::Window,
};

/// A callback that is later than this means a hidden window, or a present that failed.
const CALLBACK_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct FrameCallback {
    /// Until when the next frame waits. It stays in the past while the callback is overdue.
    deadline: Option<Instant>,
}

impl FrameCallback {
    /// Call it just before a present. The callback arrives as a request to redraw.
    pub(super) fn request(&mut self, window: &Window) {
        if self.deadline.is_none() {
            window.pre_present_notify();
            window.request_redraw();
            self.deadline = Some(Instant::now() + CALLBACK_TIMEOUT);
        }
    }

    pub(super) fn receive(&mut self) {
        self.deadline = None;
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }
}

pub(super) fn is_wayland(window: &Window) -> bool {
    window.display_handle().is_ok_and(|display| matches!(display.as_raw(), RawDisplayHandle::Wayland(_)))
}
