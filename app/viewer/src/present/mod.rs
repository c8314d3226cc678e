//! How a finished frame reaches whoever is watching.

mod idle;
mod output;
mod presenter;
mod screen;

pub(crate) use idle::wait_idle;
pub(crate) use output::{Output, OverlayFrame, title};
pub(crate) use presenter::{Acquired, Presenter, PresenterFactory, PresenterInfo};
pub(crate) use screen::Screen;
