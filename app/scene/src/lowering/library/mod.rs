//! The reusable steps. Each checks its keys, and becomes launches of kernels from `assets/steps`.

mod call;
mod fft;
mod keys;
mod memory;
mod narrow;
mod pointers;
mod post;
mod prefix;
mod random;
mod registry;
mod sort;
mod surface;

pub(crate) use {keys::Keys, registry::check_keys, surface::MESH_PARTS};
pub(super) use {
    memory::{copy, exchange, fill, set_flag, snapshot},
    narrow::narrow,
    pointers::store_and_verify,
    post::around_post,
    registry::expand,
};
