//! Finds the display, and says what is wrong with it.

use cugraft_error::{Error, ErrorExt, Result};
use winit::error::EventLoopError;

/// The display that a window would open on, such as `X11 :0`.
pub fn display_name() -> Result<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(name) = variable("WAYLAND_DISPLAY").or_else(|| variable("WAYLAND_SOCKET")) {
        return Ok(format!("Wayland {name}"));
    }
    variable("DISPLAY").map(|name| format!("X11 {name}")).ok_or_else(|| {
        Error::display("there is no display for a window: neither DISPLAY nor WAYLAND_DISPLAY is set")
    })
}

pub(super) fn unusable(display: &str, cause: EventLoopError) -> Error {
    // winit puts the place in its own source before the reason, and has no other way to give the reason.
    let text = cause.to_string();
    let located = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    let reason = located.map_or(&*text, |(_, reason)| reason);
    Error::display(format!("cannot use the display {display}: {reason}")).with_source(cause)
}
