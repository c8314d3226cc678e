//! A viewer whose window is a page in a browser.

mod events;
mod output;
mod page_viewer;
mod program;
mod snapshot_viewer;
mod standalone;
mod unconfirmed;

pub use {
    program::{Entrance, Serving},
    standalone::serve_scene,
};
