//! The tokens of a preprocessor's output, each with its place in the sources.

use std::ops::Range;

use crate::sources::{RAW_PREFIXES, token_length};

/// A word, a number, a literal or a single character.
#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    /// Its offset in the output.
    pub(super) at: usize,
    pub(super) file: &'a str,
    pub(super) line: usize,
    pub(super) is_in_system_header: bool,
}

impl Token<'_> {
    pub(super) fn range(&self) -> Range<usize> {
        self.at..self.at + self.text.len()
    }
}

/// `# 12 "path" 1 3`.
pub(super) struct LineMarker<'a> {
    line: usize,
    file: &'a str,
    pub(super) opens_file: bool,
    is_system_header: bool,
}

impl<'a> LineMarker<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
        let (file, flags) = rest.rsplit_once('"')?;
        Some(Self {
            line: number.parse().ok()?,
            file,
            opens_file: flags.contains('1'),
            is_system_header: flags.contains('3'),
        })
    }

    pub(super) fn path(&self) -> String {
        self.file.replace("\\\"", "\"").replace("\\\\", "\\")
    }
}

/// It leaves out line markers and pragmas.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    output: &'a str,
    /// The place that has been reached.
    here: Token<'a>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(output: &'a str) -> Self {
        Self { output, here: Token::default() }
    }

    /// Goes on to the `)` that matches a `(` which has been passed.
    pub(super) fn closing(&mut self) -> Option<Token<'a>> {
        let mut depth = 1;
        self.find(|token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0
        })
    }

    fn skip_directive(&mut self, line: &'a str) {
        self.here.at += line.len();
        if let Some(marker) = LineMarker::parse(line) {
            self.here.file = marker.file;
            // The marker's own line end is still to come.
            self.here.line = marker.line.saturating_sub(1);
            self.here.is_in_system_header = marker.is_system_header;
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            match *self.output.as_bytes().get(self.here.at)? {
                b'#' => self.skip_directive(self.output[self.here.at..].lines().next()?),
                space if space.is_ascii_whitespace() => {
                    self.here.at += 1;
                    self.here.line += usize::from(space == b'\n');
                }
                _ => break,
            }
        }
        let rest = &self.output[self.here.at..];
        let mut length = token_length(rest);
        if rest[length..].starts_with('"') && RAW_PREFIXES.contains(&&rest[..length]) {
            length += raw_string_length(&rest[length..]).unwrap_or(0);
            self.here.line += rest[..length].matches('\n').count();
        }
        let token = Token { text: &rest[..length], ..self.here };
        self.here.at += length;
        Some(token)
    }
}

/// `text` starts with a raw string's first quote.
fn raw_string_length(text: &str) -> Option<usize> {
    let end = format!("){}\"", text[1..].split_once('(')?.0);
    Some(text.find(&end)? + end.len())
}
