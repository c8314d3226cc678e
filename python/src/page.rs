//! The pages of a notebook's widget, whose messages `_notebook.py` carries.

use std::sync::{Mutex, PoisonError};

use cugraft::{Entrance, Sender, Watcher};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyBytes};

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Page {
    watcher: Watcher,
    sender: Mutex<Sender>,
}

#[pyclass(frozen, module = "cugraft._native")]
pub(crate) struct Pages(pub(crate) Entrance);

#[pymethods]
impl Pages {
    fn join(&self) -> PyResult<Page> {
        let watcher = self.0.join().map_err(PyValueError::new_err)?;
        Ok(Page { sender: Sender::new(&watcher).into(), watcher })
    }
}

#[pymethods]
impl Page {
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
