//! Shows a line of the user's text, with carets under the part that is wrong.

use std::{borrow::Cow, fmt, ops::Range, path::Path};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer};
use unicode_width::UnicodeWidthChar;

/// Of a longer line, only so many columns around the mistake are shown.
const MAX_COLUMNS: usize = 100;
/// How many of those come before the mistake, if the line goes on after it.
const COLUMNS_BEFORE: usize = 40;
/// The columns that `annotate-snippets` gives a tab.
const TAB_COLUMNS: usize = 4;
const ELLIPSIS: &str = "...";

/// A span of one line. It keeps no more of the line than it shows.
#[derive(Clone, Debug)]
pub struct Snippet {
    /// Such as `wave.toml:3:7`.
    origin: String,
    line_number: Option<usize>,
    text: String,
    /// In bytes of `text`.
    span: Range<usize>,
}

impl Snippet {
    /// Bytes of a file's line, which is counted from 1. The span is cut to the line.
    pub fn in_file(path: &Path, line_number: usize, line: &str, span: Range<usize>) -> Self {
        let column = line[..line.floor_char_boundary(span.start)].chars().count() + 1;
        let origin = format!("{}:{line_number}:{column}", path.display());
        Self { line_number: Some(line_number), ..Self::in_text(&origin, line, span) }
    }

    /// Bytes of a text that is in no file. `origin` says what it is.
    pub fn in_text(origin: &str, line: &str, span: Range<usize>) -> Self {
        let line = line.trim_end_matches(['\r', '\n']);
        let start = line.floor_char_boundary(span.start);
        let end = line.ceil_char_boundary(span.end).max(start);
        let (_, columns_after) = fit(line[start..].chars(), MAX_COLUMNS - COLUMNS_BEFORE);
        let (before, columns_before) = fit(line[..start].chars().rev(), MAX_COLUMNS - columns_after);
        let (after, _) = fit(line[start..].chars(), MAX_COLUMNS - columns_before);
        let shown = start - before..start + after;
        let end = end.min(shown.end);

        let mut text = String::from(if shown.start > 0 { ELLIPSIS } else { "" });
        let mut add = |part: Range<usize>| {
            text.extend(line[part].chars().map(stand_in));
            text.len()
        };
        let span = add(shown.start..start)..add(start..end);
        add(end..shown.end);
        if shown.end < line.len() {
            text += ELLIPSIS;
        }
        Self { origin: origin.chars().map(stand_in).collect(), line_number: None, text, span }
    }
}

/// The bytes and the columns of as many of `letters` as fit in `room` columns.
fn fit(letters: impl Iterator<Item = char>, room: usize) -> (usize, usize) {
    let mut bytes = 0;
    let mut columns = 0;
    for letter in letters {
        // Marks with no width count too, so that no run of them is endless.
        let width = if letter == '\t' { TAB_COLUMNS } else { stand_in(letter).width().unwrap_or(1).max(1) };
        if columns + width > room {
            break;
        }
        bytes += letter.len_utf8();
        columns += width;
    }
    (bytes, columns)
}

/// Whether a terminal would act on it, rather than show it. That includes the marks that reorder text.
fn is_control(letter: char) -> bool {
    letter.is_control() && letter != '\t'
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One letter, so that the columns stay where they are.
fn stand_in(letter: char) -> char {
    if is_control(letter) { char::REPLACEMENT_CHARACTER } else { letter }
}

/// `text` with its control characters written as escapes. Tabs and line feeds stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_escape = |letter: char| letter != '\n' && is_control(letter);
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::new();
    for letter in text.replace("\r\n", "\n").chars() {
        if needs_escape(letter) {
            escaped.extend(letter.escape_default());
        } else {
            escaped.push(letter);
        }
    }
    escaped.into()
}

impl fmt::Display for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The space leaves room for a caret after the line's last letter.
        let source = annotate_snippets::Snippet::source(format!("{} ", self.text))
            .line_numbering(self.line_number.is_some())
            .line_start(self.line_number.unwrap_or(1))
            .annotation(AnnotationKind::Primary.span(self.span.clone()));
        // The line has been cut already. The library would give the column within what is left.
        let renderer = Renderer::plain().term_width(10 * MAX_COLUMNS);
        let rendered = renderer.render(&[Group::with_level(Level::ERROR).element(source)]);
        write!(f, "  --> {}", self.origin)?;
        let mut lines = rendered.lines().map(str::trim_end).skip_while(|line| line.trim_start() == "|");
        lines.try_for_each(|line| write!(f, "\n  {line}"))
    }
}

#[cfg(test)]
mod tests {
    use unicode_width::UnicodeWidthStr;

    use super::*;

    /// The text above the carets, going by the columns that a terminal gives each letter.
    fn marked(snippet: &Snippet) -> String {
        let shown = snippet.to_string();
        let [_, text, carets] = Vec::from_iter(shown.lines())[..] else { panic!("{shown}") };
        assert!(text.width() < MAX_COLUMNS + 20 && !shown.contains(|it: char| it != '\n' && it.is_control()));
        // A combining mark is in the column of the letter before it.
        let last_column = |at: usize, letter: char| text[..at + letter.len_utf8()].width() - 1;
        let is_marked = |&(at, letter): &_| carets.as_bytes().get(last_column(at, letter)) == Some(&b'^');
        text.char_indices().filter(is_marked).map(|(_, letter)| letter).collect()
    }

    #[test]
    fn carets_lie_under_the_span_whatever_is_around_it() {
        let fillers = ["", "a = ", "\t\t", "幅の", "e\u{301}", "\x1b[2J\u{9b}\0\r", "\u{202e}", " ", "🙂"];
        for filler in fillers {
            for [before, after] in [[1, 1], [30, 0], [5000, 0], [0, 5000], [5000, 5000]] {
                let start = filler.len() * before;
                let line = format!("{}wr幅ng{}\r\n", filler.repeat(before), filler.repeat(after));
                let snippet = Snippet::in_file(Path::new("a.toml"), 12, &line, start..start + "wr幅ng".len());
                assert_eq!(marked(&snippet), "wr幅ng", "{snippet}");
                let column = filler.chars().count() * before + 1;
                assert!(snippet.to_string().starts_with(&format!("  --> a.toml:12:{column}\n")));
            }
        }
    }

    #[test]
    fn any_span_gets_a_caret() {
        for line in ["", "é", "n = ", &"幅".repeat(80)] {
            for start in 0..line.len() + 2 {
                for end in [0, start, start + 1, usize::MAX] {
                    assert!(Snippet::in_text("a", line, start..end).to_string().contains('^'));
                }
            }
        }
    }

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(printable("a\x1b[2J\r\n\tb\r"), "a\\u{1b}[2J\n\tb\\r");
    }
}
