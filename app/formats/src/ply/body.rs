//! The values that follow a PLY file's header, as binary or as text.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use cugraft_error::{Error, ErrorExt, Result};

use super::header::{Element, Header};
use crate::{
    input::{Input, io_error},
    lines::{Lines, real},
    mesh::{flaws::Flaws, precision::Loss},
    stored::Stored,
};

const ENDS: &str = "the file ends";

pub(super) trait Body<'a>: Sized {
    fn open(input: &'a Input, header: &Header) -> Result<Self>;

    /// Goes back to the first row.
    fn rewind(self, input: &'a Input, header: &Header) -> Result<Self> {
        Self::open(input, header)
    }

    /// The next value, or `None` for a word that is not a number.
    fn optional(&mut self, stored: Stored) -> Result<Option<f64>>;

    fn required(&mut self, stored: Stored) -> Result<f64>;

    fn skip(&mut self, stored: Stored) -> Result<()>;

    /// Reads a whole row of little-endian floats if it can do so at once, and says whether it did.
    #[inline]
    fn try_floats(&mut self, _row: &mut [(f64, Loss)]) -> bool {
        false
    }

    /// What a float loses of `value`, which was read last.
    #[inline]
    fn loss(&self, value: f64, _: Stored) -> Loss {
        Loss::of(value)
    }

    /// An error about the value that was read last.
    fn error(&self, message: String) -> Error {
        Error::file(message)
    }

    fn end_row(&mut self, _element: &Element, _row: usize) -> Result<()> {
        Ok(())
    }

    /// Deals with whatever follows the last row.
    fn finish(self, flaws: &mut Flaws) -> Result<()>;
}

pub(super) struct Binary<'a>(BufReader<&'a File>);

impl<'a> Binary<'a> {
    fn after_header(input: &'a Input) -> io::Result<Self> {
        let mut file = &input.file;
        file.rewind()?;
        let mut reader = BufReader::with_capacity(64 << 10, file);
        // The body may start with a line feed, so the first line says how lines end.
        let start = reader.fill_buf()?;
        let first = start.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(0);
        let is_return = start.get(first) == Some(&b'\r') && start.get(first + 1) != Some(&b'\n');
        let mut line = Vec::new();
        while line.trim_ascii() != b"end_header" {
            line.clear();
            if reader.by_ref().take(1 << 20).read_until(if is_return { b'\r' } else { b'\n' }, &mut line)?
                == 0
            {
                return Err(io::Error::other("its header's lines do not all end in one way"));
            }
        }
        Ok(Self(reader))
    }
}

impl<'a> Body<'a> for Binary<'a> {
    fn open(input: &'a Input, _: &Header) -> Result<Self> {
        Self::after_header(input).map_err(io_error)
    }

    fn optional(&mut self, stored: Stored) -> Result<Option<f64>> {
        self.required(stored).map(Some)
    }

    #[inline]
    fn required(&mut self, stored: Stored) -> Result<f64> {
        if let Some(bytes) = self.0.buffer().get(..stored.bytes) {
            let value = stored.read(bytes).real();
            self.0.consume(stored.bytes);
            return Ok(value);
        }
        let bytes = &mut [0; 8][..stored.bytes];
        match self.0.read_exact(bytes) {
            Ok(()) => Ok(stored.read(bytes).real()),
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Err(Error::file(ENDS)),
            Err(cause) => Err(io_error(cause)),
        }
    }

    fn skip(&mut self, stored: Stored) -> Result<()> {
        self.required(stored).map(drop)
    }

    #[inline]
    fn try_floats(&mut self, row: &mut [(f64, Loss)]) -> bool {
        let length = row.len() * size_of::<f32>();
        let Some(bytes) = self.0.buffer().get(..length) else { return false };
        for (value, &bytes) in row.iter_mut().zip(bytes.as_chunks().0) {
            *value = (f32::from_le_bytes(bytes).into(), Loss::None);
        }
        self.0.consume(length);
        true
    }

    /// Further bytes may mean that the header lacks a property, and then every row but the first was read out
    /// of step.
    fn finish(self, _: &mut Flaws) -> Result<()> {
        let mut extra = 0u64;
        let mut is_blank = true;
        for byte in self.0.bytes() {
            is_blank &= byte.map_err(io_error)?.is_ascii_whitespace();
            extra += 1;
        }
        if is_blank {
            Ok(())
        } else {
            Err(Error::file(format!("it has {extra} bytes more than its header describes")))
        }
    }
}

/// Nearly every file has a row on each line, but the format allows any white space. So the count of lines
/// says how rows lie, and every row is held to that: one with a value too many or too few cannot shift the
/// rest.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// There are as many lines as rows.
    RowPerLine,
    /// There are more. Rows may go on over several lines, and lines may follow the last row.
    RowsStartLines,
    /// There are fewer. The count of values must then be exact.
    Flowing,
}

/// How a row lay in the text.
#[derive(Clone, Copy, Default, PartialEq)]
struct Extent {
    lines: u64,
    /// Words after its last value.
    surplus: usize,
}

pub(super) struct Text<'a> {
    lines: Lines<'a>,
    /// How much of the current line has been read.
    column: usize,
    layout: Layout,
    row: Extent,
    /// That of the element's first row.
    first_row: Extent,
    long_rows: u64,
    /// In a file with lines to spare, between two elements: the first's name, and the words in its last row.
    ended: Option<(String, usize)>,
}

