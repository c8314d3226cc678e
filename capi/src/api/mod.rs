//! The header's functions and structs. Each function checks its arguments, and hands them to a viewer.

mod lifecycle;
mod messages;
mod objects;
mod pictures;
mod settings;
mod view;
mod widgets;
