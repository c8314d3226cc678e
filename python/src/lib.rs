//! `cugraft._native`: the Rust library as Python sees it. The package beside it checks the types of
//! arguments, and has the public names.

mod array;
mod cameras;
mod colour_map;
mod colour_scale;
mod deferred;
mod dlpack;
mod error;
mod gil;
mod graph;
mod group;
mod input;
mod load;
mod objects;
mod page;
mod picture;
mod properties;
mod session;
mod settings;
mod view;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use cugraft::{Sky, Up};
    use pyo3::{prelude::*, types::IntoPyDict};

    #[pymodule_export]
    use super::{
        array::Array,
        colour_map::ColourMap,
        colour_scale::{ColourScales, colours_to_unit},
        error::Error,
        graph::Graph,
        input::Input,
        load::{load, load_picture},
        objects::ObjectId,
        page::{Entrance, Watcher},
        picture::{Picture, Video},
        properties::{Properties, parse_colour},
        session::{Param, Session},
        view::View,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const WIDGET_SCRIPT: &str = cugraft::WIDGET_SCRIPT;

    /// Runs the `cugraft` command, and returns its status. Python runs it again when given `relaunch`.
    #[pyfunction]
    fn run_command(py: Python, relaunch: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cugraft::run_command_line_with(&relaunch, &arguments))
    }

    #[pymodule_init]
    fn add_names(module: &Bound<PyModule>) -> PyResult<()> {
        let hook = [("after_in_child", wrap_pyfunction!(crate::gil::note_fork, module)?)]
            .into_py_dict(module.py())?;
        module.py().import("os")?.call_method("register_at_fork", (), Some(&hook))?;
        module.add("UP_AXES", Up::NAMED.map(|(name, _)| name))?;
        module.add("SKIES", Sky::NAMED.map(|(name, _)| name))
    }
}
