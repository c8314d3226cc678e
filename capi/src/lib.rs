//! `libcugraft.so`: the Rust library as C sees it. `include/cugraft.h` is generated from the public items here, so
//! their comments are for C programmers.
//!
//! - `api`: the functions and structs of the header;
//! - `status` and `log`: how a call ends, and where its words go;
//! - `arguments`, `element` and `array`: read and check what C passes;
//! - `handles`: finds a viewer or an object by its handle;
//! - `viewer`: keeps a session in order with the program's stream;
//! - `presenter` and `sliders`: show that session, and take the user's input;
//! - `object`: the changes that wait for the next frame;
//! - `os`: what the operating system supplies.

#![expect(non_camel_case_types, reason = "the names are C's")]

mod api;
mod arguments;
mod array;
pub mod element;
mod handles;
mod log;
mod object;
mod os;
mod presenter;
mod sliders;
mod status;
mod viewer;
