//! Does what the overlay's controls and the keys ask for.

mod comparison;
mod controller;
mod loader;
mod saving;

pub(crate) use controller::Controller;
