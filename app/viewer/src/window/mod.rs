//! A viewer in a window of X11 or Wayland.

mod display;
mod embedded;
mod frame_callback;
mod host_memory;
mod native;
mod presenters;
mod standalone;
mod swapchain;

pub use display::display_name;
pub use embedded::EmbeddedWindow;
pub use standalone::run_window;
