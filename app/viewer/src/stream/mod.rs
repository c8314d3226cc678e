//! Carries one viewer's pictures to pages in browsers, and their input back. `docs/architecture.md` has the protocol.
//!
//! - `hub`: the newest frame, and who is watching;
//! - `message`: what a page may say;
//! - `sender`: what one page is sent next, as far as its `link` has room;
//! - `picture`, `meshes`: encode the scene and the overlay;
//! - `server`, `request`, `access`: the WebSocket, and who may open it;
//! - `page`: the files of the page.

mod access;
mod hub;
mod link;
mod meshes;
mod message;
mod page;
mod picture;
mod request;
mod sender;
mod server;

pub use {
    hub::Watcher,
    page::WIDGET_SCRIPT,
    sender::Sender,
    server::{Address, Server},
};
pub(crate) use {
    hub::{Download, Hub},
    meshes::{PageState, Tessellator},
    message::{Input, Modifiers},
    picture::{InputsTaken, Picture},
};
