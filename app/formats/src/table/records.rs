//! Splits a table's lines into fields.

use csv_core::{ReadRecordResult, ReaderBuilder};
use cugraft_error::{Error, ErrorExt, Result};

use crate::{lines::Lines, memory};

/// In the order in which they are tried. A space stands for any run of white space.
pub(super) const DELIMITERS: [u8; 5] = *b"\t;,| ";

/// The fields of one record.
pub(super) struct Record {
    pub(super) delimiter: u8,
    reader: csv_core::Reader,
    bytes: Vec<u8>,
    /// Where each field ends among those.
    ends: Vec<usize>,
}

impl Record {
    pub(super) fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        Self { delimiter, reader, bytes: Vec::new(), ends: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Without the white space or the quotes round it.
    pub(super) fn field(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let text = str::from_utf8(&self.bytes[start..self.ends[index]]).expect("it is cut at ASCII");
        text.trim_matches(|it: char| it.is_whitespace() || it == '"')
    }

    /// Without the empty ones at the end.
    pub(super) fn fields(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        let count = (0..self.len()).rfind(|&index| !self.field(index).is_empty()).map_or(0, |last| last + 1);
        (0..count).map(|index| self.field(index))
    }

    /// Takes a line as a whole record. Returns `false` if a quote is still open at its end.
    pub(super) fn set(&mut self, line: &str) -> Result<bool> {
        self.bytes.clear();
        self.ends.clear();
        self.reader.reset();
        self.append(line)
    }

    /// Takes the current line, and any that a quoted field runs on to. None of those may look like a whole row.
    pub(super) fn read(&mut self, lines: &mut Lines, width: usize) -> Result<()> {
        let first = lines.number;
        let mut is_whole = self.set(lines.line())?;
        while !is_whole {
            let is_row =
                |line: &str| !line.contains('"') && line.split(char::from(self.delimiter)).count() == width;
            if !lines.advance()? || is_row(lines.line()) {
                return Err(Error::file(format!("a quote on line {first} is not closed in its row")));
            }
            is_whole = self.append(lines.line())?;
        }
        Ok(())
    }

    fn append(&mut self, line: &str) -> Result<bool> {
        let is_first = self.bytes.is_empty() && self.ends.is_empty();
        // Files that were joined end to end have a byte-order mark where each starts.
        let line = line.trim_matches(['\u{feff}', '\0', '\x1a']);
        memory::grow(&mut self.bytes, line.len() + 1)?;
        memory::grow(&mut self.ends, line.len() + 1)?;
        if self.delimiter == b' ' || is_first && line.is_empty() {
            for word in line.split_whitespace() {
                self.bytes.extend(word.bytes());
                self.ends.push(self.bytes.len());
            }
            return Ok(true);
        }
        let mut result = ReadRecordResult::InputEmpty;
        for input in [line.as_bytes(), b"\n"].into_iter().filter(|it| !it.is_empty()) {
            let (bytes, ends) = (self.bytes.len(), self.ends.len());
            self.bytes.resize(bytes + input.len() + 1, 0);
            self.ends.resize(ends + input.len() + 1, 0);
            let (outcome, _, more_bytes, more_ends) =
                self.reader.read_record(input, &mut self.bytes[bytes..], &mut self.ends[ends..]);
            self.bytes.truncate(bytes + more_bytes);
            self.ends.truncate(ends + more_ends);
            result = outcome;
        }
        Ok(result == ReadRecordResult::Record)
    }
}

/// What follows the mark, if the line starts as a comment does, and not as a spreadsheet's error does.
pub(super) fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_error =
        ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/A"].map(|it| line.starts_with(it));
    ["#", "//", "%"]
        .into_iter()
        .find_map(|mark| line.strip_prefix(mark))
        .filter(|_| !is_error.contains(&true))
}
