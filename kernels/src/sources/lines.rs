//! Source text as a preprocessor first sees it: lines joined at backslashes, and comments removed.

use std::ops::Range;

/// What stands before the quote of a raw string.
pub(crate) const RAW_PREFIXES: [&str; 5] = ["R", "LR", "uR", "UR", "u8R"];

/// A logical line.
pub(crate) struct Line {
    /// The lines of the file that it spans, counted from 0.
    pub(crate) span: Range<usize>,
    /// Its text, with a space for each comment and `""` for each raw string.
    pub(crate) code: String,
}

impl Line {
    /// The name of the directive that it is, and what follows that.
    pub(crate) fn directive(&self) -> Option<(&str, &str)> {
        let code = self.code.trim();
        let rest = code.strip_prefix('#').or(code.strip_prefix("%:"))?;
        let (name, operand) = split_word(rest.trim_start());
        Some((name, operand.trim_start()))
    }
}

pub(crate) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// The word that `text` starts with, which may be empty, and the rest.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()))
}

pub(crate) fn logical_lines(text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    // The end of the comment or raw string that an earlier line opened.
    let mut awaited: Option<String> = None;
    let (mut first, mut joined, mut code) = (0, String::new(), String::new());
    for (index, physical) in text.lines().chain([""]).enumerate() {
        if let Some(start) = physical.trim_end().strip_suffix('\\') {
            joined += start;
            continue;
        }
        joined += physical;
        strip_comments(&std::mem::take(&mut joined), &mut awaited, &mut code);
        if awaited.is_none() {
            lines.push(Line { span: first..index + 1, code: std::mem::take(&mut code) });
            first = index + 1;
        }
    }
    lines
}

fn strip_comments(mut rest: &str, awaited: &mut Option<String>, code: &mut String) {
    loop {
        if let Some(end) = awaited {
            let Some((_, after)) = rest.split_once(end.as_str()) else { return };
            rest = after;
            *awaited = None;
        }
        if rest.is_empty() || rest.starts_with("//") {
            return;
        }
        let (token, after) = rest.split_at(token_length(rest));
        rest = after;
        let is_raw = RAW_PREFIXES.contains(&token);
        if token == "/*" {
            *awaited = Some("*/".into());
            code.push(' ');
        } else if is_raw && let Some((mark, _)) = rest.strip_prefix('"').and_then(|it| it.split_once('(')) {
            *awaited = Some(format!("){mark}\""));
            *code += "\"\"";
        } else {
            *code += token;
        }
    }
}

/// The length of the word, number, literal or single character that `text` starts with.
pub(crate) fn token_length(text: &str) -> usize {
    match text.chars().next() {
        None => 0,
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = false;
            let end = text[1..].find(|c| {
                let is_end = c == quote && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            });
            end.map_or(1, |end| end + 2)
        }
        // An apostrophe in a number separates digits.
        Some('0'..='9') => text.find(|c| !is_in_word(c) && c != '\'').unwrap_or(text.len()),
        Some('/') if text.starts_with("/*") => 2,
        Some(first) => split_word(text).0.len().max(first.len_utf8()),
    }
}

/// The tokens of code that has no comments, without the spaces between them.
pub(crate) fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = code.trim_start();
        let (token, after) = rest.split_at(token_length(rest));
        code = after;
        (!token.is_empty()).then_some(token)
    })
}