impl<'a> Text<'a> {
    fn after_header(input: &'a Input, header: &Header) -> Result<Lines<'a>> {
        let mut lines = Lines::new(input)?;
        while lines.number < header.lines && lines.advance()? {}
        Ok(lines)
    }

    fn with_layout(input: &'a Input, header: &Header, layout: Layout) -> Result<Self> {
        let lines = Self::after_header(input, header)?;
        let column = lines.line().len();
        Ok(Self {
            lines,
            column,
            layout,
            row: Extent::default(),
            first_row: Extent::default(),
            long_rows: 0,
            ended: None,
        })
    }

    fn rest(&self) -> &str {
        &self.lines.line()[self.column..]
    }

    fn last_word(&self) -> &str {
        self.lines.line()[..self.column].split_ascii_whitespace().next_back().unwrap_or_default()
    }

    /// An error about all of the current line.
    fn line_error(&self, message: String) -> Error {
        self.lines.error(message, self.lines.line())
    }

    fn count_words(&self) -> usize {
        count_words(self.lines.line())
    }

    /// An element with more rows than the header says would pass them off as the next element's.
    fn check_element_ended(&mut self) -> Result<()> {
        match self.ended.take() {
            Some((name, words)) if words == self.count_words() => Err(self.line_error(format!(
                "line {} looks like a further `{name}`, and the file has more lines than its header \
                 describes; the header's count of `{name}` may be too low",
                self.lines.number
            ))),
            _ => Ok(()),
        }
    }

    fn word(&mut self) -> Result<&str> {
        if self.rest().trim_ascii_start().is_empty() {
            if self.layout == Layout::RowPerLine && self.row.lines > 0 {
                return Err(self.line_error(format!("line {} has too few values", self.lines.number)));
            }
            if !next_row_line(&mut self.lines)? {
                return Err(Error::file(ENDS));
            }
            self.column = 0;
            self.row.lines += 1;
            self.check_element_ended()?;
        }
        let line = self.lines.line();
        let start = line.len() - line[self.column..].trim_ascii_start().len();
        let length = line.as_bytes()[start..].iter().position(u8::is_ascii_whitespace);
        self.column = length.map_or(line.len(), |length| start + length);
        Ok(&line[start..self.column])
    }
}

fn count_words(text: &str) -> usize {
    text.split_ascii_whitespace().take_while(|it| !it.starts_with('#')).count()
}

/// Goes to the next line that has values, and says whether there is one.
fn next_row_line(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        let line = lines.line().trim_start_matches(|c: char| c <= ' ');
        if !(line.is_empty() || line.starts_with('#') || line.starts_with("comment")) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn count_row_lines(mut lines: Lines) -> Result<u64> {
    let mut count = 0;
    while next_row_line(&mut lines)? {
        count += 1;
    }
    Ok(count)
}

impl<'a> Body<'a> for Text<'a> {
    fn open(input: &'a Input, header: &Header) -> Result<Self> {
        let rows = header.stored_elements().map(|it| it.count as u64).fold(0, u64::saturating_add);
        let layout = match count_row_lines(Self::after_header(input, header)?)?.cmp(&rows) {
            std::cmp::Ordering::Equal => Layout::RowPerLine,
            std::cmp::Ordering::Greater => Layout::RowsStartLines,
            std::cmp::Ordering::Less => Layout::Flowing,
        };
        Self::with_layout(input, header, layout)
    }

    fn rewind(self, input: &'a Input, header: &Header) -> Result<Self> {
        Self::with_layout(input, header, self.layout)
    }

    fn optional(&mut self, _: Stored) -> Result<Option<f64>> {
        self.word().map(real)
    }

    fn required(&mut self, _: Stored) -> Result<f64> {
        real(self.word()?).ok_or_else(|| self.error(format!("`{:.40}` is not a number", self.last_word())))
    }

    /// Some tools declare `float`, and print all of a double's digits.
    fn loss(&self, value: f64, stored: Stored) -> Loss {
        if stored.bytes == 8 { Loss::of(value) } else { Loss::of_text(value, self.last_word()) }
    }

    fn error(&self, message: String) -> Error {
        self.lines.error(message, self.last_word())
    }

    fn skip(&mut self, _: Stored) -> Result<()> {
        self.word().map(drop)
    }

    fn end_row(&mut self, element: &Element, row: usize) -> Result<()> {
        let mut extent = std::mem::take(&mut self.row);
        let line = self.lines.number;
        if self.layout == Layout::Flowing {
            return Ok(());
        }
        extent.surplus = count_words(self.rest());
        self.column = self.lines.line().len();
        self.long_rows += u64::from(extent.surplus > 0);
        // Some tools add a colour to only some faces. It follows a count and three corners or more.
        let may_be_colour = self.layout == Layout::RowPerLine && (3..=4).contains(&extent.surplus);
        if may_be_colour && element.name == "face" && self.count_words() >= extent.surplus + 4 {
            extent.surplus = 0;
        }
        if row + 1 == element.count && self.layout == Layout::RowsStartLines && extent.lines == 1 {
            self.ended = Some((element.name.clone(), self.count_words()));
        }
        if row == 0 {
            self.first_row = extent;
        }
        // A list's length says where its row ends. Otherwise only a surplus that every row has is a further
        // column.
        let has_list = element.properties.iter().any(|it| it.length.is_some());
        let is_alike = extent.surplus == self.first_row.surplus && (has_list || extent == self.first_row);
        if !is_alike || extent.surplus > 0 && extent.lines > 1 {
            return Err(self.line_error(format!(
                "the rows up to line {line} do not all have the values that the header describes"
            )));
        }
        Ok(())
    }

    fn finish(self, flaws: &mut Flaws) -> Result<()> {
        let has_surplus = !self.rest().trim_ascii().is_empty();
        flaws.long_rows = self.long_rows;
        flaws.extra_lines = count_row_lines(self.lines)?;
        if self.layout == Layout::Flowing && (has_surplus || flaws.extra_lines > 0) {
            return Err(Error::file("it has fewer lines and more values than its header describes"));
        }
        Ok(())
    }
}
