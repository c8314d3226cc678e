//! The statements that OBJ and MTL files are made of.

use std::{ops::ControlFlow, str::SplitAsciiWhitespace};

use cugraft_error::{Error, Result};

use crate::{
    input::Input,
    lines::{Lines, is_microsoft_special, real},
    memory,
    mesh::precision::Loss,
};

/// A line, with any that continue it, and without its comment.
pub(super) struct Statement<'a> {
    /// At the last of its lines.
    pub(super) lines: &'a Lines<'a>,
    pub(super) key: &'a str,
    pub(super) words: SplitAsciiWhitespace<'a>,
}

impl Statement<'_> {
    pub(super) fn is_not(&self, what: &str, word: &str) -> Error {
        self.lines.error(format!("line {} is not {what}", self.lines.number), word)
    }

    pub(super) fn coordinate(&mut self) -> Result<(f64, Loss)> {
        let word = self.words.next();
        let number = word.and_then(|word| real(word).map(|value| (value, Loss::of_text(value, word))));
        number.ok_or_else(|| self.is_not("three numbers", word.unwrap_or(self.lines.line())))
    }

    /// All that follows the keyword, as a name: with any `#` and what follows it, and without. Names have those too.
    pub(super) fn names(&self) -> [String; 2] {
        let line = self.lines.line().trim_start_matches(['\u{feff}', '\u{a0}']).trim_ascii();
        match line.strip_prefix(self.key) {
            Some(rest) => [rest, without_comment(rest)].map(|name| name.trim_ascii().to_owned()),
            None => [(); 2].map(|()| Vec::from_iter(self.words.clone()).join(" ")),
        }
    }

    /// The next three numbers, with NaN for a word that is missing or no number.
    pub(super) fn optional_vector(&mut self) -> [f32; 3] {
        [(); 3].map(|()| self.words.next().and_then(real).unwrap_or(f32::NAN))
    }
}

pub(super) fn for_each_statement(input: &Input, mut take: impl FnMut(Statement) -> Result<()>) -> Result<()> {
    for_statements(input, |statement| take(statement).map(ControlFlow::Continue))
}

/// Goes on until `take` breaks off.
pub(super) fn for_statements(
    input: &Input,
    mut take: impl FnMut(Statement) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut lines = Lines::new(input)?;
    let mut joined = String::new();
    loop {
        let is_more = lines.advance()?;
        let mut text = without_comment(lines.line()).trim_ascii_end();
        if text.ends_with('\\') || !joined.is_empty() {
            memory::grow_text(&mut joined, text.len() + 1)?;
            joined += text.strip_suffix('\\').unwrap_or(text);
            joined.push(' ');
            if text.ends_with('\\') {
                continue;
            }
            text = &joined;
        }
        // Files that were joined end to end have a byte-order mark where each starts.
        let mut words = text.trim_start_matches(['\u{feff}', '\u{a0}']).split_ascii_whitespace();
        let flow = words.next().map(|key| take(Statement { lines: &lines, key, words })).transpose()?;
        if !is_more || flow.is_some_and(|flow| flow.is_break()) {
            return Ok(());
        }
        joined.clear();
    }
}

/// The `#` in a number such as `1.#QNAN` starts no comment.
fn without_comment(line: &str) -> &str {
    let is_in_number = |at: usize| line.get(at.saturating_sub(2)..).is_some_and(is_microsoft_special);
    let start = line.match_indices('#').map(|(at, _)| at).find(|&at| !is_in_number(at));
    &line[..start.unwrap_or(line.len())]
}

/// Counted from 0. A negative one counts back from the `so_far` that have been read.
pub(super) fn index(word: &[u8], so_far: usize) -> Option<usize> {
    match str::from_utf8(word).ok()?.parse::<isize>().ok()? {
        back @ ..0 => so_far.checked_add_signed(back),
        forward => (forward as usize).checked_sub(1),
    }
}
