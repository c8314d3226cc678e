//! The pages of a notebook's widget, whose messages `_notebook.py` carries.

use std::sync::{Mutex, PoisonError};

use cugraft::Sender;
use pyo3::{exceptions::PyValueError, prelude::*, types::PyBytes};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Watcher {
    watcher: cugraft::Watcher,
    sender: Mutex<Sender>,
}

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Entrance(pub(crate) cugraft::Entrance);

#[pymethods]
impl Entrance {
    fn join(&self) -> PyResult<Watcher> {
        let watcher = self.0.join().map_err(PyValueError::new_err)?;
        Ok(Watcher { sender: Sender::new(&watcher).into(), watcher })
    }
}

#[pymethods]
impl Watcher {
    fn receive(&self, text: &str) -> PyResult<()> {
        self.watcher.receive(text).map_err(PyValueError::new_err)
    }

    /// Waits for one. There is none once the page has left, is lost, or has had its last.
    fn next_message<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyBytes>> {
        let message = py.detach(|| self.sender.lock().unwrap_or_else(PoisonError::into_inner).next_message());
        message.map(|message| PyBytes::new(py, &message))
    }

    fn leave(&self) {
        self.watcher.leave();
    }
}
