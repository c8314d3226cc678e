//! A text file that grows while a scene runs.

use std::{
    fmt::Arguments,
    io::{BufWriter, Write},
    path::Path,
};

use cugraft_error::Result;

use super::{
    InputFiles,
    file::{Draft, failure},
    unfinished::Unfinished,
};

/// One that is dropped before it is finished is kept under another name.
pub(super) struct Log(Unfinished<Text>);

struct Text {
    /// `None` once it has its name, or cannot be written.
    file: Option<BufWriter<Draft>>,
    /// What its entries are called, and what follows the last.
    entries: &'static str,
    ending: &'static str,
    has_entries: bool,
}

impl Log {
    pub(super) fn create(
        path: &Path,
        inputs: &InputFiles,
        entries: &'static str,
        (opening, ending): (&str, &'static str),
    ) -> Result<Self> {
        let mut file = BufWriter::new(Draft::new(path, inputs)?);
        file.write_all(opening.as_bytes()).map_err(|cause| failure(path, cause))?;
        Ok(Self(Unfinished::new(Text { file: Some(file), entries, ending, has_entries: false })))
    }

    pub(super) fn add(&self, entry: Arguments) -> Result<()> {
        self.0.with(|text| {
            let Some(mut file) = text.file.take() else { return Ok(()) };
            file.write_fmt(entry).map_err(|cause| failure(&file.get_ref().path, cause))?;
            (text.file, text.has_entries) = (Some(file), true);
            Ok(())
        })
    }

    pub(super) fn finish(self) -> Result<()> {
        self.0.with(|text| text.close()?.map_or(Ok(()), Draft::finish))
    }
}

impl Text {
    fn close(&mut self) -> Result<Option<Draft>> {
        let Some(mut file) = self.file.take() else { return Ok(None) };
        let path = file.get_ref().path.clone();
        let closed = file.write_all(self.ending.as_bytes()).and_then(|()| Ok(file.into_inner()?));
        closed.map(Some).map_err(|cause| failure(&path, cause))
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if let (Ok(Some(draft)), true) = (self.close(), self.has_entries) {
            draft.keep_as_partial(self.entries);
        }
    }
}
