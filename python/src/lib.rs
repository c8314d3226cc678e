//! `cugraft._native`: the Rust library as Python sees it. The package beside it checks arguments and has the public names.

mod array;
mod deferred;
mod dlpack;
mod graph;
mod input;
mod picture;
mod session;
mod waiting;

use pyo3::prelude::*;

pyo3::create_exception!(
    cugraft,
    Error,
    pyo3::exceptions::PyRuntimeError,
    "A failure of a device, a scene or a file. It says what went wrong, and often what to try."
);

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Error,
        array::Array,
        graph::Graph,
        input::Input,
        picture::{Picture, Video},
        session::Session,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
