//! Turns the library's errors into Python's.

use cugraft::ErrorKind;
use pyo3::{
    exceptions::{PyKeyError, PyRuntimeError, PyValueError},
    prelude::*,
};

pyo3::create_exception!(
    cugraft,
    Error,
    PyRuntimeError,
    "A failure of a device, a scene or a file. It says what went wrong, and often what to try."
);

/// One of Python's exceptions. With `?`, any of the library's errors becomes `cugraft.Error`.
pub(crate) struct Exception(PyErr);

pub(crate) type Result<T> = std::result::Result<T, Exception>;

impl Exception {
    /// A `cugraft.Error`.
    pub(crate) fn new(message: impl ToString) -> Self {
        Self(Error::new_err(message.to_string()))
    }

    /// A `ValueError`.
    pub(crate) fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    /// For a call about objects, the view or sliders, where a wrong argument is a `ValueError` and an
    /// unknown name a `KeyError`. In a call about a scene or a file, those too are `cugraft.Error`.
    pub(crate) fn of_arguments(error: cugraft::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidInput => Self::value(one_line(&error)),
            ErrorKind::NotFound => Self(PyKeyError::new_err(one_line(&error))),
            _ => error.into(),
        }
    }
}

/// The message and its help, as the package words its own errors.
pub(crate) fn one_line(error: &cugraft::Error) -> String {
    match error.help() {
        Some(help) => format!("{}; {help}", error.message()),
        None => error.message().to_owned(),
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

impl From<cugraft::Error> for Exception {
    fn from(error: cugraft::Error) -> Self {
        Self::new(error)
    }
}

impl From<cugraft::interop::Error> for Exception {
    fn from(error: cugraft::interop::Error) -> Self {
        cugraft::Error::from(error).into()
    }
}
