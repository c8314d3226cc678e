//! Reads a text file of any size a line at a time, and the numbers in it as C libraries print them.

use std::{
    io::{Read, Seek},
    ops::Range,
    str::FromStr,
};

use cugraft_error::{Error, ErrorExt, Result, Snippet};
use encoding_rs::{Decoder, UTF_8};

use crate::{
    input::{Input, io_error},
    memory,
};

const BLOCK: usize = 64 << 10;

/// The text is UTF-8, or what a byte-order mark says. A line ends in `\n`, `\r\n` or `\r`.
pub(crate) struct Lines<'a> {
    input: &'a Input,
    /// `None` at the file's end.
    decoder: Option<Decoder>,
    block: Vec<u8>,
    text: String,
    line: Range<usize>,
    follows_return: bool,
    /// Where the next line starts in `text`.
    next: usize,
    /// The current line's, counted from 1.
    pub(crate) number: u64,
}

impl<'a> Lines<'a> {
    /// Starts before the file's first line.
    pub(crate) fn new(input: &'a Input) -> Result<Self> {
        (&input.file).rewind().map_err(io_error)?;
        Ok(Self {
            input,
            decoder: Some(UTF_8.new_decoder()),
            block: vec![0; BLOCK],
            text: String::new(),
            line: 0..0,
            follows_return: false,
            next: 0,
            number: 0,
        })
    }

    /// The current line, without its ending.
    pub(crate) fn line(&self) -> &str {
        &self.text[self.line.clone()]
    }

    /// An error that points at `part` of the current line, or at all of the line if `part` lies elsewhere.
    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>, part: &str) -> Error {
        let line = self.line();
        let start = part.as_ptr().addr().checked_sub(line.as_ptr().addr());
        let span = start.map(|start| start..start + part.len()).filter(|span| span.end <= line.len());
        let span = span.unwrap_or(0..line.len());
        Error::file(message).at(&Snippet::in_file(&self.input.path, self.number as usize, line, span))
    }

    /// Goes to the next line, and says whether there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        let mut searched = 0;
        loop {
            let rest = &self.text.as_bytes()[self.next..];
            if !rest.is_empty() && std::mem::take(&mut self.follows_return) && rest[0] == b'\n' {
                self.next += 1;
                continue;
            }
            let ending = rest[searched..].iter().position(|&byte| byte == b'\n' || byte == b'\r');
            if ending.is_none() && self.decoder.is_some() {
                searched = rest.len();
                self.read_block()?;
                continue;
            }
            let length = ending.map_or(rest.len(), |at| searched + at);
            self.follows_return = rest.get(length) == Some(&b'\r');
            self.line = self.next..self.next + length;
            self.next = self.text.len().min(self.line.end + 1);
            self.number += 1;
            return Ok(!rest.is_empty());
        }
    }

    fn read_block(&mut self) -> Result<()> {
        let Some(decoder) = &mut self.decoder else { return Ok(()) };
        let bytes = (&self.input.file).read(&mut self.block).map_err(io_error)?;
        self.text.drain(..std::mem::take(&mut self.next));
        let room = decoder.max_utf8_buffer_length(bytes).unwrap_or(usize::MAX);
        memory::grow_text(&mut self.text, room)?;
        _ = decoder.decode_to_string(&self.block[..bytes], &mut self.text, bytes == 0);
        self.decoder.take_if(|_| bytes == 0);
        Ok(())
    }
}

/// For a file with zero bytes among its characters.
pub(crate) fn not_text() -> Error {
    Error::file("it has zero bytes, so it is not text in UTF-8, or in UTF-16 with a byte-order mark")
}

/// The number that a word stands for, in any C or Fortran library's spelling.
pub(crate) fn real<T: FromStr>(word: &str) -> Option<T> {
    word.parse().ok().or_else(|| respelt(word).parse().ok())
}

#[cold]
fn respelt(word: &str) -> String {
    let unsigned = word.trim_start_matches(['+', '-']);
    let lower = unsigned.to_ascii_lowercase();
    let is_nan = ["nan(", "nanq", "nans", "qnan", "snan"].iter().any(|start| lower.starts_with(start));
    if lower.starts_with("1.#inf") {
        word.replace(unsigned, "inf")
    } else if is_nan || is_microsoft_special(word) {
        "nan".into()
    } else {
        word.replace(['d', 'D'], "e")
    }
}

/// Whether `text` starts as Microsoft's older libraries print what is not finite: `1.#QNAN`, `-1.#IND00` or
/// `1.#INF`, which they round like digits, to `1.#QO`, `1.#R`, `1.#J` or `1.$`.
pub(crate) fn is_microsoft_special(text: &str) -> bool {
    let text = text.trim_start_matches(['+', '-']).as_bytes();
    matches!(text, [b'1', b'.', b'#', b'I' | b'J' | b'Q' | b'R' | b'S', ..] | [b'1', b'.', b'$', ..])
}
