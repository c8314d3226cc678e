//! A text file that grows while a scene runs.

use std::{
    fmt::Arguments,
    io::{BufWriter, Write},
    path::Path,
};

use cugraft_error::Result;

use crate::{
    file::{Draft, failure},
    input_files::InputFiles,
    unfinished::Unfinished,
};

/// One that is dropped before it is finished is kept under another name.
pub(crate) struct Log(Unfinished<Text>);

/// The text around a log's entries, and what a note calls them.
pub(crate) struct Framing<'a> {
    pub(crate) opening: &'a str,
    pub(crate) entries: &'static str,
    pub(crate) ending: &'static str,
}

struct Text {
    /// `None` once it has its name, or cannot be written.
    file: Option<BufWriter<Draft>>,
    /// What its entries are called, and what follows the last.
    entries: &'static str,
    ending: &'static str,
    has_entries: bool,
}

impl Log {
    pub(crate) fn create(path: &Path, inputs: &InputFiles, framing: Framing) -> Result<Self> {
        let Framing { opening, entries, ending } = framing;
        let mut file = BufWriter::new(Draft::new(path, inputs)?);
        file.write_all(opening.as_bytes()).map_err(|cause| failure(path, cause))?;
        Ok(Self(Unfinished::new(Text { file: Some(file), entries, ending, has_entries: false })))
    }

    pub(crate) fn add(&self, entry: Arguments) -> Result<()> {
        self.0.with(|text| {
            let Some(mut file) = text.file.take() else { return Ok(()) };
            file.write_fmt(entry).map_err(|cause| failure(&file.get_ref().path, cause))?;
            text.file = Some(file);
            text.has_entries = true;
            Ok(())
        })
    }

    pub(crate) fn finish(self) -> Result<()> {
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
        if let Ok(Some(draft)) = self.close()
            && self.has_entries
        {
            draft.keep_as_partial(self.entries);
        }
    }
}
