//! A scene's plots as CSV: a row for each frame.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::file::{failure, temporary_beside};
use crate::{Error, Result};

pub(crate) struct Csv {
    path: PathBuf,
    /// They are names from a scene, so they need no quoting.
    columns: Vec<String>,
    /// `None` once it has its name.
    file: Option<BufWriter<NamedTempFile>>,
}

impl Csv {
    pub(crate) fn create(path: &Path, columns: &[String]) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::new("the scene has no [plots] to write as CSV")
                .with_help("docs/scenes.md says how to add one"));
        }
        let mut file = BufWriter::new(temporary_beside(path).map_err(|cause| failure(path, &cause))?);
        writeln!(file, "frame,time,{}", columns.join(",")).map_err(|cause| failure(path, &cause))?;
        Ok(Self { path: path.into(), columns: columns.into(), file: Some(file) })
    }

    /// `values` go with `names`, which a reload may have changed. A column with no value stays empty.
    pub(crate) fn add(&mut self, frame: u64, time: f64, names: &[String], values: &[f64]) -> Result<()> {
        let cell = |column| {
            names
                .iter()
                .position(|name| name == column)
                .map_or(String::new(), |index| format!("{:?}", values[index]))
        };
        let cells: Vec<_> = self.columns.iter().map(cell).collect();
        self.file
            .iter_mut()
            .try_for_each(|file| writeln!(file, "{frame},{time:?},{}", cells.join(",")))
            .map_err(|cause| failure(&self.path, &cause))
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        let persist =
            |file: BufWriter<NamedTempFile>| Ok(file.into_inner()?.persist(&self.path).map(drop)?);
        self.file.take().map_or(Ok(()), persist).map_err(|cause| failure(&self.path, &cause))
    }
}

/// A run that fails keeps its rows, but not at the cost of an earlier run's file.
impl Drop for Csv {
    fn drop(&mut self) {
        if let Some(Ok(file)) = self.file.take().map(BufWriter::into_inner) {
            let _ = file.persist_noclobber(&self.path);
        }
    }
}
