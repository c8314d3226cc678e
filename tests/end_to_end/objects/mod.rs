//! Named objects, through the public API.

mod doubles;
mod errors;
mod exports;
mod lending;
mod media;
mod pictures;
mod sessions;
pub mod support;
mod updates;

use crate::support::Suite;

pub fn add(suite: &mut Suite) {
    doubles::add(suite);
    errors::add(suite);
    exports::add(suite);
    lending::add(suite);
    media::add(suite);
    pictures::add(suite);
    sessions::add(suite);
    updates::add(suite);
}
