//! Shows a running session to a person, with an overlay of controls and measurements.
//!
//! - `viewer`: one frame from start to end. It takes `input` events, and knows of no window system;
//! - `overlay`: lays out the panels, and notes what the user asks for in `controls`;
//! - `control`: does what they ask for, between frames;
//! - `pacer`: says when a frame is due;
//! - `present`: has `overlay_renderer` draw over the picture, and gives the result to a presenter;
//! - `window`: the events and the two presenters of an X11 or Wayland window;
//! - `capture`: the overlay on a picture, with no window.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.

mod capture;
mod control;
mod controls;
mod hooks;
mod input;
mod legends;
mod overlay;
mod overlay_renderer;
mod pacer;
mod present;
mod quality;
mod viewer;
mod window;

pub use capture::OverlayCapture;
pub use hooks::Hooks;
pub use window::{EmbeddedWindow, WindowSettings, display_name, run_window};
