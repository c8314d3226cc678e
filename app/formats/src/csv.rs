//! A scene's plots as CSV: a row for each frame.

use std::{collections::HashMap, path::Path};

use cugraft_error::{Error, ErrorExt, Result};

use crate::{
    input_files::InputFiles,
    log::{Framing, Log},
};

/// A CSV file that is being written.
pub struct Csv {
    /// They are names from a scene, so they need no quoting.
    columns: Vec<String>,
    log: Log,
}

impl Csv {
    /// Starts a file with these columns, after the frame and the time.
    pub fn create(path: &Path, inputs: &InputFiles, columns: &[String]) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::input("the scene has no [plots] to write as CSV")
                .with_help("docs/scenes.md says how to add one"));
        }
        let heading = format!("frame,time,{}\n", columns.join(","));
        let framing = Framing { opening: &heading, entries: "rows", ending: "" };
        Ok(Self { columns: columns.into(), log: Log::create(path, inputs, framing)? })
    }

    /// `values` go with `names`, which a reload may have changed. A column with no value stays empty.
    pub fn add(&mut self, frame: u64, time: f64, names: &[String], values: &[f64]) -> Result<()> {
        let by_name: HashMap<_, _> = names.iter().zip(values).collect();
        let cell = |column| by_name.get(column).map_or(String::new(), |value| format!("{value:?}"));
        let cells: Vec<_> = self.columns.iter().map(cell).collect();
        self.log.add(format_args!("{frame},{time:?},{}\n", cells.join(",")))
    }

    /// Gives the file its name.
    pub fn finish(self) -> Result<()> {
        self.log.finish()
    }
}
