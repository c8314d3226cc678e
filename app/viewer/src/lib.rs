//! Shows a running session to a person, with an overlay of controls and measurements.
//!
//! - `viewer`: one frame from start to end. It takes `input` events, and knows of no window system;
//! - `overlay`: lays out the panels, and notes what the user asks for in `controls`;
//! - `control`: does what they ask for, between frames;
//! - `pacer`: says when a frame is due;
//! - `present`: where frames go. A window's screen has `overlay_renderer` draw over the picture;
//! - `window`: the events and the two presenters of an X11 or Wayland window;
//! - `browser`: the same for a page, which `stream` serves;
//! - `widgets`: what a program's loop adds to the overlay;
//! - `capture`: the overlay on a picture, with no window.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod browser;
mod capture;
mod control;
mod controls;
mod hooks;
mod host_painter;
mod input;
mod overlay;
mod overlay_renderer;
mod pacer;
mod present;
mod quality;
mod start;
mod stream;
mod viewer;
mod widgets;
mod window;

pub use browser::{Entrance, Serving, serve_scene};
pub use capture::OverlayCapture;
pub use hooks::Hooks;
pub use start::WindowSettings;
pub use stream::{Address, Sender, Server, WIDGET_SCRIPT, Watcher};
pub use widgets::{SliderScale, Widgets};
pub use window::{EmbeddedWindow, display_name, run_window};
